"""From a mixed model to parts, to the doubt about new levels, and to forecasts."""

from dataclasses import replace

import numpy as np

from ..._model.doubt import Doubt
from ..._model.encoding import Encoding
from ..._model.fitted import FORECASTS, Fitted, Found
from ..._model.parts.effects import RandomEffect
from ..._utils.arrays import Array
from ..effects.factors import Pooled, Wandering
from ..effects.mixed import Effect, Mixed
from ..losses.base import Loss
from ..rows.blocks import Block, Rows
from ..solver.judge import Judge

#: The share of the held-out rows, the latest, that is forecast.
FORECAST = 0.2


def as_parts(mixed: Mixed) -> tuple[Encoding, list[RandomEffect]]:
    """Return the encoding with codes in the columns that were kept for them, and parts."""
    encoding, parts = mixed.encoding, []
    mean, scale = encoding.mean.copy(), encoding.scale.copy()
    scores = replace(encoding.scores, values=encoding.scores.values.copy())
    for effect in mixed.effects:
        # The prior variance was itself estimated, from so many degrees of freedom.
        dof, factor = np.vecdot(effect.bends, effect.variances)[:, None], effect.factor
        std = np.sqrt(effect.variances * effect.noise * (dof + 9) / (dof + 1))
        if isinstance(factor, Pooled):
            i = int(scores.source.searchsorted(factor.column, "right")) - 1
            e, knots, scores.run(i)[:] = scores.place[i], None, factor.slots
            mean[e], scale[e] = 0.0, 1.0
        else:
            e = encoding.source.searchsorted(factor.column)
            knots = (factor.dates - mean[e]) / scale[e]
        parts.append(RandomEffect.of(e, knots, effect.values, std))
    return replace(encoding, scores=scores, mean=mean, scale=scale), parts


def doubt_of(parts: list, encoding: Encoding, squares: Array, groups: Array) -> Doubt:
    """Give an unseen level the mean `squares` (outputs, input columns) of the others."""
    marks, flags = np.full((2, len(counts := encoding.n_categories)), -1)
    for part in parts:
        marks[k := encoding.source[part.columns[0]]] = part.columns[0]
        squares[:, k] += np.mean(part.std**2, axis=1)
    varying = encoding.levels.place[np.isfinite(encoding.scale[encoding.levels.place])]
    marks[encoding.source[varying]] = varying
    flags[encoding.missing.source] = encoding.missing.place
    k = np.flatnonzero((marks >= 0) & (counts > 1))
    # A new level differs from the mean of the others by more than they do.
    variances = squares.take(k, axis=1) * (counts[k] + 1) / (counts[k] - 1)
    return Doubt(marks[k], flags[k], np.sqrt(variances), groups)


def between_groups(loss: Loss, rows: Block, eta: Array) -> Array:
    """Return each output's deviation of the groups' effects, from pairs of their rows."""
    at = loss.derivatives(eta, rows.Y, rows.weights)
    pair = np.vstack([at.residual, at.diagonal()])
    sums = [np.sum(np.bincount(rows.clusters, v) ** 2) - v @ v for v in pair]
    products, weights = np.reshape(sums, (2, -1))
    return np.sqrt(products.clip(0) / np.maximum(weights, 1))


def with_scores(
    fitted: Fitted, mixed: Mixed, dates: dict, raw: Block, etas: Array, offsets: Array
) -> Fitted:
    """Score the `etas` of held-out rows, beside each random effect's `offsets`.

    With `dates`, only the latest rows count, and their level is forecast from the others.
    """
    columns, encoding = [e.factor.column for e in mixed.effects], mixed.encoding
    k, found = min(dates, key=lambda k: k not in columns, default=-1), fitted.found
    etas = etas + offsets[np.not_equal(columns, k)].sum(axis=0)
    constant, eta = mixed.loss.start(Rows([raw]))[:, None], etas[-1]
    if dates:
        level = Effect(Wandering.over(k, dates[k]), len(eta))
        codes = level.factor.codes(raw.X, encoding.encode(raw.X), encoding)
        late = codes >= max(np.quantile(codes, 1 - FORECAST), codes.min() + 1)
        past = mixed._replace(effects=[level], rest=lambda X: eta[:, ~late])
        past.fitted(Rows([raw.take(~late)]))
        raw, etas = raw.take(late), etas[:, :, late] + level.values[:, codes[late]]
        found = Found(FORECASTS, int(late.sum()), k), *found
    scores = Judge(raw._replace(X=constant), mixed.loss).explained(*(etas - constant))
    return replace(fitted, held_out=scores, found=found)
