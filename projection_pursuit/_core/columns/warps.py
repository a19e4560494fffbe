"""The logarithms that may straighten a column."""

from dataclasses import replace

import numpy as np

from ..._model.encoding import Encoding
from ..._utils.arrays import Array
from ..rows.blocks import Block
from ..rows.source import TrainingSet
from .plain import fenced

#: A column is warped if its skewness passes SKEWED, until that is down to SYMMETRIC.
SKEWED, SYMMETRIC = 0.5, 0.1
#: Widths of the straight part of such a warp, in standard deviations, gentlest first.
WARP_WIDTHS = 4 / 2.0 ** np.arange(10)


def sorted_sample(encoding: Encoding, sample: Block) -> tuple[Array, Array]:
    """Return each number's raw cells in order, missing ones last, and whether it is graded.

    Counts and flags are not: they can be mostly one value, with no tail or fault to mend.
    """
    numbers = encoding.numbers
    cells = fenced(sample.X[numbers.source], numbers.fence_low, numbers.fence_high)
    ordered = np.sort(cells)
    graded = np.count_nonzero(np.diff(ordered) > 0, axis=1) > 4
    return ordered, graded & np.isfinite(encoding.scale[numbers.place])


def symmetrised(encoding: Encoding, table: TrainingSet) -> Encoding:
    """Give each skewed number the gentlest logarithm that makes it about symmetric."""
    ordered, graded = sorted_sample(encoding, table.blocks[0])
    graded &= ~np.isin(encoding.numbers.source, table.source.dates)  # Time runs evenly.
    numbers, columns = encoding.numbers, np.flatnonzero(graded)
    low, high = numbers.low[columns], numbers.high[columns]
    unit = (ordered[columns] - low[:, None]) / (high - low)[:, None]
    skewness, deviation = _skewness(unit)
    # A normal column passes the first limit one time in ten, and seldom the second.
    scores = np.abs(skewness) * np.sqrt(unit.shape[1] / 6)
    skewed = (np.abs(skewness) > SKEWED) & (scores > 5 / 3)
    pending = np.flatnonzero(skewed & (scores**2 > 2 * np.log(len(graded) + 1)).any())
    origin, width = np.zeros((2, len(graded)))
    origin[columns[pending]] = np.where(skewness > 0, low, high)[pending]
    unit = np.where(skewness[:, None] > 0, unit, 1 - unit)
    for share in WARP_WIDTHS:
        widths = share * deviation[pending]
        width[columns[pending]] = widths * (high - low)[pending]
        skewness, _ = _skewness(np.log1p(unit[pending] / widths[:, None]))
        pending = pending[skewness > SYMMETRIC]
    return replace(encoding, numbers=replace(numbers, origin=origin, width=width))


def _skewness(values: Array) -> tuple[Array, Array]:
    """Return the skewness and standard deviation of each row, less missing values."""
    centred = values - np.nanmean(values, axis=1, keepdims=True)
    deviation = np.sqrt(np.nanmean(squares := centred * centred, axis=1))
    return np.nanmean(squares * centred, axis=1) / (deviation**3 + 1e-300), deviation
