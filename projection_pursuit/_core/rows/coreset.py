"""A small weighted sample that stands in for many rows."""

import numpy as np

from ..losses import Loss
from ..terms.terms import Terms
from .blocks import Block, Rows, Sums, join, split


def digest(rows: Rows, terms: Terms, loss: Loss, n_rows: float) -> Rows:
    """Draw about `n_rows` rows, weighted so that their sums estimate those of all.

    Rows that are unusual, ill fitted or of a doubtful class are likelier to be drawn. A
    uniform sample would miss the few that can rule a sum, such as those of a rare level.
    """
    variances = rows.covariance.diagonal()
    precisions = (variances > 1e-12) / (variances + 1e-12) / len(variances)
    rate = n_rows / rows.n_rows

    def draw(block: Block) -> Sums:
        Z = terms.directions @ block.X
        eta = terms.eta(terms.curves_at(Z)[0])
        _, residual, curvature, *_ = loss.derivatives(eta, block.Y, block.weights)
        leverage = precisions @ block.X**2
        leverage *= np.sqrt(leverage)
        # The ends of a curve rest on few rows. On normal ones this adds 1 on average.
        Z *= Z
        leverage += np.sum(Z * Z * Z, axis=0) / (15 * max(len(Z), 1))
        pull = np.sum(residual**2, axis=0) / block.weights + 1e-300
        bend = curvature.sum(axis=0)
        telling = leverage * (pull / pull.mean() + 3 * bend / bend.mean())
        chances = np.minimum(rate * (0.3 + 0.09 * telling), 1.0)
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
