"""Search on a sample of the chunks, then finish with passes over all of them."""

from collections.abc import Callable, Iterator
from copy import copy
from functools import partial
from typing import Any, TypeVar

import dask
import numpy as np
from sklearn.base import clone, is_classifier

from .._base import BaseProjectionPursuit
from .._core.rows.blocks import LARGE_BLOCK_ROWS, Block, Rows, by_column
from .._core.rows.design import effective_size
from .._core.rows.source import Prepare, Source
from .._utils.arrays import Array
from ._chunks import paired_chunks
from ._rows import RemoteRows
from ._sample import Chunk, checked_chunk, draw_sample, sampling_rate, take_census

Estimator = TypeVar("Estimator", bound=BaseProjectionPursuit)


def fit(
    estimator: Estimator, X: Any, y: Any, sample_weight: Any = None, groups: Any = None
) -> Estimator:
    """Fit a regressor or classifier to rows that need not fit in one machine's memory.

    The encoding and the terms are found on a sample of up to 256,000 rows from all chunks.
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
        How much each row matters. Their scale changes nothing.
    groups : Dask array or Series, default=None
        A label for each row's subject, site or batch. Rows of one group are held out
        together, so that the fit is judged on new groups.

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
    collections = dict(y=y, sample_weight=sample_weight, groups=groups)
    estimator._fit(partial(_source, estimator, X, **collections), y)
    return estimator


def _source(estimator: Any, X: Any, **collections: Any) -> Source:
    """Count and sample the chunks, and return the sample with the way to all rows."""
    classifier = clone(estimator) if is_classifier(estimator) else None
    check = dask.delayed(partial(checked_chunk, classifier))
    chunks = list(map(check, paired_chunks(X, **collections)))
    census = take_census(chunks)
    factors = np.ones(len(census.classes))
    if classifier:
        classifier.classes_ = census.classes
        factors = classifier._class_weights(census.totals)
    counts = census.sizes @ (factors > 0)
    n_rows = int(counts.sum())
    factors = factors * n_rows / (factors @ census.totals)
    effective = float(n_rows**2 / (factors**2 @ census.squares))
    chunks = [dask.delayed(Chunk.weighed)(c, census.classes, factors) for c in chunks]

    rate = sampling_rate(n_rows)
    sample = draw_sample(
        chunks, census, rate, estimator.categorical_features, estimator.random_state
    )
    groups = None if collections["groups"] is None else sample.groups
    source = estimator._read(
        sample.X, sample.y, sample.weights, groups=groups, weighed=True
    )
    known = dict(categories=source.categories, times=source.times, weighed=True)
    read = partial(_blocks, partial(copy(estimator)._read, **known))
    filled = [chunk for chunk, count in zip(chunks, counts, strict=True) if count]

    def remote(prepare: Prepare, local: Rows) -> Rows:
        n = effective / _design_effect(sample.weights, local.n, n_rows)
        return RemoteRows(filled, partial(read, n / n_rows, prepare), n_rows, n, local)

    return source._replace(remote=remote if rate < 1 else None)


def _design_effect(weights: Array, evidence: float, n_rows: int) -> float:
    """Return how many of all rows are worth an independent one, given a sample's worth.

    In the sample, a row meets only a share of its copies and of the rest of its group.
    """
    effect = effective_size(weights) / evidence
    return min(effect, 1) + max(effect - 1, 0) * n_rows / np.count_nonzero(weights)


def _blocks(
    read: Callable[..., Source], factor: float, prepare: Prepare, chunk: Chunk
) -> Iterator[Block]:
    """Yield a chunk's rows of positive weight, in the columns and units of the fit."""
    chunk = chunk if chunk.weights.all() else chunk.take(chunk.weights > 0)
    X, y, weights, *_ = read(chunk.X, chunk.y, chunk.weights)
    Y, alone = y.reshape(len(X), -1), np.arange(len(X))
    for start in range(0, len(X), LARGE_BLOCK_ROWS):
        part = slice(start, start + LARGE_BLOCK_ROWS)
        cells, targets = by_column(X[part]), by_column(Y[part])
        yield prepare(Block(cells, targets, factor * weights[part], alone[part]))
