"""From raw blocks to the plain encoding, which warps no column."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ..._model.encoding import Categories, Encoding
from ..._model.kinds.categorical import Levels, Scores
from ..._model.kinds.fenced import MissingFlags, Numbers, Waves
from ..._model.times import DATES, DAY, TIME_OF_DAY
from ..._utils.arrays import Array, Mapper
from ..rows.blocks import SMALL_BLOCKS, Block
from ..rows.constraints import Constraints
from ..rows.moments import column_moments
from .cycles import Wave, calendar_waves, periodic_waves
from .scaling import scales, standardised

#: A level, or a column's missing values, need more rows than FEW to get a column. Among
#: over MAX_LEVELS levels, one needs the share of the rows that one of so many would have.
FEW, MAX_LEVELS = 2.5, 100
#: MAX_LEVELS falls until the table's levels get no more columns than this, for the time of
#: a fit grows with their square. The levels that are pooled keep an effect through a score.
MAX_LEVEL_COLUMNS = 300


class TrainingSet(NamedTuple):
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
        signs = self.constraints.signs if self.constraints else 0
        return np.full(len(self.categories), signs != 0)


def plain_encoding(table: TrainingSet, fences: Array | None = None) -> Encoding:
    """Give a column to each number, level (pooling rare ones), score, wave and flag.

    Cells outside the `fences` (2, input columns) count as missing.
    """
    sizes = np.array([len(levels or ()) for levels in table.categories])
    endless = np.outer([-np.inf, np.inf], np.ones(len(sizes)))
    ends = endless if fences is None else fences

    def cells(block: Block) -> Array:
        return block.X if fences is None else fenced(block.X, *fences)

    moments = column_moments(table.blocks, cells, table.mapper)
    most, categorical = _most_levels(sizes), np.flatnonzero(sizes).tolist()
    pools = {k: _pool(table.blocks, k, sizes[k], most) for k in categorical}
    runs = [(k, run) for k in sorted(table.scores) for run in table.scores[k][-1]]
    cycles = _waves(table, ends)
    waves = np.reshape([(k, *w) for k in sorted(cycles) for w in cycles[k]], (-1, 3))
    # A date has a trend beside its cycles. A periodic column has to join up.
    periodic = [k for k in cycles if table.times.get(k) not in DATES]
    source, (number, level, score, wave, flag) = _arrange(
        np.setdiff1d(np.flatnonzero(sizes == 0), periodic),
        [k for k, pool in pools.items() for _ in range(pool.max() + 1)],
        [k for k, _ in runs],
        waves[:, 0],
        np.flatnonzero(moments.missing > FEW),
    )
    slots = [np.where(p < 0, -1, p + source.searchsorted(k)) for k, p in pools.items()]
    limits, values = np.vstack([ends, moments.low, moments.high]), [r for _, r in runs]
    middle = moments.low[wave[1]] / 2 + moments.high[wave[1]] / 2
    shapes = [waves[:, 1].copy(), waves[:, 2].astype(np.int64), middle]
    starts, offsets = np.cumsum([0, *map(len, values)]), np.cumsum([0, *sizes])
    plain = Encoding(
        Numbers(*number, *limits.take(number[1], 1), *np.zeros(number.shape)),
        Waves(*wave, *ends.take(wave[1], 1), *shapes),
        MissingFlags(*flag, *ends.take(flag[1], 1)),
        Scores(score[0], score[1], np.hstack([[], *values]), starts),
        Levels(level[0], level[1], np.hstack([source[:0], *slots]), offsets),
        moments.mean[source],
        scales(moments)[source],
    )
    if len(plain.numbers.place) == len(source):
        return plain
    return standardised(plain, table.blocks, table.mapper)


def _arrange(*kinds: Array | list[int]) -> tuple[Array, list[Array]]:
    """Order the encoded columns by the input column that each reads, and then by kind.

    Return their sources, and each kind's places and sources (2, count).
    """
    sources = np.hstack(kinds).astype(np.int64)
    pairs = np.array([sources.argsort(kind="stable").argsort(), sources])
    parts = np.split(pairs, np.cumsum(list(map(len, kinds[:-1]))), axis=1)
    return np.sort(sources), [part.copy() for part in parts]


def fenced(cells: Array, low: Array, high: Array) -> Array:
    """Return the cells (columns, rows), with NaN for those outside the fences."""
    return np.where((cells < low[:, None]) | (cells > high[:, None]), np.nan, cells)


def _waves(table: TrainingSet, fences: Array) -> dict[int, list[Wave]]:
    """Return the waves of each date, time of day and periodic column."""
    times = {k: kind for k, kind in table.times.items() if not table.monotone[k]}
    clocks = {k: DAY for k, kind in times.items() if kind == TIME_OF_DAY}
    dates = [k for k, kind in times.items() if kind in DATES]
    periods = {**clocks, **table.periods}
    first = table.blocks[:SMALL_BLOCKS]
    X = {k: np.hstack([b.X[k] for b in first]) for k in (*dates, *periods)}
    X = {k: fenced(cells[None], *fences[:, [k]])[0] for k, cells in X.items()}
    return {k: calendar_waves(X[k], table.n_rows) for k in dates} | {
        k: periodic_waves(X[k], period, table.n_rows) for k, period in periods.items()
    }


def _most_levels(n_categories: Array) -> int:
    """Return the most levels of one input column that may have a column each."""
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
