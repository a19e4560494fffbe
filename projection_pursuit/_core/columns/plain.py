"""From raw blocks to the plain encoding, which warps no column."""

from collections.abc import Sequence

import numpy as np

from ..._model.encoding import Encoding
from ..._model.kinds.categorical import Levels, Scores
from ..._model.kinds.fenced import MissingFlags, Numbers, Waves
from ..._model.times import DAY, TIME_OF_DAY
from ..._utils.arrays import Array
from ..rows.blocks import Block
from ..rows.source import TrainingSet
from .cycles import Wave, calendar_waves, periodic_waves
from .scaling import scales, standardised

#: A level, or a column's missing values, need more rows than FEW to get a column. Among
#: over MAX_LEVELS levels, one needs the share of the rows that one of so many would have.
FEW, MAX_LEVELS = 2.5, 100
#: MAX_LEVELS falls until the table's levels get no more columns than this, for the time of
#: a fit grows with their square. The levels that are pooled keep a random effect.
MAX_LEVEL_COLUMNS = 300


def plain_encoding(table: TrainingSet, fences: Array | None = None) -> Encoding:
    """Give a column to each number, level (pooling rare ones), score, wave and flag.

    Cells outside the `fences` (2, input columns) count as missing.
    """
    sizes = np.array([len(levels or ()) for levels in table.source.categories])
    endless = np.outer([-np.inf, np.inf], np.ones(len(sizes)))
    ends, ranks = endless if fences is None else fences, table.source.ranks
    low, high, mean, *spread = table.moments(lambda X: fenced(X, *ends))
    # The levels of one column may have no more than their share of the encoded ones.
    totals = np.minimum.outer(np.arange(MAX_LEVELS + 1), sizes[sizes > 2]).sum(axis=1)
    most = max(np.sum(totals <= MAX_LEVEL_COLUMNS) - 1, 2)
    limits = {k: most * (k not in table.subjects) for k, n in enumerate(sizes) if n}
    pools = {k: _pool(table.blocks, k, sizes[k], limits[k]) for k in limits}
    runs = [*ranks.items(), *((k, np.zeros(sizes[k])) for k in table.coded)]
    runs.sort(key=lambda pair: pair[0])
    cycles = _waves(table, ends)
    waves = np.reshape([(k, *w) for k in sorted(cycles) for w in cycles[k]], (-1, 3))
    # A date has a trend beside its cycles. A periodic column has to join up.
    periodic = [k for k in cycles if k not in table.source.dates]
    source, (number, level, score, wave, flag) = _arrange(
        np.setdiff1d(np.flatnonzero(sizes == 0), periodic),
        [k for k, pool in pools.items() for _ in range(pool.max() + 1)],
        [k for k, _ in runs],
        waves[:, 0],
        np.flatnonzero(spread[-1] > FEW),
    )
    slots = [np.where(p < 0, -1, p + source.searchsorted(k)) for k, p in pools.items()]
    bounds, values = np.vstack([ends, low, high]), [r for _, r in runs]
    middle = low[wave[1]] / 2 + high[wave[1]] / 2
    shapes = [waves[:, 1].copy(), waves[:, 2].astype(np.int64), middle]
    starts, offsets = np.cumsum([0, *map(len, values)]), np.cumsum([0, *sizes])
    plain = Encoding(
        Numbers(*number, *bounds.take(number[1], 1), *np.zeros(number.shape)),
        Waves(*wave, *ends.take(wave[1], 1), *shapes),
        MissingFlags(*flag, *ends.take(flag[1], 1)),
        Scores(score[0], score[1], np.hstack([[], *values]), starts),
        Levels(level[0], level[1], np.hstack([source[:0], *slots]), offsets),
        mean[source],
        scales(*spread)[source],
    )
    return plain if len(number[0]) == len(source) else standardised(plain, table)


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
    cells = np.array(cells, float)
    for k in np.flatnonzero(np.isfinite([low, high]).any(axis=0)):
        cells[k, (cells[k] < low[k]) | (cells[k] > high[k])] = np.nan
    return cells


def _waves(table: TrainingSet, fences: Array) -> dict[int, list[Wave]]:
    """Return the waves of each date, time of day and periodic column."""
    source, found = table.source, {}
    clocks = {k: DAY for k, kind in source.times.items() if kind == TIME_OF_DAY}
    clocks = {k: day for k, day in clocks.items() if not source.monotone[k]}
    for k, dates in table.distinct_dates().items():
        known = dates[dates == dates.clip(*fences[:, k])]
        found[k] = calendar_waves(known, table.n_rows)
    for k, period in (clocks | {**source.periods}).items():
        cells = fenced(table.first_cells(k)[None], *fences[:, [k]])[0]
        found[k] = periodic_waves(cells, period, table.n_rows)
    return found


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
        common &= counts.round(6) * most > counts.sum()
    numbers = np.where(common, np.cumsum(common) - 1, common.sum())
    return numbers - (numbers.max() == 1)  # Of two levels, one says all.
