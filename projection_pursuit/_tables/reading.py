"""Read a data frame or an array as a table of numbers.

A category becomes its index in the column's sorted list, or -1 if it is not listed. A gap
becomes NaN. A column that is empty in training lists no category, and so may hold anything.
"""

import warnings
from collections import Counter
from collections.abc import Sequence
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from sklearn.utils import check_array

from .._model.encoding import Categories, Category
from .._utils.arrays import Array
from .._utils.validation import FLOATS
from .disguises import disguise
from .levels import Matcher, listed, plain

#: If a column has this many cells and none is of a known level, something is amiss.
MANY_UNSEEN = 20
_FLOAT_TYPES = {"Float16": np.float16, "Float32": np.float32, "Float64": np.float64}


class Table:
    """A user's table, checked to be two-dimensional and dense.

    Unless `mixed`, whatever is not a data frame must hold numbers alone.
    """

    names: Sequence[Any]

    def __init__(self, X: Any, *, mixed: bool) -> None:
        frame = (
            None if isinstance(X, np.ndarray) else nw.from_native(X, pass_through=True)
        )
        if isinstance(frame, nw.LazyFrame):
            raise TypeError(
                "X is a lazy frame. Collect it, or for Dask use projection_pursuit.dask."
            )
        self.frame = frame if isinstance(frame, nw.DataFrame) else None
        if self.frame is not None:
            self.native = X
            self.names, self.dtypes = self.frame.columns, self.frame.schema.dtypes()
            self.shape = self.frame.shape
            if 0 in self.shape:
                raise ValueError(f"X needs a row and a column, got shape {self.shape}.")
            return
        dtype = (object if isinstance(X, list) else None) if mixed else FLOATS
        try:
            self.array = check_array(
                X, dtype=dtype, ensure_all_finite=False, input_name="X"
            )
        except ValueError as error:
            if not mixed and "could not convert string" in str(error):
                table = Table(X, mixed=True)
                table.numbers((None,) * table.shape[1])  # This names the column.
            raise
        self.native, self.shape = self.array, self.array.shape
        self.names = range(self.shape[1])

    def categories(self, chosen: Any, kept: Array) -> Categories:
        """List the categories, in the `kept` rows, of the columns that are `chosen`."""
        inferred = isinstance(chosen, str) and chosen == "from_dtype"
        marked, first = _mask(None if inferred else chosen, self.names), kept.argmax()
        row = slice(int(first), int(first) + 1)
        (firsts,) = (
            self.array[row].tolist() if self.frame is None else self.frame[row].rows()
        )

        def levels(k: int) -> tuple[Category, ...] | None:
            if plain(firsts[k]) is None and self._missing(k)[kept].all():
                return ()
            if marked[k]:
                return self._listed(k, self._counts(k, kept))
            return self._inferred(k, kept) if inferred else None

        return tuple(map(levels, range(self.shape[1])))

    def numbers(self, categories: Categories) -> Array:
        """Return the cells as floats (rows, columns), perhaps without a copy."""
        if all(
            levels is None or (not levels and self._missing(k).all())
            for k, levels in enumerate(categories)
        ):
            if self.frame is None and self.array.dtype in FLOATS:
                return self.array
            if self.frame is not None and all(d.is_float() for d in self.dtypes):
                floats = self.frame.to_numpy()
                if floats.dtype in FLOATS:
                    return floats
        numbers = np.empty(self.shape, order="F")
        for k, levels in enumerate(categories):
            if levels is None:
                numbers[:, k] = self._floats(k)
            elif levels:
                numbers[:, k] = self._codes(k, levels)
            else:
                numbers[:, k] = np.where(self._missing(k), np.nan, -1)
        return numbers

    def _series(self, k: int) -> nw.Series:
        assert self.frame is not None
        return self.frame.get_column(self.names[k])

    def _cells(self, k: int) -> list[Any]:
        if self.frame is None:
            return self.array[:, k].tolist()
        return self._series(k).to_list()

    def _missing(self, k: int) -> Array:
        if self._float_type(k):
            return np.isnan(self._floats(k))
        return np.array([plain(cell) is None for cell in self._cells(k)])

    def _float_type(self, k: int) -> type | None:
        """Return the type of a column of floats."""
        if self.frame is None:
            return self.array.dtype.type if self.array.dtype.kind == "f" else None
        return _FLOAT_TYPES.get(str(self.dtypes[k]))

    def _distinct(self, k: int, cells: Any) -> Counter[Any]:
        try:
            return Counter(cells)
        except TypeError as error:
            raise self._refusal(k, "lists or other containers", "Drop it") from error

    def _counts(self, k: int, kept: Array) -> Counter[Category]:
        cells, counts = self._cells(k), Counter[Any]()
        own = cells if kept.all() else np.fromiter(cells, object)[kept]
        for cell, count in self._distinct(k, own).items():
            counts[plain(cell)] += count
        del counts[None]
        return counts

    def _inferred(self, k: int, kept: Array) -> tuple[Category, ...] | None:
        if self.frame is None:
            return None
        dtype = self.dtypes[k]
        if dtype.is_numeric() or dtype.is_temporal() or dtype == nw.Boolean:
            return None
        counts = self._counts(k, kept)
        if dtype not in (nw.Categorical, nw.Enum):
            if not (texts := [cell for cell in counts if isinstance(cell, str)]):
                return None
            if found := disguise(texts):
                remedy = "Convert it to numbers or, for labels, to a categorical dtype"
                raise self._refusal(k, found, remedy)
        return self._listed(k, counts)

    def _listed(self, k: int, counts: Counter[Category]) -> tuple[Category, ...]:
        if len({isinstance(cell, str) for cell in counts}) > 1:
            raise self._refusal(k, "both text and numbers", "Convert it to one of them")
        return listed(counts)

    def _codes(self, k: int, levels: Sequence[Category]) -> Array:
        cells, matcher = self._cells(k), Matcher(levels, self._float_type(k) or float)
        codes: dict[Any, float] = dict.fromkeys(self._distinct(k, cells), np.nan)
        for cell in codes:
            if (value := plain(cell)) is None:
                continue
            if isinstance(value, str) != isinstance(levels[0], str):
                remedy = f"In fit its categories were of the type of {levels[0]!r}"
                raise self._refusal(k, repr(value), remedy)
            codes[cell], *others = matcher.find(value) or [-1]
            if others:
                remedy = (
                    f"It has lost the digits that tell {levels[int(codes[cell])]!r} from "
                    f"{levels[others[0]]!r}. Hold the column as it was held in fit"
                )
                raise self._refusal(k, repr(value), remedy)
        column = np.fromiter(map(codes.__getitem__, cells), float, len(cells))
        if np.sum(column < 0) >= MANY_UNSEEN and not np.any(column >= 0):
            warnings.warn(
                f"X has none of the levels of fit in column {self.names[k]!r}, which so "
                f"has no effect. It has {plain(cells[np.argmax(column < 0)])!r}, and fit "
                f"had levels such as {levels[0]!r}.",
                UserWarning,
                stacklevel=2,
            )
        return column

    def _floats(self, k: int) -> Array:
        if self.frame is not None:
            dtype = self.dtypes[k]
            if dtype.is_temporal():
                remedy = (
                    "Convert it to numbers, such as days since a fixed date, or drop it"
                )
                raise self._refusal(k, "dates or times", remedy)
            if dtype.is_integer():  # Arrow refuses a cast that rounds.
                return np.asarray(self._series(k).to_numpy(), dtype=float)
            if dtype.is_numeric() or dtype == nw.Boolean:
                return self._series(k).cast(nw.Float64).to_numpy()
        elif self.array.dtype.kind in "biuf":
            return self.array[:, k]
        try:
            return np.array([plain(cell) for cell in self._cells(k)], dtype=float)
        except ValueError as error:
            remedy = f"Encode it as numbers, or fit with it as a category ({error})"
            raise self._refusal(k, "text", remedy) from error

    def _refusal(self, k: int, found: str, remedy: str) -> ValueError:
        return ValueError(f"X has {found} in column {self.names[k]!r}. {remedy}.")


