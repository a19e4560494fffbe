"""From a state to a better one, by one damped Gauss-Newton step (Levenberg-Marquardt)."""

from dataclasses import replace

import numpy as np
from scipy.linalg.lapack import dpotrf, dtrtri

from ..._utils.arrays import Array
from ..._utils.jit import kernel
from ..terms.cone import limits_of, nearest
from .state import State

LEAST_DAMPING, MOST_DAMPING = 0.1, 1e4
#: The least curvature of a constant, in rows. Curves share their constants, and a class
#: that is told apart from all others would leave its own none.
LEAST_CURVATURE = 0.01


def step(state: State, active: slice, *, turn: bool = True) -> tuple[State, float]:
    """Move the active terms' curves downhill together, then update their prior.

    Directions move too if `turn`. Returns the new state, and the share of the penalised
    loss that the move removed, which is never negative.
    """
    objective, terms, rows = state.objective, state.terms, state.objective.rows
    _, free, ends = unknowns = terms.layout.unknowns(active, turn=turn)
    deviance, outlying, descent, gram = objective.expand(terms, unknowns)
    state = state._replace(deviance=deviance, outlying=outlying)
    dispersion, now, size = state.noise(), terms.params[active][free], terms.layout.size
    ridge = dispersion * state.prior.precision[active][free]
    root = metric = inverse_root(gram, ridge, ends)

    descent[free] -= ridge * now
    # A move along a direction is undone, as its projection keeps the variance 1.
    turns, directions = descent[:, size:], terms.directions[active]
    turns -= np.vecdot(turns, directions)[:, None] * (directions @ rows.covariance)
    gradient, penalty = descent[free], ridge @ now**2
    before, whole = deviance + penalty, state.misfit() + penalty + 1e-300
    damping, gain = state.damping, 0.0
    while damping < MOST_DAMPING:
        if damping:
            metric = inverse_root(gram, ridge, ends, damping)
        goal, params = now + metric @ (gradient @ metric), terms.params.copy()
        if rows.signs.any():
            goal = nearest(goal, limits_of(terms.layout, unknowns, rows.signs), metric)
        params[active][free], expected = goal, (goal - now) @ gradient
        rows.standardise(params[active, size:])
        moved = replace(terms, params=params).within(rows)
        trial = state._replace(terms=moved).measured()
        after = trial.deviance + ridge @ params[active][free] ** 2
        if after < before and moved.directions.any(axis=1).all():
            state, gain = trial, before - after
        if gain or expected <= 1e-6 * whole:
            break
        damping = max(4 * damping, 3 * LEAST_DAMPING)
    damping = damping / 3 if 2 * gain > expected else 2 * damping + LEAST_DAMPING
    damping *= gain > 0 and LEAST_DAMPING / 4 < damping < MOST_DAMPING
    state = state._replace(damping=damping, dispersion=dispersion)
    used = 1 - ridge * np.vecdot(root, root)
    return state.with_prior_learnt(unknowns, used), gain / whole


def inverse_root(gram: Array, ridge: Array, ends: Array, damping: float = 0.0) -> Array:
    """Return the upper triangular R for which R R' inverts the penalised Gram matrix."""
    for jitter in 1e-13, 1e-10, 1e-6, 0.5:
        _penalise(matrix := gram.copy(), ridge, ends, damping, jitter)
        factor, failed = dpotrf(matrix.T, lower=1, overwrite_a=1)
        if not failed:
            return dtrtri(factor, lower=1, overwrite_c=1)[0].T
    raise FloatingPointError("The fit's equations overflowed.")


@kernel
def _penalise(
    gram: Array, ridge: Array, ends: Array, damping: float, jitter: float
) -> None:
    """Add the ridge, and damp whole blocks, so that collinear columns are not slowed."""
    for a in range(len(gram)):
        gram[a, a] = (gram[a, a] + ridge[a]) * (1 + jitter) + 1e-7 * jitter
    for first, split, last in ends:
        gram[first, first] += LEAST_CURVATURE
        # Curves are closer to linear than directions, and need less.
        for start, stop, rate in (first, split, damping / 4), (split, last, damping):
            for a in range(start, stop):
                for b in range(start, stop):
                    gram[a, b] *= 1 + rate
