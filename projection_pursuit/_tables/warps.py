"""The logarithms that may straighten a column."""

from dataclasses import replace

import numpy as np

from .._core.arrays import Array
from .._core.rows import Block
from .encoding import NUMBER, Encoding
from .scaling import bare_moments

#: A column is first warped if its skewness passes SKEWED, until that is down to SYMMETRIC.
SKEWED, SYMMETRIC = 0.4, 0.1
#: Widths of the straight part of such a warp, in standard deviations, gentlest first.
WARP_WIDTHS = (4.0, 2.0, 1.0, 0.5, 0.25, 0.12, 0.06)
#: The widths that the target may choose instead, by their origin. Width 0 is no warp.
CHOICES = {"low": (0, 2, 0.5, 0.12, 0.03), "high": (1, 0.25), "mean": (1, 0.3)}


def sorted_sample(encoding: Encoding, sample: Block) -> tuple[Array, Array]:
    """Return each encoded column's raw cells in order, gaps last, and whether it is graded.

    Counts and flags are not: they can be mostly one value, with no tail or fault to mend.
    """
    ordered = np.sort(sample.X, axis=1)[encoding.source]
    graded = np.count_nonzero(np.diff(ordered) > 0, axis=1) >= 5
    return ordered, graded & (encoding.kind == NUMBER) & np.isfinite(encoding.scale)


def other_warps(encoding: Encoding, sample: Block) -> tuple[Array, ...]:
    """Return the graded columns, origins and widths (warps, columns), and which skew."""
    ordered, graded = sorted_sample(encoding, sample)
    columns = np.flatnonzero(graded)
    own = encoding.take(columns)
    moments = bare_moments(replace(own, width=0 * own.width), [sample])
    places = {"low": own.low, "high": own.high, "mean": moments.mean}
    origins = np.array(
        [places[name] for name, shares in CHOICES.items() for _ in shares]
    )
    widths = np.outer(np.concatenate([*CHOICES.values()]), moments.deviation)
    skewness, _ = _skewness(
        (ordered[columns] - own.low[:, None]) / (own.high - own.low)[:, None]
    )
    return columns, origins, widths, _stands_out(skewness, len(sample.weights))


def _stands_out(skewness: Array, n_rows: int) -> Array:
    """Mark the skewness that is large, and more than most normal samples have."""
    return np.abs(skewness) > max(SKEWED, 1.5 * np.sqrt(6 / n_rows))


def symmetrised(encoding: Encoding, sample: Array, eligible: Array) -> Encoding:
    """Give each skewed column the gentlest logarithm that makes it about symmetric."""
    columns = np.flatnonzero(eligible & (encoding.high > encoding.low))
    low, high = encoding.low[columns], encoding.high[columns]
    unit = (sample[columns] - low[:, None]) / (high - low)[:, None]
    skewness, deviation = _skewness(unit)
    origin, width = np.zeros((2, len(eligible)))
    origin[columns] = np.where(skewness > 0, low, high)
    unit = np.where(skewness[:, None] > 0, unit, 1 - unit)
    pending = np.flatnonzero(_stands_out(skewness, sample.shape[1]))
    for share in WARP_WIDTHS:
        if not len(pending):
            break
        widths = share * deviation[pending]
        width[columns[pending]] = widths * (high - low)[pending]
        pending = pending[
            _skewness(np.log1p(unit[pending] / widths[:, None]))[0] > SYMMETRIC
        ]
    return replace(encoding, origin=origin, width=width)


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
