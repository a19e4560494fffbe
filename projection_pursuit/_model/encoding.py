"""The fitted map from a table of numbers to encoded columns, as plain data."""

from dataclasses import dataclass

import numpy as np

from .._utils.arrays import Array
from .._utils.jit import kernel

#: What an encoded column says of its input column: its value, whether its category is
#: of one level, whether it is missing, a score of its category, or a wave of a cycle.
NUMBER, LEVEL, GAP, SCORE, CYCLE = 0, 1, 2, 3, 4

Category = str | float
#: For each input column its categories, or None if it holds numbers.
Categories = tuple[tuple[Category, ...] | None, ...]


@dataclass(frozen=True)
class Encoding:
    """The steps from raw cells to encoded ones. Arrays are (encoded columns,).

    A raw cell is a number, the seconds of a time, the index of a category, or NaN for a
    gap. Each encoded column reads the input column `source`, and by its `kind` takes:

    - NUMBER: none, if the cell is a gap or outside the fences (a faulty reading). Else
      the cell clipped to [low, high] and, if `width` is positive, warped to
      `sign(u) * log(1 + |u|)` with `u = (clipped - origin) / width`.
    - LEVEL: none, if the cell is not the index of a category. Else 1 if that category's
      slot is this encoded column, and 0 if not.
    - GAP: 1 if the cell is a gap or outside the fences, and 0 if not.
    - SCORE: none, as for LEVEL. Else the category's entry in this column's run of `scores`.
    - CYCLE: none, as for NUMBER. Else, with `t = 2 pi cell / period` and `h = harmonic`,
      `cos(h t)` if h is positive and `sin(-h t)` if not. Other kinds have `period` 0.

    The result is `(value - mean) / scale`, or 0 without a value. A constant column has
    `scale` infinity. Input column k has the slots `slots[offsets[k]:offsets[k + 1]]`,
    one for each category; -1 is no column.
    """

    source: Array
    kind: Array
    offsets: Array  # (input columns + 1,)
    slots: Array  # (all categories,)
    fence_low: Array
    fence_high: Array
    low: Array
    high: Array
    origin: Array
    width: Array
    period: Array
    harmonic: Array
    mean: Array
    scale: Array
    scores: Array  # a run for each SCORE column, with an entry for each category

    def encode(self, raw: Array, blank: float = 0.0) -> Array:
        """Encode raw cells (input columns, rows), with `blank` where there is no value."""
        encoded = np.empty((len(self.source), raw.shape[1]))
        _encode(
            np.asarray(raw, dtype=float),
            (self.source, self.kind, self.offsets, self.slots),
            self.scores,
            (self.fence_low, self.fence_high, self.low, self.high),
            (self.origin, self.width, self.mean, self.scale),
            (self.period, self.harmonic),
            blank,
            encoded,
        )
        return encoded

    def derivatives(self, raw: Array) -> Array:
        """Return the derivative of each encoded cell in its raw cell."""
        cells = raw[self.source]
        low = np.maximum(self.low, self.fence_low)[:, None]
        high = np.minimum(self.high, self.fence_high)[:, None]
        moving = (self.kind == NUMBER)[:, None] & (cells >= low) & (cells <= high)
        slopes, warped = np.ones(cells.shape), self.width > 0
        distances = np.abs(cells[warped] - self.origin[warped, None])
        slopes[warped] = 1 / (self.width[warped, None] + distances)
        for e in np.flatnonzero(self.kind == CYCLE):
            own, period, harmonic = (
                cells[e].astype(float),
                self.period[e],
                self.harmonic[e],
            )
            moving[e] = (own >= self.fence_low[e]) & (own <= self.fence_high[e])
            slopes[e] = -2 * np.pi * harmonic / period * wave(own, period, -harmonic)
        return np.where(moving, slopes / self.scale[:, None], 0.0)

    def decode(self, e: int, encoded: Array) -> Array:
        """Return the raw cells that NUMBER column e takes to these values."""
        cells = self.mean[e] + self.scale[e] * encoded
        if self.width[e] > 0:
            u = np.copysign(np.expm1(np.abs(cells)), cells)
            cells = self.origin[e] + self.width[e] * u
        return cells

    def slots_of(self, k: int) -> Array:
        """Return the slot of each category of input column k."""
        return self.slots[self.offsets[k] : self.offsets[k + 1]]

    def level_sizes(self, k: int) -> Array:
        """Count, for each category of input column k, those that share its slot."""
        slots = self.slots_of(k) + 1
        return np.bincount(slots)[slots]

    def score_runs(self) -> dict[int, slice]:
        """Return the part of `scores` that belongs to each SCORE column."""
        columns = np.flatnonzero(self.kind == SCORE)
        ends = np.append(
            0, np.diff(self.offsets)[self.source[columns]].cumsum()
        ).tolist()
        return dict(zip(columns.tolist(), map(slice, ends, ends[1:]), strict=True))

    def has_cycles(self) -> Array:
        """Return the mask of the input columns that have a CYCLE column."""
        return np.bincount(self.source, self.kind == CYCLE, len(self.offsets) - 1) > 0

    def parts(self) -> Array:
        """Number each encoded column's part: its cycle, or the rest of its input column."""
        pairs = np.column_stack([self.source, self.period])
        return np.unique(pairs, axis=0, return_inverse=True)[1].ravel()

    def is_rank(self, e: int) -> bool:
        """Say whether SCORE column e holds the ranks of an ordered category."""
        own = np.sort(self.scores[self.score_runs()[e]])
        return np.array_equal(own, np.arange(len(own)))

    def between_levels(self, changes: Array) -> Array:
        """Strip `changes` of weights (terms, columns, k) of what all levels have in common.

        That part moves no projection, and would pass for doubt about every level.
        """
        changes = changes.copy()
        is_level = (self.kind == LEVEL) & np.isfinite(self.scale)
        for k in np.flatnonzero(np.bincount(self.source, is_level) > 1):
            own = is_level & (self.source == k)
            scales = self.scale[own, None]
            changes[:, own] -= scales * np.mean(
                changes[:, own] / scales, axis=1, keepdims=True
            )
        return changes

    def variances(self, directions: Array) -> Array:
        """Return the variance of each input column's part in each projection."""
        starts = np.searchsorted(self.source, np.arange(len(self.offsets) - 1))
        # A column's levels exclude each other, and so are negatively correlated.
        shares = np.where(self.kind == LEVEL, self.mean, 0.0).clip(0, 1 - 1e-12)
        roots = np.sqrt(shares / (1 - shares))
        own = np.add.reduceat(directions**2 * (1 + roots**2), starts, axis=1)
        return np.maximum(
            own - np.add.reduceat(directions * roots, starts, axis=1) ** 2, 0
        )


