"""From targets in the user's units to those that the fit works in, and models back."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..._model.fitted import Fitted
from ..._model.predictor import Model
from ..._utils.arrays import Array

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

    def apply(self, Y: Array) -> Array:
        """Scale targets (outputs, rows)."""
        divisor = np.where(self.unit > 0, self.unit, np.inf)
        scaled = (Y - self.centre[:, None]) / divisor[:, None]
        return scaled.clip(-FARTHEST, FARTHEST)

    def undo(self, Y: Array) -> Array:
        """Return scaled targets (outputs, rows) to their units, with zeros exact."""
        zero = self.apply(np.zeros((len(Y), 1))) == Y
        own = self.centre[:, None] + self.unit[:, None] * Y
        return np.where(zero & (np.abs(own) <= 1e-9 * self.unit[:, None]), 0.0, own)

    def to_working(self, model: Model) -> Model:
        """Rewrite a user's model as one of the scaled targets."""
        gain = 1 / np.where(self.gain > 0, self.gain, np.inf)
        return model.rescaled(-self.shift * gain, gain)

    def restore(self, fitted: Fitted) -> Fitted:
        """Rewrite the models of a fit in the targets' own units."""
        stages = tuple(s.rescaled(self.shift, self.gain) for s in fitted.stages)
        return replace(fitted, stages=stages)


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
