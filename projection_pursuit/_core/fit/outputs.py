"""Many outputs are fitted through their leading principal components.

A step costs the cube of the outputs, yet a few terms can move them in only a few ways.
"""

from dataclasses import replace

import numpy as np

from ..._utils.arrays import Array
from ..losses import Derivatives, Loss, SquaredError
from ..rows.blocks import Block, Rows
from ..solver.backfit import backfit
from ..terms.terms import Terms
from .criterion import MAX_TERMS
from .stagewise import Stage


class Leading(SquaredError):
    """Least squares on orthonormal `components` (components, outputs) of the targets."""

    def __init__(self, components: Array) -> None:
        self.components = components

    def derivatives(self, eta: Array, Y: Array, weights: Array) -> Derivatives:
        """Expand the loss of targets Y around eta (components, rows)."""
        return super().derivatives(eta, self.components @ Y, weights)

    def start(self, rows: Rows) -> Array:
        """Return the components' means."""
        return self.components @ super().start(rows)


def narrowed(loss: Loss, sample: Block, r: int | None) -> Loss:
    """Return the loss to search under: on components, if the outputs are too many."""
    count = max(r or 0, MAX_TERMS)
    if not isinstance(loss, SquaredError) or len(sample.Y) <= 2 * count:
        return loss
    rooted = sample.Y * np.sqrt(sample.weights)
    return Leading(np.linalg.svd(rooted, full_matrices=False)[0][:, :count].T)


def widened(path: list[Stage], loss: Loss) -> list[Stage]:
    """Restate a path that `narrowed` led to in all the outputs."""
    leading = path[-1].problem.loss
    if not isinstance(leading, Leading):
        return path
    components = leading.components

    def widen(terms: Terms) -> Terms:
        first, last = terms.smoother.size, terms.smoother.size + len(components)

        def with_loadings(array: Array, loadings: Array) -> Array:
            return np.hstack([array[:, :first], loadings, array[:, last:]])

        precision, freedom = (
            with_loadings(a, a[:, [first]].repeat(components.shape[1], axis=1))
            for a in (terms.precision, terms.freedom)
        )
        return terms._replace(
            intercept=terms.intercept @ components,
            params=with_loadings(terms.params, terms.loadings @ components),
            precision=precision,
            freedom=freedom,
        )

    *earlier, (problem, terms) = (
        Stage(replace(p, loss=loss), widen(t)) for p, t in path
    )
    terms = problem.measured(terms)
    if terms.n_terms:  # One sweep gives each output what the components left out.
        swept = backfit(problem, terms._replace(history=()), 1)
        terms = swept._replace(history=terms.history, progress=terms.progress)
    return [*earlier, Stage(problem, terms)]
