"""The search for transforms: from raw blocks to an encoding, and a path on it.

Only the target can tell whether a long tail is a scale to undo, a faulty sensor or the
signal itself. Encodings of the whole table compete over the first terms. Once the path
has grown on the best, single columns may take another warp.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..._model.encoding import Encoding
from ..columns.candidates import candidate_encodings
from ..columns.plain import Table
from ..columns.scaling import standardised, with_reach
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


def search(
    plain: Encoding,
    sample: Sequence[Block],
    table: Table,
    loss: Loss,
    settings: Settings,
) -> tuple[Columns, Path]:
    """Choose the columns' transforms on a raw `sample` of the table, and grow a path."""
    candidates = list(candidate_encodings(plain, table))
    choices = [working_columns(c.encoding, sample, table) for c in candidates]
    objectives = [
        Objective(c.rows(sample, table.mapper), loss, settings) for c in choices
    ]
    paths = [grow(begin(objective), FIRST_TERMS) for objective in objectives]
    best = best_encoding(candidates, [path[-1] for path in paths]) if paths[1:] else 0
    columns, path = choices[best], paths[best]
    if path[-1].n_terms > FIRST_TERMS:
        path = settle(path)  # Or the next term would get credit for settling these.
    if path[-1].n_terms >= FIRST_TERMS:
        path = grow(path)
    if settings.turn and path[-1].n_terms != settings.r:
        path = prune(path)
    if settings.turn:
        columns, path = _with_picked_warps(columns, path, sample, table)
    return columns._replace(encoding=with_reach(columns.encoding)), path


def _with_picked_warps(
    columns: Columns, path: Path, sample: Sequence[Block], table: Table
) -> tuple[Columns, Path]:
    """Change warps where that improves a model of one output."""
    state, (encoding, subspace, *_) = path[-1], columns
    if (
        len(state.terms.intercept) > 1
        or not state.n_terms
        or len(subspace.combinations)
    ):
        return columns, path
    raw = join(sample)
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
        trial = standardised(trial, table.blocks, table.mapper)
        rows = columns._replace(encoding=trial).rows(sample, table.mapper)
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
    return columns._replace(encoding=encoding), [
        first,
        *(backfit(s, 1) for s in earlier),
        state,
    ]
