"""The losses of counts and amounts, whose variance is a power of their mean."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
from scipy.special import boxcox

from ..._utils.arrays import Array
from ..rows.blocks import Block, Rows
from .base import EXACT, Derivatives
from .scaled import ScaledLoss
from .units import TargetUnits, weighed_units


@dataclass(frozen=True)
class Tweedie(ScaledLoss):
    """The deviance under a log link: Poisson's at `power` 1, and the gamma's at 2.

    Targets are in units of their mean. No unit changes the gamma's deviance, so outputs
    are weighed by their `precision` instead.
    """

    power: float = field()
    precision: Array = field(default_factory=lambda: np.ones((1, 1)))
    link, has_intervals = "log", True

    def derivatives(self, eta: Array, Y: Array, weights: Array) -> Derivatives:
        """Expand the loss of targets Y around eta, with the expected curvature."""
        power, wildest = self.power, 200 / self.power
        # A trial step may be wild, and is then refused.
        eta, weights = eta.clip(-wildest, wildest), self.precision * weights
        ratio, information = Y * np.exp(-eta), np.exp((2 - power) * eta) * weights
        # Written so, the deviance keeps its digits at and near the powers 1 and 2.
        halves = ratio * boxcox(np.where(ratio > 0, ratio, 1), 1 - power)
        halves -= boxcox(ratio, 2 - power)
        deviance = 2 * float(np.vdot(halves, information))
        residual = (ratio - 1) * information
        return Derivatives(deviance, residual, information + EXACT * weights)

    def safe_curvature(self, at: Derivatives) -> Array:
        """Add what the observed curvature has beyond the expected one."""
        beyond = (self.power - 1) * np.maximum(at.residual, 0)
        return super().safe_curvature(at) + beyond

    def check(self, target: Array) -> None:
        """Refuse negative targets, and from power 2 also zeros."""
        least, positive = target.min(), self.power >= 2
        if least < 0 or (positive and least == 0):
            name = {1.0: "Poisson loss", 2.0: "gamma loss"}.get(self.power)
            raise ValueError(
                f"The {name or f'Tweedie loss with power={self.power}'} needs y that is "
                f"{'positive' if positive else 'not negative'}, got {least}."
                + " For zeros, use loss='tweedie' with a power below 2."
                * int(least == 0)
            )

    def units(self, blocks: Sequence[Block], weights: Array | None) -> TargetUnits:
        """Divide each output by its mean."""
        mean, _ = self._location_and_scale(blocks)
        return TargetUnits(0 * mean, mean, np.log(mean), np.ones(len(mean)))

    def weighed(self, blocks: Sequence[Block], weights: Array | None) -> Self:
        """Use that a constant's deviance is about the variance over the mean's power."""
        mean, deviation = self._location_and_scale(blocks)
        root = mean ** (1 - self.power / 2)
        unit = weighed_units(deviation / mean * root, weights)
        return replace(self, precision=(root / unit)[:, None] ** 2)

    def _location_and_scale(self, blocks: Sequence[Block]) -> tuple[Array, Array]:
        mean, deviation = super()._location_and_scale(blocks)
        mean = np.where(mean > 0, mean, 1.0)
        return mean, np.where(deviation > 0, deviation, mean)

    def start(self, rows: Rows) -> Array:
        """Return the logarithm of the mean."""
        return np.log(super().start(rows) + EXACT)

    def deviation(self, dispersion: float) -> Array:
        """Return each output's deviation where its mean is 1."""
        return np.sqrt(dispersion / self.precision[:, 0])
