"""The one judge: from predictions of held-out rows to the parts that stay.

Every eta here is less the constant one.
"""

from itertools import starmap
from typing import NamedTuple

import numpy as np
from scipy.optimize import Bounds, minimize

from ..._utils.arrays import Array
from ..losses.base import EXACT, Derivatives, Loss
from ..rows.blocks import Block

#: The prior precision of the shares of models, around equal ones that sum to 1.
SHARE_PRECISION = 16.0


class Judge(NamedTuple):
    """Held-out rows, whose X is the constant eta, and their loss."""

    rows: Block
    loss: Loss

    def at(self, eta: Array) -> Derivatives:
        """Expand the loss of the rows around `eta` (outputs, rows)."""
        return self.loss.derivatives(self.rows.X + eta, self.rows.Y, self.rows.weights)

    def beyond_chance(self, eta: Array, rival: Array) -> bool:
        """Return whether `eta` beats a `rival` by over one standard error, row by row.

        A gain that rests on one row is its own standard error, and so never does.
        """
        gains = 2 * np.sum(self.at((eta + rival) / 2).residual * (eta - rival), axis=0)
        error = np.sqrt(np.sum(gains**2 / self.rows.weights))
        gain = self.at(rival).deviance - self.at(eta).deviance
        return bool(gain > error + EXACT**0.5 * self.rows.weights.sum())

    def shares(self, models: Array) -> Array:
        """Return the shares, none negative, in which one or two `models` fit best.

        For numbers they sum to 1. For logits their sum is a temperature.
        """
        even, classes = np.full(len(models), 1 / len(models)), self.loss.of_classes
        ats, free = map(self.at, models), np.eye(len(models)) - even * (not classes)
        noises = (np.sum(r**2 / self.rows.weights) / h.sum() for _, r, h, *_ in ats)
        noise = 1.0 if classes else min(noises) + EXACT

        def cost(point: Array) -> tuple[float, Array]:
            at = self.at(np.tensordot(even + (move := free @ point), models, 1))
            slope = SHARE_PRECISION * move - np.tensordot(models, at.residual) / noise
            return at.deviance / noise + SHARE_PRECISION * move @ move, 2 * free @ slope

        bounds = Bounds(-even, np.inf if classes else even)
        found = minimize(cost, 0 * even, jac=True, bounds=bounds, tol=1e-10)
        return (even + free @ found.x).clip(0)

    def mix(self, models: Array) -> Array:
        """Return the shares of two `models`, of which the first wins a tie (stacking)."""
        both = self.shares(models)
        first, second = np.diag([self.shares(eta[None])[0] for eta in models])
        pairs = [both, first], [second, first], [both, second]
        mixed, alone, more = starmap(self.beyond_chance, np.tensordot(pairs, models, 1))
        return (second if alone and not more else both) if mixed else first

    def explained(self, *etas: Array) -> Array:
        """Return the share of the constant's deviance that each eta removes."""
        null, *left = (self.at(eta).deviance for eta in (0 * etas[0], *etas))
        return (null - np.array(left)) / (null or 1)
