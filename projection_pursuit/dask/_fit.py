"""Search on a sample of the chunks, then finish with passes over all of them."""

from collections.abc import Iterator
from copy import copy
from functools import partial
from typing import Any, TypeVar

import dask
import numpy as np
from sklearn.base import is_classifier

from .._base import BaseProjectionPursuit
from .._core.columns.working import prepared
from .._core.fit.driver import Trained
from .._core.fit.stagewise import polish
from .._core.losses.units import TargetScale
from .._core.paths import enlarge
from .._core.rows.blocks import LARGE_BLOCK_ROWS, Block, by_column
from .._core.rows.subspace import Span
from .._model.encoding import Encoding
from .._tables.reading import Categories
from ._chunks import paired_chunks
from ._rows import RemoteRows
from ._sample import (
    Chunk,
    checked_chunk,
    draw_sample,
    sampling_rate,
    take_census,
    weighed,
)

Estimator = TypeVar("Estimator", bound=BaseProjectionPursuit)


def fit(estimator: Estimator, X: Any, y: Any, sample_weight: Any = None) -> Estimator:
    """Fit a regressor or classifier to rows that need not fit in one machine's memory.

    The encoding and the terms are found on a sample of up to 130,000 rows from all chunks.
    Ten to twenty passes over all rows then finish the fit, and only sums and a few
    thousand telling rows come back. Each pass reads the inputs anew, so if their frame
    fits in the cluster's memory, persist it before cutting `X` and `y` from it.

    Parameters
    ----------
    estimator : ProjectionPursuitRegressor or ProjectionPursuitClassifier
        The estimator, which is fitted in place.
    X : Dask array or DataFrame of shape (n_samples, n_features)
        The rows. Chunks may be empty, uneven or sorted.
    y : Dask array, Series or DataFrame
        The target, with its rows in the order of `X`.
    sample_weight : Dask array or Series, default=None
        Weights of the rows.

    Returns
    -------
    estimator
        An ordinary fitted estimator.
    """
    if not isinstance(estimator, BaseProjectionPursuit):
        raise TypeError(
            "estimator must be a projection pursuit regressor or classifier, "
            f"got {type(estimator).__name__}."
        )
    if y is None:
        raise ValueError("fit requires y to be passed, but the target y is None.")
    estimator._state = None
    estimator._settings()
    shadow: Any = copy(estimator)
    check = dask.delayed(
        partial(checked_chunk, shadow if is_classifier(shadow) else None)
    )
    chunks = list(map(check, paired_chunks(X, y=y, sample_weight=sample_weight)))

    census = take_census(chunks)
    factors = np.ones(len(census.classes))
    if is_classifier(shadow):
        shadow.classes_ = census.classes
        factors, shadow.class_weight = shadow._class_weights(census.totals), None
    counts = census.sizes @ (factors > 0)
    n_rows = int(counts.sum())
    factors = factors * n_rows / (factors @ census.totals)
    chunks = [dask.delayed(weighed)(chunk, census.classes, factors) for chunk in chunks]

    rate = sampling_rate(n_rows)
    sample = draw_sample(
        chunks, census, rate, estimator.categorical_features, estimator.random_state
    )

    def go_on(trained: Trained, categories: Categories, scale: TargetScale) -> Trained:
        encoding, span, path = trained
        read = partial(_blocks, copy(shadow), categories, scale, encoding, span)
        filled = [chunk for chunk, count in zip(chunks, counts, strict=True) if count]
        rows = RemoteRows(filled, read, n_rows, path[-1].problem.rows)
        return trained._replace(path=polish(enlarge(path, rows)))

    shadow._fit(sample.X, sample.y, sample.weights, go_on if rate < 1 else None)
    parameters = estimator.get_params()
    estimator.__dict__ = vars(shadow) | parameters
    return estimator


def _blocks(
    estimator: BaseProjectionPursuit,
    categories: Categories,
    scale: TargetScale,
    encoding: Encoding,
    span: Span,
    chunk: Chunk,
) -> Iterator[Block]:
    """Yield a chunk's rows of positive weight, in the columns and units of the fit."""
    chunk = chunk if chunk.weights.all() else chunk.take(chunk.weights > 0)
    table, target, weights, _ = estimator._read(
        chunk.X, chunk.y, chunk.weights, categories
    )
    for start in range(0, len(table), LARGE_BLOCK_ROWS):
        part = slice(start, start + LARGE_BLOCK_ROWS)
        Y = scale.apply(by_column(target.reshape(len(table), -1)[part]))
        yield prepared(encoding, span, Block(by_column(table[part]), Y, weights[part]))
