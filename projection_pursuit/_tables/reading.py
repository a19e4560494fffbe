"""Read a data frame or an array as a table of numbers.

A category becomes its index in the column's sorted list, or -1 if it is not listed. A date,
time or duration becomes seconds, and a missing value NaN. A column that is empty in
training lists no category, and so may hold anything.
"""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from sklearn.utils import check_array

from .._model.encoding import Categories
from .._model.kinds.base import Category
from .._model.times import ZONED, Times, Zoned
from .._utils.arrays import Array
from .._utils.validation import FLOATS
from .choices import categorical_mask
from .column import Column
from .levels import plain


class Table:
    """A user's table, checked to be two-dimensional and dense.

    Unless `mixed`, whatever is not a data frame must hold numbers or times alone.
    """

    names: Sequence[Any]

    def __init__(self, X: Any, *, mixed: bool) -> None:
        frame = X if isinstance(X, np.ndarray) else nw.from_native(X, pass_through=True)
        if isinstance(frame, nw.LazyFrame):
            raise TypeError(
                "X is a lazy frame. Collect it, or for Dask use projection_pursuit.dask."
            )
        self.frame = frame if isinstance(frame, nw.DataFrame) else None
        self._columns: dict[int, Column] = {}
        if isinstance(frame, nw.DataFrame):
            self.native, self.names, self.shape = X, frame.columns, frame.shape
            if 0 in self.shape:
                raise ValueError(f"X needs a row and a column, got shape {self.shape}.")
            return
        # In one array of their own type, a list's numbers could become text or durations.
        rows = X if isinstance(X, list | tuple) else ()
        self._hold(X, None if all(isinstance(r, np.ndarray) for r in rows) else object)
        self.names = range(self.shape[1])
        if mixed or self.array.dtype.kind in "biuf":
            return
        if not any(self._column(k).starts_with_a_time() for k in self.names):
            try:
                self._hold(self.array, FLOATS)
            except ValueError:
                self.numbers((None,) * self.shape[1])  # This names the column.
                raise

    def _hold(self, X: Any, dtype: Any) -> None:
        self.array = check_array(
            X, dtype=dtype, ensure_all_finite=False, input_name="X"
        )
        self.native, self.shape, self._columns = self.array, self.array.shape, {}

    @cached_property
    def _all_numbers(self) -> bool:
        """Whether this is an array of numbers, or a frame of floats."""
        if self.frame is None:
            return self.array.dtype.kind in "biuf"
        return all(dtype.is_float() for dtype in self.frame.schema.dtypes())

    def _column(self, k: int) -> Column:
        if k not in self._columns:
            frame, name = self.frame, self.names[k]
            cells = self.array[:, k] if frame is None else frame.get_column(name)
            self._columns[k] = Column(cells, name)
        return self._columns[k]

    def categories(self, chosen: Any, kept: Array) -> Categories:
        """List the categories, in the `kept` rows, of the columns that are `chosen`."""
        inferred = isinstance(chosen, str) and chosen == "from_dtype"
        marked = categorical_mask(None if inferred else chosen, self.names)
        row = int(kept.argmax())
        first: Any = (self.array if self.frame is None else self.frame)[row : row + 1]
        (firsts,) = first.tolist() if self.frame is None else first.rows()
        may_hold_labels = inferred and not self._all_numbers

        def levels(k: int) -> tuple[Category, ...] | None:
            if plain(firsts[k]) is None and self._column(k).missing()[kept].all():
                return ()
            if marked[k] or (may_hold_labels and self._column(k).holds_labels(kept)):
                return self._column(k).levels(kept)
            return None

        return tuple(map(levels, range(self.shape[1])))

    def times(self, categories: Categories) -> Times:
        """Return the kind of each column of dates, times or durations."""
        others = [k for k, levels in enumerate(categories) if levels is None]
        return {
            k: kind
            for k in ([] if self._all_numbers else others)
            if self._column(k).starts_with_a_time()
            and (kind := self._column(k).timed[0])
        }

    def with_zones(self, times: Times, kept: Array, steady: Array) -> Times:
        """Give zoned dates their clock. The `steady` keep UTC, which never goes back."""
        return {
            k: Zoned.at(self._column(k).zone(kept))
            if kind == ZONED and not steady[k]
            else kind
            for k, kind in times.items()
        }

    def ranks(self, categories: Categories) -> dict[int, Array]:
        """Return the ranks of the `categories` of each ordered column."""
        return {
            k: ranks
            for k, levels in enumerate(categories)
            if levels and (ranks := self._column(k).ranks(levels)) is not None
        }

    def numbers(self, categories: Categories, times: Times | None = None) -> Array:
        """Return the cells as floats (rows, columns), perhaps without a copy."""
        as_they_are = (
            levels is None or (not levels and self._column(k).missing().all())
            for k, levels in enumerate(categories)
        )
        if self._all_numbers and not times and all(as_they_are):
            floats = self.array if self.frame is None else self.frame.to_numpy()
            if floats.dtype in FLOATS:
                return floats
            if self.frame is None:
                return floats.astype(float)
        numbers = np.empty(self.shape, order="F")
        for k, levels in enumerate(categories):
            column = self._column(k)
            if times and k in times:
                numbers[:, k] = column.seconds(times[k])
            elif levels is None:
                numbers[:, k] = column.floats()
            elif levels:
                numbers[:, k] = column.codes(levels)
            else:
                numbers[:, k] = np.where(column.missing(), np.nan, -1)
            del self._columns[k]  # What it has cached is as large as its cells.
        return numbers


def refuse_infinity(numbers: Array, names: Sequence[Any]) -> None:
    """Name the first column of `numbers` (rows, columns) that holds an infinity."""
    for start in range(0, len(numbers), 4096):
        if (infinite := np.isinf(numbers[start : start + 4096])).any():
            name = names[int(infinite.any(axis=0).argmax())]
            raise ValueError(
                f"X has infinity in column {name!r}. Replace it with a number or NaN."
            )
