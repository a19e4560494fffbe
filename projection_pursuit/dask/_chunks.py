"""The rows of Dask collections, as matching chunks."""

from typing import Any

import dask.array as da
import dask.dataframe as dd
import numpy as np


def row_chunked(X: Any) -> Any:
    """Return X with whole rows in each chunk."""
    if isinstance(X, dd.DataFrame):
        return X
    if not isinstance(X, da.Array) or X.ndim != 2:
        raise TypeError(
            f"X must be a Dask DataFrame or a two-dimensional Dask array, got {X!r:.80}."
        )
    return X if X.numblocks[1] == 1 else X.rechunk({1: -1})


def chunks_of(values: Any, name: str, X: Any) -> list[Any]:
    """Return the delayed chunks of `values` that go with those of `row_chunked` X."""
    sized = isinstance(X, da.Array) and not np.isnan(X.shape[0])
    if not isinstance(values, dd.DataFrame | dd.Series):
        if not (sized or isinstance(values, da.Array)):
            raise TypeError(
                f"{name} must be a Dask collection, as X's chunks have unknown sizes."
            )
        values = (
            values
            if isinstance(values, da.Array)
            else da.from_array(np.asarray(values))
        )
        values = row_chunked(values) if values.ndim == 2 else values
        if sized and not np.isnan(values.shape[0]):
            if len(values) != len(X):
                raise ValueError(f"X has {len(X)} rows, but {name} has {len(values)}.")
            values = values.rechunk({0: X.chunks[0]})
    if values.npartitions != X.npartitions:
        raise ValueError(
            f"X has {X.npartitions} chunks of rows, but {name} has {values.npartitions}. "
            "Partition them alike."
        )
    delayed = values.to_delayed()
    return delayed if isinstance(delayed, list) else delayed.ravel().tolist()
