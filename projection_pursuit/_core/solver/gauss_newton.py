"""From a state to a better one, by one damped Gauss-Newton step (Levenberg-Marquardt)."""

import numpy as np
from scipy.linalg.lapack import dpotrf, dtrtri

from ..._utils.arrays import Array
from ..._utils.jit import kernel
from ..terms.cone import limits_of, nearest
from .penalty import move, penalised_descent
from .state import State

LEAST_DAMPING, MOST_DAMPING = 0.1, 1e4
#: The least curvature of one of several intercepts, in rows. A class that is told apart
#: from all others would leave it none.
LEAST_INTERCEPT = 0.01


def step(state: State, active: slice, *, turn: bool = True) -> tuple[State, float]:
    """Move the active terms downhill together, then update their prior.

    Directions move only if `turn`. Returns the new state, and the share of the
    penalised loss that the move removed, which is never negative.
    """
    objective, terms, rows = state.objective, state.terms, state.objective.rows
    unknowns = terms.layout.unknowns(active, turn=turn)
    (deviance, outlying), descent, gram = objective.expand(terms, unknowns)
    state = state._replace(deviance=deviance, outlying=outlying)
    dispersion = state.noise()
    ridge = dispersion * state.prior.precision[active] * unknowns.free
    diagonal = ridge[unknowns.free]
    root = metric = inverse_root(gram, diagonal, unknowns.ends)

    penalty, gradient = penalised_descent(terms, unknowns, ridge, *descent)
    before, whole = deviance + penalty, state.misfit() + penalty + 1e-300
    damping, gain = state.damping, 0.0
    while damping < MOST_DAMPING:
        if damping:
            metric = inverse_root(gram, diagonal, unknowns.ends, damping)
        change = metric @ (gradient @ metric)
        if rows.signs.any():
            now = np.append(terms.intercept, terms.params[active][unknowns.free])
            limits = limits_of(terms.layout, unknowns, rows.signs)
            change = nearest(now + change, limits, metric) - now
        expected = change @ gradient
        moved, penalty = move(terms, unknowns, change, ridge, rows)
        trial = state._replace(terms=moved).measured()
        if trial.deviance + penalty < before:
            state, gain = trial, before - trial.deviance - penalty
        if gain or expected <= 1e-6 * whole:
            break
        damping = max(4 * damping, 3 * LEAST_DAMPING)
    damping = damping / 3 if 2 * gain > expected else 2 * damping + LEAST_DAMPING
    damping *= gain > 0 and LEAST_DAMPING / 4 < damping < MOST_DAMPING
    state = state._replace(damping=damping, dispersion=dispersion)
    return state.with_prior_learnt(unknowns, used_dof(root, diagonal)), gain / whole


def inverse_root(gram: Array, ridge: Array, ends: Array, damping: float = 0.0) -> Array:
    """Return the upper triangular R for which R R' inverts the penalised Gram matrix.

    `ridge` is for the last unknowns: all but the intercepts.
    """
    for jitter in 1e-13, 1e-10, 1e-6, 0.5:
        _penalise(matrix := gram.copy(), ridge, ends, damping, jitter)
        factor, failed = dpotrf(matrix.T, lower=1, overwrite_a=1)
        if not failed:
            return dtrtri(factor, lower=1, overwrite_c=1)[0].T
    raise FloatingPointError("The fit's equations overflowed.")


def used_dof(root: Array, ridge: Array) -> Array:
    """Return the degrees of freedom of each parameter that `ridge` shrinks."""
    return 1 - ridge * np.vecdot(root, root)[-len(ridge) :]


@kernel
def _penalise(
    gram: Array, ridge: Array, ends: Array, damping: float, jitter: float
) -> None:
    """Add the ridge, and damp whole blocks, so that collinear columns are not slowed."""
    n_outputs = len(gram) - len(ridge)
    for a in range(len(gram)):
        least = (LEAST_INTERCEPT + damping / 4) * (n_outputs > 1)
        added = ridge[a - n_outputs] if a >= n_outputs else least
        gram[a, a] = (gram[a, a] + added) * (1 + jitter) + 1e-7 * jitter
    for j in range(len(ends)):
        # Curves and loadings are closer to linear than directions, and need less.
        first, split, last = ends[j, 0], ends[j, 2], ends[j, 3]
        for start, stop, rate in (first, split, damping / 4), (split, last, damping):
            for a in range(start, stop):
                for b in range(start, stop):
                    gram[a, b] *= 1 + rate
