"""From a state to a better one, for more terms than one Gauss-Newton matrix can hold.

Each batch of terms keeps its own matrix. Together they precondition L-BFGS, whose passes
need only the gradient, and which learns how the batches pull on each other.
"""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize

from ..._utils.arrays import Array
from .gauss_newton import inverse_root, used_dof
from .penalty import move, penalised_descent
from .state import State

#: Gradient passes for each set of matrices.
MAX_PASSES = 10


def lbfgs(
    state: State, batches: Sequence[slice], *, turn: bool = True
) -> tuple[State, float]:
    """Do as `gauss_newton.step` does, for all terms."""
    objective, terms = state.objective, state.terms
    unknowns = terms.layout.unknowns(slice(0, terms.n_terms), turn=turn)
    parts = [terms.layout.unknowns(batch, turn=turn) for batch in batches]
    deviance, outlying, *descent, grams = objective.expand(terms, unknowns, parts)
    state = state._replace(deviance=deviance, outlying=outlying)
    dispersion, n_outputs = state.noise(), len(terms.intercept)
    ridge = dispersion * state.prior.precision * unknowns.free
    diagonals = [ridge[part.active][part.free] for part in parts]
    roots = list(map(inverse_root, grams, diagonals))
    penalty, gradient = penalised_descent(terms, unknowns, ridge, *descent)
    before, whole = deviance + penalty, state.misfit() + penalty
    whitening = _Whitening(roots, n_outputs)
    first = whitening.pull(gradient)
    # SciPy's first step has length 1, which this makes half of the batches' own steps.
    unit = np.linalg.norm(first) / 2
    least = before

    def relative_loss(point: Array) -> tuple[float, Array]:
        nonlocal state, least
        if not point.any():
            return 0.0, -2 * unit / whole * first
        change, covariance = whitening.push(unit * point), objective.rows.covariance
        moved, _, stretch = move(terms, unknowns, change, ridge, covariance)
        deviance, outlying, *descent, _ = objective.expand(moved, unknowns, ())
        penalty, gradient = penalised_descent(moved, unknowns, ridge, *descent)
        if (loss := deviance + penalty) < least:
            least = loss
            state = state._replace(terms=moved, deviance=deviance, outlying=outlying)
        gradient[n_outputs:] *= stretch[unknowns.free]
        return (loss - before) / whole, -2 * unit / whole * whitening.pull(gradient)

    if unit**2 > 1e-7 * whole:
        tolerance = 0.3 * objective.settings.eps_backfit
        limits = {"maxfun": MAX_PASSES, "ftol": tolerance, "gtol": 0}
        minimize(relative_loss, 0 * first, jac=True, method="L-BFGS-B", options=limits)
    used = np.concatenate(list(map(used_dof, roots, diagonals)))
    state = state._replace(dispersion=dispersion).with_prior_learnt(unknowns, used)
    return state, (before - least) / whole if least < before else 0.0


class _Whitening:
    """Coordinates in which each batch's matrix is the identity.

    Every batch's root begins with the same columns for the intercepts, kept only once.
    """

    def __init__(self, roots: Sequence[Array], n_outputs: int) -> None:
        self.n_outputs = n_outputs
        self.shared = roots[0][:n_outputs, :n_outputs]
        self.coupled = np.hstack([root[:n_outputs, n_outputs:] for root in roots])
        self.own = [root[n_outputs:, n_outputs:] for root in roots]
        ends = np.cumsum([n_outputs, *map(len, self.own)])
        self.parts = list(map(slice, ends[:-1], ends[1:]))

    def push(self, point: Array) -> Array:
        """Return the change of parameters that a point stands for."""
        first, rest = point[: self.n_outputs], point[self.n_outputs :]
        own = (
            root @ point[part] for root, part in zip(self.own, self.parts, strict=True)
        )
        return np.concatenate([self.shared @ first + self.coupled @ rest, *own])

    def pull(self, gradient: Array) -> Array:
        """Restate a gradient by the parameters as one by the point."""
        first = gradient[: self.n_outputs]
        own = [
            gradient[part] @ root
            for root, part in zip(self.own, self.parts, strict=True)
        ]
        return np.append(
            first @ self.shared, np.concatenate(own) + first @ self.coupled
        )
