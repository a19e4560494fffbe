"""Losses whose deviance says little of the noise, which they measure for themselves."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from math import exp, log
from typing import Self

import numpy as np
from scipy.special import expit

from ..._utils.arrays import Array
from ..rows.blocks import Block, Rows, Sums
from .base import EXACT, Derivatives, Loss

#: A row counts in the score up to about this many deviations of the noise. Every row is
#: the outermost along some direction, so a term could otherwise pay by fitting an outlier.
OUTLIER = 5.0
#: The share of Huber's pull that never fades, so that far rows which agree are reached.
LEAST_PULL = 0.04
#: A step of the quantile loss moves a row by at most its error or so many deviations.
LONGEST_STEP = 3.0
#: Around tied targets, the corner is rounded over as little as this share of the usual.
SHARPEST = 0.25


def quantiles(values: Array, weights: Array, level: float) -> Array:
    """Return the weighted quantile of each row of `values`."""
    return np.quantile(values, level, axis=1, weights=weights, method="inverted_cdf")


def robust_spread(errors: Array, weights: Array) -> Array:
    """Return each row's median size, as a normal's deviation. Exact zeros do not count."""
    sizes = np.abs(errors)
    counted = (sizes > 0) | ~sizes.any(axis=1, keepdims=True)
    return quantiles(sizes, counted * weights, 0.5) / 0.6745


def _untied_spread(errors: Array, sample: Block) -> Array:
    """Return a robust spread (outputs, 1) that does not collapse under ties.

    A curve can meet many rows exactly, and all others would then pass for outliers. So rows
    with one target count as one, and the larger errors count up to the target's own spread.
    """
    ties = (np.unique(y, return_inverse=True, return_counts=True) for y in sample.Y)
    weights = sample.weights / np.array([counts[own] for _, own, counts in ties])
    upper = np.minimum(quantiles(np.abs(errors), weights, 0.85) / 1.44, 1)
    return np.maximum(robust_spread(errors, weights), upper)[:, None]


def _overfit(dof: float, n: float) -> float:
    """Return how much larger the median error is on new rows than on fitted ones."""
    return max(1 - dof / n, 0.3) ** -2


@dataclass(frozen=True, kw_only=True)
class ScaledLoss(Loss):
    """A loss with the mean deviance and the noise that it had when last adapted.

    The noise is the residuals' mean square over the mean curvature. Outliers add
    to the deviance but not to that, and so neither hide a gain nor raise the shrinkage.
    """

    reference: float = 1.0
    noise: float = 1.0

    def rescaled(self, errors: Array, sample: Block, dof: float, n: float) -> Self:
        """Return the loss with its own scale set by a sample of the errors."""
        return self

    def adapted(self, rows: Rows, eta: Callable[[Block], Array], dof: float) -> Self:
        """Return the loss with its scale and noise set by the present errors."""
        sample = rows.sample
        errors = sample.Y - eta(sample)
        loss = self.rescaled(errors, sample, dof / len(errors), rows.n)

        def measure(block: Block) -> Sums:
            at = loss.derivatives(eta(block), block.Y, block.weights)
            squares = np.sum(at.residual**2 / block.weights)
            return at.deviance - at.outlying, squares, at.curvature.sum()

        deviance, squares, curvature = rows.reduce(measure)
        reference = max(deviance, 0) / (rows.n * len(errors)) + EXACT
        return replace(
            loss,
            reference=reference,
            noise=self.inefficiency * squares / curvature + EXACT,
        )

    def safe_curvature(self, at: Derivatives) -> Array:
        """Add the mean, for rows that pull hard where the loss hardly bends."""
        return at.curvature + at.curvature.mean(axis=1, keepdims=True) / 2

    def misfit(self, deviance: float, n: float) -> float:
        """Follow the deviance's changes, from the level of the noise, but never to 0."""
        change = log((max(deviance, 0) / n + EXACT) / self.reference)
        return n * self.noise * exp(min(change * self.reference / self.noise, 30))


class RobustLoss(ScaledLoss):
    """A loss that outliers hardly move, so that they must not set its units either."""

    def _location_and_scale(self, blocks: Sequence[Block]) -> tuple[Array, Array]:
        deviation, sample = super()._location_and_scale(blocks)[1], blocks[0]
        centre = quantiles(sample.Y, sample.weights, 0.5)
        spread = robust_spread(sample.Y - centre[:, None], sample.weights)
        return centre, np.where((spread > 0) & (deviation > 0), spread, deviation)


