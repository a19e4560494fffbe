"""The penalty on the terms: its value, its pull, and the moves that keep its meaning.

`ridge` is shaped as the active terms' parameters, and is 0 for those that are not free.
"""

import numpy as np

from ..._utils.arrays import Array
from ..._utils.jit import kernel
from ..terms.layout import Unknowns
from ..terms.terms import Terms


def penalised_descent(
    terms: Terms,
    unknowns: Unknowns,
    ridge: Array,
    tangents: Array,
    shared: Array,
    own: Array,
) -> tuple[float, Array]:
    """Return the penalty, and the loss's descent (`shared`, `own`) with the penalty's."""
    active = unknowns.active
    penalty = _pull(
        terms.params[active], ridge, terms.layout.size, tangents[active], own
    )
    return penalty, np.concatenate([shared, own[unknowns.free]])


def move(
    terms: Terms, unknowns: Unknowns, change: Array, ridge: Array, covariance: Array
) -> tuple[Terms, float, Array]:
    """Apply a `change` of the unknowns, then restore unit loadings and projections.

    Returns the terms, their penalty, and the factors by which parameters were scaled.
    """
    n_outputs, params = len(terms.intercept), terms.params.copy()
    moving, stretch = params[unknowns.active], np.empty(ridge.shape)
    moving[unknowns.free] += change[n_outputs:]
    penalty = _restore(moving, ridge, terms.layout.size, covariance, stretch)
    return terms.moved(terms.intercept + change[:n_outputs], params), penalty, stretch


@kernel
def _pull(
    params: Array, ridge: Array, size: int, tangents: Array, descent: Array
) -> float:
    n_terms, n_params = ridge.shape
    first_weight, penalty = n_params - tangents.shape[1], 0.0
    for j in range(n_terms):
        bending, turning = 0.0, 0.0
        for k in range(size):
            descent[j, k] -= ridge[j, k] * params[j, k]
            bending += ridge[j, k] * params[j, k] ** 2
        for k in range(first_weight, n_params):
            descent[j, k] -= ridge[j, k] * params[j, k]
            turning += ridge[j, k] * params[j, k] ** 2
        # `move` passes the loadings' length on to the curve, and restores the
        # direction's, so a change in either length pulls as the penalty then would.
        for k in range(size, first_weight):
            descent[j, k] -= bending * params[j, k]
        for k in range(first_weight, n_params):
            descent[j, k] += turning * tangents[j, k - first_weight]
        penalty += bending + turning
    return penalty


@kernel
def _restore(
    params: Array, ridge: Array, size: int, covariance: Array, stretch: Array
) -> float:
    n_terms, n_params = ridge.shape
    first_weight, penalty = n_params - len(covariance), 0.0
    for j in range(n_terms):
        length, variance, weights = 0.0, 0.0, params[j, first_weight:]
        for k in range(size, first_weight):
            length += params[j, k] ** 2
        for a in range(len(weights)):
            if weights[a] != 0:
                for b in range(len(weights)):
                    variance += weights[a] * covariance[a, b] * weights[b]
        for k in range(n_params):
            if size <= k < first_weight:
                stretch[j, k] = 1 / np.sqrt(length)
            else:
                stretch[j, k] = np.sqrt(length if k < size else 1 / variance)
                penalty += ridge[j, k] * (params[j, k] * stretch[j, k]) ** 2
            params[j, k] *= stretch[j, k]
    return penalty
