"""From a source of rows to a table of raw blocks that is ready for the search."""

from typing import NamedTuple

import numpy as np

from ..._model.encoding import Encoding
from ..columns.plain import MAX_LEVELS, TrainingSet, plain_encoding
from ..columns.working import check_room
from ..losses import Loss
from ..losses.units import TargetUnits
from ..rows.blocks import Block
from ..rows.design import N_FOLDS, arrange
from ..rows.source import Source
from ..solver.settings import Settings
from .evidence import by_evidence
from .scores import level_scores


class Prepared(NamedTuple):
    """A table with scaled targets, its plain encoding, and its number of distinct rows."""

    table: TrainingSet
    plain: Encoding
    units: TargetUnits
    loss: Loss  # of the scaled targets
    n_distinct: int


def prepare(source: Source, loss: Loss, settings: Settings) -> Prepared:
    """Copy, order, weigh and scale the rows, and learn their plain encoding."""
    n_levels = sum(len(levels or ()) for levels in source.categories)
    hold_out = settings.holds_out or n_levels > MAX_LEVELS  # Scores need folds too.
    design = arrange(source, of_classes=loss.of_classes, hold_out=hold_out)
    blocks, n_distinct, clusters, class_weights = design
    blocks, units, loss = scaled_targets(blocks, loss, settings)
    if class_weights is not None:
        units = units._replace(shift=loss.logit_shift(class_weights))
    ranks = {k: np.tile(own, (N_FOLDS + 1, 1, 1)) for k, own in source.ranks.items()}
    table = TrainingSet(
        blocks,
        source.categories,
        source.mapper,
        ranks,
        source.times,
        source.periods,
        source.constraints,
    )
    plain = plain_encoding(table)
    check_room(table.n_rows, len(plain.source), len(blocks[0].Y))
    table = by_evidence(table, plain, clusters, loss)
    if scores := level_scores(plain, table, loss):
        table = table._replace(scores={**ranks, **scores})
        plain = plain_encoding(table)
    return Prepared(table, plain, units, loss, n_distinct)


def scaled_targets(
    blocks: list[Block], loss: Loss, settings: Settings
) -> tuple[list[Block], TargetUnits, Loss]:
    """Return the blocks with targets in working units, those units, and their loss."""
    units = loss.units(blocks, settings.output_weights)
    scaled = [block._replace(Y=units.apply(block.Y)) for block in blocks]
    return scaled, units, loss.weighed(blocks, settings.output_weights)
