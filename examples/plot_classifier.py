"""
Classification
==============

The classifier's logits are sums of curves along directions. So it draws curved boundaries,
and its directions give a view of the classes.
"""

import matplotlib.pyplot as plt
import numpy as np
from sklearn.calibration import CalibrationDisplay
from sklearn.datasets import load_wine
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score

from projection_pursuit import ProjectionPursuitClassifier, plotting

# %%
# A curved boundary among idle columns
# ------------------------------------
# Two of eight simulated columns decide the class, with some luck. The maps show the
# probability over those two, with the others at 0. The dashed line is the true boundary.


def true_logit(X):
    return 3 * (X[:, 0] + X[:, 1]) - 5 * np.sin(1.5 * (X[:, 0] - X[:, 1]))


rng = np.random.default_rng(0)
X = rng.uniform(-2.5, 2.5, size=(10_800, 8))
y = true_logit(X) > rng.logistic(size=len(X))
X, X_test, y, y_test = X[:800], X[800:], y[:800], y[800:]

models = {
    "Logistic regression": LogisticRegression().fit(X, y),
    "Projection pursuit": ProjectionPursuitClassifier(random_state=0).fit(X, y),
}

u, v = np.meshgrid(*[np.linspace(-2.5, 2.5, 120)] * 2)
grid = np.column_stack([u.ravel(), v.ravel(), np.zeros((u.size, 6))])
fig, axes = plt.subplots(1, 3, figsize=(11.5, 3.9), layout="constrained")
for ax, (name, model) in zip(axes[:2], models.items(), strict=True):
    chance = model.predict_proba(grid)[:, 1].reshape(u.shape)
    ax.contourf(u, v, chance, np.linspace(0, 1, 11), cmap="RdBu_r", alpha=0.5)
    ax.contour(
        u, v, true_logit(grid).reshape(u.shape), [0], colors="k", linestyles="--"
    )
    ax.scatter(*X[:, :2].T, c=np.where(y, "darkred", "navy"), s=5, linewidths=0)
    accuracy = model.score(X_test, y_test)
    ax.set(title=f"{name}: {accuracy:.0%} right", xlabel="x0", ylabel="x1")

CalibrationDisplay.from_estimator(
    models["Projection pursuit"], X_test, y_test, n_bins=8, name="Pursuit", ax=axes[2]
)
_ = axes[2].set(
    title="Probabilities on new rows",
    xlabel="Predicted probability",
    ylabel="Observed share",
)

# %%
# Three classes in two directions
# -------------------------------
# The wine data of Forina and others, which scikit-learn bundles from the UCI repository,
# has 13 measurements of wines from three growers. The plot shows the training rows, so it
# flatters; the printed accuracy is on held-out rows.

wine, grower = load_wine(return_X_y=True, as_frame=True)
grower = grower.map({0: "grower A", 1: "grower B", 2: "grower C"})
model = ProjectionPursuitClassifier(r=2, random_state=0)
print(f"Cross-validated accuracy: {cross_val_score(model, wine, grower).mean():.1%}")

plotting.ProjectionDisplay.from_estimator(model.fit(wine, grower), wine, grower)
plt.show()
