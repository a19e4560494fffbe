"""A fitted set of views, as plain data."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .._core.rows.blocks import LARGE_BLOCK_ROWS, by_column
from .._model.encoding import LEVEL, NUMBER, Encoding
from .._model.fitted import name_encoded
from .._tables.reading import Categories
from .._utils.arrays import Array


@dataclass(frozen=True)
class Projection:
    """Linear views of a table.

    `directions` and `loadings` are (components, encoded columns), in standardised units.
    """

    categories: Categories
    encoding: Encoding
    directions: Array
    loadings: Array

    def encoded_names(self, names: Sequence[str]) -> Array:
        """Name the encoded columns, given the names of the input columns."""
        return name_encoded(self.encoding, self.categories, names)

    def transform(self, X: Array) -> Array:
        """Project rows (rows, input columns) to (rows, components)."""
        blocks = np.split(X, range(LARGE_BLOCK_ROWS, len(X), LARGE_BLOCK_ROWS))
        encoded = (self.encoding.encode(by_column(block)) for block in blocks)
        return np.vstack([block.T @ self.directions.T for block in encoded])

    def inverse_transform(self, projections: Array) -> Array:
        """Estimate numbers by least squares, and each category as the likeliest."""
        encoding = self.encoding
        scale = np.where(np.isfinite(encoding.scale), encoding.scale, 0.0)
        values = (projections @ self.loadings) * scale + encoding.mean
        if all(levels is None for levels in self.categories):
            return values[:, encoding.kind == NUMBER]
        cells = np.full((len(values), len(self.categories)), None)
        for k, levels in enumerate(self.categories):
            if levels is None:
                cells[:, k] = values[:, np.searchsorted(encoding.source, k)]
            elif levels:
                cells[:, k] = np.array(levels, object)[self._likeliest(values, k)]
        return cells

    def _likeliest(self, values: Array, k: int) -> Array:
        """Choose among the categories of input column k, given their levels' shares."""
        encoding = self.encoding
        own = (encoding.source == k) & (encoding.kind == LEVEL)
        rest = 1 - values[:, own].sum(axis=1)
        # Slot -1 is the level that has no column. Rare categories split their level.
        slots = encoding.slots_of(k)
        _, level, sizes = np.unique(slots, return_inverse=True, return_counts=True)
        return (np.column_stack([values, rest])[:, slots] / sizes[level]).argmax(axis=1)
