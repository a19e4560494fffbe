"""Likelihoods of class labels. Y is a row of class numbers, above any offsets."""

from collections.abc import Sequence
from typing import Self

import numpy as np

from ..._utils.arrays import Array
from ..rows.blocks import Block, Rows
from .base import EXACT, Derivatives, Loss
from .units import TargetUnits

#: Rows that are all but certain keep this curvature, so that no step is infinite.
LEAST_CURVATURE = 1e-9
#: The least share of a row that a class counts for, in a start and in a curvature.
RULED_OUT = 0.02


class Softmax(Loss):
    """Many classes, with one logit for each."""

    link, of_classes = "softmax", True
    curve_variance = 50.0

    def __init__(self, n_classes: int) -> None:
        self.n_classes = n_classes

    def derivatives(self, eta: Array, Y: Array, weights: Array) -> Derivatives:
        truth = Y[0].astype(np.intp) * len(weights) + np.arange(len(weights))
        eta = eta + Y[1:] if len(Y) > 1 else eta
        shifted = np.subtract(eta, eta.max(axis=0), order="C")
        true_logits = shifted.take(truth)
        p = np.exp(shifted, out=shifted)
        total = p.sum(axis=0)
        p *= 1 / total
        curvature = p * weights
        residual = -curvature
        residual.ravel()[truth] += weights
        curvature += LEAST_CURVATURE * weights
        # A row that is all but ruled out pulls hard, and must not ask for an endless step.
        curvature.ravel()[truth] += weights * RULED_OUT * (p.take(truth) < RULED_OUT**2)
        p *= np.sqrt(weights)
        deviance = 2 * float(weights @ (np.log(total) - true_logits))
        return Derivatives(deviance, residual, curvature, p)

    def safe_curvature(self, at: Derivatives) -> Array:
        """Add some for rows that are surely wrong, which pull hard but hardly bend."""
        return at.diagonal() + np.abs(at.residual) / 4

    def n_outputs(self, n_targets: int) -> int:
        """Return the number of logits."""
        return self.n_classes if self.n_classes > 2 else 1

    def logit_shift(self, class_weights: Array) -> Array:
        """Return the weights' logarithms, as logits. A class without rows has none."""
        logs, seen = np.zeros(self.n_classes), np.flatnonzero(class_weights)
        logs[seen] = np.log(class_weights[seen]) - np.log(class_weights[seen]).mean()
        return logs if self.n_classes > 2 else np.diff(logs)

    def in_units(
        self, blocks: Sequence[Block], weights: Array | None
    ) -> tuple[TargetUnits, Self]:
        """Leave the class numbers as they are."""
        return TargetUnits(np.zeros(1), np.ones(1), np.zeros(1), np.ones(1)), self

    def start(self, rows: Rows) -> Array:
        """Return the logits of the classes' shares, and Newton steps for any offsets."""
        n = self.n_classes  # A class can be missing from a sample, or have no weight.
        sums = rows.reduce(lambda b: (np.bincount(b.Y[0].astype(int), b.weights, n),))
        logits = self.logit_shift(np.maximum(sums[0], RULED_OUT))
        for _ in range(4 * (len(rows.blocks[0].Y) > 1)):
            at = self.derivatives(logits[:, None], *rows.sample[1:3])
            logits += at.residual.sum(axis=1) / self.safe_curvature(at).sum(axis=1)
        return logits

    def dispersion(self, deviance: float, n: float, dof: float) -> float:
        """Return 1: a probability fixes its own noise."""
        return 1.0

    def score(self, deviance: float, n: float, dof: float) -> float:
        """Estimate the deviance of a new logit as Akaike does."""
        return (deviance + 2 * dof) / n + EXACT


class Logistic(Softmax):
    """Two classes, with one logit: that of the second against the first."""

    link = "logit"

    def __init__(self) -> None:
        super().__init__(2)

    def derivatives(self, eta: Array, Y: Array, weights: Array) -> Derivatives:
        sign = 2 * Y[:1] - 1
        margin = sign * (eta + Y[1:] if len(Y) > 1 else eta)
        small = np.exp(-np.abs(margin))
        likelier = 1 / (1 + small)
        losses = np.log1p(small) - np.minimum(margin, 0)
        wrong = np.where(margin > 0, small, 1.0) * likelier
        curvature = (small * likelier**2 + LEAST_CURVATURE) * weights
        deviance = 2 * float(losses[0] @ weights)
        return Derivatives(deviance, sign * wrong * weights, curvature)
