"""Find the rows that would decide the sphering on their own."""

import numpy as np

from .._utils.arrays import Array
from .imputation import filled
from .sample import CHUNK_ROWS
from .sphering import find_sphering, most_dimensions

#: A cell is wild if it lies this many times its column's 10-to-90% spread outside it.
FENCE = 4.0
#: A row is far if its Mahalanobis distance passes the root of the dimensions by this.
MARGIN = 5.0
#: The largest share of the rows that can be outliers.
MOST = 0.25
#: The most times that the covariance is estimated anew without the outliers.
ROUNDS = 4
#: Quantiles, ties and the covariance come from this many rows, or so many for each column.
PROBE_ROWS, PROBE_ROWS_PER_COLUMN = 2000, 50


def probe(columns: Array) -> slice:
    """Choose enough of the rows of (columns, rows), evenly spaced."""
    enough = max(PROBE_ROWS, PROBE_ROWS_PER_COLUMN * len(columns))
    return slice(None, None, max(columns.shape[1] // enough, 1))


def fences(columns: Array) -> tuple[Array, Array]:
    """Return the limits (columns, 1) beyond which a cell is wild. NaN is no value."""
    ordered = np.sort(columns[:, probe(columns)], axis=1)
    count = np.count_nonzero(ordered == ordered, axis=1)[:, None]
    bottom = np.take_along_axis(ordered, count // 10, axis=1)
    top = np.take_along_axis(ordered, count - 1 - count // 10, axis=1)
    reach = np.where(top > bottom, FENCE * (top - bottom), np.inf)
    return np.fmax(bottom - reach, -np.inf), np.fmin(top + reach, np.inf)


def without_outliers(raw: Array, numeric: Array) -> tuple[Array, Array]:
    """Return the other rows of raw cells (columns, rows), and their numbers.

    Where wild cells are too many for all their rows to go, the rest are clipped.
    """
    low, high = fences(raw)
    low[~numeric], high[~numeric] = -np.inf, np.inf
    wild = np.logical_or.reduce((raw < low) | (raw > high))
    if wild.any():
        raw = raw.clip(low, high)
    # A rare value of a flag or a count is far from the rest, and yet no fault.
    steps = np.count_nonzero(np.diff(np.sort(raw[:, probe(raw)])) > 0, axis=1)
    graded = numeric & (steps >= 5)
    kept = np.flatnonzero(~_outlying(raw if graded.all() else raw[graded], wild))
    return raw if len(kept) == len(wild) else raw.take(kept, axis=1), kept


def _outlying(columns: Array, wild: Array) -> Array:
    """Mark the rows that are `wild`, or far from the bulk of the rows."""
    if not len(columns):
        return _far(np.zeros(len(wild)), wild)
    columns, some = filled(columns), probe(columns)
    rows = columns[:, some]
    trusted = ~_far(np.zeros(rows.shape[1]), wild[some])
    for _ in range(ROUNDS):
        bulk, before = rows[:, trusted], trusted
        centre = np.sum(bulk / bulk.shape[1], axis=1, keepdims=True)
        bulk -= centre
        scale = np.abs(bulk).mean(axis=1)
        scale[scale == 0] = np.inf
        sphering = find_sphering(bulk / scale[:, None], most_dimensions(bulk.shape[1]))
        matrix = sphering.matrix / scale
        trusted = ~_far(_excess(matrix @ (rows - centre)), wild[some])
        if np.array_equal(before, trusted):
            break
    parts = np.split(columns, range(CHUNK_ROWS, len(wild), CHUNK_ROWS), axis=1)
    return _far(np.hstack([_excess(matrix @ (part - centre)) for part in parts]), wild)


def _excess(sphered: Array) -> Array:
    """Return each row's Mahalanobis distance, less the usual one."""
    return np.sqrt(np.einsum("ki,ki->i", sphered, sphered)) - np.sqrt(len(sphered))


def _far(excess: Array, wild: Array) -> Array:
    """Mark the rows that are far or wild, or the farthest if those are too many."""
    far = wild | (excess > MARGIN)
    marked = np.flatnonzero(far)
    farthest_first = marked[np.argsort(-excess[marked], kind="stable")]
    far[farthest_first[int(MOST * len(wild)) :]] = False
    return far