def refuse_infinity(numbers: Array, names: Sequence[Any]) -> None:
    """Name the first column of `numbers` (rows, columns) that holds an infinity."""
    for start in range(0, len(numbers), 4096):
        if (infinite := np.isinf(numbers[start : start + 4096])).any():
            name = names[int(infinite.any(axis=0).argmax())]
            raise ValueError(
                f"X has infinity in column {name!r}. Replace it with a number or NaN."
            )


def _mask(chosen: Any, names: Sequence[Any]) -> Array:
    """Turn `categorical_features` (None, a mask, positions or names) into a mask."""
    mask = np.zeros(len(names), dtype=bool)
    given = np.asarray([] if chosen is None else chosen)
    if given.ndim == 1 and given.dtype.kind == "b" and len(given) == len(names):
        return given
    if given.ndim != 1 or (given.size and given.dtype.kind not in "iuOU"):
        raise ValueError(
            "categorical_features must be 'from_dtype', None, or a list of positions, of "
            f"names or of {len(names)} booleans, got {chosen!r}."
        )
    known = list(range(len(names))) if given.dtype.kind in "iu" else list(names)
    for column in given.tolist():
        if column not in known:
            raise ValueError(
                f"categorical_features has {column!r}, which is no column of X."
            )
        mask[known.index(column)] = True
    return mask
