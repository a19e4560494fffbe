"""From rows in any order to the distinct ones, in an order that their content sets."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..._utils.arrays import Array, Mapper
from ..._utils.jit import kernel
from .blocks import BLOCK_ROWS, by_column

#: Cells are rounded to this many steps over their column's range before they are
#: hashed. It is not a round number, so that round data does not sit on the edges.
STEPS = 65521.318309


class Distinct(NamedTuple):
    """The distinct rows of positive weight."""

    rows: Array  # their numbers
    weights: Array  # summed over their copies
    keys: Array  # equal for equal X, in the order of the table


def distinct_rows(
    X: Array, others: Sequence[Array], weights: Array, mapper: Mapper = map
) -> Distinct:
    """Merge rows that are equal in X and in the `others` (rows, columns), and order them.

    The order depends on the rows' content and not on its units, and any first part of it
    is a fair sample.
    """
    kept = weights > 0
    coarse, exact = np.zeros((2, len(X)), dtype=np.uint64)
    _hash_rows(X, kept, coarse, exact, mapper)
    keys = exact.copy()
    for table in others:
        _hash_rows(table, kept, coarse, exact, mapper)
    coarse ^= (coarse ^ exact) & np.uint64(2**24 - 1)  # Exact bits settle ties.
    rows = np.argsort(coarse)
    rows = rows[kept[rows]]
    firsts = np.flatnonzero(np.append(True, np.diff(exact[rows]) != 0))
    numbers = rows[firsts].astype(np.min_scalar_type(len(X)))
    return Distinct(numbers, np.add.reduceat(weights[rows], firsts), keys)


def _hash_rows(
    table: Array, kept: Array, coarse: Array, exact: Array, mapper: Mapper
) -> None:
    """Mix each row's rounded cells into `coarse`, and their bits into `exact`."""
    parts = [slice(i, i + BLOCK_ROWS) for i in range(0, len(table), BLOCK_ROWS)]

    def ends(part: slice) -> tuple[Array, Array]:
        columns = by_column(table[part][kept[part]])
        low = np.fmin.reduce(columns, axis=1, initial=np.inf)
        return low, np.fmax.reduce(columns, axis=1, initial=-np.inf)

    def mix(part: slice) -> None:
        columns = by_column(table[part])
        columns += 0.0  # Minus zero is zero.
        _mix(columns, columns.view(np.uint64), low, high, coarse[part], exact[part])

    lows, highs = zip(*mapper(ends, parts), strict=True)
    low, high = np.min(lows, axis=0), np.max(highs, axis=0)
    list(mapper(mix, parts))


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
