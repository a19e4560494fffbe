"""From a state of many outputs to one with better loadings and intercepts.

Given the curves, each output is a linear model of their values. So time is linear in the
outputs, where a joint step with the curves would cost their cube.
"""

from dataclasses import replace

import numpy as np

from ..rows.blocks import Block, Sums
from .gauss_newton import LEAST_CURVATURE
from .linear import Linear, expand
from .state import State


def step_loadings(state: State, first: int) -> tuple[State, float]:
    """Do as `step`, for the loadings of the terms from `first`, each output apart."""
    (rows, loss, *_), terms = state.objective, state.terms
    if (n_outputs := len(terms.intercept)) == 1:
        return state, 0.0
    line = Linear(terms.intercept, terms.loadings[active := slice(first, None)].T, loss)

    def measure(block: Block) -> Sums:
        held, moving = np.split(terms.values(block.X), [first])
        return expand(line, block._replace(X=moving), terms.loadings[:first].T @ held)

    (deviance, _, descent, grams), size = rows.reduce(measure), terms.layout.size
    # Longer loadings act as a larger curve, so they pay the curve's penalty.
    penalties = np.vecdot(state.prior.precision[:, :size], terms.curves**2)
    ridge = state.noise() * np.append(0, penalties[active])
    descent -= ridge * (now := np.vstack([terms.intercept, terms.loadings[active]]).T)
    least = 1e-9 * grams.max(axis=0).diagonal() + 1e-30
    least[0] += LEAST_CURVATURE
    inverses = np.linalg.inv(grams + np.diag(ridge + least))
    change, dof = (inverses @ descent[:, :, None])[:, :, 0], state.prior.dof.copy()
    n_free = n_outputs - 1 - loss.of_classes  # Length and a common logit do not count.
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
        gain = deviance - better.deviance + np.sum(ridge * (now**2 - moved**2))
        if 2 * gain > share * np.vdot(change, descent):
            return better, gain / (state.misfit() + ridge.sum() + 1e-300)
    return state, 0.0
