"""What the fit needs of a loss, and the plainest one."""

from collections.abc import Callable, Sequence
from math import exp
from typing import NamedTuple, Self

import numpy as np

from ..._utils.arrays import Array
from ..rows.blocks import Block, Rows, Sums
from ..rows.moments import pooled, summarise
from .units import TargetUnits, weighed_units

#: The unexplained share of the variance at which a fit counts as exact.
EXACT = 1e-14


class Derivatives(NamedTuple):
    """A loss near the predictions eta, with the rows' weights included.

    Half the deviance has gradient `-residual`, and in each row the Hessian
    `diag(curvature) - outer(coupling, coupling)`. Arrays are (outputs, rows).
    """

    deviance: float
    residual: Array
    curvature: Array
    coupling: Array | None = None
    outlying: float = 0.0  # the part of the deviance that outliers add

    def diagonal(self) -> Array:
        """Return each output's curvature, with the others held."""
        if self.coupling is None:
            return self.curvature
        return np.maximum(self.curvature - self.coupling**2, 0)


class Loss:
    """A loss. The defaults suit any number as a target, with unknown noise."""

    #: The function from the mean of the target to eta: a key of LINKS.
    link = "identity"
    #: Whether the outputs are logits, which have no noise of their own to estimate.
    of_classes = False
    #: Whether the loss is a sum of squares, which one Newton step minimises.
    quadratic = False
    #: The prior variance of a curve's slope and of its bends, until rows tell.
    curve_variance = 1.0
    #: The curvature that `derivatives` gives, over the true one, on normal noise.
    inefficiency = 1.0
    #: Whether the errors of new targets resemble those of the training rows.
    has_intervals = False
    #: The variance of a target is in proportion to this power of its mean.
    power = 0.0

    def derivatives(self, eta: Array, Y: Array, weights: Array) -> Derivatives:
        """Expand the loss of targets Y around eta (outputs, rows)."""
        raise NotImplementedError

    def offset(self, Y: Array, offsets: Array) -> Array:
        """Return targets whose loss around eta is that of Y around `eta + offsets`."""
        return Y - offsets if self.link == "identity" else np.vstack([Y, offsets])

    def deviance(self, rows: Rows, eta: Callable[[Array], Array]) -> Sums:
        """Return the deviance of some rows and its outlying part, given X's way to eta."""

        def measure(block: Block) -> Sums:
            at = self.derivatives(eta(block.X), block.Y, block.weights)
            return at.deviance, at.outlying

        return rows.reduce(measure)

    def safe_curvature(self, at: Derivatives) -> Array:
        """Return a curvature for each output on which a step at a few rows is safe."""
        return at.curvature

    def n_outputs(self, n_targets: int) -> int:
        """Return the number of outputs of eta, for so many columns of the target."""
        return n_targets

    def logit_shift(self, class_weights: Array) -> Array:
        """Return what weighing whole classes adds to eta."""
        return np.zeros(1)

    def check(self, target: Array) -> None:
        """Raise ValueError for a target outside the loss's range."""

    def in_units(
        self, blocks: Sequence[Block], weights: Array | None
    ) -> tuple[TargetUnits, Self]:
        """Find units in which a constant has a loss of about 1, and the loss in those.

        `weights` are those of the outputs.
        """
        centre, deviation = self._location_and_scale(blocks)
        unit = weighed_units(deviation, weights)
        return TargetUnits(centre, unit, centre, unit), self

    def _location_and_scale(self, blocks: Sequence[Block]) -> tuple[Array, ...]:
        return pooled(summarise(block.Y, block.weights) for block in blocks)[2:4]

    def start(self, rows: Rows) -> Array:
        """Return the best constant eta."""
        return rows.reduce(lambda block: (block.Y @ block.weights,))[0] / rows.n

    def adapted(self, rows: Rows, eta: Callable[[Array], Array], dof: float) -> Self:
        """Return the loss with any scale of its own set by the present errors."""
        return self

    def misfit(self, deviance: float, n: float) -> float:
        """Restate the deviance of n targets as a sum of squares of their noise."""
        return deviance

    def dispersion(self, deviance: float, n: float, dof: float) -> float:
        """Estimate the noise variance, which weighs the penalty against the loss."""
        return self.misfit(deviance, n) / max(n - dof, 1) + EXACT

    def score(self, deviance: float, n: float, dof: float) -> float:
        """Estimate the loss of a new target, by generalised cross-validation.

        A search fits noise better than its degrees of freedom say, so they count twice.
        """
        used = min(dof / n, 1 - 1e-6)
        return (self.misfit(deviance, n) / n + EXACT) * (exp(used) / (1 - used)) ** 2


class SquaredError(Loss):
    """Least squares."""

    has_intervals = quadratic = True

    def derivatives(self, eta: Array, Y: Array, weights: Array) -> Derivatives:
        error = Y - eta
        residual = error * weights
        curvature = weights[None].repeat(len(Y), axis=0)
        return Derivatives(float(np.vdot(error, residual)), residual, curvature)
