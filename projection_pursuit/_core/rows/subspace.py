"""The columns that the fit works in."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..._utils.arrays import Array
from .blocks import Block, join


class Span(NamedTuple):
    """Some encoded columns times `sizes`, then combinations (count, columns) of all."""

    columns: Array
    sizes: Array
    combinations: Array
    groups: Array

    def restrict(self, X: Array) -> Array:
        """Rewrite encoded X (columns, rows) in the span."""
        if len(self.columns) == len(X) and (self.sizes == 1).all():
            return X
        return np.vstack([X[self.columns] * self.sizes[:, None], self.combinations @ X])

    def expand(self, directions: Array) -> Array:
        """Rewrite directions in the span as directions in the encoded columns."""
        expanded = directions[..., len(self.columns) :] @ self.combinations
        expanded[..., self.columns] += directions[..., : len(self.columns)] * self.sizes
        return expanded

    def contract(self, direction: Array) -> Array:
        """Return a direction in the span with the same projections as an encoded one."""
        rest = direction.copy()
        rest[self.columns] = 0.0
        return np.append(direction[self.columns] / self.sizes, self.combinations @ rest)


def find_span(
    blocks: Sequence[Block], sizes: Array, groups: Array, n_rows: int
) -> Span:
    """Keep the columns of positive size or, if they outnumber the rows, the rows' own span.

    Nothing outside the rows' span can change a fitted value. It is shrunk as one group,
    which is ridge regression, and columns that stand out by themselves are kept beside it.
    """
    columns, none = np.flatnonzero(sizes), np.empty((0, len(sizes)))
    if not len(columns):
        return Span(np.zeros(1, dtype=int), np.ones(1), none, np.zeros(1, dtype=int))
    if len(columns) < max(n_rows, 2):
        groups = np.unique(groups[columns], return_inverse=True)[1]
        return Span(columns, sizes[columns], none, groups)
    X, Y, weights = join(blocks)
    values, vectors = np.linalg.eigh(X.T @ X)
    real = values > 1e-10 * values[-1]
    combinations = (vectors[:, real] / np.sqrt(values[real])).T @ X.T
    columns = _standing_out(X, Y, weights / weights.sum())
    groups = np.minimum(np.arange(len(columns) + len(combinations)), len(columns))
    return Span(columns, np.ones(len(columns)), combinations, groups)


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
