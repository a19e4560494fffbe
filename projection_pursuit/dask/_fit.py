"""Search on a sample of the chunks, then finish with passes over all of them."""

from collections import Counter
from collections.abc import Iterator
from copy import copy
from functools import partial
from typing import Any, NamedTuple, TypeVar

import dask
import numpy as np
import pandas as pd
from sklearn.base import is_classifier
from sklearn.utils import check_consistent_length, check_random_state

from .._base import BaseProjectionPursuit
from .._core.columns.working import prepared
from .._core.fit.driver import GROWTH, Trained
from .._core.fit.stagewise import polish
from .._core.losses.units import TargetScale
from .._core.paths import enlarge
from .._core.rows.blocks import LARGE_BLOCK_ROWS, Block, by_column
from .._core.rows.subspace import Span
from .._model.encoding import Encoding
from .._tables.reading import Categories
from .._utils.arrays import Array
from .._utils.validation import check_labels, check_weights
from ._chunks import chunks_of, row_chunked
from ._rows import RemoteRows

Estimator = TypeVar("Estimator", bound=BaseProjectionPursuit)

#: The sample is a quarter of the rows, within these limits.
LEAST_SAMPLE, MOST_SAMPLE = 20_000, 130_000
#: It has at least about this many rows of each class, or all of them.
CLASS_ROWS = 200


class Chunk(NamedTuple):
    """Rows as the user holds them. `labels` are all 0 for a regressor."""

    X: Any
    y: Array
    weights: Array
    labels: Array

    def take(self, rows: Array) -> "Chunk":
        return Chunk(self.X[rows], self.y[rows], self.weights[rows], self.labels[rows])


def fit(estimator: Estimator, X: Any, y: Any, sample_weight: Any = None) -> Estimator:
    """Fit a regressor or classifier to rows that need not fit in one machine's memory.

    The encoding and the terms are found on a sample of up to 130,000 rows from all chunks.
    Ten to twenty passes over all rows then finish the fit, and only sums and a few
    thousand telling rows come back. Persist the inputs if they fit in the cluster's
    memory, for each pass reads them anew.

    Parameters
    ----------
    estimator : ProjectionPursuitRegressor or ProjectionPursuitClassifier
        The estimator, which is fitted in place.
    X : Dask array or DataFrame of shape (n_samples, n_features)
        The rows. Chunks may be empty, uneven or sorted.
    y : Dask array, Series or DataFrame
        The target. Beside a DataFrame it must be partitioned as `X` is.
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
    estimator._state = None
    estimator._settings()
    shadow: Any = copy(estimator)
    X = row_chunked(X)
    weights = (
        [None] * X.npartitions
        if sample_weight is None
        else chunks_of(sample_weight, "sample_weight", X)
    )
    parts = zip(chunks_of(X, "X", X), chunks_of(y, "y", X), weights, strict=True)
    chunks = [
        dask.delayed(_checked)(shadow if is_classifier(shadow) else None, *part)
        for part in parts
    ]

    censuses = dask.compute(*map(dask.delayed(_census), chunks))
    sizes, totals = Counter[Any](), Counter[Any]()
    for own_sizes, own_totals in censuses:
        sizes.update(own_sizes)
        totals.update(own_totals)
    if not any(totals.values()):
        raise ValueError("X has no rows of positive weight.")
    classes, factors = np.array(sorted(sizes)), np.ones(len(sizes))
    total = np.array([totals[label] for label in classes], dtype=float)
    if is_classifier(shadow):
        shadow.classes_ = classes
        factors, shadow.class_weight = shadow._class_weights(total), None
    live = dict(zip(classes.tolist(), factors > 0, strict=True))
    counts = [sum(n * live[label] for label, n in own.items()) for own, _ in censuses]
    n_rows = sum(counts)
    factors = factors * n_rows / (factors @ total)
    chunks = [dask.delayed(_weighed)(chunk, classes, factors) for chunk in chunks]

    rate = np.clip(n_rows / GROWTH, LEAST_SAMPLE, MOST_SAMPLE) / n_rows
    chances = np.maximum(rate, [CLASS_ROWS / max(sizes[label], 1) for label in classes])
    sample = _draw(X, chunks, classes, np.minimum(chances, 1.0), estimator.random_state)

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


def _checked(classifier: Any, X: Any, y: Any, weights: Any) -> Chunk:
    """Pair a chunk's parts by position."""
    y = np.asarray(y)
    check_consistent_length(X, y, weights)
    # A chunk may well have no weight at all, which the row that is added here allows.
    padded = None if weights is None else np.append(weights, 1.0)
    weights = check_weights(padded, "sample_weight", len(y) + 1)[:-1]
    if classifier is None or not len(y):
        return Chunk(X, y, weights, np.zeros(len(y), dtype=int))
    classes, labels = check_labels(classifier, y)
    return Chunk(X, classes[labels], weights, classes[labels])


def _census(chunk: Chunk) -> tuple[dict[Any, int], dict[Any, float]]:
    """Return each class's rows of positive weight, and its summed weight."""
    classes, labels = np.unique(chunk.labels, return_inverse=True)
    sizes = np.bincount(labels[chunk.weights > 0], minlength=len(classes))
    totals = np.bincount(labels, chunk.weights, len(classes))
    names = classes.tolist()
    return dict(zip(names, sizes.tolist(), strict=True)), dict(
        zip(names, totals, strict=True)
    )


def _by_class(chunk: Chunk, classes: Array, values: Array) -> Array:
    return values[pd.Index(classes).get_indexer(chunk.labels)]


def _weighed(chunk: Chunk, classes: Array, factors: Array) -> Chunk:
    return chunk._replace(weights=chunk.weights * _by_class(chunk, classes, factors))


def _draw(
    X: Any, chunks: list[Any], classes: Array, chances: Array, random_state: Any
) -> Chunk:
    """Gather each row with the chance of its class, and weigh it back to a fair share."""

    def draw(chunk: Chunk, seed: int) -> Chunk:
        own = _by_class(chunk, classes, chances)
        drawn = np.random.default_rng(seed).random(len(own)) < own
        return chunk._replace(weights=chunk.weights * chances.min() / own).take(drawn)

    seeds = (
        check_random_state(random_state).randint(2**31 - 1, size=len(chunks)).tolist()
    )
    drawn = dask.compute(*map(dask.delayed(draw), chunks, seeds))
    tables, *rest = zip(*(chunk for chunk in drawn if len(chunk.y)), strict=True)
    if not hasattr(X, "columns"):
        return Chunk(*map(np.concatenate, (tables, *rest)))
    # Chunks that know different categories would lose that dtype when they are joined.
    table = pd.concat(tables).astype(
        dict.fromkeys(X.select_dtypes("category"), "category")
    )
    return Chunk(table, *map(np.concatenate, rest))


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