@dataclass(frozen=True)
class Huber(RobustLoss):
    """Squared error up to a threshold, and absolute error beyond.

    The pull of far outliers fades, or a curve would bend to one at its end.
    """

    threshold: Array = field(default_factory=lambda: np.ones((1, 1)))
    inefficiency = 1.16  # The curvature's bound over its true mean, on normal noise.
    has_intervals = True

    def derivatives(self, eta: Array, Y: Array, weights: Array) -> Derivatives:
        """Expand the loss of targets Y around eta (outputs, rows)."""
        error, far = Y - eta, 3 * OUTLIER / 1.345 * self.threshold
        size = np.abs(error)
        inner, outer = np.minimum(size, self.threshold), np.maximum(size, far)
        # This curvature bounds the loss from above, where the true one is not positive.
        share = self.threshold / np.maximum(size, self.threshold)
        curvature = share * (LEAST_PULL + (1 - LEAST_PULL) * far / outer) * weights
        tame = float(np.sum(inner * (2 * np.minimum(size, far) - inner) @ weights))
        beyond = LEAST_PULL * (outer - far) + (1 - LEAST_PULL) * far * np.log(
            outer / far
        )
        outlying = 2 * float(np.sum(self.threshold * beyond @ weights))
        return Derivatives(
            tame + outlying, error * curvature, curvature, outlying=outlying
        )

    def start(self, rows: Rows) -> Array:
        """Return the median."""
        return quantiles(rows.sample.Y, rows.sample.weights, 0.5)

    def rescaled(self, errors: Array, sample: Block, dof: float, n: float) -> Self:
        """Set the threshold that is 95% efficient on normal noise."""
        spread = _untied_spread(errors, sample) * _overfit(dof, n)
        return replace(self, threshold=1.345 * spread + EXACT**0.5)


@dataclass(frozen=True)
class Quantile(RobustLoss):
    """The pinball loss, with its corner rounded over a logistic of scale `bandwidth`."""

    level: float
    spread: Array = field(default_factory=lambda: np.ones((1, 1)))
    bandwidth: Array | float = 0.2  # as a share of the spread
    inefficiency = 1.48  # The floor, and the fit's pull on the rows near it, add to it.

    def derivatives(self, eta: Array, Y: Array, weights: Array) -> Derivatives:
        """Expand the loss of targets Y around eta (outputs, rows)."""
        errors = (Y - eta) / self.spread
        u = errors / self.bandwidth
        above = expit(u)
        pull = above + (self.level - 1)
        # Times the spread, the loss has the units of a squared error.
        losses = self.bandwidth * (np.logaddexp(0, u) + (self.level - 1) * u)
        deviance = 2 * float(np.sum((self.spread**2 * losses) @ weights))
        residual = pull * self.spread * weights
        # Away from the corner the loss is straight. As in reweighted least squares, a far
        # row's curvature takes a step just to it: not past it, and not a crawl towards it.
        floor = np.abs(pull) / np.maximum(np.abs(errors), LONGEST_STEP)
        curvature = (above * (1 - above) / self.bandwidth + floor) * weights
        beyond = np.maximum(losses - OUTLIER, 0)
        outlying = 2 * float(np.sum(self.spread**2 * beyond @ weights))
        return Derivatives(deviance, residual, curvature, outlying=outlying)

    def start(self, rows: Rows) -> Array:
        """Return the quantile."""
        return quantiles(rows.sample.Y, rows.sample.weights, self.level)

    def rescaled(self, errors: Array, sample: Block, dof: float, n: float) -> Self:
        """Round the corner so as to push the fit out as far as overfitting pulls it in."""
        centred = errors - quantiles(errors, sample.weights, 0.5)[:, None]
        untied = _untied_spread(centred, sample) + EXACT**0.5
        # Rounding would also push the fit off the ties that it meets.
        typical = quantiles(np.abs(centred), sample.weights, 0.5)[:, None] / 0.6745
        share = np.clip(typical / untied, SHARPEST, 1)
        return replace(
            self,
            spread=untied * _overfit(dof, n),
            bandwidth=0.75 * share * min((dof + 10) / n, 0.5) ** 0.5,
        )
