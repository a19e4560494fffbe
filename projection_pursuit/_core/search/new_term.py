"""From a state to one with a new term, fitted while the others are held."""

from math import sqrt

from ..solver.gauss_newton import step
from ..solver.state import State
from .sharp import is_a_step, sharp_starts
from .starts import RIVAL, starts

#: Steps from each start before the best is chosen.
SCOUTING_STEPS = 2
#: The noise variances by which a sharp term, the best of many, must beat a smooth one.
SHARP_PRICE = 10.0
#: A step goes first if it gains this share of what a smooth term does. Or that term would
#: take it in, mixed with other columns, and need many knots for it.
STEP_RIVAL = 0.25


def new_term(state: State, *, again: bool) -> State | None:
    """Scout from several starts, and follow the best. A second search is more thorough."""
    whole, settings = state.objective, state.objective.settings
    thorough = again or not state.n_terms
    # Only then can a better term follow.
    steps_first = settings.r is None and not again
    if whole.coreset:
        state = state.on(whole._replace(rows=whole.coreset, coreset=None))
    # On many rows, a small share of the loss is well beyond chance.
    tolerance = settings.eps_stage * min(sqrt(500 / whole.rows.n), 1.0)
    active = slice(state.n_terms, state.n_terms + 1)

    def descend(state: State, max_iter: int) -> State:
        for _ in range(max_iter):
            state, gain = step(state, active)
            if gain < tolerance:
                break
        return state

    scouting = min(SCOUTING_STEPS, settings.stage_maxiter)
    scouts = [descend(start, scouting) for start in starts(state, thorough=thorough)]
    found, rival = None, 0.0
    if scouts:
        found = descend(min(scouts, key=State.score), settings.stage_maxiter - scouting)
        rival = max(state.misfit() - found.misfit(), 0.0)
    step_rival = (STEP_RIVAL if steps_first else RIVAL) * rival
    sharp_ones = sharp_starts(state, RIVAL * rival, step_rival)
    sharp_ones = (descend(start, settings.stage_maxiter) for start in sharp_ones)
    sharp = min(sharp_ones, key=State.score, default=None)
    if sharp and found and not (steps_first and is_a_step(sharp)):
        price = SHARP_PRICE * sharp.noise_share(sharp.terms.loadings[-1])
        sharp = sharp if sharp.score(price) < found.score() else None
    found = sharp or found
    if found is None:
        return None
    return found.on(whole) if whole.coreset else found
