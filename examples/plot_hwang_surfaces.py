"""
Ridge functions in Hwang's surfaces
===================================

A term is a *ridge function*: it varies along its direction, and is constant across it. With
two columns, each term can be drawn as a map, and the maps add up to the fit.

These are three of the test surfaces of Hwang, Lay, Maechler, Martin and Schimert (1994),
each learnt from 225 noisy points. The first is a product, which is a difference of two
squares. The second is a sum along the axes. The third is a polynomial of degree five,
and needs more directions.
"""

import matplotlib.pyplot as plt

from projection_pursuit import ProjectionPursuitRegressor
from projection_pursuit.datasets import make_hwang

SIDE, MOST_TERMS = 60, 6


def draw(ax, values, title):
    ax.imshow(
        values.reshape(SIDE, SIDE).T,
        origin="lower",
        extent=(0, 1, 0, 1),
        cmap="RdBu_r",
        vmin=-3,
        vmax=3,
    )
    ax.set_title(title, fontsize="medium")
    ax.set(xticks=[], yticks=[])


fig, rows = plt.subplots(3, 2 + MOST_TERMS, figsize=(12, 5.3), layout="constrained")
for axes, name in zip(rows, ["interaction", "additive", "harmonic"], strict=True):
    X, y = make_hwang(name, 225, noise=0.1, random_state=0)
    grid, truth = make_hwang(name, SIDE**2, grid=True)
    model = ProjectionPursuitRegressor(random_state=0).fit(X, y)

    draw(axes[0], truth - model.intercept_, "Truth, and rows")
    axes[0].scatter(*X.T, s=2, color="0.2", linewidths=0)
    axes[0].set_ylabel(name, fontsize="large")
    title = f"Fit, R² {model.score(grid, truth):.3f}"
    draw(axes[1], model.predict(grid) - model.intercept_, title)

    terms = model.predict_terms(grid).T
    for j, ax in enumerate(axes[2:]):
        if j < len(terms):
            draw(ax, terms[j], f"{'+' if j else '='} term {j}")
        else:
            ax.set_axis_off()
    if len(terms) > MOST_TERMS:
        axes[-1].set_xlabel(f"and {len(terms) - MOST_TERMS} more")
plt.show()
