"""From a state to a better one, by one damped Gauss-Newton step (Levenberg-Marquardt)."""

import numpy as np
from scipy.linalg.lapack import dpotrf, dpotrs, dtrtri

from ..._utils.arrays import Array
from ..._utils.jit import kernel
from ..terms.cone import limits_of, nearest
from .penalty import move, penalised_descent
from .state import State

MAX_TRIES = 10
LEAST_DAMPING = 0.1
#: Curves and loadings are closer to linear than directions, and need less damping.
CURVE_DAMPING = 0.2
#: The least curvature of one of several intercepts, in rows.
LEAST_INTERCEPT = 0.01


def step(state: State, active: slice, *, turn: bool = True) -> tuple[State, float]:
    """Move the active terms downhill together, then update their prior.

    Directions move only if `turn`. Returns the new state, and the share of the
    penalised loss that the move removed, which is never negative.
    """
    objective, terms = state.objective, state.terms
    unknowns, covariance = (
        terms.layout.unknowns(active, turn=turn),
        objective.rows.covariance,
    )
    deviance, outlying, *descent, (gram,) = objective.expand(
        terms, unknowns, [unknowns]
    )
    state = state._replace(deviance=deviance, outlying=outlying)
    dispersion = state.noise()
    ridge = dispersion * state.prior.precision[active] * unknowns.free
    diagonal = ridge[unknowns.free]
    root = inverse_root(gram, diagonal)

    penalty, gradient = penalised_descent(terms, unknowns, ridge, *descent)
    before, whole = deviance + penalty, state.misfit() + penalty
    damping, gain = state.damping, 0.0
    for _ in range(MAX_TRIES):
        if damping:
            damped = gram.copy()
            _damp(damped, diagonal, unknowns.ends, damping)
            factor = _factorise(damped, diagonal)
            change = dpotrs(factor, gradient, lower=1)[0]
        else:
            change = root @ (gradient @ root)
        if constraints := objective.rows.constraints:
            now = np.append(terms.intercept, terms.params[active][unknowns.free])
            limits = limits_of(terms.layout, unknowns, constraints)
            metric = dtrtri(factor, lower=1)[0].T if damping else root
            change = nearest(now + change, limits, metric) - now
        expected = change @ gradient
        moved, penalty, _ = move(terms, unknowns, change, ridge, covariance)
        moved = moved.within(constraints) if constraints else moved
        trial = state._replace(terms=moved).measured()
        if trial.deviance + penalty < before:
            state, gain = trial, before - trial.deviance - penalty
            if gain > 0.7 * expected:
                damping = damping / 3 if damping > LEAST_DAMPING / 3 else 0.0
            elif gain < 0.3 * expected:
                damping = max(2 * damping, LEAST_DAMPING)
            break
        if expected <= 1e-6 * whole:
            break
        damping = max(4 * damping, 3 * LEAST_DAMPING)
    state = state._replace(damping=damping if gain else 0.0, dispersion=dispersion)
    state = state.with_prior_learnt(unknowns, used_dof(root, diagonal))
    return state, gain / whole if gain else 0.0


def inverse_root(gram: Array, ridge: Array) -> Array:
    """Return the upper triangular R for which R R' inverts the penalised Gram matrix.

    `ridge` is for the last unknowns: all but the intercepts.
    """
    return dtrtri(_factorise(gram, ridge), lower=1, overwrite_c=1)[0].T


def used_dof(root: Array, ridge: Array) -> Array:
    """Return the degrees of freedom of each parameter that `ridge` shrinks."""
    own = root[-len(ridge) :]
    return 1 - ridge * np.vecdot(own, own)


def _factorise(gram: Array, ridge: Array) -> Array:
    """Return the Cholesky factor of the penalised Gram matrix."""
    for jitter in (1e-13, 1e-10, 1e-7, 1e-4, 1e-1):
        matrix = gram.copy()
        _add_ridge(matrix, ridge, jitter)
        factor, failed = dpotrf(matrix.T, lower=1, overwrite_a=1)
        if not failed:
            return factor
    raise FloatingPointError("The fit's equations overflowed.")


@kernel
def _add_ridge(matrix: Array, ridge: Array, jitter: float) -> None:
    n_outputs = len(matrix) - len(ridge)
    for a in range(len(matrix)):
        # A class that is told apart from all others leaves its intercept no curvature.
        own = (
            ridge[a - n_outputs]
            if a >= n_outputs
            else LEAST_INTERCEPT * (n_outputs > 1)
        )
        matrix[a, a] = (matrix[a, a] + own) * (1 + jitter) + 1e-7 * jitter


@kernel
def _damp(gram: Array, ridge: Array, ends: Array, damping: float) -> None:
    """Damp whole penalised blocks, so that collinear columns are not slowed."""
    n_outputs = len(gram) - len(ridge)
    for j in range(len(ends)):
        first, split, last = ends[j, 0], ends[j, 2], ends[j, 3]
        for a in range(first, last):
            start, stop = (first, split) if a < split else (split, last)
            rate = CURVE_DAMPING * damping if a < split else damping
            for b in range(start, stop):
                gram[a, b] *= 1 + rate
            gram[a, a] += rate * ridge[a - n_outputs]
    for a in range(n_outputs):
        gram[a, a] += 30 * damping * LEAST_INTERCEPT * (n_outputs > 1)
