"""
Against a neural network
========================

A network with one hidden layer is also a sum of curves along directions, but all its curves
have one fixed shape, so it needs many. Projection pursuit learns each shape, and needs few.

That pays most when the truth is a few ridges, as on the left. In the middle is Friedman's
first problem, which was not made for either model. On the right the target depends on the
distance from a point, which favours no direction. The network is not tuned for each
problem; :doc:`/benchmarks` has fuller comparisons, on real tables.
"""

import warnings

import matplotlib.pyplot as plt
import numpy as np
from sklearn.compose import TransformedTargetRegressor
from sklearn.datasets import make_friedman1
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from projection_pursuit import ProjectionPursuitRegressor
from projection_pursuit.datasets import make_ridge_regression

SIZES, N_TEST = [100, 200, 400, 800, 1600], 3000
n = SIZES[-1] + N_TEST
rng = np.random.default_rng(0)
cube = rng.uniform(-1, 1, size=(n, 4))
problems = {
    "Three ridges, 12 columns": make_ridge_regression(n, noise=0, random_state=0),
    "Friedman 1, 10 columns": make_friedman1(n, random_state=0),
    "A round ripple, 4 columns": (cube, np.cos(5 * np.linalg.norm(cube, axis=1))),
}

network = MLPRegressor(
    hidden_layer_sizes=(64,),
    activation="tanh",
    solver="lbfgs",
    alpha=1.0,
    max_iter=400,
    random_state=0,
)
models = {
    "Projection pursuit": ProjectionPursuitRegressor(random_state=0),
    "MLP, 64 hidden units": TransformedTargetRegressor(
        make_pipeline(StandardScaler(), network), transformer=StandardScaler()
    ),
}
# The network has a fixed budget of iterations.
warnings.filterwarnings("ignore", category=ConvergenceWarning, module="sklearn")

fig, axes = plt.subplots(1, 3, figsize=(11, 3.8), sharey=True, layout="constrained")
for ax, (title, (X, truth)) in zip(axes, problems.items(), strict=True):
    y = truth + 0.2 * truth.std() * rng.normal(size=n)
    for name, model in models.items():
        errors = [
            1 - model.fit(X[:size], y[:size]).score(X[-N_TEST:], truth[-N_TEST:])
            for size in SIZES
        ]
        ax.loglog(SIZES, errors, "o-", label=name)
    ax.set(title=title, xlabel="Training rows")
    ax.set_xticks(SIZES, SIZES)
    ax.set_xticks([], minor=True)
    ax.grid(alpha=0.3)
axes[0].set_ylabel("Unexplained share of the signal")
axes[0].yaxis.set_major_formatter("{x:g}")
axes[0].legend()
plt.show()
