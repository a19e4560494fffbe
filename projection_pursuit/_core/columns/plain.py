"""From raw blocks to the plain encoding, which warps no column."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ..._model.encoding import CYCLE, GAP, LEVEL, NUMBER, SCORE, Categories, Encoding
from ..._model.times import DATES, DAY, TIME_OF_DAY
from ..._utils.arrays import Array, Mapper
from ..rows.blocks import SMALL_BLOCKS, Block
from ..rows.constraints import Constraints
from ..rows.moments import column_moments
from .cycles import Wave, calendar_waves, periodic_waves
from .scaling import scales, standardised

#: A level or a gap needs more rows than FEW for a column of its own. Among more than
#: MAX_LEVELS levels, it also needs the share of the rows that one of so many would have.
FEW, MAX_LEVELS = 2.5, 100
#: MAX_LEVELS falls until the table's levels get no more columns than this, for the time of
#: a fit grows with their square. The levels that are pooled keep an effect through a score.
MAX_LEVEL_COLUMNS = 300


class Table(NamedTuple):
    """Raw blocks, and what their encodings share."""

    blocks: list[Block]
    categories: Categories
    mapper: Mapper = map
    #: By input column, scores (folds + 1, count, categories) learnt without each fold.
    scores: Mapping[int, Array] = {}
    times: Mapping[int, str] = {}
    periods: Mapping[int, float] = {}  # of the periodic columns
    constraints: Constraints | None = None  # on the input columns
    design_effect: float = 1.0  # by which the weights were divided, for clustered rows

    @property
    def n_rows(self) -> int:
        return sum(len(block.weights) for block in self.blocks)

    @property
    def monotone(self) -> Array:
        """The mask of the input columns whose effect has a sign."""
        signs = (
            self.constraints.signs
            if self.constraints
            else np.zeros(len(self.categories))
        )
        return signs != 0

    def fold_scores(self) -> Array:
        """Return an encoding's `scores` without each fold, and lastly from all rows."""
        runs = [own.reshape(len(own), -1) for _, own in sorted(self.scores.items())]
        return np.hstack(runs) if runs else np.empty((1, 0))


def plain_encoding(table: Table, fences: Array | None = None) -> Encoding:
    """Give a column to each number, common level, score and wave, to rare levels and gaps.

    Cells outside the `fences` (2, input columns) count as gaps.
    """
    n_categories = np.array([len(levels or ()) for levels in table.categories])
    endless = np.full(len(n_categories), np.inf)
    low, high = (-endless, endless) if fences is None else fences

    def cells(block: Block) -> Array:
        if fences is None:
            return block.X
        return np.where(
            (low[:, None] > block.X) | (high[:, None] < block.X), np.nan, block.X
        )

    moments = column_moments(table.blocks, cells, table.mapper)
    offsets = np.append(0, np.cumsum(n_categories))
    slots, n_values = np.empty(offsets[-1], dtype=np.int64), np.ones_like(n_categories)
    most = _most_levels(n_categories)
    for k in np.flatnonzero(n_categories).tolist():
        own = slots[offsets[k] : offsets[k + 1]]
        own[:] = _pool(table.blocks, k, len(own), most)
        n_values[k] = own.max() + 1
    gapped, n_scores = moments.gaps > FEW, np.zeros_like(n_values)
    n_scores[list(table.scores)] = [own.shape[1] for own in table.scores.values()]
    waves, n_waves = _waves(table, cells), np.zeros_like(n_values)
    for k, own_waves in waves.items():
        # A date has a trend beside its cycles. A periodic column has to join up.
        n_values[k], n_waves[k] = table.times.get(k) in DATES, len(own_waves)
    sizes = n_values + n_scores + n_waves + gapped
    starts = np.cumsum(sizes) - sizes
    slots += np.where(slots < 0, 0, starts.repeat(n_categories))
    source = np.arange(len(sizes)).repeat(sizes)
    kind = np.where(n_categories[source], LEVEL, NUMBER)
    kind[np.arange(len(source)) >= (starts + n_values)[source]] = SCORE
    kind[(starts + sizes - 1)[gapped]] = GAP
    period, harmonic = np.zeros(len(source)), np.zeros(len(source), dtype=np.int64)
    for k, own_waves in waves.items():
        for e, pair in enumerate(own_waves, starts[k] + n_values[k]):
            kind[e], (period[e], harmonic[e]) = CYCLE, pair

    zero = np.zeros(len(source))
    limits = low[source], high[source], moments.low[source], moments.high[source]
    units = zero, zero, period, harmonic, moments.mean[source], scales(moments)[source]
    plain = Encoding(
        source, kind, offsets, slots, *limits, *units, table.fold_scores()[-1]
    )
    if (kind == NUMBER).all():
        return plain
    return standardised(plain, table.blocks, table.mapper)


def _waves(table: Table, cells: Callable[[Block], Array]) -> dict[int, list[Wave]]:
    """Return the waves of each date, time of day and periodic column."""
    times = {k: kind for k, kind in table.times.items() if not table.monotone[k]}
    clocks = {k: DAY for k, kind in times.items() if kind == TIME_OF_DAY}
    dates = [k for k, kind in times.items() if kind in DATES]
    if not (periods := {**clocks, **table.periods}) and not dates:
        return {}
    X = np.hstack([cells(block) for block in table.blocks[:SMALL_BLOCKS]])
    return {k: calendar_waves(X[k], table.n_rows) for k in dates} | {
        k: periodic_waves(X[k], period, table.n_rows) for k, period in periods.items()
    }


def _most_levels(n_categories: Array) -> int:
    """Return the most levels of one input column that may have columns of their own."""
    limits = np.arange(2, MAX_LEVELS + 1)
    totals = np.minimum.outer(limits, n_categories[n_categories > 2]).sum(axis=1)
    return int(limits[totals <= MAX_LEVEL_COLUMNS].max(initial=2))


def _pool(blocks: Sequence[Block], column: int, n_categories: int, most: int) -> Array:
    """Number the common categories of a column, and give the rare ones one last number."""
    counts = np.zeros(n_categories)
    for block in blocks:
        known = block.X[column] >= 0
        codes = block.X[column, known].astype(np.intp)
        # A light row is still a row that shows its level.
        counts += np.bincount(codes, np.maximum(block.weights[known], 1), n_categories)
    common = counts > FEW
    if counts[~common].sum() > counts.sum() / 2:  # Then a few rows are not rare.
        common = counts > 0
    if n_categories > most:
        common &= counts.round(6) > counts.sum() / most
    numbers = np.where(common, np.cumsum(common) - 1, common.sum())
    return numbers - (numbers.max() == 1)  # Of two levels, one says all.
