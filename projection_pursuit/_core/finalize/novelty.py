"""From some raw rows to the statistics that tell new rows from them.

Each limit is set by what the rows would score if they were left out one at a time.
"""

from collections.abc import Sequence

import numpy as np
from scipy.linalg.lapack import dtrtri

from ..._model.encoding import Encoding
from ..._model.novelty import Novelty
from ..._utils.arrays import Array
from ..rows.blocks import Block, join

#: The share of rows that are too distant. Far fewer have a cell too far out.
DISTANT = 0.01
FAR = DISTANT / 4
#: Columns are whitened in runs of at most this many, so that the cost is linear in them.
MAX_WIDTH = 64
#: The weight of the ridge on a flag, lest rare levels fill the 1%, and on a short table.
RIDGE = 0.1
#: A far cell is at least so many half ranges from the middle of its column's range.
LEAST_STRETCH = 1.5


def learn_novelty(encoding: Encoding, blocks: Sequence[Block]) -> Novelty:
    """Measure the first few raw `blocks`."""
    sample = join(blocks[:4])
    X, chances = encoding.encode(sample.X), sample.weights / sample.weights.sum()
    # A level's code or rank says nothing that its flag does not.
    used = np.isfinite(encoding.scale) & ~encoding.mask(encoding.scores)
    flags = encoding.mask(encoding.levels, encoding.missing)
    width = -(-len(X) // -(-len(X) // MAX_WIDTH))
    ridges = (width / len(chances)) ** 2 + np.where(flags, encoding.scale, np.inf) ** -2
    ridges = RIDGE * ridges + 1e-6
    whitening, squares = np.zeros((len(X), width), np.float32), np.zeros(len(chances))
    X[~used] = 0.0
    for first in range(0, len(X), width):
        part = slice(first, first + width)
        covariance = (X[part] * chances) @ X[part].T + np.diag(ridges[part])
        root = dtrtri(np.linalg.cholesky(covariance), lower=1)[0] * used[part]
        whitening[part, : len(root)] = root
        distances = np.sum((root @ X[part]) ** 2, axis=0) / (1 - chances + 1e-12)
        squares += distances / np.maximum(1 - chances * distances, 1e-6)
    whitening /= np.sqrt(_limit(squares, chances, DISTANT)) or 1.0
    ranges = _ranges(encoding, sample.X, chances)
    return Novelty(whitening, *ranges, _complete(encoding, sample.X))


def _limit(scores: Array, chances: Array, share: float) -> float:
    """Return the score that about this `share` of new rows pass."""
    order = np.argsort(-scores)
    return float(np.interp(share, chances[order].cumsum(), scores[order]))


def _ranges(encoding: Encoding, raw: Array, chances: Array) -> tuple[Array, Array]:
    """Return the middle of each column's range, and how far from it a cell may lie."""
    numbers = encoding.numbers.source  # A cycle has no range.
    cells = raw[numbers].astype(float) / 2  # Halves cannot overflow.
    middle = np.nan_to_num(np.fmin.reduce(cells, 1) / 2 + np.fmax.reduce(cells, 1) / 2)
    cells = np.where(cells == cells, cells, middle[:, None])
    second, scores = min(1, len(chances) - 1), np.zeros(len(chances))
    low, next_low, next_high, high = np.sort(cells)[:, [0, second, -1 - second, -1]].T
    steps = np.r_[next_low - low, high - next_high]
    rests = np.r_[high - next_low, next_high - low]
    ends = np.r_[cells.argmin(axis=1), cells.argmax(axis=1)]
    np.maximum.at(scores, ends, 1 + 2 * steps / np.where(rests > 0, rests, np.inf))
    stretch = max(_limit(scores, chances, FAR), LEAST_STRETCH)
    centre, radius = np.zeros(len(raw)), np.full(len(raw), np.inf)
    least = 1e-6 * np.abs(low + high) + 1e-30  # For the rounding of a constant.
    radius[numbers] = np.where(high > low, stretch * (high - low), least)
    centre[numbers] = low + high
    return centre, radius


def _complete(encoding: Encoding, raw: Array) -> Array:
    """Mark the input columns in which a missing value or a new level would surprise."""
    complete: Array = np.isnan(raw).sum(axis=1) == 0
    complete[encoding.missing.source] = False
    for k in np.flatnonzero(complete & (encoding.n_categories > 0)):
        # New levels come as often as levels that were seen once (Good and Turing).
        once = np.sum(np.bincount(raw[k].astype(np.intp) + 1) == 1)
        complete[k] = once < FAR * raw.shape[1]
    return complete.astype(np.int64)
