"""Learn an encoding's means, scales and clipping range."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..._model.encoding import Encoding
from ..._utils.arrays import Array, Mapper
from ..rows.blocks import Block
from ..rows.moments import Moments, column_moments

#: A trend carries on for this many times the training range. Further inputs are clipped.
REACH = 3.0
#: The greatest margin for what is steep at the end of the rows, over their range.
MOST_MARGIN = 0.15


def scales(moments: Moments) -> Array:
    """Return the deviations over all rows, with missing values at the mean."""
    known = np.maximum(1 - moments.missing / moments.weight, 1e-16)
    return np.where(moments.deviation > 0, moments.deviation * np.sqrt(known), np.inf)


def standardised(
    encoding: Encoding, blocks: Sequence[Block], mapper: Mapper = map
) -> Encoding:
    """Return the encoding with the mean and scale of these raw blocks."""
    bare = replace(encoding, mean=0 * encoding.mean, scale=np.ones(len(encoding.mean)))
    moments = column_moments(blocks, lambda block: bare.encode(block.X, np.nan), mapper)
    return replace(encoding, mean=moments.mean, scale=scales(moments))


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
