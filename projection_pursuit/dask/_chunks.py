"""The rows of Dask collections, as delayed chunks that belong together."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import partial, reduce
from itertools import pairwise
from typing import Any

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
from dask.delayed import Delayed

from ._graph import SharedGraph

#: Results that one task combines.
FAN_IN = 8

_REMEDY = (
    "Cut them from one Dask DataFrame, without converting or persisting them one by one; "
    "or persist that frame first."
)

#: How Python prints what is not text. Only a time of day has an hour such as "09".
_PRINTED = {
    "booleans": r"True|False",
    "numbers": r"-?(0|[1-9]\d*)(\.\d+)?([eE][+-]\d+)?",
    "durations": r"(-?\d+ days?,? \+?\d\d?|\d|[12]\d):\d\d:[\d.]+",
    "zoned dates": r"\d{4}-\d\d-\d\d [\d:.]+[+-][\d:]+",
}
TEXT_REMEDY = (
    "Dask turns columns of objects into text. Give such a column a dtype first, or make "
    "the frame under dask.config.set({'dataframe.convert-string': False})."
)


def refuse_printed(X: Any) -> None:
    """Refuse text that Dask may have made of objects, which pandas would read otherwise."""
    for name, column in X.items() if isinstance(X, pd.DataFrame) else ():
        if column.dtype != pd.StringDtype("pyarrow"):
            continue
        texts = column.dropna().unique()
        for what, pattern in _PRINTED.items():
            if len(texts) and all(re.fullmatch(pattern, text) for text in texts):
                raise ValueError(
                    f"X has text in column {name!r} that may have been {what}, such as "
                    f"{texts[0]!r}. {TEXT_REMEDY} If it is text, use astype(object)."
                )


def row_chunked(X: Any) -> Any:
    """Return X with whole rows in each chunk."""
    if isinstance(X, dd.DataFrame):
        return X
    if not isinstance(X, da.Array) or X.ndim != 2:
        raise TypeError(
            f"X must be a Dask DataFrame or a two-dimensional Dask array, got {X!r:.80}."
        )
    return X if X.numblocks[1] == 1 else X.rechunk({1: -1})


def paired_chunks(X: Any, **others: Any) -> list[Delayed]:
    """Return, for each chunk of X, a delayed dict of the same rows of all collections.

    Its keys are "X" and the names of those `others` that are not None.
    """
    collections = {"X": row_chunked(X)}
    for name, values in others.items():
        if values is not None:
            collections[name] = _collection(values, name, collections["X"])
    graph = SharedGraph(collections)
    parts = graph.chunks
    sizes = {name: _known_sizes(values) for name, values in collections.items()}

    def alike(name: str) -> bool:
        if sizes[name] and sizes["X"]:
            return sizes[name] == sizes["X"]
        return len(parts[name]) == len(parts["X"])

    recut = [name for name in parts if not alike(name)]
    for name in parts:
        if graph.apart(name, "X", name in recut):
            raise ValueError(f"X and {name} were shuffled into other chunks. {_REMEDY}")
    for name in recut:
        for key in "X", name:
            sizes[key] = sizes[key] or dask.compute(*map(dask.delayed(len), parts[key]))
        _check_length(sum(sizes["X"]), name, sum(sizes[name]))
        parts[name] = _recut(parts[name], sizes[name], sizes["X"])
    pair = dask.delayed(partial(_paired, list(parts), recut))
    return [pair(*chunks) for chunks in zip(*parts.values(), strict=True)]


def joined(parts: Sequence[Any]) -> Any:
    """Join the rows of arrays, or of pandas objects."""
    parts = [part for part in parts if len(part)] or parts[:1]
    if isinstance(first := parts[0], pd.DataFrame):
        # Parts that know different categories would lose that dtype.
        categorical = dict.fromkeys(first.select_dtypes("category"), "category")
        return pd.concat(parts).astype(categorical)
    return pd.concat(parts) if isinstance(first, pd.Series) else np.concatenate(parts)


def combined(results: Sequence[Delayed], combine: Callable[[Any, Any], Any]) -> Any:
    """Compute delayed results, and combine them on the workers in a fixed order."""
    merge = dask.delayed(partial(reduce, combine))
    while len(results) > 1:
        starts = range(0, len(results), FAN_IN)
        results = [merge(results[i : i + FAN_IN]) for i in starts]
    return results[0].compute()


def _collection(values: Any, name: str, X: Any) -> Any:
    """Return `values` as a Dask collection with whole rows in each chunk."""
    if isinstance(values, dd.DataFrame | dd.Series):
        return values
    if isinstance(values, da.Array):
        return row_chunked(values) if values.ndim == 2 else values
    if not (sizes := _known_sizes(X)):
        raise TypeError(
            f"{name} must be a Dask collection, as X's chunks have unknown sizes."
        )
    values = np.asarray(values)
    _check_length(len(X), name, len(values))
    return da.from_array(values, chunks=(sizes, *values.shape[1:]))


def _known_sizes(values: Any) -> tuple[int, ...]:
    known = isinstance(values, da.Array) and not np.isnan(values.shape[0])
    return values.chunks[0] if known else ()


def _check_length(n_rows: int, name: str, length: int) -> None:
    if length != n_rows:
        raise ValueError(f"X has {n_rows} rows, but {name} has {length}.")


def _recut(
    parts: Sequence[Delayed], sizes: Sequence[int], wanted: Sequence[int]
) -> list[Delayed]:
    """Cut the rows of `parts`, which have these `sizes`, into chunks of `wanted` sizes."""
    edges, chunks = np.cumsum([0, *sizes]), []
    for start, stop in pairwise(np.cumsum([0, *wanted])):
        first = np.searchsorted(edges[1:-1], start, side="right")
        last = max(first, np.searchsorted(edges[1:-1], stop))
        pieces = [
            dask.delayed(_rows)(parts[i], max(start - edges[i], 0), stop - edges[i])
            for i in range(first, last + 1)
        ]
        chunks.append(dask.delayed(joined)(pieces))
    return chunks


def _rows(part: Any, start: int, stop: int) -> Any:
    return getattr(part, "iloc", part)[start:stop]


def _paired(names: list[str], recut: list[str], *parts: Any) -> Mapping[str, Any]:
    """Name the parts of a chunk, unless they show that their rows are not the same."""
    X, named = parts[0], dict(zip(names, parts, strict=True))
    for name, part in named.items():
        if len(part) != len(X):
            raise ValueError(
                f"A chunk of X has {len(X)} rows, but that of {name} has {len(part)}. "
                + _REMEDY
            )
        if not (hasattr(X, "iloc") and hasattr(part, "iloc")):
            continue
        # Unrelated labels say nothing against chunks that were cut alike.
        if not X.index.equals(part.index) and (
            name in recut or X.index.isin(part.index).all()
        ):
            raise ValueError(
                f"X and {name} have their index in other orders. {_REMEDY}"
            )
    return named
