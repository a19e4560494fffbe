"""From rows to a linear model under any loss, with the ridge of greatest evidence."""

from functools import partial
from typing import NamedTuple

import numpy as np

from ..._utils.arrays import Array
from ..losses.base import EXACT, Loss
from ..rows.blocks import Block, Rows, Sums
from ..terms.cone import nearest

#: Steps end after so many, or when they gain less than this share of the penalised loss.
MAX_STEPS, TOLERANCE = 25, 1e-3
#: The ridges that are tried, for each unit of the mean curvature.
RIDGES = np.geomspace(1e-12, 1e9, 169)


class Linear(NamedTuple):
    """eta = intercept + weights @ x, with what its fit learnt.

    The matrices (outputs, 1 + columns, 1 + columns) are those of its last Newton step.
    """

    intercept: Array  # (outputs,)
    weights: Array  # (outputs, columns)
    loss: Loss  # with its scale adapted
    ridge: float = np.inf
    dof: float = 0.0
    deviance: float = np.inf
    outlying: float = 0.0
    grams: Array = np.empty(0)

    def predict(self, X: Array) -> Array:
        """Return eta (outputs, rows) for X (columns, rows)."""
        return self.weights @ X + self.intercept[:, None]

    def noise(self, rows: Rows) -> float:
        """Estimate the noise variance of the `rows` that it was fitted to."""
        n_targets = rows.n * len(self.weights)
        return self.loss.dispersion(self.deviance - self.outlying, n_targets, self.dof)

    def axes(self, rows: Rows) -> tuple[Array, Array, Array]:
        """Split the weights into straight terms: their directions, loadings and slopes."""
        (values, vectors), weights = rows.spectrum, self.weights
        axes, slopes, _ = np.linalg.svd(weights @ vectors * values**0.5, False)
        # An axis after the second must be larger than noise alone would make it.
        curvature = max(self.grams[:, 0, 0].mean(), rows.n / len(weights))
        chance = self.noise(rows) * (self.dof / len(weights) + len(weights)) / curvature
        kept = slopes**2 > chance * (slopes < slopes[:2].min()) * 2 + 1e-8
        loadings = axes.T[kept] * np.where(axes.sum(axis=0) < 0, -1, 1)[kept, None]
        return loadings @ weights / slopes[kept, None], loadings, slopes[kept]


def best_ridge(
    gradients: Array, curvatures: Array, misfit: float, n_targets: float, usual: float
) -> tuple[float, float, float]:
    """Return the likeliest ridge, with half a count for the `usual`, its cost and noise.

    The parameters are independent, with these `gradients` and `curvatures` at 0, where the
    deviance is `misfit`. The noise is estimated from `n_targets`, or is 1 if that is 0.
    """
    ridges = RIDGES * (curvatures.mean() + 1e-100)
    squares = (gradients**2).reshape(-1, curvatures.size)  # Outputs may share these.
    # Parameters of about one curvature are taken together, as they may be very many.
    curvatures = curvatures.ravel() + 1e-3 * ridges[0]
    steps, alike = np.unique(np.rint(16 * np.log(curvatures)), return_inverse=True)
    shrinkage, gains = 1 + np.exp(steps / 16) / ridges[:, None], squares.sum(axis=0)
    costs = misfit - (1 - 1 / shrinkage) @ np.bincount(alike, gains / curvatures)
    noises = np.ones(len(ridges))
    if n_targets:
        noises = (np.maximum(costs, 0) + EXACT * misfit + 1e-300) / n_targets
        costs = n_targets * np.log(noises)
    costs += len(squares) * np.log(shrinkage) @ np.bincount(alike)
    best = np.argmin(costs + (ridges / (usual + 1e-100) - np.log(ridges)) / 2)
    return ridges[best], costs[best], noises[best]


def centred(grams: Array) -> tuple[Array, Array, Array, Array]:
    """Set the intercepts apart from the weights.

    Returns their curvatures, the columns' centres, and the weights' curvature's spectrum.
    """
    totals = grams[:, 0, 0] + 1e-300
    centres = grams[:, 0, 1:] / totals[:, None]
    products = grams[:, 1:, 1:] - centres[:, :, None] * grams[:, None, 0, 1:]
    values, vectors = np.linalg.eigh(products)
    return totals, centres, values * (values > 1e-13 * values.max()), vectors


