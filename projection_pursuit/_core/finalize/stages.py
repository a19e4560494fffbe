"""From an estimate to the model of its main terms, and to the models of fewer terms."""

from dataclasses import replace

import numpy as np
from scipy.sparse import issparse

from ..._model.links import LINKS
from ..._model.predictor import Model
from ..._utils.arrays import Array
from ..columns.working import Columns
from ..rows.blocks import Block, Rows
from ..solver.linear import fit_linear
from ..solver.state import State
from .freeze import Frozen, with_margins
from .laplace import Estimate


def freeze(
    estimate: Estimate, state: State, columns: Columns, sample: Block, shrinkage: float
) -> tuple[list[Model], Array]:
    """Return the stages, and the last one's degrees of freedom, given encoded rows.

    No detail makes up for the `shrinkage` beyond the rows, so trends go on without it.
    """
    (encoding, basis, *_), (rows, loss, settings, _) = columns, state.objective
    X, terms = sample.X, estimate.terms
    # Terms that the rows do not support are flat, along their principal axes.
    n_flat = max((settings.r or 1) - terms.n_terms, 0)
    axes = np.resize(rows.spectrum[1].T[::-1], (n_flat, len(rows.pools)))
    loadings = np.zeros((n_flat, len(terms.intercept)))
    padded = terms.plus_lines(axes, loadings, settings.smoother.degree)

    low, high = rows.extremes @ basis if issparse(basis) else (X.min(1), X.max(1))
    numbers = encoding.mask(encoding.numbers)  # Only they can leave their range.
    box = np.where(numbers[:, None], with_margins(low, high, X), [-np.inf, np.inf])
    model = (frozen := Frozen(padded, rows, basis)).model(box)
    main, given = model.main, rows.constraints
    # Under interaction constraints a line goes on, for a bend would join its columns.
    lines = (np.diff(main.offsets) == 1) & ~main.pieces[main.offsets[:-1], 2:].any(1)
    lines &= bool(given and (given.most or given.sets is not None))
    trends = main.trends / shrinkage**~lines
    # Together, the trends may add only so much.
    total = (np.abs(trends) * main.reach @ np.abs(main.loadings)).max()
    reach = main.reach / max(total / LINKS[loss.link].most_trend, 1)
    main = replace(main, trends=trends, reach=np.where(lines, 1e9 * main.reach, reach))
    grown = {k: stood for k, stood in enumerate(state.earlier) if stood.n_terms == k}

    def stage(count: int) -> Model:
        if count in grown and count < terms.n_terms:
            return Frozen(grown[count], state.objective.thinned.rows, basis).model(box)
        first = main.take(np.arange(len(main.grids)) < count)
        if count >= terms.n_terms or settings.additive:  # The others change little.
            return Model(model.intercept, (first,))
        # These terms were only ever fitted beside others, and need loadings of their own.
        values = sample._replace(X=first.term_values(X))
        line = fit_linear(Rows([values], np.arange(count)), loss, max_steps=8)
        return Model(line.intercept, (replace(first, loadings=line.weights.T.copy()),))

    modes = frozen.posterior(estimate.params, estimate.loadings)
    modes = modes._replace(directions=encoding.between_levels(modes.directions))
    whole = Model(model.intercept, (replace(main, posterior=modes),))
    dof = np.pad(estimate.dof, (0, n_flat))[frozen.order]
    return [*map(stage, range(1, len(dof))), whole], dof
