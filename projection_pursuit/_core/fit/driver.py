"""The whole fit: from a source of rows to a fitted record."""

from dataclasses import replace

from ..._model.fitted import Fitted
from ..finalize.errors import calibrated, with_errors
from ..finalize.novelty import NOVELTY_BLOCKS, learn_novelty
from ..finalize.record import record
from ..losses import Loss
from ..prepare.rescoring import rescored
from ..prepare.samples import Samples
from ..prepare.table import prepare
from ..rows.blocks import join
from ..rows.source import Source
from ..solver.settings import Settings
from .blend import blend
from .detail import add_detail
from .holdout import cross_validate
from .outputs import narrowed, widened
from .resume import resume
from .stagewise import enlarge, finish, grow
from .transforms import search


def fit(
    source: Source, loss: Loss, settings: Settings, start: Fitted | None = None
) -> tuple[Fitted, bool]:
    """Return the fit and whether it converged. A `start` lends its encoding and terms."""
    # 1. Copy the distinct rows, weigh their evidence, and deal them to folds.
    table, plain, units, loss, n_distinct = prepare(source, loss, settings)
    samples = Samples(table, len(plain.source), settings)

    # 2. On a first sample, choose the columns' transforms and grow the terms.
    if start is None:
        searched = narrowed(loss, table.blocks[0], settings.r)
        columns, path = search(plain, samples.first, table, searched, settings)
    else:
        model = units.to_working(start.model)
        columns, path = resume(
            start.encoding, model, samples.first, table, loss, settings
        )
        path = grow(path)
    novelty = learn_novelty(columns.encoding, join(table.blocks[:NOVELTY_BLOCKS]))

    # 3. Carry them over to ever more rows. Let them settle, on the columns that they need.
    for rows in samples.later(columns, path[-1].objective.rows):
        path = enlarge(path, rows)
    searched_state = path[-1]
    path = widened(finish(path), loss)
    if source.remote:
        columns = rescored(columns, path[-1], source, units)
        everything = source.remote(columns.preparing(units), path[-1].objective.rows)
        path = finish(enlarge(path, everything))
        n_distinct = everything.n_rows

    # 4. Fit again without each fold, and shrink towards a linear model by that evidence.
    trials = settings.holds_out and cross_validate(searched_state, samples.judged, loss)
    if trials and settings.r is None:
        path, trials = blend(path, trials)

    # 5. Freeze the main terms as plain data, with their posterior.
    state, sample = path[-1], samples.encoded_sample()
    fitted = replace(record(columns, path, source, sample, n_distinct), novelty=novelty)

    # 6. Add a detail where it pays, and learn the errors on rows that were left out.
    if trials:
        fitted, eta = add_detail(
            fitted, state, samples.encoded, trials, source.constraints
        )
        sample = trials.held_of(samples.encoded)
    else:
        fitted, eta = calibrated(fitted, state, sample), None
    fitted = with_errors(units.restore(fitted), state, source, units, sample, eta)
    return fitted, state.progress < settings.eps_backfit
