"""The whole fit: from a source of rows to a fitted record."""

from math import inf

from ..._model.fitted import Fitted
from ..columns.candidates import plain_encoding
from ..columns.scaling import with_margin
from ..columns.working import check_room
from ..finalize.record import ERROR_BLOCKS, finalize
from ..losses import Loss
from ..rows.deduplicate import deduplicate
from ..rows.source import Source, first_blocks, later_samples, sample_sizes
from ..solver.settings import Settings
from .outputs import narrowed, widened
from .resume import resume
from .stagewise import enlarge, grow, settle
from .transforms import Sample, search

#: The first sample has at least so many rows, and so many for each encoded column.
LEAST_ROWS, ROWS_PER_COLUMN = 1000, 20


def fit(
    source: Source, loss: Loss, settings: Settings, start: Fitted | None = None
) -> tuple[Fitted, bool]:
    """Return the fit and whether it converged. A `start` lends its encoding and terms."""
    mapper, Y = source.mapper, source.y.reshape(len(source.y), -1)

    # 1. Copy the distinct rows, in an order that makes any first part a fair sample.
    blocks = deduplicate(source.X, Y, source.weights, mapper)
    units = loss.units(blocks, settings.output_weights)
    blocks = [block._replace(Y=units.apply(block.Y)) for block in blocks]
    first_raw = blocks[:ERROR_BLOCKS]

    # 2. Encode the columns plainly, and plan samples that grow to all rows.
    plain = plain_encoding(blocks, source.categories, mapper)
    check_room(sum(len(b.weights) for b in blocks), len(plain.source), Y.shape[1])
    least = max(LEAST_ROWS, ROWS_PER_COLUMN * len(plain.source))
    # Only full backfitting can correct directions that a sample gave.
    first, *later = sample_sizes(blocks, least if settings.turn else inf)

    # 3. On the first sample, choose the columns' transforms and grow the terms.
    sample = Sample(first_blocks(blocks, first), blocks, mapper)
    if start is None:
        searched = narrowed(loss, blocks[0], settings.r)
        columns, path = search(plain, sample, searched, settings)
        columns = columns._replace(encoding=with_margin(columns.encoding))
    else:
        model = units.to_working(start.model)
        columns, path = resume(start.encoding, model, sample, loss, settings)
        path = grow(path)
    del sample

    # 4. Carry the terms over to each larger sample, and let them settle on the last.
    for rows in later_samples(blocks, later, columns.apply, path[-1].objective.rows):
        path = enlarge(path, rows)
    path = widened(settle(path), loss)
    if source.remote:
        rows = source.remote(
            lambda raw: columns.apply(raw._replace(Y=units.apply(raw.Y))),
            path[-1].objective.rows,
        )
        path = settle(enlarge(path, rows))

    # 5. Freeze them as plain data, with their uncertainty, in the user's units.
    fitted = finalize(columns, path, source, first_raw)
    return units.restore(fitted), path[-1].progress < settings.eps_backfit
