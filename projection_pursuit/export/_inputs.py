"""An encoding as the tables by which C and ONNX read a raw row, and sums of what they read.

A row is read into *cells*, one for each number, wave, gap and score that is used, and into
a row of effects for each column whose levels are used. Scaling is folded into the weights.
A table that would change nothing is None.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .._model.encoding import CYCLE, GAP, LEVEL, NUMBER, SCORE, Encoding
from .._utils.arrays import Array
from ._dtypes import cast, cast_limits


class Numbers(NamedTuple):
    """Numeric columns, each centred, clipped and warped."""

    column: Array
    centre: Array | None
    rest: Array | None  # what the type could not hold of the centre
    low: Array | None = None  # from the centre
    high: Array | None = None
    fence_low: Array | None = None
    fence_high: Array | None = None
    width: Array | None = None
    fill: Array | None = None  # the cell for a gap, if not 0


class Waves(NamedTuple):
    """Columns whose cell is `sin(rate * fmod(x, period) + phase)`, or `fill` for a gap."""

    column: Array
    period: Array
    rate: Array
    phase: Array
    fill: Array
    fence_low: Array | None
    fence_high: Array | None


class Gaps(NamedTuple):
    """Columns whose cell is 1 if they are missing or outside their fences, and else 0."""

    column: Array
    fence_low: Array | None
    fence_high: Array | None


class Lookup(NamedTuple):
    """Categorical columns, whose category i gives entry `first + i` of `table`."""

    column: Array
    first: Array
    size: Array  # the number of categories
    table: Array


class Inputs(NamedTuple):
    """What is read of a raw row. A category that is not listed adds nothing."""

    numbers: Numbers | None
    waves: Waves | None = None
    gaps: Gaps | None = None
    scores: Lookup | None = None
    levels: Lookup | None = None  # of rows of effects

    @property
    def columns(self) -> Array:
        """The input columns that are read."""
        return _columns(self.numbers, self.waves, self.gaps, self.scores, self.levels)

    @property
    def categorical(self) -> Array:
        """The input columns whose categories are looked up."""
        return _columns(self.scores, self.levels)


class Sums(NamedTuple):
    """For each term, `bias + cells @ weight` and the chosen rows of `effect`."""

    bias: Array
    weight: Array | None  # (cells, terms)
    effect: Array | None = None  # (rows of effects, terms)


class Reader:
    """Reads the `used` columns of an encoding, and restates what is computed from them.

    A number that is not warped is measured from its entry of `centres`, or else its mean.

    Attributes
    ----------
    inputs : Inputs
    encoded : (cells,)
        The encoded column of each cell, which is `(cell - shift) / scale`.
    """

    def __init__(
        self,
        encoding: Encoding,
        used: Array,
        dtype: np.dtype,
        centres: Array | None = None,
    ) -> None:
        self.encoding, self.dtype = encoding, dtype
        used = used & np.isfinite(encoding.scale)
        numbers, waves, gaps, scores, self._levels = (
            np.flatnonzero(used & (encoding.kind == kind))
            for kind in (NUMBER, CYCLE, GAP, SCORE, LEVEL)
        )
        centres = encoding.mean if centres is None else centres
        warped = encoding.width[numbers] > 0
        centre = np.where(warped, encoding.origin[numbers], centres[numbers])
        fill = encoding.mean[numbers] - np.where(warped, 0, centre)
        self.encoded = np.concatenate([numbers, waves, gaps, scores])
        self.shift = np.concatenate(
            [fill, encoding.mean[waves], encoding.mean[gaps], np.zeros(len(scores))]
        )
        self.scale = encoding.scale[self.encoded]

        runs, source = encoding.score_runs(), encoding.source
        tables = [
            cast(encoding.scores[runs[e]] - encoding.mean[e], dtype)
            for e in scores.tolist()
        ]
        # Categories that share a slot, as the rare ones do, share a row of effects.
        self._slots, rows, n_rows = dict[int, Array](), [], 0
        for k in np.unique(source[self._levels]).tolist():
            self._slots[k], own = np.unique(encoding.slots_of(k), return_inverse=True)
            rows.append(n_rows + own)
            n_rows += len(self._slots[k])
        self.inputs = Inputs(
            self._numbers(numbers, centre, fill) if len(numbers) else None,
            self._waves(waves) if len(waves) else None,
            Gaps(source[gaps], *self._fences(gaps)) if len(gaps) else None,
            _lookup(source[scores], tables),
            _lookup(np.array(list(self._slots)), rows),
        )

    def as_cells(self, values: Array) -> Array:
        """Restate values (encoded columns, k) as those (cells, k) of the cells."""
        return values[self.encoded] * self.scale[:, None] + self.shift[:, None]

    def sums(self, weights: Array, bias: Array) -> Sums:
        """Restate `bias + encoded @ weights` in terms of what is read."""
        weight = weights[self.encoded] / self.scale[:, None]
        return self.with_effects(bias - self.shift @ weight, weight, weights)

    def with_effects(
        self,
        bias: Array,
        weight: Array,
        weights: Array,
        through: Callable[[int, Array], Array] = lambda e, values: values,
    ) -> Sums:
        """Join a sum of cells with that of the levels, which have some of the `weights`.

        The values of encoded column e pass `through` a function before they are weighed.
        """
        encoding, effects = self.encoding, []
        for k, slots in self._slots.items():
            effects.append(np.zeros((len(slots), len(bias))))
            for e in self._levels[encoding.source[self._levels] == k]:
                flags = ((slots == e) - encoding.mean[e]) / encoding.scale[e]
                unlisted = through(e, np.zeros(1))
                effects[-1] += np.outer(through(e, flags) - unlisted, weights[e])
                bias = bias + unlisted * weights[e]
        return Sums(
            cast(bias, self.dtype),
            _unless_zero(weight, self.dtype),
            _unless_zero(np.vstack(effects), self.dtype) if effects else None,
        )

    def _numbers(self, kept: Array, centre: Array, fill: Array) -> Numbers:
        encoding, dtype = self.encoding, self.dtype
        numbers = _centred(encoding.source[kept], centre, dtype)
        ends = np.array([encoding.low[kept], encoding.high[kept]]) - centre
        if np.isfinite(ends).any():
            low, high = cast_limits(ends, dtype)
            numbers = numbers._replace(low=low, high=high)
        fence_low, fence_high = self._fences(kept)
        return numbers._replace(
            fence_low=fence_low,
            fence_high=fence_high,
            width=_unless_zero(encoding.width[kept], dtype),
            fill=_unless_zero(fill, dtype),
        )

    def _waves(self, kept: Array) -> Waves:
        encoding = self.encoding
        period, harmonic = encoding.period[kept], encoding.harmonic[kept]
        rate, phase = 2 * np.pi * np.abs(harmonic) / period, np.pi / 2 * (harmonic > 0)
        period, rate, phase, fill = (
            cast(own, self.dtype) for own in (period, rate, phase, encoding.mean[kept])
        )
        return Waves(
            encoding.source[kept], period, rate, phase, fill, *self._fences(kept)
        )

    def _fences(self, kept: Array) -> tuple[Array | None, Array | None]:
        fences = np.array([-self.encoding.fence_low, self.encoding.fence_high])[:, kept]
        # Rounded inwards, a fence lets just the same cells through.
        near = cast_limits(fences, self.dtype)
        near = np.where(near > fences, np.nextafter(near, -np.inf), near)
        below, above = np.isfinite(fences).any(axis=1)
        return -near[0] if below else None, near[1] if above else None


def _centred(column: Array, centre: Array, dtype: np.dtype) -> Numbers:
    """Return columns that are only centred, in two steps so that no digit is lost."""
    rounded = cast(centre, dtype)
    return Numbers(
        column, _unless_zero(rounded, dtype), _unless_zero(centre - rounded, dtype)
    )


def _unless_zero(values: Array, dtype: np.dtype) -> Array | None:
    rounded = cast(values, dtype)
    return rounded if rounded.any() else None


def _lookup(column: Array, tables: list[Array]) -> Lookup | None:
    if not tables:
        return None
    size = np.array(list(map(len, tables)))
    return Lookup(column, size.cumsum() - size, size, np.concatenate(tables))


def _columns(*parts: Numbers | Waves | Gaps | Lookup | None) -> Array:
    return np.unique([k for part in parts if part for k in part.column]).astype(int)
