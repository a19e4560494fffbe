"""The penalty on the terms: its value, its pull, and the moves that keep its meaning.

`ridge` is shaped as the active terms' parameters, and is 0 for those that are not free.
"""

import numpy as np

from ..._utils.arrays import Array
from ..._utils.jit import kernel
from ..rows.blocks import Rows
from ..terms.cone import keep_monotone
from ..terms.layout import Unknowns
from ..terms.terms import Terms


def penalised_descent(
    terms: Terms, unknowns: Unknowns, ridge: Array, *descent: Array
) -> tuple[float, Array]:
    """Return the penalty, and add its pull to what `Objective.expand` gave as descent."""
    active, (tangents, by_intercept, by_term) = unknowns.active, descent
    params, size = terms.params[active], terms.layout.size
    penalty = _pull(params, ridge, size, tangents[active], by_term)
    return penalty, np.concatenate([by_intercept, by_term[unknowns.free]])


def move(
    terms: Terms, unknowns: Unknowns, change: Array, ridge: Array, rows: Rows
) -> tuple[Terms, float]:
    """Change the unknowns, restore unit loadings and projections, and give the penalty."""
    n_outputs, params = len(terms.intercept), terms.params.copy()
    moving = params[unknowns.active]
    moving[unknowns.free] += change[n_outputs:]
    penalty = restore(moving, ridge, terms.layout.size, rows.covariance)
    keep_monotone(params, terms.layout, rows.signs)  # Rounding may have left the cone.
    return terms.moved(terms.intercept + change[:n_outputs], params), penalty


@kernel
def _pull(params: Array, ridge: Array, size: int, tangents: Array, out: Array) -> float:
    first_weight, penalty = ridge.shape[1] - tangents.shape[1], 0.0
    for j in range(len(ridge)):
        bending, turning = 0.0, 0.0
        for k in range(size):
            out[j, k] -= ridge[j, k] * params[j, k]
            bending += ridge[j, k] * params[j, k] ** 2
        for k in range(first_weight, ridge.shape[1]):
            out[j, k] -= ridge[j, k] * params[j, k]
            turning += ridge[j, k] * params[j, k] ** 2
        # `move` passes the loadings' length on to the curve, and restores the
        # direction's, so a change in either length pulls as the penalty then would.
        for k in range(size, first_weight):
            out[j, k] -= bending * params[j, k]
        for k in range(first_weight, ridge.shape[1]):
            out[j, k] += turning * tangents[j, k - first_weight]
        penalty += bending + turning
    return penalty


@kernel
def restore(params: Array, ridge: Array, size: int, covariance: Array) -> float:
    """Scale loadings and projections to length 1, in place, and return the penalty."""
    first_weight, penalty = ridge.shape[1] - len(covariance), 0.0
    for j in range(len(ridge)):
        length, variance, weights = 0.0, 0.0, params[j, first_weight:]
        for k in range(size, first_weight):
            length += params[j, k] ** 2
        for a in range(len(weights)):
            for b in range(len(weights) * (weights[a] != 0)):
                variance += weights[a] * covariance[a, b] * weights[b]
        for k in range(size, first_weight):
            params[j, k] /= np.sqrt(length)
        for k in range(size):
            params[j, k] *= np.sqrt(length)
            penalty += ridge[j, k] * params[j, k] ** 2
        for a in range(len(weights)):
            weights[a] /= np.sqrt(variance)
            penalty += ridge[j, first_weight + a] * weights[a] ** 2
    return penalty
