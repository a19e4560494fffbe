"""From a state to a settled one, by sweeps over all its terms."""

from math import inf, isclose

from ..._model.fitted import Sweep
from ..terms.layout import Layout
from .gauss_newton import step
from .loadings import step_loadings
from .state import State

#: Sweeps after each change of the model. Only the last model is swept until it settles.
QUICK_SWEEPS = 4
#: The most parameters in one step. More converge in fewer steps, but cost their square.
JOINT_SIZE = 256
#: The sweeps still to come are expected to gain this many times what the last one did.
REMAINING_GAIN = 3.0
#: The last model is refitted while its errors change the scale of the loss by this share.
RESCALING = 0.03


def backfit(
    state: State,
    max_sweeps: int = QUICK_SWEEPS,
    layout: Layout | None = None,
    goal: float = inf,
) -> State:
    """Sweep up to `max_sweeps` times, perhaps in a new `layout`; return the best state.

    Sweeps end early if they are too slow to bring the score down to `goal`.
    """
    settings, n_rows = state.objective.settings, state.objective.rows.n_rows
    best, least, stale, history, score = state, inf, 0, state.history, state.score()
    record = min((s.best_score for s in history if s.n_rows == n_rows), default=inf)
    for count in range(max_sweeps):
        if count % QUICK_SWEEPS == 0:
            state, layout = state.redrawn(layout), None
        (state, gain), last = sweep(state), score
        score, stale = state.score(), stale + 1
        if score < least:
            best, least, stale = state, score, 0
        history += (Sweep(state.n_terms, n_rows, min(record, least)),)
        settings.report(history[-1])
        # After some sweeps without a better score, the penalties are only wandering.
        progress = max(gain, abs(1 - score / last) / 3) * (stale < QUICK_SWEEPS)
        hopeless = score * (1 - REMAINING_GAIN * progress) > goal
        if hopeless or progress <= settings.eps_backfit:
            break
    return best._replace(history=history, progress=progress)


def converge(state: State) -> State:
    """Backfit until the terms, and the scale of the loss, settle."""
    settings = state.objective.settings
    for _ in range(QUICK_SWEEPS * bool(state.n_terms)):
        if state.progress > settings.eps_backfit:
            swept = backfit(state, settings.backfit_maxiter)
            unmoved = state._replace(history=swept.history, progress=0.0)
            state = min(unmoved, swept, key=State.score)
        rescaled = state.adapted()
        if isclose(rescaled.score(), state.score(), rel_tol=RESCALING):
            break
        state = rescaled
    return state


def sweep(state: State) -> tuple[State, float]:
    """Step once on each term that the optimisation level frees, many at a time."""
    settings, last = state.objective.settings, state.n_terms
    low, total = settings.opt_level == "low", 0.0
    batches = [slice(last - 1, last)] if low else state.terms.layout.batches(JOINT_SIZE)
    for batch in batches:
        state, gain = step(state, batch, turn=low or settings.turn)
        total += gain
    state, gain = step_loadings(state, batches[0].start)
    return state, total + gain
