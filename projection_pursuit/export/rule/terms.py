"""The terms that a rule can sum, in the raw units of their columns."""

from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

import numpy as np

from ..._core.columns.plain import FEW, MAX_LEVELS
from ..._model.encoding import Categories
from ..._model.plan import FlagCells, Inputs, Lookup, NumberCells, Sums, unless_zero
from ..._utils.arrays import Array
from .search import shortest


class Term(NamedTuple):
    """A column's value, or a flag for one of its categories or its missing values."""

    column: int
    kind: Literal["number", "level", "missing"]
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
            yield from (Term(k, "level", i) for i in common.tolist() if counts[i] > FEW)
        elif len(cells) and np.ptp(cells) > 0:
            fill = shortest(cells.mean(), cells.std() / 20)
            yield Term(k, "number", fill=fill, has_missing=n_missing > 0)
        if n_missing > FEW and len(cells):
            yield Term(k, "missing")


def encode(terms: Iterable[Term], blocks: Iterable[Array]) -> Iterator[Array]:
    """Yield the terms (terms, rows) of each block of raw cells."""
    columns, kinds, flagged, fills, _ = map(np.array, zip(*terms, strict=True))
    levels, flags = np.flatnonzero(kinds == "level"), np.flatnonzero(kinds == "missing")
    for block in blocks:
        values = block[columns]
        if len(levels) or len(flags):
            values[levels] = values[levels] == flagged[levels, None]
            values[flags] = np.isnan(values[flags])
        np.copyto(values, fills[:, None], where=np.isnan(values))
        yield values


def total(weights: Weights, blocks: Iterable[Array]) -> Array:
    """Return each row's weighted sum, added up in the order in which it is printed."""
    column = np.array([*weights.values()])[:, None]
    return np.concatenate([sum(column * block) for block in encode(weights, blocks)])


def as_sums(
    weights: Weights, categories: Categories, dtype: np.dtype
) -> tuple[Inputs, Sums]:
    """Return the weighted sum as tables, less its value at the fills."""
    kinds = "number", "missing", "level"
    numbers, flags, levels = ([t for t in weights if t.kind == k] for k in kinds)
    fills = np.array([term.fill for term in numbers])
    centre = unless_zero(fills, dtype)
    rest = unless_zero(fills - fills.astype(dtype), dtype)
    cells: list[NumberCells | FlagCells] = [
        NumberCells(np.array([term.column for term in numbers]), centre, rest),
        FlagCells(np.array([term.column for term in flags]), None, None),
    ]
    # Categories without a term share the first row of effects, which is 0.
    rows = {k: np.zeros(len(categories[k] or ()), int) for k, *_ in sorted(levels)}
    for row, term in enumerate(levels, 1):
        rows[term.column][term.category] = row
    lookup = Lookup.of(np.array([*rows]), [*rows.values()]) if rows else None
    weight = unless_zero(np.c_[[weights[term] for term in numbers + flags]], dtype)
    effect = unless_zero(np.c_[[0, *(weights[term] for term in levels)]], dtype)
    inputs = Inputs([table for table in cells if len(table.column)], lookup)
    return inputs, Sums(np.zeros(1, dtype), weight, effect)
