"""The logarithms that may straighten a column."""

from dataclasses import replace

import numpy as np

from ..._model.encoding import NUMBER, Encoding
from ..._utils.arrays import Array
from ..rows.blocks import Block

#: A column is warped if its skewness passes SKEWED, until that is down to SYMMETRIC.
SKEWED, SYMMETRIC = 0.4, 0.1
#: Widths of the straight part of such a warp, in standard deviations, gentlest first.
WARP_WIDTHS = (4.0, 2.0, 1.0, 0.5, 0.25, 0.12, 0.06, 0.03, 0.015, 0.007)


def sorted_sample(encoding: Encoding, sample: Block) -> tuple[Array, Array]:
    """Return each encoded column's raw cells in order, gaps last, and whether it is graded.

    Counts and flags are not: they can be mostly one value, with no tail or fault to mend.
    """
    cells = sample.X[encoding.source]
    cells[
        (cells < encoding.fence_low[:, None]) | (cells > encoding.fence_high[:, None])
    ] = np.nan
    ordered = np.sort(cells, axis=1)
    graded = np.count_nonzero(np.diff(ordered) > 0, axis=1) >= 5
    return ordered, graded & (encoding.kind == NUMBER) & np.isfinite(encoding.scale)


def symmetrised(encoding: Encoding, sample: Array, eligible: Array) -> Encoding:
    """Give each skewed column the gentlest logarithm that makes it about symmetric."""
    columns, unit, skewness, deviation = _skewed(encoding, sample, eligible)
    low, high = encoding.low[columns], encoding.high[columns]
    origin, width = np.zeros((2, len(eligible)))
    origin[columns] = np.where(skewness > 0, low, high)
    unit, pending = (
        np.where(skewness[:, None] > 0, unit, 1 - unit),
        np.arange(len(columns)),
    )
    for share in WARP_WIDTHS:
        if not len(pending):
            break
        widths = share * deviation[pending]
        width[columns[pending]] = widths * (high - low)[pending]
        skewness, _ = _skewness(np.log1p(unit[pending] / widths[:, None]))
        pending = pending[skewness > SYMMETRIC]
    return replace(encoding, origin=origin, width=width)


def _skewed(encoding: Encoding, sample: Array, eligible: Array) -> tuple[Array, ...]:
    """Return the skewed columns, their cells from 0 to 1, their skewness and deviation."""
    columns = np.flatnonzero(eligible & (encoding.high > encoding.low))
    low, high = encoding.low[columns, None], encoding.high[columns, None]
    unit = (sample[columns] - low) / (high - low)
    skewness, deviation = _skewness(unit)
    # The skewness of a normal sample has a variance of 6 over its rows.
    kept = np.abs(skewness) > max(SKEWED, 1.5 * np.sqrt(6 / sample.shape[1]))
    return columns[kept], unit[kept], skewness[kept], deviation[kept]


def _skewness(values: Array) -> tuple[Array, Array]:
    """Return the skewness and standard deviation of each row, less its gaps."""
    known = values == values
    count = known.sum(axis=1)
    centred = np.where(known, values, 0.0)
    centred -= (centred.sum(axis=1) / count)[:, None]
    centred *= known
    squares = centred * centred
    deviation = np.sqrt(squares.sum(axis=1) / count)
    return np.vecdot(squares, centred) / count / (deviation**3 + 1e-300), deviation
