"""The distribution of a new target, from the errors on rows that a fit has not seen."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri

from .._utils.arrays import Array
from .links import Link

#: The normal scores at which the quantiles of the errors are kept.
SCORES = np.linspace(-3.5, 3.5, 29)


@dataclass(frozen=True)
class Errors:
    """The distribution of a new target around its predicted mean, for each output.

    The target is 0 with the odds `zero_odds`. Otherwise it is its mean given that, plus a
    standard error times the product of the `deviation`, of `spreads`, and of `factors`.
    The odds and the spreads are interpolated at eta between `knots`, and each factor at a
    projection of the encoded row between its `places`.
    """

    noise: Array  # (outputs,), the deviation where the mean is 1
    power: Array  # (outputs,), of the mean, with which the variance grows
    knots: Array  # (outputs, knots)
    spreads: Array  # (outputs, knots)
    zero_odds: Array  # (outputs, knots), all 0 or all positive
    directions: Array  # (outputs, factors, encoded columns)
    places: Array  # (outputs, factors, knots)
    factors: Array  # (outputs, factors, knots)
    quantiles: Array  # (outputs, len(SCORES)), of a standard error
    nonnegative: Array  # (outputs,), 1 or 0
    whole: Array  # (outputs,), 1 for counts

    def at_scores(
        self, scores: Array, link: Link, eta: Array, std: tuple[Array, Array], X: Array
    ) -> Array:
        """Return the quantiles (scores, outputs, rows) at levels given as normal `scores`.

        `std` holds the deviations of the fixed and the random part of `eta`, and X the
        encoded rows. Random effects are normal, and do not shrink where the noise does.
        """
        mean, found = link.mean(eta), np.empty((len(scores), *eta.shape))
        scale = deviation(link, eta, std[0], self.noise, self.power)
        random, middle = std[1] * link.slope(eta), self.quantiles[:, len(SCORES) // 2]
        for k, row in enumerate(eta):
            odds = odds_at(row, self.knots[k], self.zero_odds[k])
            factor = np.interp(row, self.knots[k], self.spreads[k])
            curves = self.directions[k] @ X, self.places[k], self.factors[k]
            factor *= np.prod(list(map(np.interp, *curves)), axis=0)
            spread, doubt = factor * scale[k], np.maximum(factor, 1) * random[k]
            levels, zero = scores[:, None], np.zeros(1, dtype=bool)
            if odds.any():  # The levels among the targets that are not 0.
                above = ndtr(-levels) * (1 + odds)
                levels, zero = -ndtri(above.clip(1e-300, 1 - 1e-16)), above >= 1
            errors = np.interp(levels, SCORES, self.quantiles[k])
            errors += np.abs(errors) * (levels - levels.clip(-3.5, 3.5)) / 3.5
            away = (errors - middle[k]) * spread
            more = np.sign(levels) * (np.hypot(away, levels * doubt) - np.abs(away))
            values = centre(mean[k], odds, self.nonnegative[k]) + errors * spread + more
            if self.nonnegative[k]:
                values = np.where(zero, 0.0, np.maximum(values, 0))
            found[:, k] = np.round(values) if self.whole[k] else values
        return found


def deviation(link: Link, eta: Array, std: Array, noise: Array, power: Array) -> Array:
    """Return the deviation of the noise and the fitted mean together, over `noise`."""
    doubt = std * link.slope(eta) / np.where(noise, noise, np.inf)[:, None]
    return np.hypot(link.mean(eta) ** (power[:, None] / 2), doubt)


def odds_at(eta: Array, knots: Array, odds: Array) -> Array:
    """Interpolate the logarithms of odds that are not 0."""
    return np.exp(np.interp(eta, knots, np.log(odds))) if odds.all() else 0 * eta


def centre(mean: Array, odds: Array, nonnegative: bool) -> Array:
    """Return the mean of the targets that are not among the zeros of these `odds`."""
    return np.maximum(mean, 0) * (1 + odds) if nonnegative else mean