@kernel
def wave(cells: Array, period: float, harmonic: int) -> Array:
    """Return the value of a CYCLE column at each of the cells."""
    values, sine = np.empty(len(cells)), harmonic < 0
    for i in range(len(cells)):
        angle = 2 * np.pi * abs(harmonic) * (cells[i] % period / period)
        values[i] = np.sin(angle) if sine else np.cos(angle)
    # Values that are equal but for rounding must be equal, or ranks would tell them apart.
    return np.rint(values * 2.0**36) / 2.0**36


@kernel
def _encode(
    raw: Array,
    layout: tuple[Array, ...],
    scores: Array,
    limits: tuple[Array, ...],
    units: tuple[Array, ...],
    waves: tuple[Array, Array],
    blank: float,
    encoded: Array,
) -> None:
    source, kind, offsets, slots = layout
    run = 0
    for e in range(len(source)):
        cells, out = raw[source[e]], encoded[e]
        fence_low, fence_high = limits[0][e], limits[1][e]
        low, high = limits[2][e], limits[3][e]
        origin, width, mean, scale = units[0][e], units[1][e], units[2][e], units[3][e]
        if kind[e] == GAP:
            for i in range(len(cells)):
                sound = (cells[i] >= fence_low) & (cells[i] <= fence_high)
                out[i] = (1 - sound - mean) / scale
        elif kind[e] == CYCLE:
            values = wave(cells, waves[0][e], waves[1][e])
            for i in range(len(cells)):
                sound = (cells[i] >= fence_low) & (cells[i] <= fence_high)
                out[i] = (values[i] - mean) / scale if sound else blank
        elif kind[e] != NUMBER:
            first = offsets[source[e]]
            count = offsets[source[e] + 1] - first
            for i in range(len(cells)):
                out[i] = blank
                if 0 <= cells[i] < count:
                    code = int(cells[i])
                    value = (
                        scores[run + code]
                        if kind[e] == SCORE
                        else slots[first + code] == e
                    )
                    out[i] = (value - mean) / scale
            run += count * (kind[e] == SCORE)
        else:
            for i in range(len(cells)):
                out[i] = min(max(cells[i], low), high)
            if width > 0:
                for i in range(len(cells)):
                    u = (out[i] - origin) / width
                    out[i] = np.copysign(np.log(1 + abs(u)), u)
            for i in range(len(cells)):
                sound = (cells[i] >= fence_low) & (cells[i] <= fence_high)
                out[i] = (out[i] - mean) / scale if sound else blank
