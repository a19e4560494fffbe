"""From a model and some of its rows to the record that an estimator keeps."""

from dataclasses import replace

import numpy as np

from ..._model.encoding import Encoding
from ..._model.fitted import Fitted, Found, Sweep
from ..._model.predictor import Model
from ..._utils.arrays import Array
from ..effects.mixed import Mixed
from ..rows.blocks import BLOCK_ROWS, Block, Rows
from ..rows.source import TrainingSet
from ..solver.judge import Judge
from ..solver.state import State
from .effects import as_parts, between_groups, doubt_of


def record(
    table: TrainingSet,
    stages: list[Model],
    dof: Array,
    state: State,
    mixed: Mixed,
    raw: Block,
    left_out: tuple[Block, Array],
) -> Fitted:
    """Add the random effects to the last stage, and measure it on `raw` rows.

    Rows that were `left_out`, with their eta, show the effects of any groups.
    """
    (encoding, effects), (rows, loss, *_) = as_parts(mixed), state.objective
    X, source, model = encoding.encode(raw.X), table.source, stages[-1].plus(*effects)
    means, by_row, by_level = _reason_squares(model, encoding, X, raw)
    groups = between_groups(loss, *left_out) * (source.groups is not None)
    model = replace(model, doubt=doubt_of(effects, encoding, by_level, groups))

    chances, constant = shares(raw.weights), loss.start(Rows([raw]))[:, None]
    values = [part.value(X) for part in model.parts]
    variances, n_fixed = np.sum(model.main.loadings**2, axis=1), len(stages[-1].parts)
    others = [np.sum((v - v @ chances[:, None]) ** 2 @ chances) for v in values[1:]]
    *parts, grouped = shares(np.r_[variances.sum(), others, groups @ groups]).tolist()
    found = [cluster._replace(share=grouped) for cluster in table.clusters]
    for effect, share in zip(mixed.effects, parts[n_fixed:], strict=True):
        column, size, _, kind = effect.factor
        found.append(Found(kind, size - 1, column, share))
    eta = sum(values, model.intercept[:, None] - constant)
    excess = values[0] @ chances  # Over all rows, the main terms have the mean 0.
    return Fitted(
        categories=source.categories,
        times=source.times,
        encoding=encoding,
        stages=(*stages[:-1], model),
        link=loss.link,
        single_output=source.y.ndim == 1 and len(model.intercept) == 1,
        errors=None,
        term_importances=shares(variances),
        term_dof=dof,
        feature_importances=shares(by_row.sum(axis=0)),
        n_rows=rows.n_rows if source.remote else table.n_distinct,
        explained=float(Judge(raw._replace(X=constant), loss).explained(eta)[0]),
        history=state.history or (Sweep(0, rows.n_rows, state.score()),),
        detail_importance=float(sum(parts[1:n_fixed])),
        held_out=None,
        found=tuple(found),
        mean_reasons=means.T - excess * np.transpose(list(map(shares, by_row))),
    )


def shares(amounts: Array) -> Array:
    """Scale amounts to sum to 1, unless all are 0."""
    return amounts / (amounts.sum() or 1.0)


def _reason_squares(
    model: Model, encoding: Encoding, X: Array, raw: Block
) -> tuple[Array, ...]:
    """Return the reasons' mean, variance and mean square by level (outputs, inputs)."""
    starts = np.flatnonzero(np.diff(encoding.source, prepend=-1))
    chances, evenly = shares(raw.weights), np.zeros(raw.X.shape)
    for k in np.flatnonzero(encoding.n_categories):
        codes = np.fmax(raw.X[k], -1).astype(np.intp) + 1
        evenly[k] = shares((codes > 0) / np.bincount(codes)[codes])
    means, squares, by_level = np.zeros((3, len(model.intercept), len(starts)))
    size = BLOCK_ROWS // len(means) + 1
    for rows in (slice(i, i + size) for i in range(0, len(chances), size)):
        reasons = np.add.reduceat(model.reasons(X[:, rows], 0 * X[:, :1]), starts, 1)
        means += reasons @ chances[rows]
        squares += reasons**2 @ chances[rows]
        by_level += np.vecdot(reasons**2, evenly[:, rows])
    return means, np.maximum(squares - means**2, 0), by_level
