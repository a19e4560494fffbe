"""From a path of working models to the record that an estimator keeps."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..._model.encoding import NUMBER
from ..._model.fitted import Fitted, Sweep
from ..._model.links import LINKS
from ..._model.predictor import Model
from ..._utils.arrays import Array
from ..columns.working import Columns
from ..rows.blocks import Block, Rows
from ..rows.source import Source
from ..solver.linear import fit_linear
from ..solver.state import State
from ..terms.smoothers import straight
from .freeze import Frozen, padded, with_margins
from .laplace import posterior_modes


def record(
    columns: Columns, path: Sequence[State], source: Source, sample: Block, n_rows: int
) -> Fitted:
    """Freeze the path, and measure its last model. `sample` is some encoded rows."""
    (encoding, subspace, *_), state = columns, path[-1]
    rows, loss, settings, _ = state.objective
    size, box = max(state.n_terms, settings.r or 1), _box(columns, rows, sample)
    terms = padded(state.terms, rows, size, straight(settings.smoother.degree))
    last = Frozen(terms, rows, subspace)
    model, grown = last.model(box), {earlier.n_terms: earlier for earlier in path[:-1]}

    model = _with_trends_held(model, LINKS[loss.link].most_trend)
    if rows.constraints and rows.constraints.separates:
        model = _without_bounds_on_lines(model, sample)

    def stage(n_terms: int) -> Model:
        if n_terms >= state.n_terms:  # Flat terms come last, and change nothing.
            return model.first(n_terms)
        if n_terms not in grown:
            return _refitted(model.first(n_terms), sample, state)
        objective, own = grown[n_terms][:2]
        # Earlier stages only predict, which the last bit of their centring does not alter.
        return Frozen(own, objective.coreset or objective.rows, subspace).model(box)

    posterior = last.posterior(*posterior_modes(state))
    constant = State.constant(state.objective).measured().deviance
    return Fitted(
        categories=source.categories,
        times=source.times,
        encoding=encoding,
        stages=tuple(map(stage, range(1, size + 1))),
        link=loss.link,
        single_output=source.y.ndim == 1 and len(model.intercept) == 1,
        posterior=replace(
            posterior, directions=encoding.between_levels(posterior.directions)
        ),
        errors=None,
        term_importances=shares(last.term_variances()),
        term_dof=last.term_dof(state.prior.dof.sum(axis=1)),
        feature_importances=shares(encoding.variances(last.gradients()).sum(axis=0)),
        n_rows=n_rows,
        explained=float(1 - state.deviance / constant) if constant > 0 else 0.0,
        history=state.history or (Sweep(0, rows.n_rows, state.score()),),
        detail_importance=0.0,
        held_out=None,
    )


def shares(amounts: Array) -> Array:
    """Scale amounts to sum to 1, unless all are 0."""
    return amounts / (amounts.sum() or 1.0)


def _box(columns: Columns, rows: Rows, sample: Block) -> Array:
    """Return the range of each encoded column, with a margin. Only numbers can leave it."""
    low, high, subspace = sample.X.min(axis=1), sample.X.max(axis=1), columns.subspace
    if not len(subspace.combinations):  # Or the sample holds all rows.
        low[subspace.columns], high[subspace.columns] = rows.extremes / subspace.sizes
    numbers = columns.encoding.kind[:, None] == NUMBER
    return np.where(numbers, with_margins(low, high, sample.X), [-np.inf, np.inf])


def _with_trends_held(model: Model, most: float) -> Model:
    """Shorten the terms' reach until their trends together add no more than `most`."""
    total = (np.abs(model.trends) * model.reach @ np.abs(model.loadings)).max()
    return replace(model, reach=model.reach * most / total) if total > most else model


def _without_bounds_on_lines(model: Model, sample: Block) -> Model:
    """Let straight terms go on, for clipping their sums would join their columns."""
    firsts = model.pieces[model.offsets[:-1]]
    lines = (np.diff(model.offsets) == 1) & ~firsts[:, 2:].any(axis=1)
    seen = 2 * np.abs(sample.X).max(axis=1, keepdims=True)
    corners = np.abs(model.directions) @ np.where(
        np.isinf(model.box), seen, np.abs(model.box)
    ).max(axis=1)
    return replace(
        model,
        bounds=np.where(lines[:, None], np.outer(corners, [-1, 1]), model.bounds),
        # The encoding clips long before.
        reach=np.where(lines, 1e3 * corners, model.reach),
    )


def _refitted(model: Model, sample: Block, state: State) -> Model:
    """Fit the loadings and intercept of terms that were only ever fitted beside others."""
    values, _ = model.parts(sample.X)
    rows = Rows([sample._replace(X=values)], np.arange(len(values)))
    linear = fit_linear(rows, state.objective.loss, max_steps=4)
    return replace(model, intercept=linear.intercept, loadings=linear.weights.T.copy())
