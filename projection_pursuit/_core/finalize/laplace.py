"""The normal approximation to the posterior, from the fit's own equations."""

import numpy as np

from ..._utils.arrays import Array
from ..solver.gauss_newton import inverse_root
from ..solver.objective import Problem
from ..terms.terms import Terms

#: With more parameters than this, so many random mixtures of the modes stand for all.
#: Deviations are then right to about 5%.
MAX_MODES = 200
#: Terms are taken in independent groups of up to this many parameters, which cost more
#: when several outputs share them.
MAX_GROUP, MAX_SHARED_GROUP = 1500, 300


def posterior_modes(problem: Problem, terms: Terms) -> tuple[Array, Array]:
    """Return the modes of the intercept (outputs, modes) and `params` (..., modes).

    Each direction's modes keep the variance of its projection, and flat terms have none.
    """
    rows, n_outputs, width = problem.rows, len(terms.intercept), terms.width(True)
    if not terms.n_terms:
        (curvature,) = problem.reduce(terms, lambda _, at: (at.curvature.sum(axis=1),))
        variances = problem.dispersion(terms) / curvature
        return np.diag(np.sqrt(variances)), np.empty((0, width, n_outputs))
    groups = terms.groups(MAX_SHARED_GROUP if n_outputs > 1 else MAX_GROUP)
    tangents, loss = terms.directions @ rows.covariance, problem.loss
    size = n_outputs + terms.params.size
    exact = size <= MAX_MODES
    modes = np.zeros((size, min(size, MAX_MODES)))
    rng, dispersion = np.random.default_rng(0), problem.dispersion(terms)
    for gram, group in zip(problem.grams(terms, width, groups), groups, strict=True):
        root = inverse_root(
            gram, dispersion * terms.precision[group], terms.smoother.size
        )
        own = slice(n_outputs + group.start * width, n_outputs + group.stop * width)
        if exact:
            modes = root
        else:
            mixing = rng.choice([-1, 1], (len(root), MAX_MODES)) / MAX_MODES**0.5
            if group.start:  # The intercept's own doubt counts once.
                mixing[:n_outputs] = 0.0
            mixed = root @ mixing
            modes[:n_outputs] += mixed[:n_outputs]
            modes[own] = mixed[n_outputs:]
    modes = modes * np.sqrt(dispersion * loss.inefficiency)
    params = modes[n_outputs:].reshape(terms.n_terms, width, -1)
    turns = params[:, -len(terms.relevance) :]
    turns -= terms.directions[:, :, None] * (tangents[:, None] @ turns)
    if n_outputs == 1:
        params[:, terms.smoother.size] = 0.0
    return modes[:n_outputs], params
