"""Move more terms together than one Gauss-Newton matrix can hold.

Each group of terms keeps its own matrix. Together they precondition L-BFGS, whose passes
need only the gradient, and which learns how the groups pull on each other.
"""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize

from ..._utils.arrays import Array
from ..terms.priors import learn_penalties
from ..terms.terms import Terms
from .gauss_newton import add_penalty, inverse_root, move, used_freedom
from .objective import Problem

#: Gradient passes for each set of matrices.
MAX_PASSES = 10


def glide(
    problem: Problem, terms: Terms, groups: Sequence[slice], *, turn: bool = True
) -> tuple[Terms, float]:
    """Do as `step` does, for all terms."""
    rows, n_outputs, size = problem.rows, len(terms.intercept), terms.smoother.size
    width, everything = terms.width(turn), slice(0, terms.n_terms)

    terms, tangents, gradient, grams = problem.expand(terms, width, everything, groups)
    dispersion = problem.dispersion(terms)
    ridge = dispersion * terms.precision[:, :width]
    roots = [
        inverse_root(g, ridge[a], size) for g, a in zip(grams, groups, strict=True)
    ]
    used = [used_freedom(root, ridge[a]) for root, a in zip(roots, groups, strict=True)]
    penalty = add_penalty(terms.params, ridge, size, tangents, gradient)
    before, whole = terms.deviance + penalty, problem.misfit(terms) + penalty
    whitening = _Whitening(roots, n_outputs)
    first = whitening.pull(gradient)
    # SciPy's first step has length 1, which this makes half of the groups' own steps.
    unit = np.linalg.norm(first) / 2
    best, least = terms, before

    def objective(point: Array) -> tuple[float, Array]:
        nonlocal best, least
        if not point.any():
            return 0.0, -2 * unit / whole * first
        change, params = whitening.push(unit * point), terms.params.copy()
        stretch = np.ones((terms.n_terms, width))
        move(params, change, ridge, size, rows.covariance, stretch)
        trial = terms._replace(
            intercept=terms.intercept + change[:n_outputs], params=params
        )
        trial, tangents, gradient, _ = problem.expand(trial, width, everything, ())
        loss = trial.deviance + add_penalty(params, ridge, size, tangents, gradient)
        if loss < least:
            best, least = trial, loss
        gradient[n_outputs:] *= stretch.ravel()
        return (loss - before) / whole, -2 * unit / whole * whitening.pull(gradient)

    if unit**2 > 1e-7 * whole:
        tolerance = 0.3 * problem.settings.eps_backfit
        limits = {"maxfun": MAX_PASSES, "ftol": tolerance, "gtol": 0}
        minimize(objective, 0 * first, jac=True, method="L-BFGS-B", options=limits)
    best = best._replace(dispersion=dispersion)
    best = learn_penalties(problem, best, everything, np.vstack(used))
    return best, (before - least) / whole if least < before else 0.0


class _Whitening:
    """Coordinates in which each group's matrix is the identity.

    Every group's root begins with the same columns for the intercepts, kept only once.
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
