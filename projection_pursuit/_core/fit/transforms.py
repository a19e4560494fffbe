"""The search for transforms: from raw blocks to an encoding, and a path on it.

Only the target can tell whether a long tail is a scale to undo, a faulty sensor or the
signal itself. Encodings of the whole table compete over the first terms. Once the path
has grown on the best, single columns may take another warp.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..._model.encoding import Encoding
from ..._utils.arrays import Mapper
from ..columns.candidates import candidate_encodings
from ..columns.scaling import standardised
from ..columns.warps import other_warps
from ..columns.working import Columns, working_columns
from ..losses import Loss
from ..rows.blocks import Block, join
from ..search.swaps import best_swaps
from ..solver.backfit import backfit
from ..solver.objective import Objective
from ..solver.settings import Settings
from .criterion import PICKED_WARP_PRICE, attempt, best_encoding
from .stagewise import Path, begin, grow, prune, settle

#: Terms grown on each encoding before the best is chosen.
FIRST_TERMS = 2
ROUNDS = 2
#: Cells of the columns' other forms that are held at once.
MAX_CELLS = 2e7


class Sample(NamedTuple):
    """The raw blocks that the search runs on, and all those that they were taken from."""

    blocks: Sequence[Block]
    table: Sequence[Block]
    mapper: Mapper


def search(
    plain: Encoding, sample: Sample, loss: Loss, settings: Settings
) -> tuple[Columns, Path]:
    """Choose the columns' transforms, and grow a path on them."""
    encodings = list(candidate_encodings(plain, sample.table, sample.mapper))
    n_rows = sum(len(block.weights) for block in sample.table)
    choices = [working_columns(e, sample.blocks, n_rows) for e in encodings]
    paths = [
        grow(
            begin(Objective(c.rows(sample.blocks, sample.mapper), loss, settings)),
            FIRST_TERMS,
        )
        for c in choices
    ]
    best = best_encoding(encodings, [path[-1] for path in paths]) if paths[1:] else 0
    columns, path = choices[best], paths[best]
    if path[-1].n_terms > FIRST_TERMS:
        path = settle(path)  # Or the next term would get credit for settling these.
    if path[-1].n_terms >= FIRST_TERMS:
        path = grow(path)
    if settings.turn and path[-1].n_terms != settings.r:
        path = prune(path)
    if settings.turn and settings.smoothing is None:
        return _with_picked_warps(columns, path, sample)
    return columns, path


def _with_picked_warps(
    columns: Columns, path: Path, sample: Sample
) -> tuple[Columns, Path]:
    """Change warps where that improves a model of one output."""
    state, (encoding, subspace) = path[-1], columns
    if (
        len(state.terms.intercept) > 1
        or not state.n_terms
        or len(subspace.combinations)
    ):
        return columns, path
    raw = join(sample.blocks)
    skewed, origins, widths = other_warps(encoding, raw)
    if not 0 < origins.size * len(raw.weights) <= MAX_CELLS:
        return columns, path
    each = encoding.take(np.tile(skewed, len(origins)))
    each = replace(each, origin=origins.ravel(), width=widths.ravel())
    forms = standardised(each, [raw]).encode(raw.X).reshape(*origins.shape, -1)
    places, improved = np.searchsorted(subspace.columns, skewed), False

    for _ in range(ROUNDS):
        chosen = best_swaps(state, places, forms, PICKED_WARP_PRICE)
        if not len(changed := np.flatnonzero(chosen >= 0)):
            break
        origin, width = encoding.origin.copy(), encoding.width.copy()
        origin[skewed[changed]] = origins[chosen[changed], changed]
        width[skewed[changed]] = widths[chosen[changed], changed]
        trial = replace(encoding, origin=origin, width=width)
        trial = standardised(trial, sample.table, sample.mapper)
        rows = Columns(trial, subspace).rows(sample.blocks, sample.mapper)
        proposal = state._replace(objective=state.objective._replace(rows=rows))
        price = PICKED_WARP_PRICE * len(changed)
        if not (better := attempt(proposal, state.score(), price=price)):
            break
        encoding, state, improved = trial, better, True
    if not improved:
        return columns, path
    rows = state.objective.rows
    first, *earlier = (
        s._replace(objective=s.objective._replace(rows=rows)) for s in path[:-1]
    )
    return Columns(encoding, subspace), [
        first,
        *(backfit(s, 1) for s in earlier),
        state,
    ]
