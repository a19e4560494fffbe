"""Ranges, means and deviations of the columns of blocks. NaN counts as no value."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ..._utils.arrays import Array, Mapper
from ..._utils.jit import kernel
from .blocks import Block


class Moments(NamedTuple):
    """What the rows say of each column. All but `missing` are 0 if it has no values."""

    low: Array
    high: Array
    mean: Array
    deviation: Array  # 0 if the values differ only by rounding
    missing: Array  # the weight of the rows without a value
    weight: Array  # that of all rows


def column_moments(
    blocks: Sequence[Block], values: Callable[[Block], Array], mapper: Mapper = map
) -> Moments:
    """Summarise `values(block)`, which are (columns, rows), over the blocks."""
    summaries = mapper(
        lambda b: _summarise(np.asarray(values(b), float), b.weights), blocks
    )
    lows, highs, means, variances, weights = np.array(list(summaries)).swapaxes(0, 1)
    total, whole = weights.sum(axis=0), sum(block.weights.sum() for block in blocks)
    low, high = np.where(total > 0, [lows.min(axis=0), highs.max(axis=0)], 0.0)
    varying = high - low > 2e-15 * np.maximum(-low, high)
    # Offsets from one end, in units of the range, neither cancel nor overflow.
    unit, shares = np.where(varying, high - low, np.inf), weights / (total + 1e-300)
    lows, highs = np.where(weights > 0, [lows, highs], low)
    widths = (highs - lows) / unit
    offsets = (lows - low) / unit + widths * means
    offset, unit = np.sum(shares * offsets, axis=0), varying * (high - low)
    squares = widths**2 * variances + (offsets - offset) ** 2
    variance = np.sum(shares * squares, axis=0)
    missing = (whole - total) * (total < whole * (1 - 1e-12))
    mean, deviation = low + offset * unit, variance**0.5 * unit
    return Moments(low, high, mean, deviation, missing, total + missing)


@kernel
def _summarise(values: Array, weights: Array) -> Array:
    """Return the ends, the mean and variance in units of the range, and the weight."""
    out = np.empty((5, len(values)))
    for k in range(len(values)):
        column, low, high = values[k], np.inf, -np.inf
        for i in range(len(column)):
            low, high = min(low, column[i]), max(high, column[i])
        weight, mean, square = 1e-300, 0.0, 0.0
        for i in range(len(column)):
            if not np.isnan(column[i]):
                offset = (column[i] - low) / (high - low + 1e-320)
                weight += weights[i]
                mean += weights[i] * offset
                square += weights[i] * offset * offset
        out[0, k], out[1, k], out[2, k] = low, high, mean / weight
        out[3, k] = max(square / weight - out[2, k] ** 2, 0.0)
        out[4, k] = weight - 1e-300
    return out
