"""From rows to a linear model under any loss, with the ridge of greatest evidence."""

from typing import NamedTuple

import numpy as np

from ..._utils.arrays import Array
from ..losses import EXACT, Loss
from ..rows.blocks import Block, Rows, Sums
from ..terms.cone import nearest

TOLERANCE = 1e-3
#: The ridges that are tried, for each unit of the mean curvature.
RIDGES = 10.0 ** np.arange(-12, 5.01, 0.125)
LEAST_CLASS_RIDGE = 0.01


class Linear(NamedTuple):
    """eta = intercept + weights @ x, with what its fit learnt."""

    intercept: Array  # (outputs,)
    weights: Array  # (outputs, columns)
    loss: Loss  # with its scale adapted
    ridge: float = 1.0
    dof: Array = np.zeros(1)  # (columns,), summed over the outputs

    def predict(self, X: Array) -> Array:
        """Return eta (outputs, rows) for X (columns, rows)."""
        return self.weights @ X + self.intercept[:, None]


def best_ridge(
    gradients: Array, curvatures: Array, misfit: float, n_targets: float | None
) -> tuple[float, float]:
    """Return the ridge of greatest marginal likelihood, and twice its log Bayes factor.

    The parameters are independent, with these `gradients` and `curvatures` at 0, where the
    deviance is `misfit`. The noise is estimated from `n_targets`, or is 1 without them.
    """
    ridges = RIDGES * (curvatures.mean() + 1e-100)
    totals = curvatures.ravel() + ridges[:, None]
    # Outputs may share curvatures.
    squares = (gradients**2).reshape(-1, curvatures.size)
    left = misfit - (1 / totals) @ squares.sum(axis=0)
    if n_targets is not None:
        left = n_targets * np.log(np.maximum(left, 0) + EXACT * misfit + 1e-300)
    costs = left + len(squares) * np.log(totals / ridges[:, None]).sum(axis=1)
    # Of equals the largest wins, for rounding must not decide.
    best = np.flatnonzero(costs <= costs.min() + 1e-6)[-1]
    return ridges[best], costs[-1] - costs[best]


def fit_linear(
    rows: Rows, loss: Loss, start: Linear | None = None, max_steps: int = 25
) -> Linear:
    """Take Newton steps, each output on its own curvature."""
    if start is None:
        intercept = loss.start(rows)
        start = Linear(intercept, np.zeros((len(intercept), len(rows.pools))), loss)
    model, n_outputs = start, len(start.intercept)
    for _ in range(max_steps):
        model = _adapted(model, rows)
        deviance, outlying, descent, grams = _expand(model, rows)
        # Centred on its curvature, each output's intercept stands apart from its weights.
        totals = grams[:, 0, 0] + 1e-2 * loss.of_classes + 1e-300
        means = grams[:, 0, 1:] / totals[:, None]
        centred = grams[:, 1:, 1:] - means[:, :, None] * grams[:, None, 0, 1:]
        values, vectors = np.linalg.eigh(centred)
        values = np.where(values > 1e-13 * values.max(), values, 0.0)
        now = (model.weights[:, None] @ vectors)[:, 0]
        pull = ((descent[:, 1:] - descent[:, :1] * means)[:, None] @ vectors)[:, 0]
        at_zero = (pull + values * now) * (values > 0)
        misfit = model.loss.misfit(deviance - outlying, rows.n * n_outputs)
        gain = np.sum(descent[:, 0] ** 2 / totals)
        n_targets = None if loss.of_classes else (rows.n - 1) * n_outputs
        null = misfit - gain + np.vdot(now, pull + at_zero)
        shrinkage, _ = best_ridge(at_zero, values, max(null, 0), n_targets)
        # Classes that a line separates would ask for ever less.
        shrinkage = max(shrinkage, LEAST_CLASS_RIDGE * loss.of_classes)

        turn = (vectors @ (at_zero / (values + shrinkage) - now)[:, :, None])[:, :, 0]
        if rows.constraints and (signs := rows.constraints.signs).any():
            root, limits = (
                vectors[0] / np.sqrt(values[0] + shrinkage),
                np.diag(signs)[signs != 0],
            )
            goal = nearest((model.weights + turn)[0], limits, root)
            # A weight that its limit holds is 0 but for rounding.
            held = (signs != 0) & (goal * signs < 1e-12 * np.abs(goal).max())
            turn = np.where(held, 0.0, goal) - model.weights
        shift = descent[:, 0] / totals - np.vecdot(turn, means)
        used = (vectors**2 @ (values / (values + shrinkage))[:, :, None])[:, :, 0]
        model = model._replace(ridge=shrinkage, dof=used.mean(axis=0) * n_outputs)
        before = deviance + shrinkage * np.sum(model.weights**2)
        model, after = _descend(model, rows, shift, turn, before)
        if loss.quadratic or before - after < TOLERANCE * (misfit + before - deviance):
            break
    return model


def _adapted(model: Linear, rows: Rows) -> Linear:
    dof = len(model.intercept) + model.dof.sum()
    return model._replace(
        loss=model.loss.adapted(rows, lambda b: model.predict(b.X), dof)
    )


def _expand(model: Linear, rows: Rows) -> Sums:
    """Return the deviance, its outlying part, its descent, and a matrix for each output."""

    def measure(block: Block) -> Sums:
        at = model.loss.derivatives(model.predict(block.X), block.Y, block.weights)
        curvature = at.curvature[:1] if model.loss.quadratic else at.curvature
        if at.coupling is not None:
            curvature = np.maximum(curvature - at.coupling**2, 0)
        design = np.vstack([np.ones(len(block.weights)), block.X])
        grams = [np.dot(part := design * root, part.T) for root in np.sqrt(curvature)]
        return at.deviance, at.outlying, np.dot(at.residual, design.T), np.array(grams)

    return rows.reduce(measure)


def _descend(
    model: Linear, rows: Rows, shift: Array, turn: Array, before: float
) -> tuple[Linear, float]:
    """Halve a step until it lowers the penalised deviance, and return that too."""
    for share in 0.5 ** np.arange(12):
        trial = model._replace(
            intercept=model.intercept + share * shift,
            weights=model.weights + share * turn,
        )
        if model.loss.quadratic:
            return trial, 0.0
        after = _deviance(trial, rows) + model.ridge * np.sum(trial.weights**2)
        if after < before:
            return trial, after
    return model, before


def _deviance(model: Linear, rows: Rows) -> float:
    return rows.reduce(
        lambda b: (model.loss.derivatives(model.predict(b.X), b.Y, b.weights).deviance,)
    )[0]
