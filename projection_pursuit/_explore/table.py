"""From a table of numbers to the sphered rows that are searched."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from .._core.columns.candidates import plain_encoding
from .._core.columns.scaling import standardised
from .._core.rows.blocks import Block, join
from .._core.rows.deduplicate import deduplicate
from .._model.encoding import NUMBER, Encoding
from .._tables.reading import Categories
from .._utils.arrays import Array
from .outliers import probe, without_outliers
from .sample import Sample
from .search import Search
from .sphering import Sphering, find_sphering, most_dimensions

#: A column counts as holding noise whose deviation is this times the chance of a tie.
#: So a flag of two equally common values is half noise.
TIE_NOISE = 2.0


class Rows(NamedTuple):
    """Raw cells (columns, rows), with categories as indices, and class numbers."""

    cells: Array
    labels: Array
    categories: Categories


class Sphered(NamedTuple):
    """The rows numbered `kept`, taken through an encoding and a sphering."""

    encoding: Encoding
    sphering: Sphering
    sample: Sample
    kept: Array


def in_canonical_order(rows: Rows) -> Rows:
    """Copy the rows into an order that depends on their content alone."""
    n = len(rows.labels)
    blocks = deduplicate(rows.cells.T, rows.labels[:, None], np.ones(n))
    whole = join(blocks)
    # Equal rows were merged, but a user's index knows nothing of weights.
    repeats = np.rint(whole.weights * (n / whole.weights.sum())).astype(np.intp)
    cells = whole.X.repeat(repeats, axis=1) if len(repeats) < n else whole.X
    return Rows(cells, whole.Y[0].repeat(repeats).astype(np.intp), rows.categories)


def sphere(rows: Rows, search: Search, fitted: Encoding | None = None) -> Sphered:
    """Encode and sphere the rows for a search, with the `fitted` encoding or a new one."""
    index, n_components = search.index, search.n_components
    for cells, kept in _choices(rows, index.robust):
        encoding = fitted or _learn_encoding(cells, rows.categories)
        columns = encoding.encode(cells)
        del cells
        if fitted:
            # This first step brings a constant column to exactly 0.
            columns -= columns[:, :1].copy()
            columns -= columns.mean(axis=1, keepdims=True)
        most = len(kept) if index.shrinks else most_dimensions(len(kept))
        sphering = find_sphering(columns, max(most, n_components))
        if len(sphering.axes) >= n_components:
            break
    else:
        raise ValueError(
            f"n_components={n_components} is more than the rank of X, which is "
            f"{len(sphering.axes)} once centred (n_samples={len(kept)}, "
            f"n_features={len(rows.cells)}). Constant, copied and collinear columns add "
            "nothing to the rank."
        )
    sample = Sample(
        sphering.matrix @ columns,
        rows.labels[kept],
        sphering.variances,
        _discreteness(columns, sphering) if index.robust else None,
    )
    return Sphered(encoding, sphering, sample, kept)


def _choices(rows: Rows, robust: bool) -> Iterator[tuple[Array, Array]]:
    """Yield the rows without outliers, and then all, in case the rank needs them."""
    if robust:
        numeric = np.array([levels is None for levels in rows.categories])
        yield without_outliers(rows.cells, numeric)
    yield rows.cells, np.arange(len(rows.labels))


def _learn_encoding(cells: Array, categories: Categories) -> Encoding:
    """Encode as the other estimators do, but neither clip nor warp: views are linear."""
    n = cells.shape[1]
    blocks = [Block(X=cells, Y=np.empty((0, n)), weights=np.ones(n))]
    encoding = plain_encoding(blocks, categories, map)
    if (encoding.kind != NUMBER).any():
        encoding = standardised(encoding, blocks)
    endless = np.full(len(encoding.source), np.inf)
    return replace(encoding, low=-endless, high=endless)


def _discreteness(columns: Array, sphering: Sphering) -> Array:
    """Return the covariance, in sphered dimensions, of the noise that ties stand for.

    It is as correlated as the columns are, so that copies of a flag cannot average it out.
    """
    some = columns[:, probe(columns)]
    counts = (np.unique(column, return_counts=True)[1] for column in some)
    ties = np.array([c @ (c - 1) for c in counts]) / some.shape[1] ** 2
    root = (sphering.matrix * TIE_NOISE * ties) @ sphering.axes.T
    return (root * sphering.variances) @ root.T
