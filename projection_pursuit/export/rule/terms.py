"""The terms that a rule can sum, which are the columns of an `Encoding` in raw units."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..._core.columns.plain import FEW, MAX_LEVELS
from ..._model.encoding import Categories, Encoding
from ..._model.kinds.base import Kind
from ..._model.kinds.categorical import Levels, Scores
from ..._model.kinds.fenced import MissingFlags, Numbers, Waves
from ..._model.plan import Inputs, Sums
from ..._model.reader import Reader
from ..._utils.arrays import Array
from .search import shortest


class Term(NamedTuple):
    """A column's value, or a flag for one of its categories or its missing values."""

    column: int
    kind: type[Kind]
    category: int = -1  # the index of the one that is flagged
    fill: float = 0.0  # the number that a missing value counts as
    has_missing: bool = False


Weights = dict[Term, float]


def choose_terms(table: Array, categories: Categories) -> Iterator[Term]:
    """Yield the terms that vary enough in the raw cells (rows, columns)."""
    for k, (column, levels) in enumerate(zip(table.T, categories, strict=True)):
        cells = column[~np.isnan(column)].astype(float)
        n_missing = len(column) - len(cells)
        if levels is not None:
            counts = np.bincount(cells[cells >= 0].astype(int))
            # The commonest category is the baseline, which unseen ones then share.
            common = np.argsort(-counts, kind="stable")[1:MAX_LEVELS]
            yield from (Term(k, Levels, i) for i in common.tolist() if counts[i] > FEW)
        elif len(cells) and np.ptp(cells) > 0:
            fill = shortest(cells.mean(), cells.std() / 20)
            yield Term(k, Numbers, fill=fill, has_missing=n_missing > 0)
        if n_missing > FEW and len(cells):
            yield Term(k, MissingFlags)


def encoding_of(terms: Collection[Term], categories: Categories) -> Encoding:
    """Return the encoding with a column for each term, and no limit, warp or scale."""
    offsets = np.cumsum([0, *(len(levels or ()) for levels in categories)])
    slots = np.full(offsets[-1], -1)
    for slot, term in enumerate(terms):
        if term.kind is Levels:
            slots[offsets[term.column] + term.category] = slot
    source = np.array([term.column for term in terms])

    def arrays(kind: type[Kind], *values: float) -> list[Array]:
        place = np.flatnonzero([term.kind is kind for term in terms])
        return [place, source[place], *(np.full(len(place), v) for v in values)]

    endless, none, (place, columns) = (-np.inf, np.inf), source[:0], arrays(Levels)
    return Encoding(
        Numbers(*arrays(Numbers, *endless, *endless, 0.0, 0.0)),
        Waves(*arrays(Waves, *endless, 1.0, 1, 0.0)),
        MissingFlags(*arrays(MissingFlags, *endless)),
        Scores(none, none, np.empty(0), np.zeros(1, int)),
        Levels(place, columns, slots, offsets),
        mean=np.zeros(len(terms)),
        scale=np.ones(len(terms)),
    )


def encode(
    terms: Collection[Term], categories: Categories, blocks: Iterable[Array]
) -> Iterator[Array]:
    """Yield the terms (terms, rows) of each block of raw cells."""
    encoding = encoding_of(terms, categories)
    fills = np.array([[term.fill] for term in terms])
    # Centring on the fills would fill the blanks too, but round the printed sum otherwise.
    for block in blocks:
        encoded = encoding.encode(block, blank=np.nan)
        yield np.where(np.isnan(encoded), fills, encoded)


def total(weights: Weights, categories: Categories, blocks: Iterable[Array]) -> Array:
    """Return each row's weighted sum, added up in the order in which it is printed."""
    column = np.array([*weights.values()])[:, None]
    parts = [sum(column * block) for block in encode(weights, categories, blocks)]
    return np.concatenate(parts)


def as_sums(
    weights: Weights, categories: Categories, dtype: np.dtype
) -> tuple[Inputs, Sums]:
    """Return the weighted sum as tables, less its value at the fills."""
    fills = np.array([term.fill for term in weights])
    centred = replace(encoding_of(weights, categories), mean=fills)
    reader = Reader(centred, np.ones(len(weights), dtype=bool), dtype)
    return reader.inputs, reader.sums(
        np.array([*weights.values()])[:, None], np.zeros(1)
    )
