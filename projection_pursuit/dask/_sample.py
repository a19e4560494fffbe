"""Count the rows of the chunks, and draw a sample that misses nothing rare."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import dask
import numpy as np
import pandas as pd
from dask.delayed import Delayed
from sklearn.utils import check_random_state

from .._tables.reading import Table
from .._utils.arrays import Array
from .._utils.validation import check_labels, check_weights
from ._chunks import combined, joined, refuse_printed

#: The sample has about so many rows, the most that a detail is fitted to.
MOST_SAMPLE = 256_000
#: It has at least about this many rows of each class, or all of them.
CLASS_ROWS = 200
#: It has at least this many rows of each level, flag and missing column, or all of them.
LEVEL_ROWS = 10
#: Rows are sought for at most so many levels of a column.
MOST_SOUGHT = MOST_SAMPLE // LEVEL_ROWS


class Chunk(NamedTuple):
    """Rows as the user holds them.

    `labels` are all 0 for a regressor, and `groups` if none were given.
    """

    X: Any
    y: Array
    weights: Array
    labels: Array
    groups: Array

    def take(self, rows: Array) -> "Chunk":
        """Return the rows of a mask."""
        return Chunk(*(field[rows] for field in self))

    def by_class(self, classes: Array, values: Array) -> Array:
        """Give each row the value of its class."""
        return values[pd.Index(classes).get_indexer(self.labels)]

    def weighed(self, classes: Array, factors: Array) -> "Chunk":
        """Multiply each row's weight by the factor of its class."""
        return self._replace(weights=self.weights * self.by_class(classes, factors))


def checked_chunk(classifier: Any, parts: Mapping[str, Any]) -> Chunk:
    """Check one of `paired_chunks`. `classifier` is None for a regressor."""
    X, y, weights = parts["X"], np.asarray(parts["y"]), parts.get("sample_weight")
    # A chunk may well have no weight at all, which the row that is added here allows.
    padded = None if weights is None else np.append(weights, 1.0)
    weights = check_weights(padded, "sample_weight", len(y) + 1)[:-1]
    zeros = np.zeros(len(y), dtype=np.uint8)
    groups = np.asarray(parts.get("groups", zeros))
    if groups.ndim != 1 or pd.isna(groups[weights > 0]).any():
        raise ValueError("groups must hold one label for each row, with none missing.")
    if classifier is None or not len(y):
        return Chunk(X, y, weights, zeros, groups)
    classes, labels = check_labels(classifier, y)
    return Chunk(X, classes[labels], weights, classes[labels], groups)


class Census(NamedTuple):
    """The sorted classes, their rows of positive weight, and sums of their weights."""

    classes: Array
    sizes: Array  # (chunks, classes)
    totals: Array
    squares: Array


def take_census(chunks: Sequence[Delayed]) -> Census:
    """Count the classes of delayed chunks, in one pass."""
    counted = dask.compute(*map(dask.delayed(_count), chunks))
    classes = sorted({label for sizes, *_ in counted for label in sizes})
    table = np.array([[[n[c] for c in classes] for n in sums] for sums in counted])
    if not table.any():
        raise ValueError("X has no rows of positive weight.")
    return Census(np.array(classes), table[:, 0].astype(int), *table[:, 1:].sum(axis=0))


def _count(chunk: Chunk) -> list[Counter[Any]]:
    classes, labels = np.unique(chunk.labels, return_inverse=True)
    return [
        Counter(dict(zip(classes.tolist(), np.bincount(labels, w), strict=True)))
        for w in (chunk.weights > 0, chunk.weights, chunk.weights**2)
    ]


def sampling_rate(n_rows: int) -> float:
    """Return the share of the rows that the sample takes."""
    return min(MOST_SAMPLE / n_rows, 1.0)


def draw_sample(
    chunks: Sequence[Delayed],
    census: Census,
    rate: float,
    categorical_features: Any,
    random_state: Any,
) -> Chunk:
    """Gather a share `rate` of the rows, and more of those with a rare class or cell.

    The rows of a rare class are weighed back to a fair share. The few that are added for
    a rare cell keep their weight, so that the encoding gives that cell a column.
    """
    classes, sizes = census.classes, census.sizes.sum(axis=0)
    chances = np.clip(CLASS_ROWS / np.maximum(sizes, 1), rate, 1.0)
    factors, rng = chances.min() / chances, check_random_state(random_state)
    seeds = rng.randint(2**31 - 1, size=len(chunks)).tolist()

    def is_drawn(chunk: Chunk, seed: int) -> Array:
        by_row = chunk.by_class(classes, chances)
        return np.random.default_rng(seed).random(len(by_row)) < by_row

    def draw(chunk: Chunk, seed: int) -> Chunk:
        return chunk.take(is_drawn(chunk, seed)).weighed(classes, factors)

    sample = _join(*dask.compute(*map(dask.delayed(draw), chunks, seeds)))
    refuse_printed(sample.X)
    if rate == 1:
        return sample
    scarce = partial(_scarce_rows, _common_cells(sample, categorical_features))

    def seek(chunk: Chunk, seed: int) -> Chunk:
        return scarce(chunk, ~is_drawn(chunk, seed) & (chunk.weights > 0))

    found = list(map(dask.delayed(seek), chunks, seeds))
    return _join(sample, combined(found, lambda *two: scarce(_join(*two))))


def _join(*chunks: Chunk) -> Chunk:
    return Chunk(*map(joined, zip(*chunks, strict=True)))


class _Common(NamedTuple):
    """What a sample has enough of in a column. `values` is None if it has of all."""

    values: pd.Index | None
    often_missing: bool


def _common_cells(sample: Chunk, categorical_features: Any) -> list[_Common]:
    kept = sample.weights > 0
    categories = Table(sample.X, mixed=True).categories(categorical_features, kept)
    common = []
    columns = pd.DataFrame(sample.X)[kept].items()
    for levels, (_, column) in zip(categories, columns, strict=True):
        counts = column.value_counts()
        counts = counts[counts > 0]
        if levels is None:  # Only a number that hardly varies can hide a flag.
            enough = counts.iloc[1:].sum() >= LEVEL_ROWS
        else:  # An identifier leaves most of its levels unlisted.
            enough = len(counts) > 2 * len(levels)
        values = None if enough else counts.index[counts >= LEVEL_ROWS]
        common.append(_Common(values, column.isna().sum() >= LEVEL_ROWS))
    return common


def _scarce_rows(
    common: Sequence[_Common], chunk: Chunk, free: Array | bool = True
) -> Chunk:
    """Keep, of the `free` rows, the first few with each cell that is not `common`."""
    wanted = np.zeros(len(chunk.y), dtype=bool)
    columns = pd.DataFrame(chunk.X, copy=False).items()
    for (values, often_missing), (_, column) in zip(common, columns, strict=True):
        missing = column.isna().to_numpy()
        if not often_missing:
            wanted[np.flatnonzero(free & missing)[:LEVEL_ROWS]] = True
        if values is not None:
            rows = np.flatnonzero(free & ~missing & ~column.isin(values).to_numpy(bool))
            codes = pd.Series(pd.factorize(column.iloc[rows])[0])
            listed = codes.isin(codes.value_counts().index[:MOST_SOUGHT])
            wanted[rows[listed & (codes.groupby(codes).cumcount() < LEVEL_ROWS)]] = True
    return chunk.take(wanted)
