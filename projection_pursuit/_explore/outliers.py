"""Find the rows that would decide the sphering on their own."""

from collections.abc import Callable

import numpy as np

from .._utils.arrays import Array
from .sample import CHUNK_ROWS
from .sphering import find_sphering, most_dimensions

#: A cell is wild if it lies this many times its column's 10-to-90% spread outside it.
FENCE = 4.0
#: A row is far if its Mahalanobis distance passes the root of the dimensions by this.
#: A gap is filled with its column's mean, which may contradict the row's other cells, so
#: such a row has a narrower margin.
MARGIN, GAP_MARGIN = 5.0, 1.0
#: The largest share of the rows that can be outliers, but for those with gaps.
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
    gapped = np.logical_or.reduce(np.isnan(columns))
    gapped &= gapped.mean() < 0.5  # Otherwise filled rows are the bulk.
    if gapped.any():
        columns = _filled(columns, ~gapped & ~wild)
    some = probe(columns)
    rows, complete = columns[:, some], ~gapped[some]
    trusted = complete & ~_far(np.zeros(rows.shape[1]), wild[some])
    for _ in range(ROUNDS):
        measure = _mahalanobis(rows[:, trusted])
        before = trusted
        trusted = complete & ~_far(measure(rows) * complete, wild[some])
        if np.array_equal(before, trusted):
            break
    parts = np.split(columns, range(CHUNK_ROWS, len(wild), CHUNK_ROWS), axis=1)
    excess = np.concatenate([measure(part) for part in parts])
    return _far(excess * ~gapped, wild) | (gapped & (excess > GAP_MARGIN))


def _filled(columns: Array, sound: Array) -> Array:
    """Fill the gaps with the `sound` rows' means, and undo any shift that a gap goes with.

    A group that always lacks some measurement is then not taken for outliers.
    """
    gaps = np.isnan(columns)
    offsets = columns - (columns[:, sound] / max(sound.sum(), 1)).sum(axis=1)[:, None]
    offsets[gaps] = 0
    flags = gaps[gaps.any(axis=1)].astype(float)
    chance = np.outer(np.abs(offsets).mean(axis=1), np.sqrt(flags.sum(axis=1)))
    telling = flags[(np.abs(offsets @ flags.T) > MARGIN * chance).any(axis=0)]
    return offsets - np.linalg.lstsq(telling.T, offsets.T)[0].T @ telling


def _mahalanobis(bulk: Array) -> Callable[[Array], Array]:
    """Return the function from rows to their distance from `bulk`, less the usual one."""
    known = np.maximum(np.count_nonzero(bulk == bulk, axis=1), 1)[:, None]
    centre = np.nansum(bulk / known, axis=1, keepdims=True)
    offsets = np.nan_to_num(bulk - centre)
    scale = np.abs(offsets).mean(axis=1)
    scale[scale == 0] = np.inf
    sphering = find_sphering(offsets / scale[:, None], most_dimensions(bulk.shape[1]))
    matrix = sphering.matrix / scale

    def measure(rows: Array) -> Array:
        centred = rows - centre
        centred[np.isnan(centred)] = 0
        sphered = matrix @ centred
        return np.sqrt(np.einsum("ki,ki->i", sphered, sphered)) - np.sqrt(len(matrix))

    return measure


def _far(excess: Array, wild: Array) -> Array:
    """Mark the rows that are far or wild, or the farthest if those are too many."""
    far = wild | (excess > MARGIN)
    marked = np.flatnonzero(far)
    farthest_first = marked[np.argsort(-excess[marked], kind="stable")]
    far[farthest_first[int(MOST * len(wild)) :]] = False
    return far
