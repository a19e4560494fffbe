"""From a state and other forms of some columns, to the forms that would serve better."""

import numpy as np

from ..._utils.arrays import Array
from ..rows.blocks import join
from ..solver.equations import Expansion
from ..solver.gauss_newton import inverse_root
from ..solver.state import State


def best_swaps(state: State, columns: Array, forms: Array, price: float) -> Array:
    """Choose one of `forms` (forms, columns, rows), or -1, for each of `columns`.

    The model has one output. A swap is judged to first order, with all parameters free to
    follow it. The best are taken in turn, while they gain more than their `price`, which
    is in noise variances.
    """
    rows, terms, dispersion = state.objective.rows, state.terms, state.noise()
    block, unknowns = join(rows.blocks), terms.layout.unknowns(slice(0, terms.n_terms))
    at = Expansion(
        block, terms, terms.directions @ rows.covariance, state.objective.loss
    )
    jacobian, scale = at.jacobian(unknowns), np.sqrt(at.curvature)
    ridge = dispersion * state.prior.precision[unknowns.free]
    root = inverse_root(jacobian.T @ jacobian, ridge)
    pulls = terms.directions[:, columns].T @ (at.slopes * scale)
    moves = ((forms - block.X[columns]) * pulls).reshape(-1, len(block.weights))
    absorbed = moves @ jacobian @ root
    gains = 2 * moves @ (at.residual / scale)[0] - np.vecdot(moves, moves)
    gains += np.vecdot(absorbed, absorbed)
    gains -= dispersion * price
    chosen = np.full(len(columns), -1)
    while gains[best := gains.argmax()] > 0:
        form, column = divmod(best, len(columns))
        chosen[column] = form
        gains -= 2 * (moves @ moves[best] - absorbed @ absorbed[best])
        gains[column :: len(columns)] = -np.inf
    return chosen
