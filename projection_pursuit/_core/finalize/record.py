"""From a path of working models to the record that an estimator keeps."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..._model.fitted import Fitted
from ..._model.intervals import learn_errors
from ..._tables.reading import Categories
from ..._utils.arrays import Array
from ..fit.driver import Trained
from ..losses import Softmax
from ..rows.blocks import Block, join
from ..terms.terms import Sweep
from .calibration import calibrate
from .freeze import Frozen
from .laplace import posterior_modes

#: The first blocks, whose errors shape prediction intervals and calibrate logits.
ERROR_BLOCKS = 2


def finish(
    trained: Trained,
    categories: Categories,
    sample: Sequence[Block],
    *,
    single_output: bool,
) -> Fitted:
    """Freeze the path, and measure the last model. `sample` is the first raw blocks."""
    encoding, span, path = trained
    problem, terms = path[-1]
    loss, rows = problem.loss, problem.rows
    # The earlier stages only predict, which the last bit of their centring does not alter.
    stages = [
        Frozen(t, p.digest or p.rows, span, t.n_terms).model() for p, t in path[1:-1]
    ]
    size = max(terms.n_terms, problem.settings.r or 1)
    last = Frozen(terms, rows, span, size)
    # Flat terms come last, so the stages that only add them are parts of one model.
    stages += map(last.model().first, range(terms.n_terms or 1, size + 1))
    posterior = last.posterior(*posterior_modes(problem, terms))
    posterior = replace(
        posterior, directions=encoding.between_levels(posterior.directions)
    )

    X, Y, weights = join(sample)
    X, errors = encoding.encode(X), None
    if loss.has_intervals:
        eta, std = stages[-1].eta(X), posterior.eta_std(stages[-1], X)
        noise = np.sqrt(problem.dispersion(terms) * loss.inefficiency)
        dof_share = min(terms.searched_dof / (rows.n * len(eta)), 1.0)
        errors = learn_errors(eta, std, Y, weights, noise, dof_share)
    elif (
        isinstance(loss, Softmax)
        and problem.settings.smoothing is None
        and terms.n_terms
    ):
        evidence = loss, Block(X, Y, weights), rows.n, terms.searched_dof / terms.dof
        stages[-1], posterior = calibrate(stages[-1], posterior, *evidence)
    constant = problem.constant_deviance()
    return Fitted(
        categories=categories,
        encoding=encoding,
        stages=tuple(stages),
        link=loss.link,
        single_output=single_output,
        posterior=posterior,
        errors=errors,
        term_importances=_shares(last.term_variances()),
        term_dof=last.term_dof(),
        feature_importances=_shares(encoding.variances(last.gradients()).sum(axis=0)),
        n_rows=rows.n_rows,
        explained=float(1 - terms.deviance / constant) if constant > 0 else 0.0,
        history=terms.history or (Sweep(0, rows.n_rows, problem.score(terms)),),
    )


def _shares(amounts: Array) -> Array:
    return amounts / (amounts.sum() or 1.0)
