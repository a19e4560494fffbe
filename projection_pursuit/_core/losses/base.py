"""What the fit needs of a loss, and the plainest one."""

from collections.abc import Callable, Sequence
from math import exp
from typing import NamedTuple, Self

import numpy as np

from ..._utils.arrays import Array
from ..rows.blocks import Block, Rows
from ..rows.moments import column_moments
from .units import TargetUnits, weighed_units

#: The unexplained share of the variance at which a fit counts as exact.
EXACT = 1e-14
#: A search fits noise better than its degrees of freedom say. These are the extra
#: degrees counted for each searched one: in the noise estimate, and in the score, where
#: the rate rises with the size of a term, since a wider search finds more.
NOISE_SURCHARGE, LEAST_RATE, MOST_RATE = 1.8, 0.25, 1.3


class Derivatives(NamedTuple):
    """A loss near the predictions eta, with the rows' weights included.

    Half the deviance has gradient `-residual`, and in each row the Hessian
    `diag(curvature) - outer(coupling, coupling)`. Arrays are (outputs, rows).
    `outlying` is the part of the deviance that outliers add, which no score counts.
    """

    deviance: float
    residual: Array
    curvature: Array
    coupling: Array | None = None
    outlying: float = 0.0


class Tally(NamedTuple):
    """How well a model fits its rows, and what it spent on that."""

    deviance: float
    n_rows: float
    n_outputs: int
    dof: float
    searched_dof: float  # the part of `dof` that a linear model would not have spent
    n_terms: int

    def surcharge(self) -> float:
        """Return the degrees of freedom that a score counts beyond `dof`."""
        each = self.searched_dof / max(self.n_terms, 1)
        rate = LEAST_RATE + (MOST_RATE - LEAST_RATE) * each / (each + 50)
        return rate * self.searched_dof + self.n_terms


class Loss:
    """A loss. The defaults suit any number as a target, with unknown noise."""

    #: The function from the mean of the target to eta: a key of LINKS.
    link = "identity"
    #: Whether the outputs are logits, which have no noise of their own to estimate.
    of_classes = False
    #: Whether the loss is a sum of squares, which one Newton step minimises.
    quadratic = False
    #: Pseudo-observations and their variances, for a curve's slope and for its bends.
    curve_prior = (1.5, 1.0, 2.5, 0.6)
    #: The curvature that `derivatives` gives, over the true one, on normal noise.
    inefficiency = 1.0
    #: Whether the errors of new targets resemble those of the training rows.
    has_intervals = False
    #: The variance of a target is in proportion to this power of its mean.
    power = 0.0

    def derivatives(self, eta: Array, Y: Array, weights: Array) -> Derivatives:
        """Expand the loss of targets Y around eta (outputs, rows)."""
        raise NotImplementedError

    def safe_curvature(self, at: Derivatives) -> Array:
        """Return a curvature for each output on which a step at a few rows is safe."""
        return at.curvature

    def n_outputs(self, n_targets: int) -> int:
        """Return the number of outputs of eta, for so many columns of the target."""
        return n_targets

    def logit_shift(self, class_weights: Array) -> Array:
        """Return what weighing whole classes adds to eta, for a loss of classes."""
        raise NotImplementedError

    def check(self, target: Array) -> None:
        """Raise ValueError for a target outside the loss's range."""

    def units(self, blocks: Sequence[Block], weights: Array | None) -> TargetUnits:
        """Find units in which a constant has a loss of about 1, given outputs' weights."""
        centre, deviation = self._location_and_scale(blocks)
        unit = weighed_units(deviation, weights)
        return TargetUnits(centre, unit, centre, unit)

    def weighed(self, blocks: Sequence[Block], weights: Array | None) -> Self:
        """Return the loss with any part of the outputs' weights that no unit can give."""
        return self

    def _location_and_scale(self, blocks: Sequence[Block]) -> tuple[Array, Array]:
        moments = column_moments(blocks, lambda block: block.Y)
        return moments.mean, moments.deviation

    def start(self, rows: Rows) -> Array:
        """Return the best constant eta."""
        return rows.reduce(lambda block: (block.Y @ block.weights,))[0] / rows.n

    def adapted(self, rows: Rows, eta: Callable[[Block], Array], dof: float) -> Self:
        """Return the loss with any scale of its own set by the present errors."""
        return self

    def deviation(self, dispersion: float) -> Array:
        """Return the deviation of the noise, for each output or for all."""
        return np.sqrt([dispersion * self.inefficiency])

    def misfit(self, deviance: float, n: float) -> float:
        """Restate the deviance of n targets as a sum of squares of their noise."""
        return deviance

    def dispersion(self, tally: Tally) -> float:
        """Estimate the noise variance, which weighs the penalty against the loss."""
        n = tally.n_rows * tally.n_outputs
        noise = self.misfit(tally.deviance, n) / max(n - tally.dof, 0.02 * n) + EXACT
        # As a linear model nears interpolation the rows hardly tell noise from signal,
        # and the priors' pull toward a flat curve would decide. This leans the other way.
        noise *= 1 - 0.6 * min((tally.dof - tally.searched_dof) / n, 1.0) ** 2
        return noise * (1 + NOISE_SURCHARGE * tally.searched_dof / n)

    def score(self, tally: Tally) -> float:
        """Estimate the loss of a new target, by generalised cross-validation."""
        n = tally.n_rows * tally.n_outputs
        spare = max(1 - tally.dof / n, 1e-3)
        surcharge = tally.surcharge()
        mean = self.misfit(tally.deviance, n) / n + EXACT
        return mean / spare**2 * exp(min(2 * surcharge / n, 9))


class SquaredError(Loss):
    """Least squares."""

    has_intervals = quadratic = True

    def derivatives(self, eta: Array, Y: Array, weights: Array) -> Derivatives:
        """Expand the loss of targets Y around eta (outputs, rows)."""
        error = Y - eta
        residual = error * weights
        curvature = (
            weights[None] if len(Y) == 1 else weights[None].repeat(len(Y), axis=0)
        )
        return Derivatives(float(np.vdot(error, residual)), residual, curvature)