def fit_linear(
    rows: Rows, loss: Loss, start: Linear | None = None, max_steps: int = MAX_STEPS
) -> Linear:
    """Take Newton steps, each output on its own curvature."""
    intercept = start.intercept if start else loss.start(rows)
    zeros = np.zeros((len(intercept), len(rows.pools)))
    model = start or Linear(intercept, zeros, loss)
    n_targets = (rows.n - 1) * len(intercept) * (not loss.of_classes)
    for _ in range(max_steps):
        model = model._replace(loss=model.loss.adapted(rows, model.predict, model.dof))
        deviance, outlying, descent, grams = rows.reduce(partial(expand, model))
        totals, centres, values, vectors = centred(grams)
        now = (model.weights[:, None] @ vectors)[:, 0]
        pull = ((descent[:, 1:] - descent[:, :1] * centres)[:, None] @ vectors)[:, 0]
        at_zero = (pull + values * now) * (values > 0)
        misfit = model.loss.misfit(deviance - outlying, rows.n * len(intercept))
        null = misfit - np.sum(descent[:, 0] ** 2 / totals)
        null += np.vdot(now, pull + at_zero)
        # Under the usual ridge, the columns explain a quarter as much as the noise does.
        # Among many columns, few rows cannot tell noise from signal. Folds can, later.
        width = values.sum() / totals.sum()
        usual = 4 * width * totals.mean() / rows.n / (1 + (width / rows.n) ** 2) ** 2
        ridge, *_ = best_ridge(at_zero, values, max(null, 0), n_targets, usual)
        # Steps would never end between two neighbours on the grid.
        ridge = model.ridge if 2 / 3 < ridge / model.ridge < 3 / 2 else ridge

        goal = (vectors @ (at_zero / (values + ridge))[:, :, None])[:, :, 0]
        # Adding to every logit changes only the penalty.
        goal -= goal.mean(axis=0) * (loss.link == "softmax")
        if (signs := rows.signs).any():
            root = vectors[0] / np.sqrt(values[0] + ridge)
            goal = nearest(goal[0], np.diag(signs)[signs != 0], root)[None]
            # A weight that its limit holds is 0 but for rounding.
            goal *= (signs == 0) | (goal * signs > 1e-12 * np.abs(goal).max())
        turn = goal - model.weights
        shift = descent[:, 0] / totals - np.vecdot(turn, centres)
        dof = (1 + np.sum(values / (values + ridge), axis=1).mean()) * len(intercept)
        model = Linear(*model[:3], ridge, dof, deviance, outlying, grams)
        before, model = _cost(model), _descend(model, rows, shift, turn)
        enough = TOLERANCE * (misfit + before - deviance)
        if loss.quadratic or before - _cost(model) < enough:
            break
    return model


def expand(model: Linear, block: Block, offset: Array | float = 0.0) -> Sums:
    """Return the deviance, its descent, and a matrix for each output, or one for all."""
    at = model.loss.derivatives(model.predict(block.X) + offset, block.Y, block.weights)
    curvature = at.curvature[:1] if model.loss.quadratic else at.diagonal()
    design = np.vstack([np.ones(len(block.weights)), block.X])
    grams = [np.dot(part := design * root, part.T) for root in np.sqrt(curvature)]
    return at.deviance, at.outlying, np.dot(at.residual, design.T), np.array(grams)


def _cost(model: Linear) -> float:
    return model.deviance + model.ridge * np.sum(model.weights**2)


def _descend(model: Linear, rows: Rows, shift: Array, turn: Array) -> Linear:
    """Halve a step until it lowers the penalised deviance."""
    # Under a log link, the expected curvature knows nothing of a far target.
    reach = np.abs(turn @ rows.sample.X).max() / 4 if model.loss.link == "log" else 0
    for share in 0.5 ** np.arange(MAX_STEPS // 2) / max(reach, 1):
        intercept = model.intercept + share * shift
        trial = Linear(intercept, model.weights + share * turn, *model[2:])
        deviance, outlying = model.loss.deviance(rows, trial.predict)
        trial = trial._replace(deviance=deviance, outlying=outlying)
        if _cost(trial) < _cost(model):
            return trial
    return model
