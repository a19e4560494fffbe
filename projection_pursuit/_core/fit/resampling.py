"""From a fitted model and its table to warm refits of its directions on resamples."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from scipy.sparse.linalg import lsqr

from ..._model.fitted import Fitted
from ..._model.parts.effects import RandomEffect
from ..._model.parts.ridges import RidgeTerms
from ..._utils.arrays import Array
from ..columns.working import working_columns
from ..losses.base import Loss
from ..rows.blocks import Block, Rows, by_column, split
from ..rows.source import Source, TrainingSet
from ..solver.backfit import QUICK_SWEEPS, backfit, sweep
from ..solver.objective import Objective
from ..solver.settings import Settings
from ..solver.state import State
from ..terms.smoothers import smoother_of

#: Refits shrink directions by this share of what the fit did. Shrinkage helps to predict,
#: but it would pull every refit the same way, and so hide how far a weight could be.
SHRINKAGE = 0.1


def refitter(
    fitted: Fitted, source: Source, loss: Loss, settings: Settings
) -> Callable[[Array], Array]:
    """Return a function from row numbers of `source` to unit directions."""
    n_rows, encoding = len(source.y), fitted.encoding
    order = np.random.default_rng(0).permutation(np.flatnonzero(source.weights))
    X, Y = by_column(source.X[order]), by_column(source.y.reshape(n_rows, -1)[order])
    raw = Block(X, Y, source.weights[order] / source.weights[order].mean(), order)
    units, loss = loss.in_units([raw], settings.output_weights)
    model = fitted.model.rescaled(0.0, 1 / np.where(units.gain > 0, units.gain, np.inf))
    raw, main = units.scaled(raw), model.main
    # Random effects are held, as offsets. The columns of their codes are no predictors.
    if effects := [part for part in model.parts if isinstance(part, RandomEffect)]:
        offsets = np.sum([part.value(encoding.encode(X)) for part in effects], axis=0)
        raw = raw._replace(Y=loss.offset(raw.Y, offsets))
        unused = encoding.mask(encoding.scores) & ~main.directions.any(axis=0)
        encoding = replace(encoding, scale=np.where(unused, np.inf, encoding.scale))
    columns = working_columns(encoding, [raw], TrainingSet([raw], source))
    X, Y, weights, _ = columns.apply(raw)

    def resampled(counts: Array) -> Objective:
        drawn = np.flatnonzero(counts)
        blocks = split(X.T, Y.T, drawn, (weights * counts)[drawn], drawn)
        rows = Rows(blocks, columns.pools, map, columns.constraints)
        # The lower levels hold directions still, which would pass for certainty.
        return Objective(rows, loss, replace(settings, opt_level="high"))

    start = _resumed(main, resampled(np.ones(len(order))), columns.basis)
    start.prior.precision[:, start.terms.layout.size :] *= SHRINKAGE
    loss = start.objective.loss

    def directions(chosen: Array) -> Array:
        # A smaller resample weighs as much as the table, so that it is shrunk no harder.
        found, thinning = main.directions.copy(), n_rows / len(chosen)
        objective = resampled(thinning * np.bincount(chosen, minlength=n_rows)[order])
        if objective.rows.n_rows and start.n_terms:
            state = start._replace(objective=objective).redrawn()
            for _ in range(2 * QUICK_SWEEPS):
                # Repeated rows would pass for evidence, so priors are not learnt again.
                moved, gain = sweep(state)
                state = state._replace(terms=moved.terms, damping=moved.damping)
                if gain * state.n_targets < SHRINKAGE * state.dof * thinning:
                    break
            found[main.loadings.any(axis=1)] = state.terms.directions @ columns.basis
        return found / np.linalg.norm(found, axis=1, keepdims=True)

    return directions


def _resumed(main: RidgeTerms, objective: Objective, basis: Any) -> State:
    """Turn the `main` terms that are not flat into working ones, and relearn priors."""
    state, (rows, _, settings, _) = State.constant(objective), objective

    def curve(j: int, deviation: float, size: float, z: Array) -> Array:
        return size * main.along(np.tile(z * deviation, (len(main.grids), 1)))[j]

    for j in np.flatnonzero(main.loadings.any(axis=1)).tolist():
        n_segments = max(settings.smoother.n_segments, int(np.diff(main.offsets)[j]))
        smoother = smoother_of(settings.smoother.degree, n_segments)
        direction = lsqr(basis.T, main.directions[j], atol=1e-12, btol=1e-12)[0]
        size = np.linalg.norm(along := main.loadings[j]) * np.sign(along.sum() or 1)
        drawn = partial(curve, j, rows.standardise(direction[None]).item(), size)
        state = state.appended(direction, along / size, drawn, size**2, smoother)
    return backfit(state.measured().adapted()) if state.n_terms else state
