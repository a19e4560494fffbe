"""Ranges, means and deviations of the columns of blocks. NaN counts as no value."""

from collections.abc import Iterable

import numpy as np

from ..._utils.arrays import Array
from ..._utils.jit import kernel


def pooled(summaries: Iterable[Array]) -> tuple[Array, ...]:
    """Join what `summarise` says of blocks. All are 0 for a column without values.

    The deviation is also 0 if the values differ only by rounding.
    """
    lows, highs, means, deviations, weights, missing = np.stack(list(summaries), axis=1)
    total = weights.sum(axis=0)
    low, high = np.where(total > 0, [lows.min(axis=0), highs.max(axis=0)], 0.0)
    shares, means = weights / (total + 1e-300), np.where(weights > 0, means, low)
    mean = low + np.sum(shares * (means - low), axis=0)
    deviation = np.hypot.reduce(shares**0.5 * np.hypot(deviations, means - mean))
    deviation *= high - low > 2e-15 * np.maximum(-low, high)
    return low, high, mean, deviation, total, missing.sum(axis=0)


@kernel
def summarise(values: Array, weights: Array) -> Array:
    """Return each row's ends, mean, deviation, and the weights with and without a value."""
    out = np.zeros((6, len(values)))
    for k, column in enumerate(values):
        low, high, weight, missing, mean, square = np.inf, -np.inf, 0.0, 0.0, 0.0, 0.0
        for cell in column:
            low, high = min(low, cell), max(high, cell)
        # Offsets from one end, in units of the range, neither cancel nor overflow.
        unit = max(high - low, 1e-320)
        for i, cell in enumerate(column):
            offset = (cell - low) / unit if cell == cell else 0.0
            known = weights[i] * (cell == cell)
            weight, missing = weight + known, missing + (weights[i] - known)
            mean, square = mean + known * offset, square + known * offset * offset
        mean, square = mean / (weight + 1e-300), square / (weight + 1e-300)
        deviation = unit * np.sqrt(max(square - mean**2, 0.0))
        out[:, k] = low, high, low + unit * mean, deviation, weight, missing
    return out
