"""From a state of many outputs to one with better loadings and intercepts.

Given the curves, each output is a linear model of their values. So time is linear in the
outputs, where a joint step with the curves would cost their cube.
"""

from dataclasses import replace

import numpy as np

from .gauss_newton import LEAST_CURVATURE
from .linear import Linear, expand
from .state import State


def step_loadings(state: State, active: slice) -> tuple[State, float]:
    """Do as `step`, for the active terms' loadings, each output on its own curvature."""
    (rows, loss, *_), terms = state.objective, state.terms
    if (n_outputs := len(terms.intercept)) == 1:
        return state, 0.0
    line, size = Linear(terms.intercept, terms.loadings.T, loss), terms.layout.size
    sums = rows.reduce(lambda b: expand(line, b._replace(X=terms.values(b.X))))
    # Longer loadings act as a larger curve, so they pay the curve's penalty.
    penalties = np.vecdot(state.prior.precision[:, :size], terms.curves**2)
    free = np.r_[0, 1 + active.start : 1 + active.stop]
    ridge = state.noise() * np.append(0, penalties[active])
    now = np.vstack([terms.intercept, terms.loadings[active]]).T
    descent, grams = sums[2][:, free] - ridge * now, sums[3][:, free][:, :, free]
    least = LEAST_CURVATURE * (free == 0) + 1e-9 * grams.max(axis=0).diagonal() + 1e-30
    inverses = np.linalg.inv(grams + np.diag(ridge + least))
    change, dof = (inverses @ descent[:, :, None])[:, :, 0], state.prior.dof.copy()
    n_free = (
        n_outputs - 1 - loss.of_classes
    )  # Neither length nor a common logit counts.
    dof[active, 0] = n_free * (1 - ridge * inverses.mean(axis=0).diagonal())[1:]
    state = state._replace(prior=state.prior._replace(dof=dof))
    for share in 1, 1 / 2, 1 / 4:  # Rival classes each take the whole of a shared step.
        moved = now + share * change
        params, loadings = terms.params.copy(), terms.loadings.copy()
        lengths = np.linalg.norm(moved[:, 1:], axis=0)[:, None]
        params[active, :size] *= lengths
        loadings[active] = moved[:, 1:].T / lengths
        trial = replace(terms, params=params, loadings=loadings, intercept=moved[:, 0])
        better = state._replace(terms=trial).measured()
        gain = sums[0] - better.deviance + np.sum(ridge * (now**2 - moved**2))
        if 2 * gain > share * np.vdot(change, descent):
            return better, gain / (state.misfit() + ridge.sum() + 1e-300)
    return state, 0.0
