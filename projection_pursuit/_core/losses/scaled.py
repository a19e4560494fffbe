"""Losses whose deviance says little of the noise, which they measure for themselves."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from math import exp, log
from typing import Self

import numpy as np
from scipy.special import expit, xlogy

from ..._utils.arrays import Array
from ..rows.blocks import Block, Rows, Sums
from .base import EXACT, Derivatives, Loss

#: A row counts in the score up to about this many deviations of the noise. Every row is
#: the outermost along some direction, so a term could otherwise pay by fitting a wild one.
WILD_ERROR = 5.0


def quantiles(values: Array, weights: Array, level: float) -> Array:
    """Return the weighted quantile of each row of `values`."""
    return np.quantile(values, level, axis=1, weights=weights, method="inverted_cdf")


def robust_spread(errors: Array, weights: Array) -> Array:
    """Return each row's median size, as a normal's deviation. Exact zeros do not count."""
    sizes = np.abs(errors)
    counted = (sizes > 0) | ~sizes.any(axis=1, keepdims=True)
    return quantiles(sizes, counted * weights, 0.5) / 0.6745


def _overfit(dof: float, n: float) -> float:
    """Return how much larger the median error is on new rows than on fitted ones."""
    return max(1 - dof / n, 0.3) ** -2


@dataclass(frozen=True, kw_only=True)
class ScaledLoss(Loss):
    """A loss with the mean deviance and the noise that it had when last adapted.

    The noise is the residuals' mean square over the mean curvature. Wild targets add
    to the deviance but not to that, and so neither hide a gain nor raise the shrinkage.
    """

    reference: float = 1.0
    noise: float = 1.0

    def rescaled(self, errors: Array, weights: Array, dof: float, n: float) -> Self:
        """Return the loss with its own scale set by a sample of the errors."""
        return self

    def adapted(self, rows: Rows, eta: Callable[[Block], Array], dof: float) -> Self:
        """Return the loss with its scale and noise set by the present errors."""
        sample = rows.sample
        errors = sample.Y - eta(sample)
        loss = self.rescaled(errors, sample.weights, dof / len(errors), rows.n)

        def measure(block: Block) -> Sums:
            at = loss.derivatives(eta(block), *block[1:])
            squares = np.sum(at.residual**2 / block.weights)
            return at.deviance - at.surplus, squares, at.curvature.sum()

        deviance, squares, curvature = rows.reduce(measure)
        reference = max(deviance, 0) / (rows.n * len(errors)) + EXACT
        return replace(
            loss,
            reference=reference,
            noise=self.inefficiency * squares / curvature + EXACT,
        )

    def misfit(self, deviance: float, n: float) -> float:
        """Follow the deviance's changes, from the level of the noise, but never to 0."""
        change = log((max(deviance, 0) / n + EXACT) / self.reference)
        return n * self.noise * exp(min(change * self.reference / self.noise, 30))


@dataclass(frozen=True)
class Huber(ScaledLoss):
    """Squared error up to a threshold, and absolute error beyond.

    Wild errors count only by their logarithm, or a curve would bend to one at its end.
    """

    threshold: Array = field(default_factory=lambda: np.ones((1, 1)))
    inefficiency = 1.16  # The curvature's bound over its true mean, on normal noise.
    has_intervals = True

    def derivatives(self, eta: Array, Y: Array, weights: Array) -> Derivatives:
        """Expand the loss of targets Y around eta (outputs, rows)."""
        error, wild = Y - eta, 3 * WILD_ERROR / 1.345 * self.threshold
        size = np.abs(error)
        inner, outer = np.minimum(size, self.threshold), np.maximum(size, wild)
        # This curvature bounds the loss from above, where the true one is not positive.
        share = self.threshold / np.maximum(size, self.threshold) * (wild / outer)
        curvature = share * weights
        tame = float(np.sum(inner * (2 * np.minimum(size, wild) - inner) @ weights))
        surplus = 2 * float(
            np.sum(self.threshold * wild * np.log(outer / wild) @ weights)
        )
        return Derivatives(
            tame + surplus, error * curvature, curvature, surplus=surplus
        )

    def start(self, rows: Rows) -> Array:
        """Return the median."""
        return quantiles(rows.sample.Y, rows.sample.weights, 0.5)

    def rescaled(self, errors: Array, weights: Array, dof: float, n: float) -> Self:
        """Set the threshold that is 95% efficient on normal noise."""
        spread = robust_spread(errors, weights) * _overfit(dof, n)
        return replace(self, threshold=1.345 * spread[:, None] + EXACT**0.5)


@dataclass(frozen=True)
class Quantile(ScaledLoss):
    """The pinball loss, with its corner rounded over a logistic of scale `width`."""

    level: float
    spread: Array = field(default_factory=lambda: np.ones((1, 1)))
    width: float = 0.2  # as a share of the spread
    inefficiency = 1.2  # The floor, and the fit's pull on the rows near it, add to it.

    def derivatives(self, eta: Array, Y: Array, weights: Array) -> Derivatives:
        """Expand the loss of targets Y around eta (outputs, rows)."""
        u = (Y - eta) / (self.spread * self.width)
        above = expit(u)
        # Times the spread, the loss has the units of a squared error.
        losses = np.logaddexp(0, u) + (self.level - 1) * u
        deviance = 2 * self.width * float(np.sum((self.spread**2 * losses) @ weights))
        residual = (above + (self.level - 1)) * self.spread * weights
        # Rows far from the corner lend a step some curvature, or it would overshoot.
        floor = 0.15 * self.level * (1 - self.level)
        curvature = (above * (1 - above) / self.width + floor) * weights
        beyond = np.maximum(self.width * losses - WILD_ERROR, 0)
        surplus = 2 * float(np.sum(self.spread**2 * beyond @ weights))
        return Derivatives(deviance, residual, curvature, surplus=surplus)

    def start(self, rows: Rows) -> Array:
        """Return the quantile."""
        return quantiles(rows.sample.Y, rows.sample.weights, self.level)

    def rescaled(self, errors: Array, weights: Array, dof: float, n: float) -> Self:
        """Round the corner so as to push the fit out as far as overfitting pulls it in."""
        centred = errors - quantiles(errors, weights, 0.5)[:, None]
        spread = (
            robust_spread(centred, weights)[:, None] * _overfit(dof, n) + EXACT**0.5
        )
        return replace(
            self, spread=spread, width=0.75 * min((dof + 10) / n, 0.5) ** 0.5
        )


class Poisson(ScaledLoss):
    """Counts or rates, with any overdispersion."""

    link = "log"

    def derivatives(self, eta: Array, Y: Array, weights: Array) -> Derivatives:
        """Expand the loss of targets Y around eta (outputs, rows)."""
        eta = np.minimum(eta, 200.0)  # A trial step may be wild, and is then refused.
        mean = np.exp(eta)
        error = Y - mean
        deviance = 2 * float(np.sum((xlogy(Y, Y) - Y * eta - error) @ weights))
        return Derivatives(deviance, error * weights, (mean + EXACT) * weights)

    def start(self, rows: Rows) -> Array:
        """Return the logarithm of the mean."""
        return np.log(super().start(rows) + EXACT)
