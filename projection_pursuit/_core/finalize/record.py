"""From a model and some of its rows to the record that an estimator keeps."""

from collections.abc import Sequence

import numpy as np

from ..._model.encoding import Encoding
from ..._model.fitted import Fitted, Sweep
from ..._model.predictor import Model
from ..._utils.arrays import Array
from ..rows.blocks import BLOCK_ROWS, Block
from ..rows.source import Source
from ..solver.state import State


def record(
    source: Source,
    encoding: Encoding,
    stages: Sequence[Model],
    dof: Array,
    state: State,
    sample: Block,
) -> Fitted:
    """Measure the last of the `stages` on an encoded `sample`."""
    model, (rows, loss, *_) = stages[-1], state.objective
    chances, eta = shares(sample.weights), model.eta(sample.X)
    deviance = loss.derivatives(eta, sample.Y, sample.weights).deviance
    null = 0 * eta + loss.start(rows)[:, None]
    constant = loss.derivatives(null, sample.Y, sample.weights).deviance
    variances = np.sum(model.main.loadings**2, axis=1)
    rest = sum((part.value(sample.X) for part in model.parts[1:]), 0 * eta)
    of_detail = np.sum((rest - (rest @ chances)[:, None]) ** 2 @ chances)
    return Fitted(
        categories=source.categories,
        times=source.times,
        encoding=encoding,
        stages=tuple(stages),
        link=loss.link,
        single_output=source.y.ndim == 1 and len(model.intercept) == 1,
        errors=None,
        term_importances=shares(variances),
        term_dof=dof,
        feature_importances=shares(_reason_variances(model, encoding, sample)),
        n_rows=rows.n_rows,
        explained=float(1 - deviance / constant) if constant > 0 else 0.0,
        history=state.history or (Sweep(0, rows.n_rows, state.score()),),
        detail_importance=float(shares(np.append(variances, of_detail))[-1]),
        held_out=None,
    )


def shares(amounts: Array) -> Array:
    """Scale amounts to sum to 1, unless all are 0."""
    return amounts / (amounts.sum() or 1.0)


def _reason_variances(model: Model, encoding: Encoding, sample: Block) -> Array:
    """Return the variance of each input column's reasons, summed over the outputs."""
    starts = np.flatnonzero(np.diff(encoding.source, prepend=-1))
    X, chances, n_outputs = sample.X, shares(sample.weights), len(model.intercept)
    means, squares = np.zeros((2, n_outputs, len(starts)))
    size = BLOCK_ROWS // n_outputs + 1
    for rows in (slice(i, i + size) for i in range(0, len(chances), size)):
        reasons = np.add.reduceat(model.reasons(X[:, rows], 0 * X[:, :1]), starts, 1)
        means += reasons @ chances[rows]
        squares += reasons**2 @ chances[rows]
    return np.maximum(squares - means**2, 0).sum(axis=0)
