"""From a model and encoded rows to each encoded column's part in eta, and its slope.

A ridge term changes from a base row by its secant times the change of its projection, and
that is a sum over columns. These parts are the Aumann-Shapley values of the straight path.
"""

import numpy as np

from .._utils.arrays import Array
from .._utils.jit import kernel
from .detail import Detail, split_positions, write_positions
from .predictor import Model

#: A curve, whose deviation is 1, is straight between two points if its tangent misses by
#: less than this. Its slope then has more correct digits than its secant.
STRAIGHT = 1e-14


def reasons(model: Model, X: Array, base: Array) -> Array:
    """Split eta(X) - eta(base) into (outputs, columns, rows). `base` is (columns, 1)."""
    X = np.hstack([base, X])
    boxed = X.clip(model.box[:, :1], model.box[:, 1:])
    inner = model.directions @ boxed
    whole = model.directions @ X
    held, excess = model.split(whole, inner)
    values, slopes = model.curves(held, 0 * excess)
    run, rise = _changes(inner), _changes(values)
    tangent = slopes[:, 1:] * (held == inner)[:, 1:]
    secant = np.where(
        np.abs(tangent * run - rise) < STRAIGHT, tangent, _ratio(rise, run)
    )
    trend = model.trends[:, None] * _ratio(_changes(excess), _changes(whole - held))
    of_boxed = _of_boxed(model, secant, trend, _ratio(_changes(held), run))
    parts = _by_column(model, of_boxed)
    parts *= _changes(boxed)
    far = np.flatnonzero(trend.any(axis=0))
    parts[:, :, far] += _by_column(model, trend[:, far]) * (X[:, far + 1] - base)
    if detail := model.detail:
        ranks = detail.ranked(X)
        own = _rank_slopes(detail, ranks, from_first=True)[:, :, 1:]
        own *= _changes(ranks)
        parts[:, detail.columns] += own
    return parts


def slopes(model: Model, X: Array) -> Array:
    """Return the derivatives of eta (outputs, columns, rows) in encoded X."""
    boxed = X.clip(model.box[:, :1], model.box[:, 1:])
    inner = model.directions @ boxed
    held, excess = model.split(model.directions @ X, inner)
    inside = held == inner
    trend = model.trends[:, None] * (np.abs(excess) < model.reach[:, None])
    of_boxed = _of_boxed(model, model.curves(held, excess)[1] * inside, trend, inside)
    total = _by_column(model, of_boxed) * (boxed == X) + _by_column(model, trend)
    if detail := model.detail:
        own = _rank_slopes(detail, detail.ranked(X), from_first=False)
        total[:, detail.columns] += own * _ramp_slopes(detail, X)
    return total


def _changes(values: Array) -> Array:
    return values[:, 1:] - values[:, :1]


def _ratio(rise: Array, run: Array) -> Array:
    return rise / np.where(run, run, np.inf)


def _of_boxed(model: Model, curve: Array, trend: Array, held: Array) -> Array:
    """Return each term's slope in the projection of the boxed row.

    The `curve` has the detail's share too. What is `held` is taken off the trend's excess.
    """
    return (1 + (model.detail.share if model.detail else 0)) * curve - trend * held


def _by_column(model: Model, by_term: Array) -> Array:
    """Take slopes in the projections (terms, rows) to (outputs, columns, rows)."""
    weights = model.loadings[:, :, None] * model.directions[:, None]
    return np.tensordot(weights, by_term, (0, 0))


def _ramp_slopes(detail: Detail, X: Array) -> Array:
    """Return the derivative of each rank (used, rows) in its column."""
    ramps = np.pad(
        _ratio(np.diff(detail.ranks), np.diff(detail.knots)), [(0, 0), (1, 1)]
    )
    triples = zip(ramps, detail.knots, X[detail.columns], strict=True)
    return np.array([own[knots.searchsorted(x, "right")] for own, knots, x in triples])


def _rank_slopes(detail: Detail, ranks: Array, *, from_first: bool) -> Array:
    """Return the small terms' slopes in the ranks, or their secants from the first row."""
    out = np.zeros((len(detail.gain), *ranks.shape))
    _add_slopes(ranks, detail.weights, detail.bias, detail.curves, from_first, out)
    out *= detail.gain[:, None, None]
    return out


@kernel
def _add_slopes(
    ranks: Array,
    weights: Array,
    bias: Array,
    curves: Array,
    from_first: bool,
    out: Array,
) -> None:
    n_terms, n_outputs, n_points = curves.shape
    n_rows = ranks.shape[1]
    lower, beyond = np.empty(n_rows, np.uint32), np.empty(n_rows)
    factors, own = np.empty(n_rows), np.empty(n_rows)
    for j in range(n_terms):
        write_positions(ranks, weights[j], bias[j], beyond)
        start = beyond[0]
        for i in range(n_rows):
            if from_first:
                factors[i] = 1 / (beyond[i] - start) if beyond[i] != start else 0.0
            else:
                factors[i] = (beyond[i] > 0) & (beyond[i] < n_points - 1)
        split_positions(n_points, lower, beyond)
        for k in range(n_outputs):
            curve = curves[j, k]
            for i in range(n_rows):
                first = np.float64(curve[lower[i]])
                rise = curve[lower[i] + np.uint32(1)] - first
                own[i] = first + beyond[i] * rise if from_first else rise
            start = own[0] if from_first else 0.0
            for i in range(n_rows):
                own[i] = (own[i] - start) * factors[i]
            for a in range(len(ranks)):
                weight, sums = weights[j, a], out[k, a]
                if weight != 0:
                    for i in range(n_rows):
                        sums[i] += weight * own[i]
