"""Learn the encodings that a fit chooses from."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from .._core.arrays import Array
from .._core.moments import column_moments
from .._core.rows import Block
from .encoding import GAP, LEVEL, NUMBER, Encoding

#: Inputs are clipped this far beyond their training range, as a share of it.
CLIP_MARGIN = 0.25
#: A column is warped if its skewness passes SKEWED, until that is down to SYMMETRIC.
SKEWED, SYMMETRIC = 0.5, 0.2
#: Widths of the straight part of a warp, in standard deviations, gentlest first.
WARP_WIDTHS = (4.0, 2.0, 1.0, 0.5, 0.25, 0.12, 0.06)
#: A column is wild if it has a cell WILD times its 10-to-90% spread outside that
#: spread. All its cells beyond FENCE times the spread then count as faulty.
WILD, FENCE = 4.0, 1.5
#: A level or a gap needs more rows than FEW for a column of its own. Only the commonest
#: MAX_LEVELS levels of an input column get one.
FEW, MAX_LEVELS = 2.5, 100


def candidate_encodings(
    blocks: Sequence[Block], n_categories: Array
) -> Iterator[Encoding]:
    """Yield the plain encoding, then any that suit skewed or wild columns.

    Only the target can tell whether a long tail is a scale to undo, a faulty sensor or
    the signal itself, so the fit tries each. `n_categories` is 0 for a numeric column.
    """
    plain = _plain(blocks, n_categories)
    yield _with_margin(plain)

    ordered = np.sort(blocks[0].X, axis=1)[plain.source]  # Gaps sort last.
    # Counts and flags can be mostly one value, and their rare values are no faults.
    graded = (np.sum(np.diff(ordered) > 0, axis=1) >= 5) & (plain.kind == NUMBER)
    graded &= np.isfinite(plain.scale)
    warped = _warped(plain, ordered, graded)
    if warped.width.any():
        yield _with_margin(_standardised(warped, blocks))

    count = np.sum(ordered == ordered, axis=1)
    ends = np.column_stack([count // 10, count - 1 - count // 10])
    bottom, top = np.take_along_axis(ordered, ends, axis=1).T
    spread, beyond = top - bottom, np.maximum(bottom - plain.low, plain.high - top)
    wild = graded & (spread > 0) & (beyond > WILD * spread)
    if wild.any():
        fence_low = np.where(wild, bottom - FENCE * spread, -np.inf)
        fence_high = np.where(wild, top + FENCE * spread, np.inf)
        fenced = replace(plain, fence_low=fence_low, fence_high=fence_high)
        low, high, *_ = _moments(fenced, blocks)
        ordered[(ordered < low[:, None]) | (ordered > high[:, None])] = np.nan
        fenced = _warped(replace(fenced, low=low, high=high), ordered, graded)
        yield _with_margin(_standardised(fenced, blocks))


def _plain(blocks: Sequence[Block], n_categories: Array) -> Encoding:
    """Give a column to each number, each common level, the rare levels and the gaps."""
    low, high, mean, deviation, gaps = column_moments((b.X, b.weights) for b in blocks)
    offsets = np.append(0, np.cumsum(n_categories))
    slots, n_values = np.empty(offsets[-1], dtype=np.int64), np.ones_like(n_categories)
    for k in np.flatnonzero(n_categories).tolist():
        own = slots[offsets[k] : offsets[k + 1]]
        own[:] = _pool(blocks, k, len(own))
        n_values[k] = own.max() + 1
    sizes = n_values + (gaps > FEW)
    starts = np.cumsum(sizes) - sizes
    slots += np.where(slots < 0, 0, starts.repeat(n_categories))
    source = np.arange(len(sizes)).repeat(sizes)
    kind = np.where(n_categories[source], LEVEL, NUMBER)
    kind[(starts + n_values)[gaps > FEW]] = GAP

    zero, endless = np.zeros(len(source)), np.full(len(source), np.inf)
    scale = np.where(deviation > 0, deviation, np.inf)
    limits = -endless, endless, low[source], high[source]
    plain = Encoding(
        source, kind, offsets, slots, *limits, zero, zero, mean[source], scale[source]
    )
    return plain if (kind == NUMBER).all() else _standardised(plain, blocks)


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


def _moments(encoding: Encoding, blocks: Sequence[Block]) -> tuple[Array, ...]:
    """Return the moments of the encoded values before they are standardised."""
    bare = replace(encoding, mean=0 * encoding.mean, scale=np.ones(len(encoding.mean)))
    return column_moments((bare.encode(b.X, np.nan), b.weights) for b in blocks)


def _standardised(encoding: Encoding, blocks: Sequence[Block]) -> Encoding:
    _, _, mean, deviation, _ = _moments(encoding, blocks)
    return replace(
        encoding, mean=mean, scale=np.where(deviation > 0, deviation, np.inf)
    )


def _with_margin(encoding: Encoding) -> Encoding:
    """Widen the clipping range by its margin, which is measured after any warp."""
    ends, warped = np.array([encoding.low, encoding.high]), encoding.width > 0
    origin, width = encoding.origin[warped], encoding.width[warped]
    u = (ends[:, warped] - origin) / width
    ends[:, warped] = np.copysign(np.log1p(np.abs(u)), u)
    ends += (ends[1] - ends[0]) * [[-CLIP_MARGIN], [CLIP_MARGIN]]
    u = ends[:, warped]
    ends[:, warped] = origin + width * np.copysign(np.expm1(np.abs(u)), u)
    return replace(encoding, low=ends[0], high=ends[1])


def _warped(encoding: Encoding, sample: Array, eligible: Array) -> Encoding:
    """Give each skewed column the gentlest logarithm that makes it about symmetric."""
    columns = np.flatnonzero(eligible & (encoding.high > encoding.low))
    low, high = encoding.low[columns], encoding.high[columns]
    unit = (sample[columns] - low[:, None]) / (high - low)[:, None]
    skewness, deviation = _skewness(unit)
    origin, width = np.zeros((2, len(eligible)))
    origin[columns] = np.where(skewness > 0, low, high)
    unit = np.where(skewness[:, None] > 0, unit, 1 - unit)
    pending = np.flatnonzero(np.abs(skewness) > SKEWED)
    for share in WARP_WIDTHS:
        if not len(pending):
            break
        widths = share * deviation[pending]
        width[columns[pending]] = widths * (high - low)[pending]
        pending = pending[
            _skewness(np.log1p(unit[pending] / widths[:, None]))[0] > SYMMETRIC
        ]
    return replace(encoding, origin=origin, width=width)


def _skewness(values: Array) -> tuple[Array, Array]:
    """Return the skewness and standard deviation of each row, less its gaps."""
    known = values == values
    count = known.sum(axis=1)
    centred = np.where(known, values, 0.0)
    centred -= (centred.sum(axis=1) / count)[:, None]
    centred *= known
    squares = centred * centred
    deviation = np.sqrt(squares.sum(axis=1) / count)
    return np.vecdot(squares, centred) / count / (deviation**3 + 1e-300), deviation
