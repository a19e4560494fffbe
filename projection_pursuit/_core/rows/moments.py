"""Ranges, means and deviations of the columns of blocks. NaN counts as no value."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ..._utils.arrays import Array, Mapper
from ..._utils.jit import kernel
from .blocks import Block


class Moments(NamedTuple):
    """What the rows say of each column. All but `gaps` are 0 if it has no values."""

    low: Array
    high: Array
    mean: Array
    deviation: Array  # 0 if the values differ only by rounding
    gaps: Array  # the weight of the rows without a value
    weight: Array  # that of all rows


def column_moments(
    blocks: Sequence[Block], values: Callable[[Block], Array], mapper: Mapper = map
) -> Moments:
    """Summarise `values(block)`, which are (columns, rows), over the blocks."""

    def summarise(block: Block) -> Array:
        columns = np.asarray(values(block), dtype=float)
        summary = np.empty((6, len(columns)))
        _summarise(columns, block.weights, summary)
        return summary

    summaries = list(mapper(summarise, blocks))
    lows, highs, means, deviations, gaps, weights = np.array(summaries).swapaxes(0, 1)
    total = weights.sum(axis=0)
    low = np.where(total > 0, lows.min(axis=0), 0.0)
    high = np.where(total > 0, highs.max(axis=0), 0.0)
    varying = high - low > 8 * np.finfo(float).eps * np.maximum(-low, high)
    # Offsets from one end, in units of the range, neither cancel nor overflow.
    unit, shares = np.where(varying, high - low, np.inf), weights / (total + 1e-300)
    offsets = np.where(weights > 0, means - low, 0.0) / unit
    offset = np.sum(shares * offsets, axis=0)
    squares = (deviations / unit) ** 2 + (offsets - offset) ** 2
    unit[~varying] = 0.0
    deviation = np.sqrt(np.sum(shares * squares, axis=0)) * unit
    gaps = gaps.sum(axis=0)
    return Moments(low, high, low + offset * unit, deviation, gaps, total + gaps)


@kernel
def _summarise(values: Array, weights: Array, out: Array) -> None:
    for k in range(len(values)):
        column, low, high = values[k], np.inf, -np.inf
        for i in range(len(column)):
            low = column[i] if column[i] < low else low
            high = column[i] if column[i] > high else high
        unit = high - low if high > low else 1.0
        gaps, weight, mean, squares = 0.0, 0.0, 0.0, 0.0
        for i in range(len(column)):
            gap = np.isnan(column[i])
            gaps += weights[i] if gap else 0.0
            weight += 0.0 if gap else weights[i]
            mean += 0.0 if gap else weights[i] * ((column[i] - low) / unit)
        mean /= weight + 1e-300
        for i in range(len(column)):
            offset = (column[i] - low) / unit - mean
            squares += 0.0 if np.isnan(column[i]) else weights[i] * offset * offset
        out[0, k], out[1, k], out[2, k] = low, high, low + mean * unit
        out[3, k] = np.sqrt(squares / (weight + 1e-300)) * unit
        out[4, k], out[5, k] = gaps, weight
