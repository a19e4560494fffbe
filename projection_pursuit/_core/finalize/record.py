"""From a path of working models to the record that an estimator keeps."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..._model.fitted import Fitted, Sweep
from ..._model.intervals import learn_errors
from ..._utils.arrays import Array
from ..columns.working import Columns
from ..rows.blocks import Block, join
from ..rows.source import Source
from ..solver.state import State
from .calibration import calibrate
from .freeze import Frozen
from .laplace import posterior_modes

#: The first blocks, whose errors shape prediction intervals and calibrate logits.
ERROR_BLOCKS = 2


def finalize(
    columns: Columns, path: Sequence[State], source: Source, sample: Sequence[Block]
) -> Fitted:
    """Freeze the path, and measure the last model. `sample` is the first raw blocks."""
    (encoding, subspace), state = columns, path[-1]
    rows, loss, settings, _ = state.objective
    # The earlier stages only predict, which the last bit of their centring does not alter.
    stages = [
        Frozen(s, s.objective.coreset or s.objective.rows, subspace, s.n_terms).model()
        for s in path[1:-1]
    ]
    size = max(state.n_terms, settings.r or 1)
    last = Frozen(state, rows, subspace, size)
    # Flat terms come last, so the stages that only add them are parts of one model.
    stages += map(last.model().first, range(state.n_terms or 1, size + 1))
    posterior = last.posterior(*posterior_modes(state))
    posterior = replace(
        posterior, directions=encoding.between_levels(posterior.directions)
    )

    X, Y, weights = join(sample)
    X, errors = encoding.encode(X), None
    if loss.has_intervals:
        eta, std = stages[-1].eta(X), posterior.eta_std(stages[-1], X)
        noise = np.sqrt(state.noise() * loss.inefficiency)
        dof_share = min(state.searched_dof / (rows.n * len(eta)), 1.0)
        errors = learn_errors(eta, std, Y, weights, noise, dof_share)
    elif loss.of_classes and settings.smoothing is None and state.n_terms:
        evidence = loss, Block(X, Y, weights), rows.n, state.searched_dof / state.dof
        stages[-1], posterior = calibrate(stages[-1], posterior, *evidence)
    constant = State.constant(state.objective).measured().deviance
    return Fitted(
        categories=source.categories,
        encoding=encoding,
        stages=tuple(stages),
        link=loss.link,
        single_output=source.y.ndim == 1 and len(state.terms.intercept) == 1,
        posterior=posterior,
        errors=errors,
        term_importances=_shares(last.term_variances()),
        term_dof=last.term_dof(),
        feature_importances=_shares(encoding.variances(last.gradients()).sum(axis=0)),
        n_rows=rows.n_rows,
        explained=float(1 - state.deviance / constant) if constant > 0 else 0.0,
        history=state.history or (Sweep(0, rows.n_rows, state.score()),),
    )


def _shares(amounts: Array) -> Array:
    return amounts / (amounts.sum() or 1.0)
