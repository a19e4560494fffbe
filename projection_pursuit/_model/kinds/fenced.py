"""The encoded columns that read a cell as a number: numbers, waves, and missing values."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ..._utils.arrays import Array
from ..._utils.fields import OF_X, Field, Node
from ..._utils.jit import kernel
from ..plan import FlagCells, NumberCells, WaveCells, cast, cast_limits, unless_zero
from ..times import CALENDAR, DATES, Times
from .base import INDEX, Arrays, Categories, Kind, Units

LOW, HIGH = (Field("count", null=end, most=OF_X) for end in (-np.inf, np.inf))
FINITE = Field("count", most=OF_X)


@dataclass(frozen=True)
class Fenced(Kind):
    """Columns for which a cell outside the fences, a faulty reading, is missing."""

    fence_low: Array
    fence_high: Array

    FIELDS = Kind.FIELDS | {"fence_low": LOW, "fence_high": HIGH}

    def known(self, cells: Array) -> Array:
        """Return the mask of the raw `cells` (count, rows) that are not missing."""
        return (cells >= self.fence_low[:, None]) & (cells <= self.fence_high[:, None])

    @property
    def _arrays(self) -> Arrays:
        return self.place, self.source, self.fence_low, self.fence_high

    def _fences(
        self, kept: Array, dtype: np.dtype
    ) -> tuple[Array | None, Array | None]:
        fences = np.array([-self.fence_low, self.fence_high])[:, kept]
        # Rounded inwards, a fence lets just the same cells through.
        near = cast_limits(fences, dtype)
        near = np.where(near > fences, np.nextafter(near, -np.inf), near)
        below, above = np.isfinite(fences).any(axis=1)
        return -near[0] if below else None, near[1] if above else None

    @classmethod
    def _read(cls, node: Node, source: Array, n_categories: Array) -> Self:
        kind = cls(**node.arrays(cls.FIELDS, {"count": len(source)}))
        kind._check(node, n_categories[source] > 0)
        return kind

    def _check(self, node: Node, categorical: Array) -> None:
        node["source"].require(~categorical, "be columns without categories")


@dataclass(frozen=True)
class Numbers(Fenced):
    """The cell clipped to [low, high], and then warped if `width` is positive.

    The warp is `sign(u) * log(1 + |u|)`, with `u = (clipped - origin) / width`.
    """

    low: Array
    high: Array
    origin: Array
    width: Array

    FIELDS = Fenced.FIELDS | dict(low=LOW, high=HIGH, origin=FINITE, width=FINITE)

    def encode(self, raw: Array, units: Units, blank: float, out: Array) -> None:
        shapes = self.low, self.high, self.origin, self.width
        _encode_numbers(raw, self._arrays, shapes, units, blank, out)

    def derivatives(self, cells: Array) -> Array:
        slopes, warped = np.ones(cells.shape), self.width > 0
        distances = np.abs(cells[warped] - self.origin[warped, None])
        slopes[warped] = 1 / (self.width[warped, None] + distances)
        inside = (cells >= self.low[:, None]) & (cells <= self.high[:, None])
        return np.where(inside & self.known(cells), slopes, 0.0)

    def unwarp(self, i: int, values: Array) -> Array:
        """Return the raw cells that give column i of this kind these values."""
        if not self.width[i]:
            return values
        u = np.copysign(np.expm1(np.abs(values)), values)
        return self.origin[i] + self.width[i] * u

    def suffixes(self, categories: Categories, times: Times) -> list[str]:
        return ["=(trend)" * (times.get(k) in DATES) for k in self.source.tolist()]

    def plan(
        self, kept: Array, mean: Array, centre: Array, dtype: np.dtype
    ) -> tuple[NumberCells, Array]:
        """Return the table of the `kept` columns, and the means of its cells."""
        warped = self.width[kept] > 0
        centre = np.where(warped, self.origin[kept], centre)
        fill, rounded = mean - np.where(warped, 0, centre), cast(centre, dtype)
        ends = np.array([self.low[kept], self.high[kept]]) - centre
        clipped = np.isfinite(ends).any()
        low, high = cast_limits(ends, dtype) if clipped else (None, None)
        table = NumberCells(
            self.source[kept],
            unless_zero(rounded, dtype),
            unless_zero(centre - rounded, dtype),
            low,
            high,
            *self._fences(kept, dtype),
            unless_zero(self.width[kept], dtype),
            unless_zero(fill, dtype),
        )
        return table, fill

    def _check(self, node: Node, categorical: Array) -> None:
        super()._check(node, categorical)
        node["width"].require(self.width >= 0, "not be negative")
        node["low"].require(self.low <= self.high, "not be above high")


@dataclass(frozen=True)
class Waves(Fenced):
    """`cos(h t)` for a positive `harmonic` h, else `sin(-h t)`; t = 2 pi cell / period."""

    period: Array
    harmonic: Array
    middle: Array  # of the training cells

    FIELDS = Fenced.FIELDS | dict(period=FINITE, harmonic=INDEX, middle=FINITE)

    def encode(self, raw: Array, units: Units, blank: float, out: Array) -> None:
        shapes = self.period, self.harmonic
        _encode_waves(raw, self._arrays, shapes, units, blank, out)

    def derivatives(self, cells: Array) -> Array:
        turned = list(map(wave, cells.astype(float), self.period, -self.harmonic))
        rates = -2 * np.pi * self.harmonic / self.period
        return np.where(self.known(cells), rates[:, None] * turned, 0.0)

    def suffixes(self, categories: Categories, times: Times) -> list[str]:
        found = []
        for k, period, h in zip(self.source, self.period, self.harmonic, strict=True):
            cycle = CALENDAR.get(period, "cycle") if times.get(k) in DATES else "cycle"
            found.append(f"=({cycle} {'cos' if h > 0 else 'sin'} {abs(h)})")
        return found

    def plan(
        self, kept: Array, mean: Array, centre: Array, dtype: np.dtype
    ) -> tuple[WaveCells, Array]:
        """Return the table of the `kept` columns, and the means of its cells."""
        period, harmonic = self.period[kept], self.harmonic[kept]
        rate, phase = 2 * np.pi * np.abs(harmonic) / period, np.pi / 2 * (harmonic > 0)
        period, rate, phase, fill = cast([period, rate, phase, mean], dtype)
        fences = self._fences(kept, dtype)
        return WaveCells(self.source[kept], period, rate, phase, fill, *fences), mean

    def _check(self, node: Node, categorical: Array) -> None:
        super()._check(node, categorical)
        node["period"].require(self.period > 0, "be positive")
        node["harmonic"].require(self.harmonic != 0, "not be 0")


class MissingFlags(Fenced):
    """1 if the cell is missing, and 0 if not."""

    def encode(self, raw: Array, units: Units, blank: float, out: Array) -> None:
        _encode_flags(raw, self._arrays, units, out)

    def suffixes(self, categories: Categories, times: Times) -> list[str]:
        return ["=(missing)"] * len(self.place)

    def plan(
        self, kept: Array, mean: Array, centre: Array, dtype: np.dtype
    ) -> tuple[FlagCells, Array]:
        """Return the table of the `kept` columns, and the means of its cells."""
        return FlagCells(self.source[kept], *self._fences(kept, dtype)), mean

    def _check(self, node: Node, categorical: Array) -> None:
        """Allow any input column, for a category can be missing too."""


@kernel
def wave(cells: Array, period: float, harmonic: int) -> Array:
    """Return the value of one of `Waves` at each of the cells."""
    values, sine = np.empty(len(cells)), harmonic < 0
    for i in range(len(cells)):
        angle = 2 * np.pi * abs(harmonic) * (cells[i] % period / period)
        values[i] = np.sin(angle) if sine else np.cos(angle)
    # Values that are equal but for rounding must be equal, or ranks would tell them apart.
    return np.rint(values * 2.0**36) / 2.0**36


@kernel
def _encode_numbers(
    raw: Array, fenced: Arrays, shapes: Arrays, units: Units, blank: float, out: Array
) -> None:
    place, source, fence_low, fence_high = fenced
    lows, highs, origins, widths = shapes
    for a, e in enumerate(place):
        cells, row, mean, scale = raw[source[a]], out[e], units[0][e], units[1][e]
        low, high, origin, width = lows[a], highs[a], origins[a], widths[a]
        for i in range(len(cells)):
            row[i] = min(max(cells[i], low), high)
        if width > 0:
            for i in range(len(cells)):
                u = (row[i] - origin) / width
                row[i] = np.copysign(np.log(1 + abs(u)), u)
        low, high = fence_low[a], fence_high[a]
        for i in range(len(cells)):
            known = (cells[i] >= low) & (cells[i] <= high)
            row[i] = (row[i] - mean) / scale if known else blank


@kernel
def _encode_waves(
    raw: Array, fenced: Arrays, shapes: Arrays, units: Units, blank: float, out: Array
) -> None:
    (place, source, low, high), (period, harmonic) = fenced, shapes
    for a, e in enumerate(place):
        cells, row, mean, scale = raw[source[a]], out[e], units[0][e], units[1][e]
        values = wave(cells, period[a], harmonic[a])
        for i in range(len(cells)):
            known = (cells[i] >= low[a]) & (cells[i] <= high[a])
            row[i] = (values[i] - mean) / scale if known else blank


@kernel
def _encode_flags(raw: Array, fenced: Arrays, units: Units, out: Array) -> None:
    place, source, fence_low, fence_high = fenced
    for a, e in enumerate(place):
        cells, row, mean, scale = raw[source[a]], out[e], units[0][e], units[1][e]
        low, high = fence_low[a], fence_high[a]
        for i in range(len(cells)):
            known = (cells[i] >= low) & (cells[i] <= high)
            row[i] = (1 - known - mean) / scale
