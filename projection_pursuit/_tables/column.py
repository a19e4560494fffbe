"""One column of a data frame or an array, read as numbers, as seconds or as levels.

Library calls do the work for each cell. Python sees only the distinct cells.
"""

import warnings
from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import datetime
from functools import cached_property
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np

from .._model.kinds.base import Category
from .._model.times import DATES, KINDS, ZONED, zone_of
from .._utils.arrays import Array
from .disguises import disguise
from .levels import MAX_LISTED, Matcher, listed, plain
from .times import (
    array_seconds,
    cell_seconds,
    is_time,
    named_zone,
    on_clock,
    parsed,
    zone_name,
)

#: If a column has this many cells and none is of a known level, something is amiss.
MANY_UNSEEN = 20
_FLOAT_TYPES = {"Float16": np.float16, "Float32": np.float32, "Float64": np.float64}


class Column:
    """The `cells` of a column, which are a series or an array, under its `name`."""

    def __init__(self, cells: Any, name: Any) -> None:
        self._cells, self._name, self._dtype = cells, name, cells.dtype
        self._in_frame = not isinstance(cells, np.ndarray)
        self._temporal = self._in_frame and self._dtype.is_temporal()
        if self._in_frame:
            self._numeric = self._dtype.is_numeric() or self._dtype == nw.Boolean
            self._float_type = _FLOAT_TYPES.get(str(self._dtype))
        else:
            self._numeric = self._dtype.kind in "biuf"
            self._float_type = self._dtype.type if self._dtype.kind == "f" else None

    @cached_property
    def _factors(self) -> tuple[list[Any], Array]:
        """The distinct cells, and each cell's place among them."""
        cells = self._cells
        try:
            if self._in_frame and cells.implementation.is_pandas():
                native = cells.to_native()
                places, distinct = native.factorize()
                if native.dtype == object and _any_zoned(distinct):
                    return native.tolist(), np.arange(len(cells))
                return [*distinct.tolist(), None], places % (len(distinct) + 1)
            if not self._in_frame and self._dtype.kind != "O":
                distinct, places = np.unique(cells, return_inverse=True)
                return list(distinct), places
            cells = cells.to_list() if self._in_frame else cells.tolist()
            index = {cell: i for i, cell in enumerate(dict.fromkeys(cells))}
        except (TypeError, NotImplementedError) as error:
            raise self._refusal("lists or other containers", "Drop it") from error
        if _any_zoned(index):
            return cells, np.arange(len(cells))
        return list(index), np.fromiter(map(index.get, cells), np.intp, len(cells))

    @cached_property
    def _plain(self) -> list[Category | None]:
        return list(map(plain, self._factors[0]))

    def _spread(self, values: Sequence[Any], dtype: type = float) -> Array:
        """Give each cell the one of `values` that belongs to its distinct cell."""
        return np.array(values, dtype=dtype)[self._factors[1]]

    def missing(self) -> Array:
        """Return the mask of the missing cells."""
        if self._numeric:
            return np.isnan(self.floats())
        if self._temporal:
            return self._cells.is_null().to_numpy()
        try:
            return self._spread([cell is None for cell in self._plain], bool)
        except ValueError:  # Containers cannot be told apart, but are not missing.
            cells = self._cells.to_list() if self._in_frame else self._cells
            return np.array([plain(cell) is None for cell in cells])

    def starts_with_a_time(self) -> bool:
        """Say whether the first cell that is not missing is a date, time or duration."""
        if self._numeric:
            return False
        cells = self._cells
        if self._in_frame:  # The rest is read only if the first cell is missing.
            (first,) = cells[:1].to_list()
            cells = cells.drop_nulls().to_list() if plain(first) is None else [first]
        return is_time(next((c for c in cells if plain(c) is not None), None))

    def holds_labels(self, kept: Array) -> bool:
        """Say whether this column of a frame holds categories, or text that is no time."""
        if not self._in_frame or self._numeric or self._temporal:
            return False
        if self._dtype in (nw.Categorical, nw.Enum):
            return True
        present = np.flatnonzero(self._rows(kept)).tolist()
        present = [i for i in present if self._plain[i] is not None]
        texts = [text for i in present if isinstance(text := self._plain[i], str)]
        if not texts or all(is_time(self._factors[0][i]) for i in present):
            return False
        if found := disguise(texts):
            raise self._refusal(*found)
        return True

    def _rows(self, kept: Array) -> Array:
        """Count the `kept` rows of each distinct cell."""
        distinct, places = self._factors
        return np.bincount(places[kept], minlength=len(distinct))

    def order(self) -> list[Any]:
        """Return the levels of an ordered category from the lowest up, or else none."""
        if not self._in_frame or self._dtype not in (nw.Categorical, nw.Enum):
            return []
        native = self._cells.to_native()
        if self._dtype == nw.Enum:  # As narwhals calls an ordered one of pandas, too.
            return list(map(plain, native.dtype.categories))
        if hasattr(getattr(native, "dtype", None), "pyarrow_dtype"):
            native = native.array.__arrow_array__()
        if getattr(getattr(native, "type", None), "ordered", False):
            return list(map(plain, native.combine_chunks().dictionary.to_pylist()))
        return []

    def levels(self, kept: Array) -> tuple[Category, ...]:
        """List the levels of the `kept` cells, and those that have a place in an order."""
        counts = Counter[Any](dict.fromkeys(self.order(), 0))
        for cell, count in zip(self._plain, self._rows(kept).tolist(), strict=True):
            if count and cell is not None:
                counts[cell] += count
        if len({isinstance(cell, str) for cell in counts}) > 1:
            raise self._refusal("both text and numbers", "Convert it to one of them")
        if len(levels := listed(counts)) > MAX_LISTED:
            remedy = f"A column may have {MAX_LISTED:,}. Merge the rarest, or drop it"
            raise self._refusal(f"{len(levels):,} levels", remedy)
        return levels

    def ranks(self, levels: Sequence[Category]) -> Array | None:
        """Return the rank, from 0, of each of the `levels` of an ordered category."""
        places = {level: i for i, level in enumerate(self.order())}
        if not places or len(levels) < 3:  # Two levels have nothing to gain.
            return None
        return np.argsort(np.argsort([places[level] for level in levels])).astype(float)

    def codes(self, levels: Sequence[Category]) -> Array:
        """Return each cell's index in `levels`: -1 if it has none, and NaN if missing."""
        matcher = Matcher(levels, self._float_type or float)

        def code(value: Category | None) -> float:
            if value is None:
                return np.nan
            if isinstance(value, str) != isinstance(levels[0], str):
                remedy = f"In fit its categories were of the type of {levels[0]!r}"
                raise self._refusal(repr(value), remedy)
            first, *others = matcher.find(value) or (-1,)
            if others:
                remedy = (
                    f"It has lost the digits that tell {levels[first]!r} from "
                    f"{levels[others[0]]!r}. Hold the column as it was held in fit"
                )
                raise self._refusal(repr(value), remedy)
            return first

        codes = self._spread(list(map(code, self._plain)))
        if np.sum(codes < 0) >= MANY_UNSEEN and not np.any(codes >= 0):
            example = self._plain[self._factors[1][np.argmax(codes < 0)]]
            warnings.warn(
                f"X has none of the levels of fit in column {self._name!r}, which so "
                f"has no effect. It has {example!r}, and fit had levels such as "
                f"{levels[0]!r}.",
                stacklevel=2,
            )
        return codes

    def floats(self) -> Array:
        """Return the cells of a column of numbers."""
        if self._numeric and not self._in_frame:
            return self._cells
        if self._numeric:
            if self._dtype.is_integer():  # Arrow refuses a cast that rounds.
                return np.asarray(self._cells.to_numpy(), dtype=float)
            return self._cells.cast(nw.Float64).to_numpy()
        if self.starts_with_a_time():
            raise self._refusal("dates or times", "The model takes numbers there")
        try:
            return self._spread(self._plain)
        except ValueError as error:
            texts = [cell for cell in self._plain if isinstance(cell, str)]
            remedy = f"Encode it as numbers, or fit with it as a category ({error})"
            raise self._refusal(*disguise(texts) or ("text", remedy)) from error

    @cached_property
    def timed(self) -> tuple[str | None, Array]:
        """The kind of time that the column holds, if any cell says, and its seconds."""
        values = self._cells.to_numpy() if self._temporal else self._cells  # in UTC
        if isinstance(values, np.ndarray) and values.dtype.kind in "mM":
            kind, seconds = array_seconds(values)
            kind = ZONED if getattr(self._dtype, "time_zone", None) else kind
            return None if np.isnan(seconds).all() else kind, seconds
        kinds, found = {}, [np.nan] * len(self._plain)
        for i, cell in enumerate(self._factors[0]):
            if self._plain[i] is None:
                continue
            try:
                kind, found[i] = cell_seconds(cell)
            except ValueError as error:
                remedy = (
                    f"The column holds times, but {error}. Convert it with "
                    "pandas.to_datetime or to_timedelta"
                )
                raise self._refusal(repr(self._plain[i]), remedy) from error
            kinds[kind] = KINDS[kind]
        if len(kinds) > 1:
            mixed = " beside ".join(sorted(kinds.values()))
            raise self._refusal(mixed, "Convert it to one of them")
        return next(iter(kinds), None), self._spread(found)

    def zone(self, kept: Array) -> str:
        """Name the zone of the `kept` cells of a column of zoned dates."""
        if self._temporal:
            cells = self._cells.drop_nulls()[:1].to_list()
        else:
            rows = np.flatnonzero(self._rows(kept)).tolist()
            cells = [self._factors[0][i] for i in rows if self._plain[i] is not None]
        first, *others = sorted({zone_name(parsed(cell).tzinfo) for cell in cells})
        remedy = "Name one, with pandas.to_datetime(..., utc=True) and tz_convert"
        if others:
            warnings.warn(
                f"Column {self._name!r} has several zones, such as {first} and "
                f"{others[0]}, so its cycles follow UTC. {remedy}.",
                stacklevel=2,
            )
            return "UTC"
        if not named_zone(first):
            raise self._refusal(f"the unknown time zone {first}", remedy)
        return first

    def seconds(self, kind: str) -> Array:
        """Return the seconds of a column that held times of this `kind` in fit."""
        held, seconds = self.timed
        zone = zone_of(kind) or "UTC"
        if held is None or held == kind:
            return seconds if zone == "UTC" else on_clock(seconds, zone)
        if held not in DATES or kind not in DATES:
            raise self._refusal(KINDS[held], f"In fit it had {KINDS[kind]}")
        warnings.warn(
            f"Column {self._name!r} had {'a' if kind == ZONED else 'no'} time zone in "
            f"fit, unlike now. Dates without one are taken to be in {zone}. If they are "
            "not, give them their zone with tz_localize.",
            stacklevel=2,
        )
        return seconds

    def _refusal(self, found: str, remedy: str) -> ValueError:
        return ValueError(f"X has {found} in column {self._name!r}. {remedy}.")


def _any_zoned(cells: Iterable[Any]) -> bool:
    """Say whether equal cells may differ: Python's equality ignores `fold` and the zone."""
    return any(isinstance(cell, datetime) and cell.tzinfo for cell in cells)
