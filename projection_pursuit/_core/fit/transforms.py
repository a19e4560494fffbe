"""Let the target choose each skewed column's warp."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..._model.encoding import Encoding
from ..columns.scaling import standardised
from ..columns.warps import other_warps
from ..columns.working import prepared
from ..rows.blocks import Block, Rows, join
from ..rows.subspace import Span
from ..solver.backfit import backfit
from ..swaps import best_swaps
from .stagewise import Stage

ROUNDS = 2
#: What a new warp must gain, in noise variances.
PRICE = 2.5
#: Cells of the other forms that are held at once.
MAX_CELLS = 2e7


def learn_warps(
    encoding: Encoding, span: Span, path: list[Stage], blocks: Sequence[Block]
) -> tuple[Encoding, list[Stage]]:
    """Change warps where that improves a one-output model of the first `blocks`."""
    problem, terms = path[-1]
    if len(terms.intercept) > 1 or not terms.n_terms or len(span.combinations):
        return encoding, path
    sample = join(blocks[: len(problem.rows.blocks)])
    columns, origins, widths = other_warps(encoding, sample)
    if not 0 < len(origins) * len(columns) * len(sample.weights) <= MAX_CELLS:
        return encoding, path
    each = encoding.take(np.tile(columns, len(origins)))
    each = replace(each, origin=origins.ravel(), width=widths.ravel())
    forms = standardised(each, [sample]).encode(sample.X).reshape(*origins.shape, -1)

    for _ in range(ROUNDS):
        chosen = best_swaps(
            problem, terms, np.searchsorted(span.columns, columns), forms, PRICE
        )
        if not len(changed := np.flatnonzero(chosen >= 0)):
            break
        origin, width = encoding.origin.copy(), encoding.width.copy()
        origin[columns[changed]] = origins[chosen[changed], changed]
        width[columns[changed]] = widths[chosen[changed], changed]
        trial = standardised(
            replace(encoding, origin=origin, width=width), blocks, problem.rows.mapper
        )
        moved = [
            prepared(trial, span, raw)._replace(weights=old.weights)
            for raw, old in zip(blocks, problem.rows.blocks, strict=False)
        ]
        other = replace(problem, rows=Rows(moved, span.groups, problem.rows.mapper))
        better = backfit(other, terms)
        if other.score(better, PRICE * len(changed)) >= problem.score(terms):
            break
        encoding, problem, terms = trial, other, better
    if problem is path[-1].problem:
        return encoding, path
    earlier = [Stage(replace(p, rows=problem.rows), t) for p, t in path[:-1]]
    earlier[1:] = [Stage(p, backfit(p, t, 1)) for p, t in earlier[1:]]
    return encoding, [*earlier, Stage(problem, terms)]
