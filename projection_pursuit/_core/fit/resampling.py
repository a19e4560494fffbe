"""Warm refits of a fitted model to resamples of a table."""

from collections.abc import Callable
from dataclasses import replace
from math import ceil

import numpy as np

from ..._model.fitted import Fitted
from ..._utils.arrays import Array
from ..columns.working import enter
from ..losses import Loss
from ..losses.units import TargetScale
from ..rows.blocks import Block, Rows, join, split
from ..solver.objective import Problem, Settings
from .resume import refit, thaw


def refitter(
    fitted: Fitted,
    data: tuple[Array, Array, Array],
    loss: Loss,
    settings: Settings,
    find_scale: Callable[[list[Block], Loss], TargetScale],
) -> Callable[[Array], Array]:
    """Return a function from row numbers of `data` (X, Y, weights) to unit directions."""
    X, Y, weights = data
    order = np.random.default_rng(0).permutation(np.flatnonzero(weights))
    blocks = split(X, Y, order, weights[order] / weights[order].mean())
    scale = find_scale(blocks, loss)
    blocks = [block._replace(Y=scale.apply(block.Y)) for block in blocks]
    span, rows = enter(fitted.encoding, blocks, len(order), map)
    model = scale.inverse().restore(fitted.model)
    # The lower levels hold directions still, which would pass for certainty.
    settings = replace(settings, opt_level="high")
    problem, terms = thaw(model, Problem(rows, loss, settings), span)
    ends = np.cumsum([len(block.weights) for block in blocks])[:-1]

    def directions(chosen: Array) -> Array:
        found = model.directions.copy()
        if not terms.n_terms:
            return found
        counts = np.split(np.bincount(chosen, minlength=len(X))[order], ends)
        # A smaller resample weighs as much as the table, so that it is shrunk no harder.
        thinning = len(X) / len(chosen)
        parts = [
            Block(*(a.compress(n > 0, axis=-1) for a in (x, y, thinning * w * n)))
            for (x, y, w), n in zip(rows.blocks, counts, strict=True)
            if n.any()
        ]
        if not parts:  # Only rows of weight 0 were drawn.
            return found
        run = ceil(thinning)  # So many thinned blocks make about one full one.
        resample = [join(parts[i : i + run]) for i in range(0, len(parts), run)]
        refitted = refit(problem, terms, Rows(resample, span.groups), thinning)
        moved = span.expand(refitted.directions)
        found[model.loadings.any(axis=1)] = moved / np.linalg.norm(
            moved, axis=1, keepdims=True
        )
        return found

    return directions
