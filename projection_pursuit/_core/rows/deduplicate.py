"""From rows in any order to the distinct ones, in an order that their content sets."""

import numpy as np

from ..._utils.arrays import Array
from ..._utils.jit import kernel
from .blocks import BLOCK_ROWS, by_column

#: Cells are rounded to this many steps over their column's range before they are
#: hashed. It is not a round number, so that round data does not sit on the edges.
STEPS = 65521.318309


def distinct_rows(X: Array, others: list, weights: Array) -> tuple[Array, Array]:
    """Return the rows that differ in X or the `others`, and their copies' summed weights.

    The order depends on the rows' content and not on its units, and any first part of it
    is a fair sample.
    """
    kept, (coarse, exact) = weights > 0, np.zeros((2, len(X)), dtype=np.uint64)
    for table in X, *others:
        counted = table if kept.all() else table[kept]
        low, high = (end.reduce(counted).astype(float) for end in (np.fmin, np.fmax))
        for part in (slice(i, i + BLOCK_ROWS) for i in range(0, len(X), BLOCK_ROWS)):
            cells = by_column(table[part] + 0.0)  # Minus zero is zero.
            _mix(cells, cells.view(np.uint64), low, high, coarse[part], exact[part])
    coarse ^= (coarse ^ exact) & np.uint64(2**24 - 1)  # Exact bits settle ties.
    rows = np.argsort(coarse)
    rows = rows[kept[rows]]
    firsts = np.flatnonzero(np.append(True, np.diff(exact[rows]) != 0))
    return rows[firsts].astype(np.int32), np.add.reduceat(weights[rows], firsts)


@kernel
def _mix(
    columns: Array, bits: Array, low: Array, high: Array, coarse: Array, exact: Array
) -> None:
    for k in range(len(columns)):
        gain = STEPS / (high[k] - low[k] + 1e-300)
        for i in range(columns.shape[1]):
            level = (columns[k, i] - low[k]) * gain
            level = level if 0 <= level <= STEPS + 1 else STEPS + 2
            coarse[i] = _scramble(coarse[i] + np.uint64(level))
            exact[i] = _scramble(exact[i] + bits[k, i])


@kernel
def _scramble(word: np.uint64) -> np.uint64:
    for _ in range(2):
        word = (word ^ (word >> np.uint64(32))) * np.uint64(0x9E3779B97F4A7C15)
    return word + np.uint64(0x2545F4914F6CDD1D)
