"""Which columns would serve a fit better in another form."""

import numpy as np

from .._utils.arrays import Array
from .rows.blocks import join
from .solver.equations import Expansion
from .solver.gauss_newton import inverse_root
from .solver.objective import Problem
from .terms.terms import Terms


def best_swaps(
    problem: Problem, terms: Terms, columns: Array, forms: Array, price: float
) -> Array:
    """Choose one of `forms` (forms, columns, rows), or -1, for each of `columns`.

    The model has one output. A swap is judged to first order, with all parameters free to
    follow it. The best are taken in turn, while they gain more than their `price`, which
    is in noise variances.
    """
    block, width = join(problem.rows.blocks), terms.width(True)
    tangents, dispersion = (
        terms.directions @ problem.rows.covariance,
        problem.dispersion(terms),
    )
    at = Expansion(block, terms, tangents, width, problem.loss)
    jacobian, scale = at.jacobian(slice(0, terms.n_terms)), np.sqrt(at.curvature)
    root = inverse_root(
        jacobian @ jacobian.T, dispersion * terms.precision, terms.smoother.size
    )
    pulls = terms.directions[:, columns].T @ (at.slopes * scale)
    moves = ((forms - block.X[columns]) * pulls).reshape(-1, len(block.weights))
    absorbed = moves @ jacobian.T @ root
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
