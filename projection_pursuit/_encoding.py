"""From a raw table to the standardised columns that directions weigh."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ._core.arrays import Array
from ._core.rows import Block, column_ranges

#: Inputs are clipped this far beyond their training range, as a share of it.
CLIP_MARGIN = 0.25
#: A column is warped if its skewness passes SKEWED, until that is down to SYMMETRIC.
SKEWED, SYMMETRIC = 0.8, 0.2
#: Widths of the straight part of a warp, in standard deviations, gentlest first.
WARP_WIDTHS = (4.0, 2.0, 1.0, 0.5, 0.25, 0.12, 0.06)
#: A column is wild if it has a cell WILD times its 10-to-90% spread outside that
#: spread. All its cells beyond FENCE times the spread then count as faulty.
WILD, FENCE = 4.0, 1.5


@dataclass(frozen=True)
class Encoding:
    """The steps from a raw value to a standardised one. Arrays are (columns,).

    A value outside the fences is a faulty reading, and encodes as 0. Any other is clipped
    to [low, high]. If `width` is positive it is then warped to
    `sign(u) * log(1 + |u|)`, with `u = (value - origin) / width`. Last it is standardised.
    A constant column has `scale` infinity.
    """

    fence_low: Array
    fence_high: Array
    low: Array
    high: Array
    origin: Array
    width: Array
    mean: Array
    scale: Array

    def encode(self, raw: Array) -> Array:
        """Encode raw values, both (columns, rows)."""
        values = self.warp(raw)
        values -= self.mean[:, None]
        values /= self.scale[:, None]
        if np.isfinite(self.fence_low).any():
            values[self.is_faulty(raw)] = 0.0
        return values

    def warp(self, raw: Array) -> Array:
        """Clip and warp raw values, both (columns, rows)."""
        values = np.maximum(raw, self.low[:, None], order="C")
        np.minimum(values, self.high[:, None], out=values)
        warped = np.flatnonzero(self.width)
        if len(warped):
            origin, width = self.origin[warped, None], self.width[warped, None]
            values[warped] = _signed_log((values[warped] - origin) / width)
        return values

    def is_faulty(self, raw: Array) -> Array:
        """Mark the raw values (columns, rows) that are outside the fences."""
        return (raw < self.fence_low[:, None]) | (raw > self.fence_high[:, None])


def candidate_encodings(blocks: Sequence[Block]) -> Iterator[Encoding]:
    """Yield the plain encoding, then any that suit skewed or wild columns.

    Only the target can tell whether a long tail is a scale to undo, a faulty sensor or
    the signal itself, so the fit tries each.
    """
    low, high = column_ranges(block.X for block in blocks)
    sample, endless = blocks[0].X, np.full(len(low), np.inf)
    zero = np.zeros(len(low))
    plain = Encoding(-endless, endless, low, high, zero, zero, zero, endless)
    yield _standardised(plain, blocks)

    ordered = np.sort(sample, axis=1)
    tenth = sample.shape[1] // 10
    bottom, top = ordered[:, tenth], ordered[:, -1 - tenth]
    # Counts and flags can be mostly one value, and their rare values are no faults.
    graded = np.count_nonzero(np.diff(ordered), axis=1) >= 5
    warped = _warped(plain, sample, graded)
    if warped.width.any():
        yield _standardised(warped, blocks)

    spread = top - bottom
    wild = (
        graded & (spread > 0) & (np.maximum(bottom - low, high - top) > WILD * spread)
    )
    if wild.any():
        reach = np.where(wild, FENCE * spread, np.inf)
        fenced = replace(plain, fence_low=bottom - reach, fence_high=top + reach)
        median = ordered[:, [sample.shape[1] // 2]]

        def mended(raw: Array) -> Array:
            return np.where(fenced.is_faulty(raw), median, raw)

        low, high = column_ranges(mended(block.X) for block in blocks)
        narrowed = replace(fenced, low=low, high=high)
        yield _standardised(_warped(narrowed, mended(sample), graded), blocks, mended)


def mean_and_deviation(
    blocks: Sequence[Block], values: Callable[[Block], Array], low: Array, high: Array
) -> tuple[Array, Array]:
    """Return the weighted mean and standard deviation of each row of `values(block)`.

    The deviation is 0 for values that differ only by rounding.
    """
    constant = high - low <= 8 * np.finfo(float).eps * np.maximum(-low, high)
    # Sums of offsets from one value, in units of the range, neither cancel nor overflow.
    unit, anchor = np.where(constant, 1.0, high - low), values(blocks[0])[:, 0]
    n, mean, squares = 0.0, np.zeros(len(low)), np.zeros(len(low))
    for block in blocks:
        offsets = (values(block) - anchor[:, None]) / unit[:, None]
        weight = block.weights.sum()
        shift = offsets @ block.weights / weight - mean
        offsets -= (mean + shift)[:, None]
        squares += offsets**2 @ block.weights + shift**2 * n * weight / (n + weight)
        n += weight
        mean += shift * weight / n
    return anchor + mean * unit, np.where(constant, 0.0, np.sqrt(squares / n) * unit)


def _standardised(
    encoding: Encoding,
    blocks: Sequence[Block],
    mended: Callable[[Array], Array] = lambda raw: raw,
) -> Encoding:
    """Learn the mean and scale, and widen the clipping range by its margin."""
    ends = encoding.warp(np.column_stack([encoding.low, encoding.high]))
    mean, deviation = mean_and_deviation(
        blocks, lambda block: encoding.warp(mended(block.X)), *ends.T
    )
    ends += np.diff(ends) * [-CLIP_MARGIN, CLIP_MARGIN]
    warped = encoding.width > 0
    unlogged = np.copysign(np.expm1(np.abs(ends[warped])), ends[warped])
    ends[warped] = (
        encoding.origin[warped, None] + encoding.width[warped, None] * unlogged
    )
    scale = np.where(deviation > 0, deviation, np.inf)
    return replace(encoding, low=ends[:, 0], high=ends[:, 1], mean=mean, scale=scale)


def _warped(encoding: Encoding, sample: Array, eligible: Array) -> Encoding:
    """Give each skewed column the gentlest logarithm that makes it about symmetric."""
    columns = np.flatnonzero(eligible)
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
    """Return the skewness and standard deviation of each row."""
    centred = values - values.mean(axis=1, keepdims=True)
    squares = centred * centred
    deviation = np.sqrt(squares.mean(axis=1))
    return (squares * centred).mean(axis=1) / (deviation**3 + 1e-300), deviation


def _signed_log(u: Array) -> Array:
    return np.copysign(np.log1p(np.abs(u)), u)
