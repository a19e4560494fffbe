"""The whole fit: from a source of rows to a fitted record."""

from dataclasses import replace
from functools import reduce

import numpy as np

from ..._model.fitted import Fitted
from ..effects.pilot import pilot
from ..effects.selection import first_effects
from ..finalize.calibration import balanced, left_out
from ..finalize.effects import with_scores
from ..finalize.errors import with_errors
from ..finalize.laplace import mixture, residual_slopes
from ..finalize.novelty import learn_novelty
from ..finalize.record import record
from ..finalize.stages import freeze
from ..losses.base import Loss
from ..rows.blocks import BLOCK_ROWS, Rows, join
from ..rows.design import arrange
from ..rows.source import Source
from ..solver.backfit import converge
from ..solver.settings import Settings
from .additive import pruned
from .detail import breed, refit
from .folds import HELD_BLOCKS, cross_validate
from .samples import Samples
from .sparsity import sparsified
from .stagewise import enlarge
from .transforms import search


def fit(source: Source, loss: Loss, settings: Settings) -> tuple[Fitted, bool]:
    """Return the fit, and whether it converged."""
    # 1. Encode the columns, deal the distinct rows to folds, and find random effects.
    table = arrange(source, loss.of_classes, settings.holds_out)
    units, loss = loss.in_units(table.blocks, settings.output_weights)
    units = units._replace(shift=units.shift + loss.logit_shift(table.class_weights))
    table.blocks[:] = map(units.scaled, table.blocks)
    table, plain, mixed = first_effects(table, loss)
    samples, dates = Samples(table, plain, mixed, settings), table.distinct_dates()
    # Only random effects and a log link read all raw rows again.
    first, whole = table.blocks[:HELD_BLOCKS], mixed.effects or loss.link == "log"
    raw = Rows(table.blocks[:] if whole else first, mapper=source.mapper)
    raw = source.remote(units.scaled, raw) if source.remote else raw

    # 2. Grow terms on a first sample, and carry them over to ever more rows. Do the same
    #    without each fold, beside a linear model.
    columns, state = search(plain, samples.first(mixed), table, loss, settings)
    if mixed.effects:  # They may have stood for what the terms have now found.
        mixed = pilot(mixed, columns, raw.sample, state.terms.values).fitted(raw)
        state = enlarge(state, columns.rows(samples.first(mixed), source.mapper))
    mixed, encoding = mixed._replace(encoding=columns.encoding), columns.encoding
    state = reduce(enlarge, samples.later(columns, mixed, state.objective.rows), state)
    folds = cross_validate(state, samples.judged) if settings.holds_out else None
    state = sparsified(converge(pruned(state) if settings.additive else state))
    if source.remote:
        local, apply = state.objective.rows, columns.apply
        rows = source.remote(lambda b: apply(mixed.shifted(units.scaled(b))), local)
        state = sparsified(converge(enlarge(state, rows)))

    # 3. Mix the linear model and the terms, as held-out rows show best.
    mixes = not (settings.r or settings.additive)
    shares = folds.shares() if folds and mixes else np.eye(2)[1]

    # 4. Boost a detail on what they leave, and stop it on held-out rows.
    bred = folds and breed(folds, shares, samples.encoded, encoding, source, settings)
    shrinkage = bred.shrinkage if bred else 1.0
    estimate = mixture(state, folds and folds.linear, shrinkage * shares)
    sample = join(raw.blocks[: 2 + len(plain.source) // BLOCK_ROWS])
    stages, dof = freeze(estimate, state, columns, mixed.encoded(sample), shrinkage)
    if folds:
        stages[-1] = refit(bred, stages[-1], samples.encoded, folds)
        held, etas = folds.first(raw.blocks, shares, bred and bred.eta)
    else:
        (encoded,) = samples.weighed([mixed.encoded(held := raw.sample)])
        stages[-1], etas = left_out(stages[-1], state, encoded)

    # 5. Fit the random effects to what is left, and learn the errors from held-out rows.
    offsets, variances = mixed.left_out(held)
    left = held, etas[-1] + offsets.sum(axis=0), variances.sum(axis=0)
    mixed._replace(rest=stages[-1].eta).fitted(raw)
    fitted = record(table, stages, dof, state, mixed, sample, left[:2])
    if folds:
        mixed = mixed._replace(loss=folds.judge.loss)
        fitted = with_scores(fitted, mixed, dates, held, etas, offsets)
    if loss.link == "log" and settings.smoothing != 0:
        fitted = fitted.with_model(balanced(fitted.model, fitted.encoding, raw))
    slopes = residual_slopes(fitted, state, columns.basis, join(first), left)
    fitted = replace(fitted, slopes=slopes, novelty=learn_novelty(encoding, first))
    fitted = with_errors(fitted, source, units, state.objective.loss, left)
    return fitted, state.progress <= settings.eps_backfit
