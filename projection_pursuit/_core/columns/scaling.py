"""Learn an encoding's means, scales and clipping range."""

from dataclasses import replace

import numpy as np

from ..._model.encoding import Encoding
from ..._utils.arrays import Array
from ..rows.source import TrainingSet

#: A trend carries on for this many times the training range. Further inputs are clipped.
REACH = 3.0
#: The greatest margin for what is steep at the end of the rows, over their range.
MOST_MARGIN = 0.15


def scales(deviation: Array, known: Array, missing: Array) -> Array:
    """Return the deviations over all rows, with missing values at the mean."""
    share = known / (known + missing)
    return np.where(deviation > 0, deviation * np.sqrt(share), np.inf)


def standardised(encoding: Encoding, table: TrainingSet) -> Encoding:
    """Return the encoding with the mean and scale of the table."""
    bare = replace(encoding, mean=0 * encoding.mean, scale=np.ones(len(encoding.mean)))
    _, _, mean, *spread = table.moments(lambda X: bare.encode(X, np.nan))
    return replace(encoding, mean=mean, scale=scales(*spread))


def with_reach(encoding: Encoding) -> Encoding:
    """Widen the clipping range by REACH, which is measured after any warp."""
    numbers = encoding.numbers
    ends, warped = np.array([numbers.low, numbers.high]), numbers.width > 0
    origin, width = numbers.origin[warped], numbers.width[warped]
    u = (ends[:, warped] - origin) / width
    ends[:, warped] = np.copysign(np.log1p(np.abs(u)), u)
    # A logarithm is steepest at its origin, where a small step would pass for a far one.
    reach = np.where(warped & (ends == 0), MOST_MARGIN, REACH)
    ends += (ends[1] - ends[0]) * [[-1], [1]] * reach
    u = ends[:, warped]
    ends[:, warped] = origin + width * np.copysign(np.expm1(np.abs(u).clip(0, 60)), u)
    return replace(encoding, numbers=replace(numbers, low=ends[0], high=ends[1]))
