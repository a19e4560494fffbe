"""Many outputs are fitted through their leading principal components.

A step costs the cube of the outputs, yet a few terms can move them in only a few ways.
"""

import numpy as np

from ..._utils.arrays import Array
from ..losses import Derivatives, Loss, SquaredError
from ..rows.blocks import Block, Rows
from ..solver.backfit import backfit
from ..solver.settings import MAX_TERMS
from ..solver.state import State
from ..terms.layout import Layout
from ..terms.terms import Terms
from .stagewise import Path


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
    if not loss.quadratic or len(sample.Y) <= 2 * count:
        return loss
    rooted = sample.Y * np.sqrt(sample.weights)
    return Leading(np.linalg.svd(rooted, full_matrices=False)[0][:, :count].T)


def widen(eta: Array, loss: Loss) -> Array:
    """Restate predictions under a loss that `narrowed` gave in all the outputs."""
    return loss.components.T @ eta if isinstance(loss, Leading) else eta


def widened(path: Path, loss: Loss) -> Path:
    """Restate a path that `narrowed` led to in all the outputs."""
    leading = path[-1].objective.loss
    if not isinstance(leading, Leading):
        return path
    components = leading.components

    def restate(state: State) -> State:
        terms, old, n_outputs = state.terms, state.terms.layout, components.shape[1]

        def with_loadings(array: Array, loadings: Array) -> Array:
            curves, directions = array[:, : old.size], array[:, old.first_weight :]
            return np.hstack([curves, loadings, directions])

        precision, dof = (
            with_loadings(a, a[:, [old.size]].repeat(n_outputs, axis=1))
            for a in (state.prior.precision, state.prior.dof)
        )
        params = with_loadings(terms.params, terms.loadings @ components)
        layout = Layout(old.smoothers, old.columns, n_outputs)
        return state._replace(
            objective=state.objective._replace(loss=loss),
            terms=Terms(layout, terms.intercept @ components, params, terms.grids),
            prior=state.prior._replace(precision=precision, dof=dof),
        )

    *earlier, state = map(restate, path)
    state = state.measured()
    if state.n_terms:  # One sweep gives each output what the components left out.
        swept = backfit(state._replace(history=()), 1)
        state = swept._replace(history=state.history, progress=state.progress)
    return [*earlier, state]
