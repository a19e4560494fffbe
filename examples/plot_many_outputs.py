"""
Many outputs
============

Outputs share the model's directions and curves, and each takes its own amount of each term.
Here twelve noisy outputs are mixtures of the same two ridges. One model of them all pools
their evidence, and beats a model for each.
"""

import matplotlib.pyplot as plt
import numpy as np
from sklearn.metrics import r2_score
from sklearn.multioutput import MultiOutputRegressor

from projection_pursuit import ProjectionPursuitRegressor, plotting

rng = np.random.default_rng(0)
X = rng.normal(size=(2250, 8))
ridges = np.column_stack(
    [1.4 * np.sin(X[:, :3].sum(axis=1)), 0.35 * (X[:, 3] - X[:, 4]) ** 2]
)
angles = np.linspace(0, np.pi, 12, endpoint=False)
truth = ridges @ [np.cos(angles), np.sin(angles)]
Y = truth + rng.normal(size=truth.shape)
X, X_test, Y, truth = X[:250], X[250:], Y[:250], truth[250:]

shared = ProjectionPursuitRegressor(random_state=0).fit(X, Y)
apart = MultiOutputRegressor(ProjectionPursuitRegressor(random_state=0)).fit(X, Y)

fig, (left, right) = plt.subplots(1, 2, figsize=(10, 3.8), layout="constrained")
outputs = np.arange(12)
for name, model, shift in ("One model", shared, -0.2), ("One for each", apart, 0.2):
    scores = r2_score(truth, model.predict(X_test), multioutput="raw_values")
    left.bar(outputs + shift, 1 - scores, 0.4, label=name)
left.set(xlabel="Output", xticks=outputs, ylabel="Unexplained share of the signal")
left.set_title("Error on new rows")
left.legend()

# A term's size on an output is the spread of its share of that output.
sizes = shared.predict_terms(X_test).std(axis=0)
for j, size in enumerate(sizes):
    right.plot(outputs, size, "o", color=f"C{j + 2}", label=f"Term {j}")
planted = ridges[250:].std(axis=0) * np.abs([np.cos(angles), np.sin(angles)]).T
right.plot(outputs, planted, color="0.6", zorder=0, label=["Truth", "_"])
right.set(xlabel="Output", xticks=outputs, ylabel="Standard deviation")
right.set(title="Each output's amount of each term", ylim=(-0.05, 1.35))
_ = right.legend(ncols=3, loc="upper center")

# %%
# The shared curves, as they act on an output that has much of both.

plotting.RidgeFunctionDisplay.from_estimator(shared, X, Y, output=3)
plt.show()
