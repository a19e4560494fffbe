"""From targets in the user's units to those that the fit works in, and back."""

from typing import NamedTuple

import numpy as np

from ..._utils.arrays import Array
from ..rows.blocks import Block

#: Further out than this many units a target pulls no harder on a robust loss, and
#: would only drown the digits of its sum.
FARTHEST = 1e7


class TargetUnits(NamedTuple):
    """The fit sees `(y - centre) / unit`, and its eta is `shift + gain * eta` to the user.

    A constant output has unit 0.
    """

    centre: Array
    unit: Array
    shift: Array
    gain: Array

    def scaled(self, block: Block) -> Block:
        """Scale the targets of a block."""
        divisor = np.where(self.unit > 0, self.unit, np.inf)
        scaled = (block.Y - self.centre[:, None]) / divisor[:, None]
        return block._replace(Y=scaled.clip(-FARTHEST, FARTHEST))

    def undo(self, Y: Array) -> Array:
        """Return scaled targets (outputs, rows) to their units, with zeros exact."""
        restored = self.centre[:, None] + self.unit[:, None] * Y
        return restored * (np.abs(restored) > 1e-15 * np.abs(self.centre[:, None]))


def weighed_units(deviation: Array, weights: Array | None) -> Array:
    """Return the unit of each output in which all errors count the same.

    `weights` are of the outputs' squared errors. None stands for inverse variances.
    """
    if weights is None:
        return deviation
    sizes = deviation * weights**0.5
    # An output of weight 0 has no say in the terms, but still gets its loadings.
    sizes = np.maximum(sizes / (sizes.max() or 1.0), 1e-6)
    return deviation / sizes * np.sqrt(np.mean(sizes**2))
