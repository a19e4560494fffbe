"""Which input columns have an effect beyond chance, and which the detail works on."""

import numpy as np
from scipy.special import ndtri

from .._model.dependence import Dependence, centred, points
from .._model.fitted import Fitted
from .._model.parts.detail import Detail
from .._utils.arrays import Array

#: The chance that a column without an effect is listed.
LEVEL = 0.05
N_ROWS = 400


def pvalues(fitted: Fitted) -> Array:
    """Test each input column as `inspection.effects` does, on stand-ins for the rows."""
    raw, found = _stand_ins(fitted), np.ones(len(fitted.categories))
    dependence = Dependence(fitted, X := fitted.encoding.encode(raw))
    for k in np.flatnonzero(fitted.feature_importances):
        rows, shares = points(raw[k], fitted.categories[k] is not None)
        cells = X[columns := np.flatnonzero(fitted.encoding.source == k)][:, rows]
        effect = centred(fitted, dependence(columns, cells), columns, cells, shares)
        found[k] = effect.pvalue
    return found


def _stand_ins(fitted: Fitted) -> Array:
    """Draw raw rows of independent columns, since a fit keeps none of its own."""
    encoding, rng = fitted.encoding, np.random.default_rng(0)
    numbers, waves, box = encoding.numbers, encoding.waves, fitted.model.main.box
    evenly = np.tile(np.arange(0.5, N_ROWS) / N_ROWS, (len(fitted.categories), 1))
    raw = (evenly := rng.permuted(evenly, axis=1)).copy()
    raw[waves.source] = (waves.middle + waves.period * evenly[waves.source].T).T
    scale = np.where(np.isfinite(encoding.scale), encoding.scale, 0)
    for i, (e, k) in enumerate(zip(numbers.place, numbers.source, strict=True)):
        cells = encoding.mean[e] + scale[e] * ndtri(evenly[k]).clip(*box[e])
        raw[k] = numbers.unwarp(i, cells)
    for k in np.flatnonzero(encoding.n_categories).tolist():
        slots = encoding.levels.slots_of(k)
        rest = 1 - encoding.mean[np.unique(slots[slots >= 0])].sum()
        shares = np.append(encoding.mean, rest)[slots] / encoding.levels.sizes(k)
        raw[k] = shares.cumsum()[:-1].searchsorted(evenly[k])
    for e, k in zip(encoding.missing.place, encoding.missing.source, strict=True):
        raw[k, rng.random(N_ROWS) < encoding.mean[e]] = np.nan
    return raw


def detail_shares(fitted: Fitted) -> Array:
    """Share out each small term's variance between the input columns that it reads."""
    totals = np.zeros(len(fitted.categories))
    for part in (part for part in fitted.model.parts if type(part) is Detail):
        squares = part.dense_weights() ** 2
        sizes = part.curves.var(axis=2).sum(axis=1) / (squares.sum(axis=1) + 1e-300)
        np.add.at(totals, fitted.encoding.source[part.columns], sizes @ squares)
    return totals
