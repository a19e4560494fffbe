"""Prediction intervals, from the errors on rows that a fit has not seen."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri

from .._utils.arrays import Array

#: The normal scores at which the quantiles of the errors are kept.
SCORES = np.linspace(-3.5, 3.5, 29)
#: The noise may differ between this many sizes of prediction, each of which is tied to
#: the overall noise by PRIOR_ROWS rows.
N_KNOTS, PRIOR_ROWS = 5, 15.0


@dataclass(frozen=True)
class Errors:
    """The distribution of a new target around its prediction, for each output.

    An error is a standard one, times `spreads` interpolated at the prediction between
    `knots`, times `sqrt(1 + (std / noise)²)` for a fitted mean whose deviation is `std`.
    """

    noise: Array  # (outputs,)
    knots: Array  # (outputs, N_KNOTS)
    spreads: Array  # (outputs, N_KNOTS)
    quantiles: Array  # (outputs, len(SCORES)), of a standard error

    def interval(self, eta: Array, std: Array, alpha: float) -> Array:
        """Return the ends (2, outputs, rows) that leave out `alpha` of new targets."""
        scores = ndtri(alpha / 2) * np.array([1, -1])
        stretch = max(scores[1] / SCORES[-1], 1.0)
        ends = np.empty((2, *eta.shape))
        for k, noise in enumerate(self.noise):
            spread = np.interp(eta[k], self.knots[k], self.spreads[k])
            spread *= np.hypot(1, std[k] / (noise or np.inf)) * stretch
            ends[:, k] = eta[k] + np.outer(
                np.interp(scores, SCORES, self.quantiles[k]), spread
            )
        return ends


def learn_errors(eta: Array, errors: Array, weights: Array, noise: float) -> Errors:
    """Learn from the `errors` of predictions `eta`, both (outputs, rows)."""
    levels = (np.arange(N_KNOTS) + 0.5) / N_KNOTS
    knots, spreads, quantiles = [], [], []
    for predicted, error in zip(eta, errors, strict=True):
        knots.append(np.sort(predicted)[(levels * len(predicted)).astype(int)])
        place = np.interp(predicted, knots[-1], np.arange(N_KNOTS))
        tents = np.maximum(1 - np.abs(place - np.arange(N_KNOTS)[:, None]), 0) * weights
        # Roots of sizes are not swayed by a few wild targets.
        roots = np.sqrt(np.minimum(np.abs(error), 10 * noise))
        overall = roots @ weights / weights.sum() + 1e-150
        local = (tents @ roots + PRIOR_ROWS * overall) / (
            tents.sum(axis=1) + PRIOR_ROWS
        )
        spreads.append(local**2)
        quantiles.append(
            _quantiles(error / np.interp(predicted, knots[-1], spreads[-1]), weights)
        )
    return Errors(np.full(len(eta), noise), *map(np.array, (knots, spreads, quantiles)))


def _quantiles(values: Array, weights: Array) -> Array:
    """Return the quantiles at SCORES. Past the rows they go on as a normal's would."""
    order = np.argsort(values)
    total = np.cumsum(weights[order])
    ranks = (total - weights[order] / 2 + 0.5) / (total[-1] + 1)
    inside = np.interp(ndtr(SCORES), ranks, values[order])
    excess = SCORES - SCORES.clip(*ndtri(ranks[[0, -1]]))
    return inside + excess * (inside[-1] - inside[0]) / 4
