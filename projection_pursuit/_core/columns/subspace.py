"""From more encoded columns than rows to the subspace of them that the fit works in."""

import numpy as np

from ..._utils.arrays import Array
from ..rows.blocks import Block


def span_of(rows: Block) -> tuple[Array, Array]:
    """Return working columns, as combinations (count, columns) of all, and their pools.

    Nothing outside the rows' span can change a fitted value. It is shrunk as one pool,
    which is ridge regression, and columns that stand out by themselves are kept beside it.
    """
    X, chosen = rows.X, _standing_out(rows.X, rows.Y, rows.weights / rows.weights.sum())
    values, vectors = np.linalg.eigh(X.T @ X)
    real = values > 1e-10 * values[-1]
    # Before any fit, those few are expected to matter as much as all the others.
    few = np.equal.outer(chosen, range(len(X))) * (len(X) / max(len(chosen), 1)) ** 0.5
    basis = np.vstack([few, (vectors[:, real] / np.sqrt(values[real])).T @ X.T])
    return basis, np.minimum(np.arange(len(basis)), len(chosen))


def _standing_out(X: Array, Y: Array, shares: Array) -> list[int]:
    """Select columns forward, as far as they explain more than the best of noise."""
    X, residual = X * shares**0.5, (Y - (Y @ shares)[:, None]) * shares**0.5
    price, profits, chosen = 2 * np.log(len(X) * len(Y)) + 4, [0.0], list[int]()
    while len(chosen) < min(len(shares) // 4, int(np.argmax(profits)) + 8):
        lengths = np.vecdot(X, X) + 1e-6
        explained = (X @ residual.T) ** 2 / (np.vecdot(residual, residual) + 1e-20)
        explained = explained.max(axis=1) / lengths
        chosen.append(best := int(explained.argmax()))
        evidence = -(len(shares) - len(chosen) - 1) * np.log1p(-explained[best])
        profits.append(profits[-1] + evidence - price)
        axis = X[best] / np.sqrt(lengths[best])
        X -= np.outer(X @ axis, axis)
        residual -= np.outer(residual @ axis, axis)
    return chosen[: np.argmax(profits)]
