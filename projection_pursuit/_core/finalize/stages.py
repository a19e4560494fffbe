"""From an estimate and the path that led to it, to the model at each number of terms."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..._model.links import LINKS
from ..._model.parts.ridges import RidgeTerms
from ..._model.predictor import Model
from ..._utils.arrays import Array
from ..columns.working import Columns
from ..rows.blocks import Block, Rows
from ..solver.linear import fit_linear
from ..solver.state import State
from ..terms.terms import Terms
from .freeze import Frozen, with_margins
from .laplace import Estimate


def freeze(
    estimate: Estimate,
    path: Sequence[State],
    columns: Columns,
    sample: Block,
    shrinkage: float = 1.0,
) -> tuple[list[Model], Array]:
    """Return the stages, and the last one's degrees of freedom, given encoded rows.

    No detail makes up for the `shrinkage` beyond the rows, so trends go on without it.
    """
    (encoding, subspace, *_), (rows, loss, settings, _) = columns, path[-1].objective
    n_terms, box = estimate.terms.n_terms, _box(columns, rows, sample)
    # Terms that the rows do not support are flat, along their principal axes.
    n_flat = max((settings.r or 1) - n_terms, 0)
    axes = np.resize(rows.spectrum[1].T[::-1], (n_flat, len(rows.pools)))
    intercept, degree = estimate.terms.intercept, settings.smoother.degree
    loadings = np.zeros((n_flat, len(intercept)))
    flat = Terms.straight(intercept, axes, loadings, np.zeros(n_flat), degree)
    last = Frozen(Terms.joined([estimate.terms, flat], np.ones(2)), rows, subspace)
    model = last.model(box)
    main = replace(model.main, trends=model.main.trends / shrinkage)
    # Together, the trends may add only so much.
    total = (np.abs(main.trends) * main.reach @ np.abs(main.loadings)).max()
    main = replace(main, reach=main.reach / max(total / LINKS[loss.link].most_trend, 1))
    if rows.constraints and rows.constraints.separates:
        main = _without_bounds_on_lines(main, sample)
    grown = {k: earlier for k, earlier in enumerate(path[:-1]) if earlier.n_terms == k}

    def stage(count: int) -> Model:
        if count >= n_terms:  # Flat terms come last, and change nothing.
            return Model(model.intercept, (main.first(count),))
        if count in grown:
            objective, terms = grown[count][:2]
            frozen = Frozen(terms, objective.coreset or objective.rows, subspace)
            return frozen.model(box)
        # These terms were only ever fitted beside others, and need loadings of their own.
        values = sample._replace(X=main.first(count).term_values(sample.X))
        linear = fit_linear(Rows([values], np.arange(count)), loss, max_steps=8)
        first = replace(main.first(count), loadings=linear.weights.T.copy())
        return Model(linear.intercept, (first,))

    modes = last.posterior(estimate.intercept, estimate.params)
    modes = modes._replace(directions=encoding.between_levels(modes.directions))
    whole = Model(model.intercept, (replace(main, posterior=modes),))
    stages = [*map(stage, range(1, n_terms + n_flat)), whole]
    return stages, np.pad(estimate.dof, (0, n_flat))[last.order]


def _box(columns: Columns, rows: Rows, sample: Block) -> Array:
    """Return the range of each encoded column, with a margin. Only numbers can leave it."""
    low, high, subspace = sample.X.min(axis=1), sample.X.max(axis=1), columns.subspace
    extremes = np.array(rows.extremes)[:, : len(subspace.columns)]
    low[subspace.columns], high[subspace.columns] = extremes / subspace.sizes
    numbers = columns.encoding.mask(columns.encoding.numbers)[:, None]
    return np.where(numbers, with_margins(low, high, sample.X), [-np.inf, np.inf])


def _without_bounds_on_lines(main: RidgeTerms, sample: Block) -> RidgeTerms:
    """Let straight terms go on, for clipping their sums would join their columns."""
    firsts = main.pieces[main.offsets[:-1]]
    lines = (np.diff(main.offsets) == 1) & ~firsts[:, 2:].any(axis=1)
    seen = 2 * np.abs(sample.X).max(axis=1, keepdims=True)
    sizes = np.where(np.isinf(main.box), seen, np.abs(main.box)).max(axis=1)
    corners = np.abs(main.directions) @ sizes
    bounds = np.where(lines[:, None], np.outer(corners, [-1, 1]), main.bounds)
    # The encoding clips long before that reach.
    reach = np.where(lines, 1e6 * corners, main.reach)
    return replace(main, bounds=bounds, reach=reach)
