"""From a fit and its detail to the record of both, with their importances."""

from dataclasses import replace

import numpy as np

from ..._model.detail import Detail, to_ranks
from ..._model.fitted import Fitted
from ..._utils.arrays import Array
from ..rows.blocks import Block
from ..solver.state import State
from .record import shares


def with_detail(fitted: Fitted, detail: Detail, sample: Block, state: State) -> Fitted:
    """Add the detail to the last stage, and measure it on an encoded `sample`."""
    model, loss = replace(fitted.model, detail=detail), state.objective.loss
    chances, (values, own) = shares(sample.weights), model.parts(sample.X)
    variance = np.sum((own - (own @ chances)[:, None]) ** 2 @ chances)
    importance = float(variance / (variance + np.sum(model.loadings**2) + 1e-300))
    by_column = np.zeros(len(fitted.feature_importances))
    np.add.at(
        by_column, fitted.encoding.source[detail.columns], _by_column(detail, sample)
    )
    eta = model.loadings.T @ values + own + model.intercept[:, None]
    deviance, constant = (
        loss.derivatives(e, sample.Y, sample.weights).deviance
        for e in (eta, 0 * eta + loss.start(state.objective.rows)[:, None])
    )
    mixed = (1 - importance) * fitted.feature_importances + importance * shares(
        by_column
    )
    return replace(
        fitted,
        stages=(*fitted.stages[:-1], model),
        feature_importances=shares(mixed),
        detail_importance=importance,
        explained=float(1 - deviance / constant) if constant > 0 else 0.0,
    )


def _by_column(detail: Detail, sample: Block) -> Array:
    """Share each term's variance between its columns, as they make up its position."""
    ranks = to_ranks(sample.X, detail.columns, detail.knots, detail.ranks)
    points = np.rint(detail.weights @ ranks[:, :1000] + detail.bias[:, None]).astype(
        np.intp
    )
    points = points.clip(0, detail.curves.shape[2] - 1)
    variances = sum(
        np.take_along_axis(curves, points, axis=1).var(axis=1)
        for curves in detail.curves.swapaxes(0, 1)
    )
    parts = detail.weights.astype(float) ** 2 * ranks.var(axis=1)
    return variances @ (parts / (parts.sum(axis=1, keepdims=True) + 1e-300))
