"""What is being fitted. From terms to sums over the rows: loss, gradient and matrices."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ..._utils.arrays import Array
from ..losses import Derivatives, Loss
from ..rows.blocks import Block, Rows, Sums
from ..rows.coreset import coreset
from ..terms.layout import Unknowns
from ..terms.terms import Terms
from .equations import Expansion
from .settings import Settings

#: The size of a coreset: at least so many rows, and so many for each parameter of a term.
CORESET_ROWS, CORESET_ROWS_PER_PARAMETER = 6000, 80


class Objective(NamedTuple):
    """Everything that stays the same while the terms change."""

    rows: Rows
    loss: Loss
    settings: Settings
    coreset: Rows | None = None

    def reduce(
        self, terms: Terms, measure: Callable[[Block, Derivatives], Sums]
    ) -> Sums:
        """Sum `measure` of each block and its loss around the predictions of `terms`."""
        # A measure may travel to the rows, and must not take them along.
        loss = self.loss
        return self.rows.reduce(
            lambda b: measure(b, loss.derivatives(terms.predict(b.X), b.Y, b.weights))
        )

    def on(self, rows: Rows, terms: Terms) -> "Objective":
        """Return the objective on other rows, with a coreset of them if they are many."""
        size = max(CORESET_ROWS, CORESET_ROWS_PER_PARAMETER * terms.params.shape[1])
        if rows.n_rows < 1.5 * size:
            return self._replace(rows=rows, coreset=None)
        importance = _importance(terms, self.loss, rows.covariance.diagonal())
        return self._replace(rows=rows, coreset=coreset(rows, importance, size))

    def expand(
        self, terms: Terms, unknowns: Unknowns, batches: Sequence[Unknowns]
    ) -> Sums:
        """Return deviance, its outlying part, tangents, gradients and batches' matrices.

        The matrices only steer a step and count degrees of freedom, so a coreset may give
        them. The gradient, which decides where the steps end, is exact.
        """
        tangents, loss = terms.directions @ self.rows.covariance, self.loss
        inline = () if self.coreset else batches

        def measure(block: Block) -> Sums:
            at = Expansion(block, terms, tangents, loss)
            return *at.deviances, *at.gradient(unknowns), *map(at.gram, inline)

        deviance, outlying, shared, own, *grams = self.rows.reduce(measure)
        if batches and not inline:
            grams = list(self.grams(terms, batches))
        return deviance, outlying, tangents, shared, own, grams

    def grams(self, terms: Terms, batches: Sequence[Unknowns]) -> Sums:
        """Return the Gauss-Newton matrix of each batch of terms."""
        tangents, loss = terms.directions @ self.rows.covariance, self.loss
        return (self.coreset or self.rows).reduce(
            lambda b: tuple(map(Expansion(b, terms, tangents, loss).gram, batches))
        )

    def constant(self) -> Terms:
        """Return the best model without terms."""
        return Terms.constant(self.loss.start(self.rows), len(self.rows.pools))


def _importance(terms: Terms, loss: Loss, variances: Array) -> Callable[[Block], Array]:
    """Favour rows that are unusual, ill fitted or of an uncertain class.

    A uniform sample would miss the few that can rule a sum, such as those of a rare level.
    """
    precisions = (variances > 1e-12) / (variances + 1e-12) / len(variances)

    def importance(block: Block) -> Array:
        Z = terms.directions @ block.X
        at = loss.derivatives(terms.eta(terms.curves_at(Z)[0]), block.Y, block.weights)
        leverage = precisions @ block.X**2
        leverage *= np.sqrt(leverage)
        # The ends of a curve rest on few rows. On normal ones this adds 1 on average.
        Z *= Z
        leverage += np.sum(Z * Z * Z, axis=0) / (15 * max(len(Z), 1))
        pull = np.sum(at.residual**2, axis=0) / block.weights + 1e-300
        bend = at.curvature.sum(axis=0)
        return 0.3 + 0.09 * leverage * (pull / pull.mean() + 3 * bend / bend.mean())

    return importance
