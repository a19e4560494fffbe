"""From a state to one with a new term, fitted while the others are held."""

import numpy as np

from ..solver.gauss_newton import step
from ..solver.loadings import step_loadings
from ..solver.state import State
from .sharp import sharp_starts
from .starts import starts


def new_term(state: State, *, again: bool) -> State | None:
    """Step once from several starts, and follow the best."""
    whole, settings = state.objective, state.objective.settings
    state = state.on(whole.thinned) if whole.coreset else state
    # On many rows, a small share of the loss is well beyond chance.
    tolerance = settings.eps_stage * min(500 / whole.rows.n, 1) ** 0.5
    active = slice(state.n_terms, state.n_terms + 1)

    def descend(state: State, max_iter: int) -> State:
        for _ in range(max_iter):
            state, gain = step(state, active)
            state, more = step_loadings(state, active.start)
            if gain + more < tolerance:
                break
        return state

    scouts = [descend(start, 1) for start in starts(state)]
    rival = state.misfit() - min(scout.misfit() for scout in [state, *scouts])
    for sharp in (descend(start, 1) for start in sharp_starts(state, rival / 4)):
        # A step goes first, but not `again`, or a smooth term would take it in.
        first = _is_a_step(sharp) and not (again or settings.r)
        scouts = [sharp] if first else [*scouts, sharp]
    if not scouts:
        return None
    # The first wins a near tie.
    costs = np.log([scout.score() for scout in scouts])
    costs += np.arange(len(scouts)) / whole.rows.n
    found = descend(scouts[costs.argmin()], settings.stage_maxiter - 1)
    return found.on(whole) if whole.coreset else found


def _is_a_step(state: State) -> bool:
    """Return whether the last curve makes most of its rise within two segments."""
    heights = state.terms.pieces[state.terms.layout.offsets[-2] :, 0]
    return bool(np.abs(heights[2:] - heights[:-2]).max() > np.ptp(heights) * 2 / 3)
