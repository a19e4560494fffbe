"""Which cells are the same level of a category, however they are held or spelt."""

import re
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from contextlib import suppress
from datetime import datetime
from decimal import Decimal
from functools import cached_property, partial
from numbers import Real
from typing import Any

import numpy as np

from .._model.kinds.base import Category

#: The most levels that a column lists.
MAX_LISTED = 100_000

_INTERVAL = re.compile(r"([(\[])([^,]+), ([^,]+)([)\]])")
_INSTANT = re.compile(r"\d{4}-\d\d-\d\d([T ].*)?")
_DURATION = re.compile(r"(?:(-?\d+) days?,? \+?)?(\d+):(\d\d):(\d\d(?:\.\d+)?)")


def plain(cell: Any) -> Category | None:
    """Return a cell as text, as a number, or as None for any kind of missing value."""
    if isinstance(cell, np.datetime64 | np.timedelta64):  # Finer ones become integers.
        cell = cell.astype(f"{cell.dtype.kind}8[us]")
    if isinstance(cell, np.generic):
        cell = cell.item()
    if isinstance(cell, str | int):
        return cell
    if isinstance(cell, Decimal) and cell.is_finite() and abs(cell) >= 2**53:
        return int(cell)  # A float would merge it with its neighbours.
    if isinstance(cell, Real | Decimal):
        return None if cell != cell else float(cell)
    text = str(cell)
    return None if text in ("None", "<NA>", "NaT") else text


def listed(counts: Counter[Category]) -> tuple[Category, ...]:
    """Return the sorted levels to keep, of a column with these counts of plain cells."""
    merged, spelling = Counter[Category](), dict[Hashable, Category]()
    for cell in sorted(counts):
        merged[spelling.setdefault(_meaning(cell), cell)] += counts[cell]
    # The model holds no training rows, so an ID column must leave no list behind.
    lone = sum(count == 1 for count in merged.values())
    least = 3 if lone > 0.75 * merged.total() else 0
    return tuple(cell for cell, count in merged.items() if count >= least)


class Matcher:
    """Finds the levels of `fit` that a plain cell stands for.

    `precision` is the type in which the cell's column holds floats.
    """

    def __init__(self, levels: Sequence[Any], precision: type) -> None:
        self._levels, self._precision = levels, precision
        self._exact = _positions(levels)
        self._by_type: dict[type, dict[Hashable, tuple[int, ...]]] = {}

    def _read_as(self, kind: type) -> dict[Hashable, tuple[int, ...]]:
        # Thousands of levels are slow to go through, so this waits until it is needed.
        if kind not in self._by_type:
            key = _meaning if kind is str else partial(_rounded, kind=kind)
            self._by_type[kind] = _positions(map(key, self._levels))
        return self._by_type[kind]

    @cached_property
    def _held_as(self) -> type | None:
        """The type of floats as levels, which may be all that was left of finer cells."""
        if not all(isinstance(level, float) for level in self._levels):
            return None
        single = all(_rounded(c, np.float32) == c for c in self._levels)
        return np.float32 if single else np.float64

    def find(self, cell: Any) -> tuple[int, ...]:
        """Return the positions of the levels: none if unseen, several if in doubt."""
        if isinstance(cell, str):
            return self._exact.get(cell) or self._read_as(str).get(_meaning(cell), ())
        is_float = isinstance(cell, float)
        found = (self._read_as(self._precision) if is_float else self._exact).get(cell)
        if not found and self._held_as:
            found = self._exact.get(_rounded(cell, self._held_as))
        if not found and is_float and not cell.is_integer():
            found = self._read_as(np.float32).get(cell)  # It was widened on the way.
        return found or ()


def _positions(keys: Iterable[Hashable]) -> dict[Hashable, tuple[int, ...]]:
    positions: dict[Hashable, tuple[int, ...]] = {}
    for i, key in enumerate(keys):
        positions[key] = *positions.get(key, ()), i
    return positions


def _rounded(number: float, kind: type) -> float:
    """Round to a type of float, unless the number is beyond its range."""
    largest = float(np.finfo(kind).max)
    return float(kind(number)) if abs(number) <= largest else number


def _meaning(cell: Category) -> Hashable:
    """Return the interval, instant or duration that a text spells, or else the cell.

    Levels of these types are stored as text, whose spelling depends on the dtype.
    """
    if not isinstance(cell, str):
        return cell
    with suppress(ValueError):
        if match := _INTERVAL.fullmatch(cell):
            return match[1], _end(match[2]), _end(match[3]), match[4]
        if _INSTANT.fullmatch(cell):
            # A datetime would drop the digits past microseconds.
            finer = re.search(r"\.\d{6}(\d*[1-9])", cell)
            return datetime.fromisoformat(cell), finer and finer[1]
        if match := _DURATION.fullmatch(cell):
            days, hours, minutes, seconds = map(Decimal, match.groups("0"))
            return ((days * 24 + hours) * 60 + minutes) * 60 + seconds, "seconds"
    return cell


def _end(text: str) -> Hashable:
    """Read an end of an interval, with the digits that it had before any float32."""
    try:
        number = float(text)
    except ValueError:
        return _meaning(text)
    if number.is_integer() or _rounded(number, np.float32) != number:
        return Decimal(text) if abs(number) >= 2**53 else number
    return float(str(np.float32(number)))
