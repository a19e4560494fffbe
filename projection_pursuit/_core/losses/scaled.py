"""Losses whose deviance says little of the noise, which they measure for themselves."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from math import exp, log
from typing import Self

import numpy as np
from scipy.special import expit, ndtri

from ..._utils.arrays import Array
from ..rows.blocks import Block, Rows, Sums
from .base import EXACT, Derivatives, Loss

#: Huber's threshold, in deviations, which is 95% efficient on normal noise.
THRESHOLD = 1.345
#: Beyond this many thresholds a row counts in no score, and its pull fades. Every row is
#: the outermost along some direction, so a term could otherwise pay by fitting an outlier.
OUTLIER = 11.0
#: A step of the quantile loss moves a row by at most its error or so many deviations.
LONGEST_STEP = 3.0


def quantiles(values: Array, weights: Array, level: float) -> Array:
    """Return the weighted quantile of each row of `values`."""
    return np.quantile(values, level, axis=1, weights=weights, method="inverted_cdf")


def robust_spread(errors: Array, weights: Array, level: float = 0.5) -> Array:
    """Return a quantile of each row's sizes, as a normal's deviation, without zeros."""
    sizes = np.abs(errors)
    counted = (sizes > 0) | ~sizes.any(axis=1, keepdims=True)
    return quantiles(sizes, counted * weights, level) / ndtri((1 + level) / 2)


def _untied_spread(errors: Array, sample: Block) -> Array:
    """Return a robust spread (outputs, 1) that does not collapse under ties.

    A curve can meet many rows exactly, and all others would then pass for outliers. So rows
    with one target count as one, and the larger errors count up to the target's own spread.
    """
    ties = (np.unique(y, return_inverse=True, return_counts=True) for y in sample.Y)
    weights = sample.weights / np.array([counts[tie] for _, tie, counts in ties])
    upper = np.minimum(robust_spread(errors, weights, 0.85), 1)
    return np.maximum(robust_spread(errors, weights), upper)[:, None]


def _overfit(dof: float, n: float) -> float:
    """Return how much larger the median error is on new rows than on fitted ones."""
    return max(1 - dof / n, 1 / 3) ** -2


@dataclass(frozen=True, kw_only=True)
class ScaledLoss(Loss):
    """A loss with the mean deviance and the noise that it had when last adapted.

    The noise is the residuals' mean square over the mean curvature. Outliers add
    to the deviance but not to that, and so neither hide a gain nor raise the shrinkage.
    """

    reference: float = 1.0
    variance: float = 1.0

    def rescaled(self, errors: Array, sample: Block, dof: float, n: float) -> Self:
        """Return the loss with its own scale set by a sample of the errors."""
        return self

    def adapted(self, rows: Rows, eta: Callable[[Array], Array], dof: float) -> Self:
        """Return the loss with its scale and noise set by the present errors."""
        sample = rows.sample
        errors = sample.Y[: len(at := eta(sample.X))] - at
        loss = self.rescaled(errors, sample, dof / len(errors), rows.n)

        def measure(block: Block) -> Sums:
            at = loss.derivatives(eta(block.X), block.Y, block.weights)
            squares = np.sum(at.residual**2 / block.weights)
            return at.deviance - at.outlying, squares, at.curvature.sum()

        deviance, squares, curvature = rows.reduce(measure)
        reference = max(deviance, 0) / (rows.n * len(errors)) + EXACT
        variance = self.inefficiency * squares / curvature + EXACT
        return replace(loss, reference=reference, variance=variance)

    def safe_curvature(self, at: Derivatives) -> Array:
        """Add the mean, for rows that pull hard where the loss hardly bends."""
        return at.curvature + at.curvature.mean(axis=1, keepdims=True) / 2

    def misfit(self, deviance: float, n: float) -> float:
        """Follow the deviance's changes, from the level of the noise, but never to 0."""
        change = log((max(deviance, 0) / n + EXACT) / self.reference)
        relative = min(change * self.reference / self.variance, -log(EXACT))
        return n * self.variance * exp(relative)


class RobustLoss(ScaledLoss):
    """A loss that outliers hardly move, so that they must not set its units either."""

    level: float

    def start(self, rows: Rows) -> Array:
        return quantiles(rows.sample.Y, rows.sample.weights, self.level)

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
    has_intervals, level = True, 0.5

    def derivatives(self, eta: Array, Y: Array, weights: Array) -> Derivatives:
        error, far = Y - eta, OUTLIER * self.threshold
        size, faint = np.abs(error), OUTLIER**-2 * 4
        inner, outer = np.minimum(size, self.threshold), np.maximum(size, far)
        # This curvature bounds the loss from above, where the true one is not positive.
        share = self.threshold / np.maximum(size, self.threshold)
        curvature = share * (faint + (1 - faint) * far / outer) * weights
        beyond = faint * (outer - far) + (1 - faint) * far * np.log(outer / far)
        tame = np.sum(inner * (2 * np.minimum(size, far) - inner) @ weights)
        outlying = 2 * np.sum(self.threshold * beyond @ weights)
        deviance = tame + outlying
        return Derivatives(deviance, error * curvature, curvature, None, outlying)

    def rescaled(self, errors: Array, sample: Block, dof: float, n: float) -> Self:
        """Set the threshold that is 95% efficient on normal noise."""
        spread = _untied_spread(errors, sample) * _overfit(dof, n)
        return replace(self, threshold=THRESHOLD * spread + EXACT**0.5)


@dataclass(frozen=True)
class Quantile(RobustLoss):
    """The pinball loss, with its corner rounded over a logistic of scale `bandwidth`."""

    level: float
    spread: Array = field(default_factory=lambda: np.ones((1, 1)))
    bandwidth: Array | float = 1 / 4  # as a share of the spread
    inefficiency = 1.48  # The floor, and the fit's pull on the rows near it, add to it.

    def derivatives(self, eta: Array, Y: Array, weights: Array) -> Derivatives:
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
        excess = np.maximum(2 * losses - OUTLIER, 0)
        outlying = np.sum(self.spread**2 * excess @ weights)
        return Derivatives(deviance, residual, curvature, None, outlying)

    def rescaled(self, errors: Array, sample: Block, dof: float, n: float) -> Self:
        """Round the corner so as to push the fit out as far as overfitting pulls it in."""
        centred = errors - quantiles(errors, sample.weights, 0.5)[:, None]
        untied = _untied_spread(centred, sample) + EXACT**0.5
        # Rounding would also push the fit off the ties that it meets.
        median = quantiles(np.abs(centred), sample.weights, 0.5)
        typical = median[:, None] / ndtri(3 / 4)
        share = np.clip(typical / untied, 1 / 4, 1)
        bandwidth = 0.75 * share * min((dof + 10) / n, 0.5) ** 0.5
        return replace(self, spread=untied * _overfit(dof, n), bandwidth=bandwidth)
