"""From encoded columns to the subspace of them that the fit works in."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from ..._utils.arrays import Array
from .blocks import Block, join


class Subspace(NamedTuple):
    """Some encoded columns times `sizes`, then combinations (count, columns) of all."""

    columns: Array
    sizes: Array
    combinations: Array
    pools: Array

    @classmethod
    def whole(cls, n_columns: int) -> "Subspace":
        """Return the subspace of all columns, as they are."""
        columns = np.arange(n_columns)
        return cls(columns, np.ones(n_columns), np.empty((0, n_columns)), columns)

    def restrict(self, X: Array) -> Array:
        """Rewrite encoded X (columns, rows) in the subspace."""
        if len(self.columns) == len(X) and (self.sizes == 1).all():
            return X
        return np.vstack([X[self.columns] * self.sizes[:, None], self.combinations @ X])

    def expand(self, directions: Array) -> Array:
        """Rewrite directions in the subspace as directions in the encoded columns."""
        expanded = directions[..., len(self.columns) :] @ self.combinations
        expanded[..., self.columns] += directions[..., : len(self.columns)] * self.sizes
        return expanded

    def contract(self, direction: Array) -> Array:
        """Return the direction here with the same projections as an encoded one."""
        rest = direction.copy()
        rest[self.columns] = 0.0
        return np.append(direction[self.columns] / self.sizes, self.combinations @ rest)


def find_subspace(
    blocks: Iterable[Block], sizes: Array, pools: Array, n_rows: int
) -> Subspace:
    """Keep the columns of positive size or, if they outnumber the rows, the rows' own span.

    Nothing outside the rows' span can change a fitted value. It is shrunk as one pool,
    which is ridge regression, and columns that stand out by themselves are kept beside it.
    """
    columns, none = np.flatnonzero(sizes), np.empty((0, len(sizes)))
    if not len(columns):
        return Subspace(np.zeros(1, int), np.ones(1), none, np.zeros(1, int))
    if len(columns) < max(n_rows, 2):
        pools = np.unique(pools[columns], return_inverse=True)[1]
        return Subspace(columns, sizes[columns], none, pools)
    rows = join(list(blocks))
    X = rows.X
    values, vectors = np.linalg.eigh(X.T @ X)
    real = values > 1e-10 * values[-1]
    combinations = (vectors[:, real] / np.sqrt(values[real])).T @ X.T
    columns = _standing_out(X, rows.Y, rows.weights / rows.weights.sum())
    pools = np.minimum(np.arange(len(columns) + len(combinations)), len(columns))
    # Before any fit, those few are expected to matter as much as all the others.
    sizes = np.full(len(columns), (len(X) / max(len(columns), 1)) ** 0.5)
    return Subspace(columns, sizes, combinations, pools)


def _standing_out(X: Array, Y: Array, shares: Array) -> Array:
    """Select columns forward, as far as they explain more than the best of noise."""
    n_columns, n_rows = X.shape
    root = np.sqrt(shares)
    X, residual = X * root, (Y - (Y @ shares)[:, None]) * root
    price = 2 * np.log(n_columns * len(Y)) + 4
    chosen: list[int] = []
    profits = [0.0]
    while len(chosen) < min(n_rows // 4, np.argmax(profits) + 8):
        lengths = np.vecdot(X, X) + 1e-6
        explained = (X @ residual.T) ** 2 / (np.vecdot(residual, residual) + 1e-20)
        explained = explained.max(axis=1) / lengths
        best = int(explained.argmax())
        evidence = -(n_rows - len(chosen) - 2) * np.log1p(-explained[best])
        profits.append(profits[-1] + evidence - price)
        chosen.append(best)
        axis = X[best] / np.sqrt(lengths[best])
        X -= np.outer(X @ axis, axis)
        residual -= np.outer(residual @ axis, axis)
    return np.array(chosen[: np.argmax(profits)], dtype=int)
