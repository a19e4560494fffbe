"""From a fitted model and its table to warm refits of its directions on resamples."""

from collections.abc import Callable
from dataclasses import replace
from math import ceil

import numpy as np

from ..._model.fitted import Fitted
from ..._utils.arrays import Array
from ..columns.plain import Table
from ..losses import Loss
from ..prepare.table import scaled_targets
from ..rows.blocks import Rows, join, split
from ..rows.source import Source
from ..solver.backfit import sweep
from ..solver.settings import Settings
from ..solver.state import State
from ..terms.terms import Terms
from .resume import resume

MAX_SWEEPS = 6
#: Refits shrink directions by this share of what the fit did. Shrinkage helps to predict,
#: but it would pull every refit the same way, and so hide how far a weight could be.
SHRINKAGE = 0.1


def refitter(
    fitted: Fitted, source: Source, loss: Loss, settings: Settings
) -> Callable[[Array], Array]:
    """Return a function from row numbers of `source` to unit directions."""
    n_rows, weights = len(source.y), source.weights
    order = np.random.default_rng(0).permutation(np.flatnonzero(weights))
    Y = source.y.reshape(n_rows, -1)
    blocks = split(source.X, Y, order, weights[order] / weights[order].mean())
    blocks, units, loss = scaled_targets(blocks, loss, settings)
    model, table = (
        units.to_working(fitted.model),
        Table(blocks, source.categories, constraints=source.constraints),
    )
    # The lower levels hold directions still, which would pass for certainty.
    settings = replace(settings, opt_level="high")
    columns, (*_, state) = resume(fitted.encoding, model, blocks, table, loss, settings)
    rows = state.objective.rows
    ends = np.cumsum([len(block.weights) for block in blocks])[:-1]

    def directions(chosen: Array) -> Array:
        found = model.directions.copy()
        counts = np.split(np.bincount(chosen, minlength=n_rows)[order], ends)
        # A smaller resample weighs as much as the table, so that it is shrunk no harder.
        thinning = n_rows / len(chosen)
        parts = [
            block._replace(weights=thinning * block.weights * n).take(n > 0)
            for block, n in zip(rows.blocks, counts, strict=True)
            if n.any()
        ]
        if not (parts and state.n_terms):
            # Without parts, the rows drawn have weight 0.
            return found
        run = ceil(thinning)  # So many thinned blocks make about one full one.
        resample = [join(parts[i : i + run]) for i in range(0, len(parts), run)]
        refitted = _refit(state, rows.holding(resample), thinning)
        moved = columns.subspace.expand(refitted.directions)
        moved /= np.linalg.norm(moved, axis=1, keepdims=True)
        found[model.loadings.any(axis=1)] = moved
        return found

    return directions


def _refit(state: State, rows: Rows, thinning: float) -> Terms:
    """Sweep on other rows until a sweep gains less than a few degrees of freedom would.

    Each of the rows stands for `thinning` rows of the table, and its weight says so.
    """
    precision = state.prior.precision.copy()
    precision[:, state.terms.layout.first_weight :] *= SHRINKAGE
    state = state._replace(
        objective=state.objective._replace(rows=rows),
        prior=state.prior._replace(precision=precision),
    ).redrawn()
    for _ in range(MAX_SWEEPS):
        # Repeated rows would pass for evidence, so the priors are not learnt again.
        moved, gain = sweep(state)
        state = state._replace(terms=moved.terms, damping=moved.damping)
        if gain * rows.n * len(state.terms.intercept) < 0.1 * state.dof * thinning:
            break
    return state.terms
