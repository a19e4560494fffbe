"""
Regression in one picture
=========================

A target depends on six columns, and no single column shows how. The regressor finds two
weighted sums of the columns, and a curve along each, that explain nearly all of it.
"""

import matplotlib.pyplot as plt
import numpy as np

from projection_pursuit import ProjectionPursuitRegressor, plotting

rng = np.random.default_rng(0)
X = rng.normal(size=(1600, 6))
planted = np.array([[2, -2, 2, 0, 1, 0], [0, 1, 1, -2, 0, 2]])
wave, bowl = (X @ planted.T / np.linalg.norm(planted, axis=1)).T
y = 1.3 * np.sin(2.5 * wave) + 0.5 * bowl**2 + 0.2 * rng.normal(size=1600)
X, X_test, y, y_test = X[:600], X[600:], y[:600], y[600:]

model = ProjectionPursuitRegressor(random_state=0).fit(X, y)
print(f"{model.n_terms_} terms, R² on new rows {model.score(X_test, y_test):.3f}")

# %%
# The whole model
# ---------------
# ``directions_`` holds the weights, ``transform`` gives the sums, and ``predict_terms``
# gives the curves' heights. A dot beside a curve is a row's target, less the other term.

Z, heights = model.transform(X), model.predict_terms(X)
errors = y - model.predict(X)
dots = {"s": 7, "color": "0.55", "linewidths": 0}

fig, axes = plt.subplot_mosaic(
    [["raw", "w0", "f0", "sum"], ["raw2", "w1", "f1", "sum"]],
    figsize=(11, 4.2),
    width_ratios=[1, 1, 1.15, 1.3],
    layout="constrained",
    gridspec_kw={"wspace": 0.08},
)
for j, name in enumerate(["raw", "raw2"]):
    axes[name].scatter(X[:, j], y, **dots)
    axes[name].set(xlabel=f"column x{j}", ylabel="y")

    ax = axes[f"w{j}"]
    ax.bar(model.encoded_feature_names_, model.directions_[j], color=f"C{j}")
    ax.axhline(0, color="0.3", linewidth=0.8)
    ax.set(ylabel=f"weights $w_{j}$", ylim=(-0.8, 0.8))

    ax, order = axes[f"f{j}"], np.argsort(Z[:, j])
    ax.scatter(Z[:, j], heights[:, j] + errors, **dots)
    ax.plot(Z[order, j], heights[order, j], color=f"C{j}", linewidth=2.5)
    ax.set(xlabel=rf"weighted sum $w_{j} \cdot x$", ylabel=f"curve $f_{j}$")

axes["sum"].scatter(model.predict(X_test), y_test, **dots)
axes["sum"].axline((0, 0), slope=1, color="0.15", linewidth=1)
axes["sum"].set(xlabel="intercept + $f_0$ + $f_1$", ylabel="y, on new rows")
axes["raw"].set_title("No column explains y")
axes["w0"].set_title("1. Weigh the columns", weight="bold")
axes["f0"].set_title("2. Bend each sum", weight="bold")
axes["sum"].set_title("3. Add the curves", weight="bold")
for ax in axes.values():
    ax.spines[["top", "right"]].set_visible(False)
    ax.set_yticks([])

# %%
# The same, ready made
# --------------------
# The summary and the built-in plots add the uncertainty of each part.

print(model.summary())
plotting.plot_projection_directions(model)
plotting.RidgeFunctionDisplay.from_estimator(model, X, y)
plt.show()
