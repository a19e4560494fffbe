"""From a table of numbers to the sphered rows that are searched."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from .._core.columns.plain import plain_encoding
from .._core.rows.blocks import BLOCK_ROWS, Block
from .._core.rows.deduplicate import distinct_rows
from .._core.rows.source import Source, TrainingSet
from .._model.encoding import Encoding
from .._model.times import Times
from .._tables.reading import Categories
from .._utils.arrays import Array
from .imputation import filled
from .outliers import probe, without_outliers
from .sample import Sample
from .search import Search
from .sphering import Sphering, find_sphering, most_dimensions

#: A column counts as holding noise whose deviation is this times the chance of a tie.
#: So a flag of two equally common values is half noise.
TIE_NOISE = 2.0


class Rows(NamedTuple):
    """Raw cells (columns, rows), with categories as indices, and class numbers.

    Times are seconds, without cycles: a sine and its cosine would draw a ring of any dates.
    """

    cells: Array
    labels: Array
    categories: Categories
    times: Times
    ranks: Mapping[int, Array]  # of the categories of each ordered column


class Sphered(NamedTuple):
    """The rows numbered `kept`, taken through an encoding and a sphering.

    `sphering` is of the rows that are searched, whose missing values a robust index
    fills. `plain` is of the rows as `transform` has them, with those at the mean.
    """

    encoding: Encoding
    sphering: Sphering
    sample: Sample
    kept: Array
    plain: Sphering


def in_canonical_order(rows: Rows) -> Rows:
    """Copy the rows into an order that depends on their content alone."""
    table, labels = rows.cells.T, rows.labels
    distinct, counts = distinct_rows(table, [labels[:, None]], np.ones(len(labels)))
    # Equal rows were merged, but a user's index knows nothing of weights.
    order = distinct.repeat(counts.astype(np.intp))
    cells = np.empty(rows.cells.shape)
    for start in range(0, len(order), BLOCK_ROWS):
        part = slice(start, start + BLOCK_ROWS)
        cells[:, part] = table[order[part]].T
    return rows._replace(cells=cells, labels=labels[order])


def sphere(rows: Rows, search: Search, fitted: Encoding | None = None) -> Sphered:
    """Encode and sphere the rows for a search, with the `fitted` encoding or a new one."""
    index, n_components = search.index, search.n_components
    numeric = np.array([levels is None for levels in rows.categories])
    # Outliers come back in a second try, if the rank needs them.
    for trimmed in (True, False) if index.robust else (False,):
        cells, kept = rows.cells, np.arange(len(rows.labels))
        if trimmed:
            cells, kept = without_outliers(cells, numeric)
        encoding = fitted or _learn_encoding(cells, rows)
        columns = encoding.encode(cells)
        numbers = encoding.mask(encoding.numbers)
        missing = np.isnan(cells)[encoding.source] & numbers[:, None]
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
    plain, Z = sphering, sphering.matrix @ columns
    if index.robust and missing.any():
        whole = np.where(missing, np.nan, columns)
        whole[numbers] = filled(whole[numbers])
        whole -= whole.mean(axis=1, keepdims=True)
        refilled = find_sphering(whole, len(plain.axes))
        if len(refilled.axes) >= n_components:
            # Copies that differ only in missing values are now one.
            columns, unfilled, Z = whole, Z, refilled.matrix @ whole
            readers = Z @ unfilled.T / len(kept) @ plain.matrix
            sphering = replace(refilled, readers=readers)
    discreteness = _discreteness(columns, sphering) if index.robust else 0
    sample = Sample(Z, rows.labels[kept], sphering.variances, discreteness)
    return Sphered(encoding, sphering, sample, kept, plain)


def _learn_encoding(cells: Array, rows: Rows) -> Encoding:
    """Encode as the other estimators do, but neither clip nor warp: views are linear."""
    n = cells.shape[1]
    # Weights of 1 make rare levels and missing values rare by their count of rows.
    block = Block(cells, np.empty((0, n)), np.ones(n), np.zeros(n, np.uint8))
    source = Source(
        cells.T, rows.labels, block.weights, rows.categories, ranks=rows.ranks
    )
    encoding = plain_encoding(TrainingSet([block], source))
    endless = np.full(len(encoding.numbers.place), np.inf)
    numbers = replace(encoding.numbers, low=-endless, high=endless)
    return replace(encoding, numbers=numbers)


def _discreteness(columns: Array, sphering: Sphering) -> Array:
    """Return the covariance, in sphered dimensions, of the noise that ties stand for.

    It is as correlated as the columns are, so that copies of a flag cannot average it out.
    """
    some = columns[:, probe(columns)]
    counts = (np.unique(column, return_counts=True)[1] for column in some)
    ties = np.array([c @ (c - 1) for c in counts]) / some.shape[1] ** 2
    root = (sphering.matrix * TIE_NOISE * ties) @ sphering.axes.T
    return (root * sphering.variances) @ root.T
