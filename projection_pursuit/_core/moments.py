"""Ranges, means and deviations of the columns of blocks. NaN counts as no value."""

from collections.abc import Iterable

import numpy as np

from .arrays import Array
from .jit import kernel


def column_moments(
    parts: Iterable[tuple[Array, Array]],
) -> tuple[Array, Array, Array, Array, Array]:
    """Return each column's least, greatest, mean, deviation and weight of gaps.

    Each part is values (columns, rows) with their weights. The deviation is 0 for values
    that differ only by rounding, and all but the gaps are 0 for a column without values.
    """
    summaries = []
    for values, weights in parts:
        summaries.append(np.empty((6, len(values))))
        _summarise(values, weights, summaries[-1])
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
    return low, high, low + offset * unit, deviation, gaps.sum(axis=0)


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
