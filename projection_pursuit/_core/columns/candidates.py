"""From the plain encoding to those that suit skewed columns and outliers."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..._model.encoding import Encoding
from ..._utils.arrays import Array
from .plain import Table, plain_encoding
from .scaling import standardised
from .warps import sorted_sample, symmetrised

#: A cell is an outlier if it lies WILD times the column's 10-to-90% spread outside that
#: spread. Among many such cells, all beyond FENCE times the spread may be faulty.
WILD, FENCE = 4.0, 1.5


class Candidate(NamedTuple):
    """An encoding, and what it does with outliers."""

    encoding: Encoding
    keeps_isolated: bool = False
    cuts_tails: bool = False


def candidate_encodings(plain: Encoding, table: Table) -> Iterator[Candidate]:
    """Yield the plain encoding, and then the others that are worth a try."""
    ordered, graded = sorted_sample(plain, table.blocks[0])
    fences = np.array([[-np.inf], [np.inf]]).repeat(len(table.categories), axis=1)
    spread, bulk = _bulk(ordered)
    # A gap in an outlier's place would break the order of a monotone column.
    fenceable = graded & ~table.monotone[plain.source]
    wild = np.array([bulk[0] - plain.low, plain.high - bulk[1]]) > spread
    for side, e in np.argwhere(wild & fenceable):
        sign = 2 * side - 1
        extreme = (plain.low, plain.high)[side][e]
        fences[side, plain.source[e]] = sign * _moat(sign * ordered[e], sign * extreme)
    if isolated := np.isfinite(fences).any():
        fenced = plain_encoding(table, fences)
        # The sample may have missed a tail that reaches out to the fence.
        inner = np.zeros_like(fences)
        inner[:, fenced.source] = fenced.low, fenced.high
        middle = np.zeros(fences.shape[1])
        middle[plain.source] = bulk.mean(axis=0)
        crowded = np.abs(inner - middle) > 0.7 * np.abs(fences - middle)
        if crowded.any():
            fences = np.where(crowded, [[-np.inf], [np.inf]], fences)
            fenced, isolated = plain_encoding(table, fences), np.isfinite(fences).any()
    beyond = np.maximum(bulk[0] - plain.low, plain.high - bulk[1])
    far = np.isfinite(fences).any(axis=0)[plain.source] & (beyond > 2 * WILD * spread)
    yield Candidate(plain, keeps_isolated=bool((far & fenceable).any()))
    if isolated:
        plain = fenced
        yield Candidate(plain)
        ordered, graded = sorted_sample(plain, table.blocks[0])
        spread, bulk = _bulk(ordered)

    if (warped := symmetrised(plain, ordered, graded)).width.any():
        yield Candidate(standardised(warped, table.blocks, table.mapper))

    beyond = np.maximum(bulk[0] - plain.low, plain.high - bulk[1])
    if (
        tailed := graded
        & ~table.monotone[plain.source]
        & (spread > 0)
        & (beyond > WILD * spread)
    ).any():
        fences[:, plain.source[tailed]] = (bulk + np.outer([-FENCE, FENCE], spread))[
            :, tailed
        ]
        cut = plain_encoding(table, fences)
        cut = symmetrised(cut, *sorted_sample(cut, table.blocks[0]))
        yield Candidate(standardised(cut, table.blocks, table.mapper), cuts_tails=True)


def _bulk(ordered: Array) -> tuple[Array, Array]:
    """Return each sorted row's 10-to-90% spread, and its ends. An end value counts once."""
    count = np.sum(ordered == ordered, axis=1)
    last = np.take_along_axis(ordered, np.maximum(count - 1, 0)[:, None], axis=1)
    first = np.maximum(np.sum(ordered == ordered[:, :1], axis=1) - 1, 0)
    stop = np.maximum(count - np.sum(ordered == last, axis=1), first)
    tenth = (stop - first + 9) // 10
    ends = np.column_stack([first + tenth, stop - tenth])
    bulk = np.take_along_axis(ordered, ends.clip(0, ordered.shape[1] - 1), axis=1).T
    return bulk[1] - bulk[0], bulk


def _moat(cells: Array, highest: float) -> float:
    """Return a fence below high cells that a wide, empty stretch isolates, or infinity.

    A value that repeats, as a sentinel such as 999 does, needs less of a stretch.
    """
    values, counts = np.unique(
        np.append(cells[cells == cells], highest), return_counts=True
    )
    tenth = (len(values) + 9) // 10
    inner, outer = values[-1 - tenth : -1], values[-tenth:]
    fences = inner + (inner - values[tenth]) * np.maximum(
        WILD / counts[-tenth:] ** 0.5, 1
    )
    return fences[outer > fences].min(initial=np.inf)
