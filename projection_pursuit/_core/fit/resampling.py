"""From a fitted model and its table to warm refits of its directions on resamples."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from math import ceil

import numpy as np

from ..._model.fitted import Fitted
from ..._model.predictor import Model
from ..._utils.arrays import Array
from ..columns.plain import TrainingSet
from ..columns.working import working_columns
from ..losses import Loss
from ..prepare.table import scaled_targets
from ..rows.blocks import Rows, join, split
from ..rows.source import Source
from ..rows.subspace import Subspace
from ..solver.backfit import QUICK_SWEEPS, backfit, sweep
from ..solver.objective import Objective
from ..solver.settings import Settings
from ..solver.state import State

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
    table = TrainingSet(blocks, source.categories, constraints=source.constraints)
    columns = working_columns(fitted.encoding, blocks, table)
    model, rows = units.to_working(fitted.model), columns.rows(blocks)
    # The lower levels hold directions still, which would pass for certainty.
    objective = Objective(rows, loss, replace(settings, opt_level="high"))
    state = _resumed(model, objective, columns.subspace)
    ends = np.cumsum([len(block.weights) for block in blocks])[:-1]

    def directions(chosen: Array) -> Array:
        found = model.main.directions.copy()
        counts = np.split(np.bincount(chosen, minlength=n_rows)[order], ends)
        # A smaller resample weighs as much as the table, so that it is shrunk no harder.
        thinning = n_rows / len(chosen)
        parts = [
            block._replace(weights=thinning * block.weights * n).take(n > 0)
            for block, n in zip(rows.blocks, counts, strict=True)
            if n.any()
        ]
        if parts and state.n_terms:  # Without parts, the rows drawn have weight 0.
            run = ceil(thinning)  # So many thinned blocks make about one full one.
            resample = [join(parts[i : i + run]) for i in range(0, len(parts), run)]
            refitted = _refit(state, rows.holding(resample), thinning)
            moved = columns.subspace.expand(refitted)
            lengths = np.linalg.norm(moved, axis=1, keepdims=True)
            found[model.main.loadings.any(axis=1)] = moved / lengths
        return found

    return directions


def _resumed(model: Model, objective: Objective, subspace: Subspace) -> State:
    """Turn the terms of `model` that are not flat into working ones, and relearn priors."""
    state, (rows, _, settings, _) = State.constant(objective), objective
    state, main = state._replace(terms=state.terms.moved(model.intercept)), model.main

    def curve(j: int, deviation: float, size: float, z: Array) -> Array:
        return size * main.along(np.tile(z * deviation, (len(main.grids), 1)))[j]

    for j in np.flatnonzero(main.loadings.any(axis=1)).tolist():
        smoother, n_segments = settings.smoother, np.diff(main.offsets)[j]
        while smoother.n_segments < n_segments and (finer := smoother.finer()):
            smoother = finer
        direction = subspace.contract(main.directions[j])
        deviation = np.sqrt(direction @ rows.covariance @ direction) or 1.0
        size = np.linalg.norm(main.loadings[j]) * np.sign(main.loadings[j].sum() or 1)
        drawn, loadings = partial(curve, j, deviation, size), main.loadings[j] / size
        unit = direction / deviation
        state = state.appended(unit, loadings, drawn, size**2, smoother)
    return backfit(state.measured().adapted()) if state.n_terms else state


def _refit(state: State, rows: Rows, thinning: float) -> Array:
    """Sweep on other rows until a sweep gains less than a few degrees of freedom would.

    Each of the rows stands for `thinning` rows of the table, and its weight says so.
    """
    precision = state.prior.precision.copy()
    precision[:, state.terms.layout.first_weight :] *= SHRINKAGE
    objective, prior = state.objective, state.prior._replace(precision=precision)
    objective = objective._replace(rows=rows)
    state = state._replace(objective=objective, prior=prior).redrawn()
    for _ in range(2 * QUICK_SWEEPS):
        # Repeated rows would pass for evidence, so the priors are not learnt again.
        moved, gain = sweep(state)
        state = state._replace(terms=moved.terms, damping=moved.damping)
        if gain * state.n_targets < SHRINKAGE * state.dof * thinning:
            break
    return state.terms.directions
