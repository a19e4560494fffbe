"""
Robust fits, quantiles and intervals
====================================

The simulated targets here depend on one direction through five columns, so each fit can be
drawn along it.
"""

import matplotlib.pyplot as plt
import numpy as np

from projection_pursuit import ProjectionPursuitRegressor

rng = np.random.default_rng(0)
direction = np.array([2, -1, 2, 0, 0]) / 3
X, X_test = rng.normal(size=(800, 5)), rng.normal(size=(5000, 5))
z, along = X @ direction, np.linspace(-2.5, 2.5, 200)
line = np.outer(along, direction)
dots = {"s": 7, "color": "0.6", "linewidths": 0}


def curve(z):
    return np.sin(2 * z) + z


def fit(y, **parameters):
    return ProjectionPursuitRegressor(random_state=0, **parameters).fit(X, y)


# %%
# Wild targets
# ------------
# One target in twelve is far too high. Those drag a least-squares fit up, and drown its
# detail. Huber's loss passes them by.

y = curve(z) + 0.3 * rng.normal(size=len(z))
y += (rng.random(len(z)) < 1 / 12) * rng.uniform(4, 14, size=len(z))

fig, ax = plt.subplots(figsize=(7, 4.2), layout="constrained")
ax.scatter(z, y, **dots)
for loss, colour in ("squared_error", "C1"), ("huber", "C0"):
    ax.plot(along, fit(y, loss=loss).predict(line), colour, linewidth=2.5, label=loss)
ax.plot(along, curve(along), "k--", linewidth=1, label="truth")
ax.set(xlabel="True projection", ylabel="y", xlim=(-2.5, 2.5), ylim=(-3.5, 17))
_ = ax.legend(loc="upper left", framealpha=1)

# %%
# Two ways to an interval
# -----------------------
# Now the noise is skewed, and grows with the target. ``predict_interval`` takes one fit.
# The quantile loss takes a fit for each end, and can follow a skew that varies too.


def observe(z):
    return curve(z) + 0.3 * np.exp(0.4 * curve(z)) * (rng.gamma(3, size=len(z)) - 3)


y, y_test = observe(z), observe(X_test @ direction)
mean = fit(y)
low, median, high = (fit(y, loss="quantile", quantile=q) for q in (0.05, 0.5, 0.95))
ways = {
    "predict_interval": (mean, lambda X: mean.predict_interval(X, alpha=0.1).T),
    "Two quantiles": (median, lambda X: (low.predict(X), high.predict(X))),
}

fig, axes = plt.subplots(1, 2, figsize=(10, 4), sharey=True, layout="constrained")
for ax, (name, (centre, ends)) in zip(axes, ways.items(), strict=True):
    bottom, top = ends(X_test)
    covered = np.mean((bottom <= y_test) & (y_test <= top))
    ax.scatter(z, y, **dots)
    ax.fill_between(along, *ends(line), alpha=0.3, linewidth=0, label="90% interval")
    ax.plot(along, centre.predict(line), label="mean" if centre is mean else "median")
    ax.set(title=f"{name}: covers {covered:.0%} of new rows", xlim=(-2.5, 2.5))
    ax.set_xlabel("True projection")
    ax.legend(loc="upper left")
axes[0].set(ylabel="y", ylim=(-3, 6))
plt.show()
