"""The losses of counts and amounts, whose variance is a power of their mean."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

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
        Y, eta = Y[: len(eta)], eta + Y[len(eta) :] if len(Y) > len(eta) else eta
        # A trial step may be wild, and is then refused.
        eta, weights = eta.clip(-wildest, wildest), self.precision * weights
        ratio, information = Y * np.exp(-eta), np.exp((2 - power) * eta) * weights
        # Written so, the deviance keeps its digits at and near the powers 1 and 2.
        a, b, logs = 1 - power or 1e-30, 2 - power or 1e-30, np.log(ratio + (Y == 0))
        halves = ratio * np.expm1(a * logs) / a - (np.expm1(b * logs) - (Y == 0)) / b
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
                * (not least)
            )

    def in_units(
        self, blocks: Sequence[Block], weights: Array | None
    ) -> tuple[TargetUnits, Self]:
        """Divide each output by its mean."""
        mean, deviation = self._location_and_scale(blocks)
        mean = np.where(mean > 0, mean, 1.0)
        # A constant's deviance is about the variance over the mean's power.
        root = mean ** (1 - self.power / 2)
        variation = np.where(deviation > 0, deviation / mean, 1)
        unit = weighed_units(variation * root, weights)
        units = TargetUnits(0 * mean, mean, np.log(mean), np.ones(len(mean)))
        return units, replace(self, precision=(root / unit)[:, None] ** 2)

    def start(self, rows: Rows) -> Array:
        """Return the logarithm of the mean, over that which any offsets give."""
        means, count = super().start(rows), len(self.precision)
        _, Y, weights, _ = rows.sample
        offset = np.exp(Y[count:]) @ weights / weights.sum() if len(Y) > count else 1
        return np.log(means[:count] / offset + EXACT)
