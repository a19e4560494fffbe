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
        if rows.n_rows < 2 * size:
            return Objective(rows, self.loss, self.settings)
        importance = _importance(terms, self.loss, rows.covariance.diagonal())
        return self._replace(rows=rows, coreset=coreset(rows, importance, size))

    def expand(self, terms: Terms, unknowns: Unknowns) -> tuple[Sums, Sums, Array]:
        """Return the deviances, the tangents with the descent, and its matrix.

        The matrix only steers a step and counts degrees of freedom, so a coreset may give
        it. The descent, which decides where the steps end, is exact.
        """
        tangents, loss = terms.directions @ self.rows.covariance, self.loss
        inline = [unknowns] * (self.coreset is None)

        def measure(block: Block) -> Sums:
            at = Expansion(block, terms, tangents, loss)
            return *at.deviances, *at.gradient(unknowns), *map(at.gram, inline)

        deviance, outlying, by_intercept, by_term, *grams = self.rows.reduce(measure)
        (gram,) = grams or self.grams(terms, [unknowns])
        return (deviance, outlying), (tangents, by_intercept, by_term), gram

    def grams(self, terms: Terms, batches: Sequence[Unknowns]) -> Sums:
        """Return the Gauss-Newton matrix of each batch of terms."""
        tangents, loss = terms.directions @ self.rows.covariance, self.loss
        return (self.coreset or self.rows).reduce(
            lambda b: tuple(map(Expansion(b, terms, tangents, loss).gram, batches))
        )


def _importance(terms: Terms, loss: Loss, variances: Array) -> Callable[[Block], Array]:
    """Favour rows that are unusual, ill fitted or of an uncertain class.

    A uniform sample would miss the few that can rule a sum, such as those of a rare level.
    """
    precisions = (variances > 1e-12) / (variances + 1e-12) / len(variances)

    def importance(block: Block) -> Array:
        Z = terms.directions @ block.X
        at = loss.derivatives(terms.eta(terms.curves_at(Z)[0]), block.Y, block.weights)
        leverage = precisions @ block.X**2
        # The ends of a curve rest on few rows.
        Z *= Z
        leverage = leverage**2 + np.sum(Z * Z * Z, axis=0)
        pull = np.sum(at.residual**2, axis=0) / block.weights + 1e-300
        bend = at.curvature.sum(axis=0)
        interest = pull / pull.mean() + bend / bend.mean()
        unusual = (leverage + leverage.mean()) * interest
        return (1 + 2 * unusual / (unusual.mean() + 1e-300)) / 3

    return importance
