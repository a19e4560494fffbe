"""What is being fitted. From terms to sums over the rows: loss, gradient and matrices."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from ..._utils.arrays import Array
from ..losses.base import Derivatives, Loss
from ..rows.blocks import Block, Rows, Sums, join, split
from ..terms.layout import Unknowns
from ..terms.terms import Terms
from .equations import Expansion
from .settings import Settings

#: The size of a coreset: at least so many rows, and so many for each parameter of a term.
CORESET_ROWS, CORESET_ROWS_PER_PARAMETER = 6000, 10
Measure = Callable[[Block, Derivatives], Sums]


class Objective(NamedTuple):
    """Everything that stays the same while the terms change."""

    rows: Rows
    loss: Loss
    settings: Settings
    coreset: Rows | None = None  # a weighted sample, whose sums estimate the rows'

    @property
    def thinned(self) -> "Objective":
        """The objective on any coreset alone."""
        return Objective(self.coreset or self.rows, self.loss, self.settings)

    def reduce(self, terms: Terms, measure: Measure) -> Sums:
        """Sum `measure` of each block and its loss around the predictions of `terms`."""
        at, eta = self.loss.derivatives, terms.predict  # No rows may travel with these.
        return self.rows.reduce(lambda b: measure(b, at(eta(b.X), b.Y, b.weights)))

    def on(self, rows: Rows, terms: Terms) -> "Objective":
        """Return the objective on other rows, with a coreset of them if they are many."""
        size = max(CORESET_ROWS, CORESET_ROWS_PER_PARAMETER * terms.params.shape[1])
        if rows.n_rows < 2 * size:
            return Objective(rows, self.loss, self.settings)
        variances, rate = rows.covariance.diagonal(), size / rows.n_rows
        drawn = join(rows.reduce(partial(_draw, terms, self.loss, variances, rate))[0])
        weights = drawn.weights * (rows.n / drawn.weights.sum())
        order = np.arange(len(weights))
        coreset = rows.holding(split(drawn.X.T, drawn.Y.T, order, weights, order))
        return self._replace(rows=rows, coreset=coreset)

    def expand(self, terms: Terms, unknowns: Unknowns) -> Sums:
        """Return the deviance, its outlying part, its descent and its matrix.

        The matrix only steers a step and counts degrees of freedom, so a coreset may give
        it. The descent, which decides where the steps end, is exact.
        """
        tangents = terms.directions[unknowns.active] @ self.rows.covariance
        loss, whole = self.loss, not self.coreset

        def measure(block: Block) -> Sums:
            found = Expansion(block, terms, unknowns, loss)
            gram = found.gram(tangents) if whole else 0
            return found.at.deviance, found.at.outlying, found.descent(), gram

        sums = self.rows.reduce(measure)
        return sums if whole else (*sums[:3], self.thinned.expand(terms, unknowns)[3])


def _draw(terms: Terms, loss: Loss, spread: Array, rate: float, block: Block) -> Sums:
    """Draw rows at this `rate`, and more that are unusual for the columns' `spread`.

    A uniform sample would miss the few that can rule a sum, such as those of a rare level.
    """
    at = loss.derivatives(terms.predict(block.X), block.Y, block.weights)
    leverage = (spread > 1e-12) / (spread + 1e-12) @ block.X**2 / len(spread)
    squares = (terms.directions @ block.X) ** 2  # The ends of a curve rest on few rows.
    leverage = leverage**2 + np.sum(squares * squares * squares, axis=0)
    pull = np.sum(at.residual**2, axis=0) / block.weights + 1e-300
    bend = at.curvature.sum(axis=0)
    unusual = (leverage + leverage.mean()) * (pull / pull.mean() + bend / bend.mean())
    chances = np.minimum(rate * (1 + 2 * unusual / (unusual.mean() + 1e-300)) / 3, 1)
    # Evenly spaced draws along the summed chances need no random numbers.
    drawn = np.diff(np.floor(chances[::3].sum() % 1 + chances.cumsum()), prepend=0) > 0
    return ([block._replace(weights=block.weights / chances).take(drawn)],)
