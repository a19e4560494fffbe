"""Learn the encodings that a fit chooses from."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from ..._model.encoding import GAP, LEVEL, NUMBER, Categories, Encoding
from ..._utils.arrays import Array, Mapper
from ..rows.blocks import Block
from ..rows.moments import column_moments
from .scaling import bare_moments, scales, standardised
from .warps import sorted_sample, symmetrised

#: A column is wild if it has a cell WILD times its 10-to-90% spread outside that
#: spread. All its cells beyond FENCE times the spread then count as faulty.
WILD, FENCE = 4.0, 1.5
#: A level or a gap needs more rows than FEW for a column of its own. Only the commonest
#: MAX_LEVELS levels of an input column get one.
FEW, MAX_LEVELS = 2.5, 100


def plain_encoding(
    blocks: Sequence[Block], categories: Categories, mapper: Mapper
) -> Encoding:
    """Give a column to each number, each common level, the rare levels and the gaps.

    The scales are right for the numbers alone.
    """
    n_categories = np.array([len(levels or ()) for levels in categories])
    moments = column_moments(blocks, lambda block: block.X, mapper)
    offsets = np.append(0, np.cumsum(n_categories))
    slots, n_values = np.empty(offsets[-1], dtype=np.int64), np.ones_like(n_categories)
    for k in np.flatnonzero(n_categories).tolist():
        own = slots[offsets[k] : offsets[k + 1]]
        own[:] = _pool(blocks, k, len(own))
        n_values[k] = own.max() + 1
    gapped = moments.gaps > FEW
    sizes = n_values + gapped
    starts = np.cumsum(sizes) - sizes
    slots += np.where(slots < 0, 0, starts.repeat(n_categories))
    source = np.arange(len(sizes)).repeat(sizes)
    kind = np.where(n_categories[source], LEVEL, NUMBER)
    kind[(starts + n_values)[gapped]] = GAP

    zero, endless = np.zeros(len(source)), np.full(len(source), np.inf)
    limits = -endless, endless, moments.low[source], moments.high[source]
    units = zero, zero, moments.mean[source], scales(moments)[source]
    return Encoding(source, kind, offsets, slots, *limits, *units)


def _pool(blocks: Sequence[Block], column: int, n_categories: int) -> Array:
    """Number the common categories of a column, and give the rare ones one last number."""
    counts = np.zeros(n_categories)
    for block in blocks:
        known = block.X[column] >= 0
        codes = block.X[column, known].astype(np.intp)
        counts += np.bincount(codes, block.weights[known], n_categories)
    common = counts > FEW
    common[np.argsort(-counts.round(6), kind="stable")[MAX_LEVELS:]] = False
    numbers = np.where(common, np.cumsum(common) - 1, common.sum())
    return numbers - (numbers.max() == 1)  # Of two levels, one says all.


def candidate_encodings(
    plain: Encoding, blocks: Sequence[Block], mapper: Mapper
) -> Iterator[Encoding]:
    """Yield the plain encoding, then any that suit skewed or wild columns."""
    if (plain.kind != NUMBER).any():
        plain = standardised(plain, blocks, mapper)
    yield plain

    ordered, graded = sorted_sample(plain, blocks[0])
    warped = symmetrised(plain, ordered, graded)
    if warped.width.any():
        yield standardised(warped, blocks, mapper)

    count = np.sum(ordered == ordered, axis=1)
    ends = np.column_stack([count // 10, count - 1 - count // 10])
    bottom, top = np.take_along_axis(ordered, ends, axis=1).T
    spread, beyond = top - bottom, np.maximum(bottom - plain.low, plain.high - top)
    wild = graded & (spread > 0) & (beyond > WILD * spread)
    if wild.any():
        fence_low = np.where(wild, bottom - FENCE * spread, -np.inf)
        fence_high = np.where(wild, top + FENCE * spread, np.inf)
        fenced = replace(plain, fence_low=fence_low, fence_high=fence_high)
        low, high, *_ = bare_moments(fenced, blocks, mapper)
        ordered[(ordered < low[:, None]) | (ordered > high[:, None])] = np.nan
        fenced = symmetrised(replace(fenced, low=low, high=high), ordered, graded)
        yield standardised(fenced, blocks, mapper)
