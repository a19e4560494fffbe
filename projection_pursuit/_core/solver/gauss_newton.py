"""The damped Gauss-Newton step that every part of the fit uses."""

import numpy as np
from scipy.linalg.lapack import dpotrf, dpotrs, dtrtri

from ..._utils.arrays import Array
from ..._utils.jit import kernel
from ..terms.priors import learn_penalties
from ..terms.terms import Terms
from .objective import Problem

MAX_TRIES = 10
LEAST_DAMPING = 0.1
#: Curves and loadings are closer to linear than directions, and need less damping.
CURVE_DAMPING = 0.2
#: The least curvature of one of several intercepts, in rows.
LEAST_INTERCEPT = 0.01


def step(
    problem: Problem, terms: Terms, active: slice, *, turn: bool = True
) -> tuple[Terms, float]:
    """Move the active terms downhill together, then update their penalties.

    Directions move only if `turn`. Returns the new terms, and the share of the
    penalised loss that the move removed, which is never negative.
    """
    n_outputs, size = len(terms.intercept), terms.smoother.size
    width, covariance = terms.width(turn), problem.rows.covariance
    terms, tangents, gradient, (gram,) = problem.expand(terms, width, active, [active])
    dispersion = problem.dispersion(terms)
    ridge = dispersion * terms.precision[active, :width]
    root = inverse_root(gram, ridge, size)
    freedom = used_freedom(root, ridge)

    penalty = add_penalty(terms.params[active], ridge, size, tangents[active], gradient)
    before, whole = terms.deviance + penalty, problem.misfit(terms) + penalty
    damping, gain = terms.damping, 0.0
    for _ in range(MAX_TRIES):
        if damping:
            factor = _factorise(gram, ridge, size, damping)
            change = dpotrs(factor, gradient, lower=1)[0]
        else:
            change = root @ (gradient @ root)
        expected = change @ gradient
        params, intercept = terms.params.copy(), terms.intercept + change[:n_outputs]
        penalty = move(params[active], change, ridge, size, covariance, ridge.copy())
        trial = problem.measured(terms._replace(intercept=intercept, params=params))
        if trial.deviance + penalty < before:
            terms, gain = trial, before - trial.deviance - penalty
            if gain > 0.7 * expected:
                damping = damping / 3 if damping > LEAST_DAMPING / 3 else 0.0
            elif gain < 0.3 * expected:
                damping = max(2 * damping, LEAST_DAMPING)
            break
        if expected <= 1e-6 * whole:
            break
        damping = max(4 * damping, 3 * LEAST_DAMPING)
    terms = terms._replace(damping=damping if gain else 0.0, dispersion=dispersion)
    terms = learn_penalties(problem, terms, active, freedom)
    return terms, gain / whole if gain else 0.0


def inverse_root(gram: Array, ridge: Array, size: int) -> Array:
    """Return the upper triangular R for which R R' inverts the penalised Gram matrix."""
    return dtrtri(_factorise(gram, ridge, size, 0.0), lower=1, overwrite_c=1)[0].T


def used_freedom(root: Array, ridge: Array) -> Array:
    """Return the degrees of freedom of each parameter that `ridge` shrinks."""
    own = root[-ridge.size :]
    return 1 - ridge * np.vecdot(own, own).reshape(ridge.shape)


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
    for a in range(n_outputs):
        # A class that is told apart from all others leaves its intercept no curvature.
        matrix[a, a] += (1 + 30 * damping) * LEAST_INTERCEPT * (n_outputs > 1)
    for a in range(len(matrix)):
        matrix[a, a] = matrix[a, a] * (1 + jitter) + 1e-7 * jitter


@kernel
def add_penalty(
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
        # `move` passes the loadings' length on to the curve, and restores the
        # direction's, so a change in either length pulls as the penalty then would.
        for k in range(size, split if n_outputs > 1 else size):
            gradient[first + k] -= bending * params[j, k]
        for k in range(split, width):
            gradient[first + k] += turning * tangents[j, k - split]
        penalty += bending + turning
    return penalty


@kernel
def move(
    params: Array,
    change: Array,
    ridge: Array,
    size: int,
    covariance: Array,
    stretch: Array,
) -> float:
    """Apply `change`, restore unit loadings and projections, and return the penalty.

    `stretch` receives the factor by which that restoring scaled each parameter.
    """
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
                stretch[j, k] = 1 / np.sqrt(length)
            else:
                stretch[j, k] = np.sqrt(length if k < size else 1 / variance)
                penalty += ridge[j, k] * (params[j, k] * stretch[j, k]) ** 2
            params[j, k] *= stretch[j, k]
    return penalty
