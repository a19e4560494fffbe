"""From a state to one whose terms use only the columns that they need.

Columns leave by backward elimination under the Laplace approximation, with the other
parameters following (Hassibi and Stork's optimal brain surgeon). A pool leaves as a whole.
"""

from dataclasses import replace

import numpy as np

from ..._utils.arrays import Array
from ..._utils.jit import kernel
from ..finalize.laplace import inverse_roots
from ..solver.backfit import backfit
from ..solver.state import State
from ..terms.layout import Layout

#: The share of the loss that all dropped columns may cost, beyond chance. Many columns
#: that each matter a little, as in spectra, use it up, and so stay.
BUDGET = 0.005


def sparsified(state: State) -> State:
    """Drop columns from terms while they are weaker than Schwarz asks, and backfit."""
    rows, _, settings, _ = state.objective
    terms, old = state.terms, state.terms.layout
    if not (terms.n_terms and settings.turn and settings.smoothing != 0):
        return state
    params, columns, noise = terms.params.copy(), old.columns.copy(), state.noise()
    tangents, price = terms.directions @ rows.covariance, np.log(max(rows.n, 3)) / 2
    for (active, free, ends), root in inverse_roots(state):
        covariance, used = noise * root @ root.T, old.columns[active]
        pools = np.full(len(root), -1)
        for j, (_, first, last) in enumerate(ends):
            # A direction's length is no parameter, and must not pass for an uncertain one.
            tangent = tangents[active][j, used[j]]
            along = covariance[:, first:last] @ tangent
            covariance -= np.outer(along, along / (along[first:last] @ tangent))
            pooled = rows.pools[used[j]]  # A term's only pool must stay.
            pools[first:last] = j * len(rows.pools) + pooled if np.ptp(pooled) else -1
        order = np.argsort(pools, kind="stable")
        places = tuple(np.argwhere(free)[order].T)
        values, dof = params[active][places], state.prior.dof[active][places]
        runs = np.flatnonzero(np.diff(pools[order], prepend=-1, append=-2))
        budget = BUDGET * rows.n * free.sum() / old.free.sum()
        covariance = covariance[order][:, order].copy()
        free[places] = _eliminate(values, covariance, (runs, dof), price, budget)
        params[active][places], columns[active] = values, free[:, old.size :]
    if (columns == old.columns).all() or not columns.any(axis=1).all():
        return state
    rows.standardise(params[:, old.size :])
    proposal = state._replace(terms=replace(terms, params=params))
    sparse = backfit(proposal, 1, Layout(old.smoothers, columns))
    if sparse.score() > (1 + 3 * BUDGET) * state.score():
        return state
    return sparse._replace(history=state.history, progress=state.progress)


@kernel
def _eliminate(
    values: Array, covariance: Array, runs: tuple, price: float, budget: float
) -> Array:
    """Set runs of `values` to 0, weakest first, and return the mask of those that stay.

    Run g is `ends[g]:ends[g + 1]`. It goes if its Wald statistic is below `price` for each
    degree of freedom. What those exceed the degrees by may add up to `budget`.
    """
    (ends, dof), kept = runs, np.ones(len(values), np.bool_)
    while True:
        weakest, least, cost = -1, 1.0, 0.0
        for g in range(len(ends) - 1):
            first, last = ends[g], ends[g + 1]
            if kept[first]:
                run = values[first:last].copy()
                block = covariance[first:last, first:last].copy()
                wald, used = 0.0, dof[first:last].sum() + 1e-6
                for a in range(len(run)):
                    wald += _condition(run, block, a)
                # Many degrees of freedom vary less, for each, than a single one.
                allowed = used + (price - 1) * min(used, np.sqrt(used))
                if wald / allowed < least:
                    weakest, least, cost = g, wald / allowed, wald - used
        if weakest < 0 or cost > budget:
            return kept
        budget -= cost
        for a in range(ends[weakest], ends[weakest + 1]):
            _condition(values, covariance, a)
            values[a], kept[a] = 0.0, False


@kernel
def _condition(values: Array, covariance: Array, a: int) -> float:
    """Condition a normal distribution on entry a being 0; return its squared z-score."""
    row, value = covariance[a].copy(), values[a]
    if not row[a] > 1e-300:
        return np.inf
    for b in range(len(row)):
        share, other = row[b] / row[a], covariance[b]
        values[b] -= share * value
        for c in range(len(row)):
            other[c] -= share * row[c]
        other[a] = 0.0
    return value**2 / row[a]
