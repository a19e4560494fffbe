"""From many rows to a coreset: a small weighted sample whose sums estimate theirs."""

from collections.abc import Callable

import numpy as np

from ..._utils.arrays import Array
from .blocks import Block, Rows, Sums, join, split


def coreset(rows: Rows, importance: Callable[[Block], Array], n_rows: float) -> Rows:
    """Draw about `n_rows` rows, by an `importance` whose mean is about 1."""
    rate = n_rows / rows.n_rows

    def draw(block: Block) -> Sums:
        chances = np.minimum(rate * importance(block), 1.0)
        # Evenly spaced draws along the summed chances need no random numbers.
        start = chances[::3].sum() % 1
        drawn = np.diff(np.floor(start + np.cumsum(chances)), prepend=0) > 0
        return ([block._replace(weights=block.weights / chances).take(drawn)],)

    drawn = join(rows.reduce(draw)[0])
    weights = drawn.weights * (rows.n / drawn.weights.sum())
    return rows.holding(split(drawn.X.T, drawn.Y.T, np.arange(len(weights)), weights))
