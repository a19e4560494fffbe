"""A small weighted sample that stands in for many rows."""

from collections.abc import Callable

import numpy as np

from .losses import Derivatives
from .rows import Block, Rows, Sums, join, split


def digest(
    rows: Rows, derivatives: Callable[[Block], Derivatives], n_rows: float
) -> Rows:
    """Draw about `n_rows` rows, weighted so that their sums estimate those of all.

    Rows that are unusual, ill fitted or of a doubtful class are likelier to be drawn. A
    uniform sample would miss the few that can rule a sum, such as those of a rare level.
    """
    values, vectors = rows.spectrum
    whiten, rank = (
        (vectors / np.sqrt(values + 1e-3)).T,
        np.sum(values / (values + 1e-3)),
    )
    rate = n_rows / rows.n_rows

    def draw(block: Block) -> Sums:
        _, residual, curvature, *_ = derivatives(block)
        sphered = whiten @ block.X
        leverage = np.einsum("ki,ki->i", sphered, sphered) / max(rank, 1)
        pull = np.sum(residual**2, axis=0) / block.weights + 1e-300
        bend = curvature.sum(axis=0)
        telling = leverage**1.5 * (pull / pull.mean() + bend / bend.mean())
        chances = np.minimum(rate * (0.4 + 0.3 * telling), 1.0)
        # Evenly spaced draws along the summed chances need no random numbers.
        start = 1e3 * chances.sum() % 1
        drawn = np.diff(np.floor(start + np.cumsum(chances)), prepend=0) > 0
        weights = block.weights[drawn] / chances[drawn]
        return ([Block(block.X[:, drawn], block.Y[:, drawn], weights)],)

    X, Y, weights = join(rows.reduce(draw)[0])
    weights *= rows.n / weights.sum()
    return Rows(
        split(X.T, Y.T, np.arange(len(weights)), weights), rows.groups, rows.mapper
    )
