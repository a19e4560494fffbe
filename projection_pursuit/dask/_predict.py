"""Lazy predictions."""

from copy import copy
from types import SimpleNamespace
from typing import Any

import dask
import dask.array as da
import numpy as np
import pandas as pd
from dask.dataframe.utils import make_meta

from .._base import BaseProjectionPursuit
from .._utils.arrays import Array
from ._chunks import TEXT_REMEDY, row_chunked


def predict(estimator: BaseProjectionPursuit, X: Any) -> Any:
    """Apply `estimator.predict` to each chunk, once the result is computed.

    Parameters
    ----------
    estimator : ProjectionPursuitRegressor or ProjectionPursuitClassifier
        A fitted estimator.
    X : Dask array or DataFrame of shape (n_samples, n_features)
        The rows.

    Returns
    -------
    Dask array, Series or DataFrame
        The predictions: an array for an array, and else with the index of `X`.
    """
    fitted, X = estimator._fitted, row_chunked(X)
    if X.shape[1] != estimator.n_features_in_:
        raise ValueError(
            f"X has {X.shape[1]} columns, but had {estimator.n_features_in_} in fit."
        )
    outputs = () if fitted.single_output else fitted.model.intercept.shape
    empty = getattr(estimator, "classes_", np.empty((0, *outputs)))[:0]
    # As one node of the graph, the model reaches each worker once and not with each task.
    job = dask.delayed(SimpleNamespace(model=copy(estimator), empty=empty))
    if not isinstance(X, da.Array):
        meta = _frame(empty, make_meta(X).index)
        return X.map_partitions(_labelled, job, meta=meta)
    chunks = X.chunks[:1] + tuple((size,) for size in empty.shape[1:])
    dropped = [1] if empty.ndim == 1 else []
    return X.map_blocks(_predicted, job, chunks=chunks, drop_axis=dropped, meta=empty)


def _predicted(X: Any, job: SimpleNamespace) -> Array:
    return job.model.predict(X) if len(X) else job.empty


def _labelled(X: pd.DataFrame, job: SimpleNamespace) -> Any:
    try:
        return _frame(_predicted(X, job), X.index)
    except ValueError as error:
        error.add_note(TEXT_REMEDY)
        raise


def _frame(values: Array, index: pd.Index) -> Any:
    return (pd.Series if values.ndim == 1 else pd.DataFrame)(values, index)
