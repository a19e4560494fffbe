"""Losses, as the row weights and working residuals of a Gauss-Newton step."""

from typing import NamedTuple

import numpy as np

from .arrays import Array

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


class Loss:
    """What the fit needs of a loss. The defaults suit one of unknown noise level."""

    def derivatives(self, eta: Array, Y: Array, weights: Array) -> Derivatives:
        """Expand the loss of targets Y around eta, both (outputs, rows)."""
        raise NotImplementedError

    def link(self, mean: Array) -> Array:
        """Return the eta that predicts `mean`."""
        return mean

    def dispersion(self, deviance: float, n: float, dof: float) -> float:
        """Estimate the noise variance from n targets, fitted with `dof` parameters."""
        return deviance / max(n - dof, 0.02 * n) + EXACT

    def score(self, deviance: float, n: float, dof: float) -> float:
        """Estimate the mean deviance of new targets, by generalised cross-validation."""
        spare = max(1 - dof / n, 1e-3)
        return (deviance / n + EXACT) / spare**2


class SquaredError(Loss):
    """Least squares, for targets of about unit variance."""

    def derivatives(self, eta: Array, Y: Array, weights: Array) -> Derivatives:
        """Expand the loss of targets Y around eta, both (outputs, rows)."""
        error = Y - eta
        residual = error * weights
        curvature = weights[None].repeat(len(Y), axis=0)
        return Derivatives(float(np.vdot(error, residual)), residual, curvature)
