"""Likelihoods of class labels. Y is one row of class numbers."""

from collections.abc import Sequence

import numpy as np

from ..._utils.arrays import Array
from ..rows.blocks import Block, Rows, Sums
from .base import Derivatives, Loss, Tally
from .units import TargetUnits

#: Rows that are all but certain keep this curvature, so that no step is infinite.
LEAST_CURVATURE = 1e-9


class Softmax(Loss):
    """Many classes, with one logit for each."""

    link, of_classes = "softmax", True
    curve_prior = (1.5, 100.0, 2.5, 30.0)

    def __init__(self, n_classes: int) -> None:
        self.n_classes = n_classes

    def derivatives(self, eta: Array, Y: Array, weights: Array) -> Derivatives:
        """Expand the loss of targets Y around eta (outputs, rows)."""
        truth = Y[0].astype(np.intp), np.arange(len(weights))
        shifted = eta - eta.max(axis=0)
        true_logits = shifted[truth]
        p = np.exp(shifted, out=shifted)
        total = p.sum(axis=0)
        p /= total
        curvature = p * weights
        residual = -curvature
        residual[truth] += weights
        curvature += LEAST_CURVATURE * weights
        # A row that is all but ruled out pulls hard, and must not ask for an endless step.
        curvature[truth] += weights * np.maximum(0.02 - 20 * p[truth], 0)
        p *= np.sqrt(weights)
        deviance = 2 * float(weights @ (np.log(total) - true_logits))
        return Derivatives(deviance, residual, curvature, p)

    def safe_curvature(self, at: Derivatives) -> Array:
        """Add some for rows that are surely wrong, which pull hard but hardly bend."""
        own = at.curvature if at.coupling is None else at.curvature - at.coupling**2
        return np.maximum(own, 0) + 0.2 * np.abs(at.residual)

    def n_outputs(self, n_targets: int) -> int:
        """Return the number of logits."""
        return self.n_classes if self.n_classes > 2 else 1

    def logit_shift(self, class_weights: Array) -> Array:
        """Return the weights' logarithms, as logits. A class without rows has none."""
        logs, seen = np.zeros(self.n_classes), np.flatnonzero(class_weights)
        logs[seen] = np.log(class_weights[seen]) - np.log(class_weights[seen]).mean()
        return logs if self.n_classes > 2 else np.diff(logs)

    def units(self, blocks: Sequence[Block], weights: Array | None) -> TargetUnits:
        """Leave the class numbers as they are."""
        return TargetUnits(np.zeros(1), np.ones(1), np.zeros(1), np.ones(1))

    def start(self, rows: Rows) -> Array:
        """Return the logits of the classes' shares."""

        def count(block: Block) -> Sums:
            labels = block.Y[0].astype(np.intp)
            return (np.bincount(labels, block.weights, self.n_classes),)

        # A class can be missing from a sample, or have no weight.
        logits = np.log(np.maximum(rows.reduce(count)[0], 1e-2))
        return logits - logits.mean()

    def dispersion(self, tally: Tally) -> float:
        """Return 1: a probability fixes its own noise."""
        return 1.0

    def score(self, tally: Tally) -> float:
        """Estimate the deviance of a new row, as Akaike does.

        A linear model pays less where it separates the classes, as few rows are near
        enough to its boundary to suffer. At the full price it would be left unfinished.
        """
        overlap = (tally.deviance / (tally.deviance + tally.dof)) ** 2
        spent = tally.searched_dof + tally.surcharge()
        spent += overlap * (tally.dof - tally.searched_dof)
        return (tally.deviance + 2 * spent) / tally.n_rows + 1e-12


class Logistic(Softmax):
    """Two classes, with one logit: that of the second against the first."""

    link = "logit"

    def __init__(self) -> None:
        super().__init__(2)

    def derivatives(self, eta: Array, Y: Array, weights: Array) -> Derivatives:
        """Expand the loss of targets Y around eta (outputs, rows)."""
        sign = 2 * Y - 1
        margin = sign * eta
        small = np.exp(-np.abs(margin))
        likelier = 1 / (1 + small)
        losses = np.log1p(small) - np.minimum(margin, 0)
        wrong = np.where(margin > 0, small, 1.0) * likelier
        curvature = (small * likelier**2 + LEAST_CURVATURE) * weights
        deviance = 2 * float(losses[0] @ weights)
        return Derivatives(deviance, sign * wrong * weights, curvature)

    def start(self, rows: Rows) -> Array:
        """Return the logit of the second class's share."""
        return np.diff(super().start(rows))
