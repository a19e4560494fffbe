"""Read a data frame or an array as a table of numbers.

A category becomes its index in the column's sorted list, or -1 if it is not listed. A gap
becomes NaN.
"""

import re
from collections import Counter
from collections.abc import Sequence
from decimal import Decimal
from numbers import Real
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from sklearn.preprocessing import OrdinalEncoder
from sklearn.utils import check_array

from .._model.encoding import Categories, Category
from .._utils.arrays import Array
from .._utils.validation import FLOATS

#: The most categories that a column lists.
MAX_LISTED = 1000
_NUMBER = re.compile(
    r"[\s$€£+\-\u2212(]*[\d.,'\u2019\s]*\d\.?([eE][+\-\u2212]?\d+)?[\s$€£%)\-]*"
)
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE_FORMS = (
    r"\d{4}[-/]\d\d?[-/]\d\d?",
    r"\d\d?[-/.]\d\d?[-/.]\d{2,4}",
    rf"\d\d?[- ]{_MONTH}[- ]\d{{2,4}}",
    rf"{_MONTH} \d\d?,? \d{{4}}",
)
_DATE = re.compile(rf"\s*({'|'.join(_DATE_FORMS)})([T ].*)?", re.IGNORECASE)
_TIME = re.compile(r"\s*\d\d?:\d\d(:\d\d(\.\d+)?)?\s*([ap]m)?", re.IGNORECASE)
_DISGUISES = {"dates": _DATE, "times": _TIME, "numbers": _NUMBER}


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
        if isinstance(chosen, str) and chosen == "from_dtype":
            if self.frame is None:
                return (None,) * self.shape[1]
            return tuple(self._inferred(k, kept) for k in range(self.shape[1]))
        return tuple(
            self._listed(k, self._counts(k, kept)) if marked else None
            for k, marked in enumerate(_mask(chosen, self.names))
        )

    def numbers(self, categories: Categories) -> Array:
        """Return the cells as floats (rows, columns), perhaps without a copy."""
        if all(levels is None for levels in categories):
            if self.frame is None and self.array.dtype in FLOATS:
                return self.array
            if self.frame is not None and all(d.is_float() for d in self.dtypes):
                floats = self.frame.to_numpy()
                if floats.dtype in FLOATS:
                    return floats
        numbers = np.empty(self.shape, order="F")
        for k, levels in enumerate(categories):
            numbers[:, k] = (
                self._floats(k) if levels is None else self._codes(k, levels)
            )
        return numbers

    def _series(self, k: int) -> nw.Series:
        assert self.frame is not None
        return self.frame.get_column(self.names[k])

    def _cells(self, k: int) -> list[Any]:
        if self.frame is None:
            return self.array[:, k].tolist()
        return self._series(k).to_list()

    def _counts(self, k: int, kept: Array) -> Counter[Category]:
        cells, counts = self._cells(k), Counter[Any]()
        try:
            distinct = Counter(
                cells if kept.all() else np.fromiter(cells, object)[kept]
            )
        except TypeError as error:
            raise self._refusal(k, "lists or other containers", "Drop it") from error
        for cell, count in distinct.items():
            counts[_plain(cell)] += count
        del counts[None]
        return counts

    def _inferred(self, k: int, kept: Array) -> tuple[Category, ...] | None:
        dtype = self.dtypes[k]
        if dtype.is_numeric() or dtype.is_temporal() or dtype == nw.Boolean:
            return None
        counts = self._counts(k, kept)
        if dtype not in (nw.Categorical, nw.Enum):
            texts = [cell for cell in counts if isinstance(cell, str)]
            if not texts:
                return None
            for what, pattern in _DISGUISES.items():
                found = [text for text in texts if pattern.fullmatch(text)]
                # A few stray words, such as "n/a", do not make a measurement a category.
                if len(found) == len(texts) or len(found) > max(len(texts) / 2, 10):
                    remedy = (
                        "Convert it to numbers or, for labels, to a categorical dtype"
                    )
                    strays = [text for text in texts if not pattern.fullmatch(text)]
                    shown = " beside ".join(map(repr, found[:1] + strays[:1]))
                    raise self._refusal(k, f"{what} as text ({shown})", remedy)
        return self._listed(k, counts)

    def _listed(self, k: int, counts: Counter[Category]) -> tuple[Category, ...]:
        if len({isinstance(cell, str) for cell in counts}) > 1:
            raise self._refusal(k, "both text and numbers", "Convert it to one of them")
        if not counts:
            return ()
        distinct = np.array(list(counts), dtype=object)[:, None]
        levels = OrdinalEncoder().fit(distinct).categories_[0]
        sizes = np.array([counts[level] for level in levels])
        listed = np.argsort(-sizes, kind="stable")[:MAX_LISTED]
        # The model holds no training rows, so an ID column must leave no list behind.
        if len(levels) > sizes.sum() / 2:
            listed = listed[sizes[listed] > 2]
        return tuple(levels[np.sort(listed)])

    def _codes(self, k: int, levels: Sequence[Category]) -> Array:
        cells, index = self._cells(k), {level: i for i, level in enumerate(levels)}
        codes: dict[Any, float] = dict.fromkeys(cells, np.nan)
        for cell in codes:
            if (plain := _plain(cell)) is None:
                continue
            if levels and isinstance(plain, str) != isinstance(levels[0], str):
                remedy = f"In fit its categories were of the type of {levels[0]!r}"
                raise self._refusal(k, repr(plain), remedy)
            codes[cell] = index.get(plain, -1)
        return np.fromiter(map(codes.__getitem__, cells), float, len(cells))

    def _floats(self, k: int) -> Array:
        if self.frame is not None:
            dtype = self.dtypes[k]
            if dtype.is_temporal():
                remedy = (
                    "Convert it to numbers, such as days since a fixed date, or drop it"
                )
                raise self._refusal(k, "dates or times", remedy)
            if dtype.is_numeric() or dtype == nw.Boolean:
                return self._series(k).cast(nw.Float64).to_numpy()
        elif self.array.dtype.kind in "biuf":
            return self.array[:, k]
        try:
            return np.array([_plain(cell) for cell in self._cells(k)], dtype=float)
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


def _plain(cell: Any) -> Category | None:
    """Return a cell as text, as a number, or as None for any kind of gap."""
    if isinstance(cell, np.generic):
        cell = cell.item()
    if isinstance(cell, str | int):
        return cell
    if isinstance(cell, Real | Decimal):
        return None if cell != cell else float(cell)
    text = str(cell)
    return None if text in ("None", "<NA>", "NaT") else text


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
