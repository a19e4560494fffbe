"""The whole fit: from a source of rows to a fitted record."""

from dataclasses import replace

import numpy as np

from ..._model.fitted import Fitted
from ..finalize.calibration import balanced, calibrated
from ..finalize.errors import with_errors
from ..finalize.laplace import mixture, of_terms
from ..finalize.novelty import NOVELTY_BLOCKS, learn_novelty
from ..finalize.record import record
from ..finalize.stages import freeze
from ..losses import Loss
from ..prepare.samples import Samples
from ..prepare.scores import rescored
from ..prepare.table import prepare
from ..rows.blocks import join
from ..rows.source import Source
from ..solver.settings import Settings
from .detail import breed, refit
from .folds import cross_validate
from .outputs import narrowed, widened
from .stagewise import enlarge, finish
from .transforms import search


def fit(source: Source, loss: Loss, settings: Settings) -> tuple[Fitted, bool]:
    """Return the fit, and whether it converged."""
    # 1. Encode the columns, and deal the distinct rows to folds.
    table, plain, units, loss, n_distinct = prepare(source, loss, settings)
    samples = Samples(table, len(plain.source), settings)

    # 2. Grow terms on a first sample, and carry them over to ever more rows. Do the same
    #    without each fold, beside a linear model.
    searched = narrowed(loss, table.blocks[0], settings.r)
    columns, path = search(plain, samples.first, table, searched, settings)
    novelty = learn_novelty(columns.encoding, join(table.blocks[:NOVELTY_BLOCKS]))
    for rows in samples.later(columns, path[-1].objective.rows):
        path = enlarge(path, rows)
    folds = settings.holds_out and cross_validate(path[-1], samples.judged, loss)
    path = widened(finish(path), loss)
    if source.remote:
        local = path[-1].objective.rows
        raw = source.remote(lambda block: block._replace(Y=units.apply(block.Y)), local)
        terms, scaled = path[-1].terms, path[-1].objective.loss
        columns = rescored(columns, terms, raw, scaled, list(source.ranks))
        everything = source.remote(columns.preparing(units), local)
        path, n_distinct = finish(enlarge(path, everything)), everything.n_rows
    state, sample, encoding = path[-1], samples.encoded_sample(), columns.encoding

    if folds:
        # 3. Mix the linear model and the terms, as held-out rows show best.
        models = folds.held_out(folds.predictions)
        shares = np.eye(2)[1] if settings.r else folds.shares()
        main = np.tensordot(shares, folds.predictions, 1)

        # 4. Boost a detail on what they leave, and stop it on held-out rows.
        bred = settings.most_small_terms and breed(
            folds, main, samples.encoded, encoding, source.constraints, settings
        )
        shrinkage, eta = bred[-2:] if bred else (1.0, folds.held_out(main))
        estimate = mixture(folds.linear, state, shrinkage * shares)
        path = path if shares[1] else [state]
        stages, dof = freeze(estimate, path, columns, sample, shrinkage)
        if bred:
            detail = refit(bred, stages[-1], samples.encoded, folds)
            stages[-1] = stages[-1].plus(detail)
        fitted = record(source, encoding, stages, dof, state, sample)
        scores = folds.judge.explained(models[0], folds.held_out(main), eta)
        fitted = replace(fitted, held_out=scores)
        sample, held_eta = folds.encoded(samples.encoded), folds.judge.rows.X + eta
    else:
        frozen = freeze(of_terms(state), path, columns, sample)
        fitted = record(source, encoding, *frozen, state, sample)
        fitted, held_eta = calibrated(fitted, state, sample), None

    # 5. Learn the errors from held-out rows.
    fitted = replace(units.restore(fitted), novelty=novelty, n_rows=n_distinct)
    if loss.link == "log" and settings.smoothing != 0:
        fitted = balanced(fitted, source, state.objective.rows)
    fitted = with_errors(fitted, state, source, units, sample, held_eta)
    return fitted, state.progress <= settings.eps_backfit
