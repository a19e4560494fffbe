"""The terms that a rule can sum, which are the columns of an `Encoding` in raw units."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..._core.columns.plain import FEW, MAX_LEVELS
from ..._model.encoding import GAP, LEVEL, NUMBER, Categories, Encoding
from ..._utils.arrays import Array
from .._inputs import Inputs, Reader, Sums
from .search import shortest


class Term(NamedTuple):
    """A column's value, or a flag for one of its categories or for its gaps."""

    column: int
    kind: int
    category: int = -1  # the index of the one that is flagged
    fill: float = 0.0  # the number that a gap counts as
    has_gaps: bool = False


Weights = dict[Term, float]


def choose_terms(table: Array, categories: Categories) -> Iterator[Term]:
    """Yield the terms that vary enough in the raw cells (rows, columns)."""
    for k, (column, levels) in enumerate(zip(table.T, categories, strict=True)):
        cells = column[~np.isnan(column)].astype(float)
        n_gaps = len(column) - len(cells)
        if levels is not None:
            counts = np.bincount(cells[cells >= 0].astype(int))
            # The commonest category is the baseline, which unseen ones then share.
            common = np.argsort(-counts, kind="stable")[1:MAX_LEVELS]
            yield from (Term(k, LEVEL, i) for i in common.tolist() if counts[i] > FEW)
        elif len(cells) and np.ptp(cells) > 0:
            fill = shortest(cells.mean(), cells.std() / 20)
            yield Term(k, NUMBER, fill=fill, has_gaps=n_gaps > 0)
        if n_gaps > FEW and len(cells):
            yield Term(k, GAP)


def encoding_of(terms: Collection[Term], categories: Categories) -> Encoding:
    """Return the encoding with a column for each term, and no limit, warp or scale."""
    offsets = np.cumsum([0, *(len(levels or ()) for levels in categories)])
    slots = np.full(offsets[-1], -1)
    for slot, term in enumerate(terms):
        if term.kind == LEVEL:
            slots[offsets[term.column] + term.category] = slot
    zero, endless = np.zeros(len(terms)), np.full(len(terms), np.inf)
    return Encoding(
        source=np.array([term.column for term in terms]),
        kind=np.array([term.kind for term in terms]),
        offsets=offsets,
        slots=slots,
        fence_low=-endless,
        fence_high=endless,
        low=-endless,
        high=endless,
        origin=zero,
        width=zero,
        period=zero,
        harmonic=zero.astype(np.int64),
        mean=zero,
        scale=zero + 1,
        scores=np.empty(0),
    )


def encode(
    terms: Collection[Term], categories: Categories, blocks: Iterable[Array]
) -> Iterator[Array]:
    """Yield the terms (terms, rows) of each block of raw cells."""
    encoding = encoding_of(terms, categories)
    fills = np.array([[term.fill] for term in terms])
    # Centring on the fills would fill the gaps too, but round the printed sum otherwise.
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
