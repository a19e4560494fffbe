"""From a source of rows to a table of raw blocks that is ready for the search."""

from typing import NamedTuple

import numpy as np

from ..._model.encoding import Encoding
from ..._utils.arrays import Array
from ..columns.plain import MAX_LEVELS, Table, plain_encoding
from ..columns.working import check_room, working_columns
from ..losses import Loss
from ..losses.units import TargetUnits
from ..rows.blocks import SMALL_BLOCKS, join
from ..rows.design import N_FOLDS, arrange
from ..rows.source import Source
from ..solver.linear import fit_linear
from ..solver.settings import Settings
from .scores import level_scores


class Prepared(NamedTuple):
    """A table with scaled targets, its plain encoding, and its number of distinct rows."""

    table: Table
    plain: Encoding
    units: TargetUnits
    loss: Loss  # of the scaled targets
    n_distinct: int


def prepare(source: Source, loss: Loss, settings: Settings) -> Prepared:
    """Copy, order, weigh and scale the rows, and learn their plain encoding."""
    n_levels = sum(len(levels or ()) for levels in source.categories)
    hold_out = settings.holds_out or n_levels > MAX_LEVELS  # Scores need folds too.
    blocks, n_distinct, clusters = arrange(
        source, of_classes=loss.of_classes, hold_out=hold_out
    )
    units = loss.units(blocks, settings.output_weights)
    loss = loss.weighed(blocks, settings.output_weights)
    blocks = [block._replace(Y=units.apply(block.Y)) for block in blocks]
    ranks = {k: np.tile(own, (N_FOLDS + 1, 1, 1)) for k, own in source.ranks.items()}
    table = Table(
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
    if clusters is not None:
        effect = _design_effect(plain, table, clusters, loss)
        table = table._replace(
            blocks=[b._replace(weights=b.weights / effect) for b in blocks]
        )
    if scores := level_scores(plain, table, loss):
        table = table._replace(scores={**ranks, **scores})
        plain = plain_encoding(table)
    return Prepared(table, plain, units, loss, n_distinct)


def _design_effect(plain: Encoding, table: Table, clusters: Array, loss: Loss) -> float:
    """Return how many rows of these clusters are worth one independent row.

    It is the clustered variance of a linear model's gradient over the usual one.
    """
    sample = table.blocks[:SMALL_BLOCKS]
    rows = working_columns(plain, sample, table).rows(sample)
    linear, block = fit_linear(rows, loss), join(rows.blocks)
    at = linear.loss.derivatives(linear.predict(block.X), block.Y, block.weights)
    # Any mixture of the outputs will do, but for the sum, which is 0 for logits.
    gradients = block.X * (np.cos(np.arange(len(at.residual))) @ at.residual)
    own = clusters[: len(block.weights)]
    clustered = sum(np.sum(np.bincount(own, column) ** 2) for column in gradients)
    return max(clustered / (np.sum(gradients**2) + 1e-300), 1.0)
