"""The two ends of an additive fit: a term for each column, and those that matter."""

from collections.abc import Iterator
from itertools import compress

import numpy as np

from ..search.bins import leading_loadings
from ..solver.linear import Linear
from ..solver.state import State
from ..terms.layout import Layout
from ..terms.smoothers import smoother_of
from ..terms.terms import Terms


def lines_by_column(state: State, linear: Linear) -> Iterator[tuple]:
    """Split a linear model into directions, loadings, slopes, smoothers and columns."""
    rows, _, settings, _ = state.objective
    assert rows.constraints
    curved = settings.smoother.finer() or settings.smoother
    for mask in rows.constraints.source == np.unique(rows.constraints.source)[:, None]:
        weights = mask * (linear.weights + np.copysign(1e-6, rows.signs))
        direction = (loadings := leading_loadings(weights.T, np.ones(1))) @ weights
        slope = rows.standardise(direction[None]).item()
        # Levels and waves have a weight each, and need no curve.
        smoother = smoother_of(curved.degree, 1, True) if mask.sum() > 2 else curved
        yield direction, loadings, slope, smoother, mask


def pruned(state: State) -> State:
    """Drop the terms that gain less than their degrees of freedom."""
    (rows, loss, *_), terms, old = state.objective, state.terms, state.terms.layout
    X, Y, weights, _ = rows.sample
    at = loss.derivatives(terms.eta(values := terms.values(X)), Y, weights)
    bends = terms.loadings**2 @ at.diagonal() * (rows.n / weights.sum())
    means = np.average(values, 1, bends + 1e-300)
    gains = np.vecdot((values - means[:, None]) ** 2, bends) / state.noise()
    kept = gains > state.prior.dof.sum(axis=1)
    layout = Layout(list(compress(old.smoothers, kept)), old.columns[kept])
    arrays = terms.params, *state.prior[:2]
    params, precision, dof = (old.pad(array[kept], layout.size) for array in arrays)
    intercept = terms.intercept + means[~kept] @ terms.loadings[~kept]
    terms = Terms(layout, params, terms.grids[kept], terms.loadings[kept], intercept)
    prior = state.prior._replace(precision=precision, dof=dof)
    return state._replace(terms=terms, prior=prior).measured()
