"""The damped Gauss-Newton step that every part of the fit uses."""

import numpy as np
from scipy.linalg.lapack import dpotrf, dpotrs, dtrtri

from .arrays import Array
from .jit import kernel
from .penalties import learn_penalties
from .problem import Problem
from .system import normal_equations
from .terms import Terms

MAX_TRIES = 6
LEAST_DAMPING = 0.1
#: Curves and loadings are closer to linear than directions, and need less damping.
CURVE_DAMPING = 0.2


def step(
    problem: Problem, terms: Terms, active: slice, *, turn: bool = True
) -> tuple[Terms, float]:
    """Move the active terms downhill together, then update their penalties.

    Directions move only if `turn`. Returns the new terms, and the share of the
    penalised loss that the move removed, which is never negative.
    """
    n_outputs, size = len(terms.intercept), terms.smoother.size
    width = terms.params.shape[1] if turn else size + n_outputs
    covariance = problem.rows.moments[1]
    tangents = terms.directions[active] @ covariance
    deviance, gradient, gram = problem.rows.reduce(
        lambda block: normal_equations(
            block, terms, active, width, tangents, problem.loss
        )
    )
    terms = terms._replace(deviance=deviance)

    dispersion = problem.dispersion(terms)
    ridge = dispersion * terms.precision[active, :width]
    factor = _factorise(gram, ridge, size, 0.0)
    inverse = dtrtri(factor, lower=1)[0].T[n_outputs:]
    freedom = 1 - ridge * np.vecdot(inverse, inverse).reshape(-1, width)

    before = deviance + _penalise(terms.params[active], ridge, size, tangents, gradient)
    damping, gain = terms.damping, 0.0
    for _ in range(MAX_TRIES):
        if damping:
            factor = _factorise(gram, ridge, size, damping)
        change = dpotrs(factor, gradient, lower=1)[0]
        expected = change @ gradient
        params, intercept = terms.params.copy(), terms.intercept + change[:n_outputs]
        penalty = _move(params[active], change, ridge, size, covariance)
        trial = problem.measured(terms._replace(intercept=intercept, params=params))
        if trial.deviance + penalty < before:
            terms, gain = trial, before - trial.deviance - penalty
            if gain > 0.7 * expected:
                damping = damping / 3 if damping > LEAST_DAMPING / 3 else 0.0
            elif gain < 0.3 * expected:
                damping = max(2 * damping, LEAST_DAMPING)
            break
        if expected <= 1e-6 * before:
            break
        damping = max(4 * damping, 3 * LEAST_DAMPING)
    terms = terms._replace(damping=damping if gain else 0.0, dispersion=dispersion)
    return learn_penalties(
        problem, terms, active, freedom
    ), gain / before if gain else 0.0


def _factorise(gram: Array, ridge: Array, size: int, damping: float) -> Array:
    """Return the Cholesky factor of the penalised and damped Gram matrix."""
    for jitter in (1e-13, 1e-10, 1e-7, 1e-4, 1e-1):
        matrix = gram.copy()
        _add_penalties(matrix, ridge, size, damping, jitter)
        factor, failed = dpotrf(matrix.T, lower=1, overwrite_a=1)
        if not failed:
            return factor
    raise FloatingPointError("The fit's equations overflowed.")


@kernel
def _add_penalties(
    matrix: Array, ridge: Array, size: int, damping: float, jitter: float
) -> None:
    """Add the ridge, and damp whole blocks so that collinear columns are not slowed."""
    n_terms, width = ridge.shape
    n_outputs = len(matrix) - n_terms * width
    for j in range(n_terms):
        first = n_outputs + j * width
        split = first + size + n_outputs
        for a in range(first, first + width):
            matrix[a, a] += ridge[j, a - first]
            if a < split:
                for b in range(first, split):
                    matrix[a, b] *= 1 + CURVE_DAMPING * damping
            else:
                for b in range(split, first + width):
                    matrix[a, b] *= 1 + damping
    for a in range(len(matrix)):
        matrix[a, a] = matrix[a, a] * (1 + jitter) + 1e-7 * jitter


@kernel
def _penalise(
    params: Array, ridge: Array, size: int, tangents: Array, gradient: Array
) -> float:
    """Return the penalty, and add its pull to the descent `gradient`."""
    n_terms, width = ridge.shape
    n_outputs = len(gradient) - n_terms * width
    split, penalty = size + n_outputs, 0.0
    for j in range(n_terms):
        first, bending, turning = n_outputs + j * width, 0.0, 0.0
        for k in range(size):
            gradient[first + k] -= ridge[j, k] * params[j, k]
            bending += ridge[j, k] * params[j, k] ** 2
        for k in range(split, width):
            gradient[first + k] -= ridge[j, k] * params[j, k]
            turning += ridge[j, k] * params[j, k] ** 2
        # `_move` passes the loadings' length on to the curve, and restores the
        # direction's, so a change in either length pulls as the penalty then would.
        for k in range(size, split if n_outputs > 1 else size):
            gradient[first + k] -= bending * params[j, k]
        for k in range(split, width):
            gradient[first + k] += turning * tangents[j, k - split]
        penalty += bending + turning
    return penalty


@kernel
def _move(
    params: Array, change: Array, ridge: Array, size: int, covariance: Array
) -> float:
    """Apply `change`, restore unit loadings and projections, and return the penalty."""
    n_terms, width = ridge.shape
    n_outputs = len(change) - n_terms * width
    split, penalty = size + n_outputs, 0.0
    for j in range(n_terms):
        for k in range(width):
            params[j, k] += change[n_outputs + j * width + k]
        length, variance = 0.0, 0.0
        for k in range(size, split):
            length += params[j, k] ** 2
        for a in range(width - split):
            for b in range(width - split):
                variance += (
                    params[j, split + a] * covariance[a, b] * params[j, split + b]
                )
        for k in range(width):
            if size <= k < split:
                params[j, k] /= np.sqrt(length)
            else:
                params[j, k] *= np.sqrt(length if k < size else 1 / variance)
                penalty += ridge[j, k] * params[j, k] ** 2
    return penalty
