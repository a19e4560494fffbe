"""From a table to its plain encoding, and the random effects that are beyond chance."""

from functools import partial
from itertools import compress

import numpy as np

from ..._model.encoding import Encoding
from ..._model.fitted import LEVELS
from ..columns.plain import plain_encoding
from ..columns.working import check_room, working_columns
from ..losses.base import Loss
from ..rows.blocks import SMALL_BLOCKS, Rows, join
from ..rows.source import TrainingSet
from ..solver.judge import Judge
from .factors import find_factors
from .mixed import Effect, Mixed
from .pilot import pilot


def first_effects(
    table: TrainingSet, loss: Loss
) -> tuple[TrainingSet, Encoding, Mixed]:
    """Return the table, with the columns that have codes, its encoding and the effects."""
    plain, few = plain_encoding(table), table.blocks[:SMALL_BLOCKS]
    check_room(table.n_rows, len(plain.source), len(few[0].Y))
    factors, eta = find_factors(plain, table.distinct_dates()), loss.start(Rows(few))
    effects = [Effect(factor, len(eta)) for factor in factors]
    none = Mixed([], plain, lambda X: eta[:, None] + 0 * X[:1], loss)
    if not effects:
        return table, plain, none
    mixed = none._replace(effects=effects)
    mixed = pilot(mixed, working_columns(plain, few, table), join(few), lambda X: X[:0])
    mixed = mixed.fitted(Rows(judged := table.blocks[: 2 * SMALL_BLOCKS]))
    rest = join([b._replace(X=mixed.rest(plain.encode(b.X))) for b in judged])
    offsets = np.concatenate([mixed.left_out(block)[0] for block in judged], axis=2)
    stays = partial(Judge(rest, mixed.loss).beyond_chance, whole := offsets.sum(axis=0))
    effects = list(compress(effects, map(stays, whole - offsets)))
    coded = [e.factor.column for e in effects if e.factor.kind == LEVELS]
    plain = plain_encoding(table := table._replace(coded=coded)) if coded else plain
    return table, plain, mixed._replace(effects=effects) if effects else none
