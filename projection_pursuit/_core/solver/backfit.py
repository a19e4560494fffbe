"""From a state to a settled one, by sweeps over all its terms."""

from math import inf, isclose, sqrt

from ..._model.fitted import Sweep
from ..terms.layout import Layout
from .gauss_newton import step
from .lbfgs import lbfgs
from .state import State

#: Sweeps after each change of the model. Only the last model is swept until it settles.
QUICK_SWEEPS = 4
#: Parameters in one step. More converge in fewer steps, but cost their square for each
#: row, so between these limits that product is held to JOINT_WORK.
LEAST_JOINT, MOST_JOINT, JOINT_WORK = 150, 400, 6e7
#: Parameters in each batch, when the terms are too many for one step.
BATCH_SIZE = 60
#: The sweeps still to come are expected to gain this many times what the last one did.
REMAINING_GAIN = 3.0
#: Sweeps without a better score, after which the penalties are only wandering.
PATIENCE = 6
#: Times that the last model is refitted because its errors changed the scale of the loss.
MAX_RESCALINGS = 6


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
    best, best_score, best_count, history = state, inf, 0, state.history
    score, progress = state.score(), inf
    record = history[-1].best_score if history and history[-1].n_rows == n_rows else inf
    for count in range(max_sweeps):
        if count % QUICK_SWEEPS == 0:
            state = state.redrawn(None if count else layout)
        state, gain = sweep(state)
        last, score = score, state.score()
        progress = max(gain, abs(1 - score / last) / 3)
        if score < best_score:
            best, best_score, best_count = state, score, count
        record = min(record, score)
        history += (Sweep(state.n_terms, n_rows, record),)
        settings.report(history[-1])
        if count - best_count >= PATIENCE:
            progress = 0.0
            break
        if (
            score * (1 - REMAINING_GAIN * progress) > goal
            or progress < settings.eps_backfit
        ):
            break
    return best._replace(history=history, progress=progress)


def converge(state: State) -> State:
    """Backfit until the terms, and the scale of the loss, settle."""
    settings = state.objective.settings
    for _ in range(MAX_RESCALINGS if state.n_terms else 0):
        if state.progress >= settings.eps_backfit:
            swept = backfit(state, settings.backfit_maxiter)
            if swept.score() >= state.score():
                swept = state._replace(history=swept.history, progress=0.0)
            state = swept
        rescaled = state.adapted()
        if isclose(rescaled.score(), state.score(), rel_tol=0.03):
            break
        state = rescaled
    return state


def sweep(state: State) -> tuple[State, float]:
    """Step once on each term that the optimisation level frees, many at a time."""
    rows, _, settings, coreset = state.objective
    if settings.opt_level == "low":
        return step(state, slice(state.n_terms - 1, state.n_terms))
    n_rows, layout = (coreset or rows).n_rows, state.terms.layout
    joint_size = max(LEAST_JOINT, sqrt(JOINT_WORK / n_rows))
    joint_size = min(MOST_JOINT, joint_size * (rows.n_rows / n_rows) ** (1 / 3))
    batches = layout.batches(int(joint_size))
    if len(batches) > 1 and not (rows.constraints and rows.constraints.signs.any()):
        return lbfgs(state, layout.batches(BATCH_SIZE), turn=settings.turn)
    gain = 0.0
    for batch in batches:  # L-BFGS knows no constraints, so those batches take turns.
        state, own = step(state, batch, turn=settings.turn)
        gain += own
    return state, gain
