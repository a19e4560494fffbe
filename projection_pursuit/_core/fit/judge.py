"""The one judge: from predictions of held-out rows to the parts that stay.

Every eta here is less the constant one.
"""

from typing import NamedTuple

import numpy as np

from ..._utils.arrays import Array
from ..losses import EXACT, Derivatives, Loss
from ..rows.blocks import Block
from ..solver.glm import fit_shares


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

    def mix(self, models: Array) -> Array:
        """Return the shares of two `models`, of which the first wins a tie (stacking).

        For numbers they sum to 1. For logits their sum is a temperature.
        """
        both = fit_shares(models, *self)
        first, second = np.diag([fit_shares(eta[None], *self)[0] for eta in models])

        def better(shares: Array, rival: Array) -> bool:
            return self.beyond_chance(*np.tensordot([shares, rival], models, 1))

        if not better(both, first):
            return first
        if better(second, first) and not better(both, second):
            return second
        return both

    def explained(self, *etas: Array) -> Array:
        """Return the share of the constant's deviance that each eta removes."""
        null, *left = (self.at(eta).deviance for eta in (0 * etas[0], *etas))
        return (null - np.array(left)) / (null or 1)
