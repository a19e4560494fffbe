"""A fitted set of views, as plain data."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .._core.rows.blocks import LARGE_BLOCK_ROWS, in_blocks
from .._model.encoding import Encoding
from .._model.times import Times
from .._tables.reading import Categories
from .._tables.times import from_seconds
from .._utils.arrays import Array


@dataclass(frozen=True)
class Projection:
    """Linear views of a table.

    `directions` and `loadings` are (components, encoded columns), in standardised units.
    """

    categories: Categories
    times: Times
    encoding: Encoding
    directions: Array
    loadings: Array

    @property
    def ranks(self) -> dict[int, Array]:
        """The ranks of the categories of each ordered column, which are its only scores."""
        scores = self.encoding.scores
        return {k: scores.run(i) for i, k in enumerate(scores.source.tolist())}

    def encoded_names(self, names: Sequence[str]) -> Array:
        """Name the encoded columns, given the names of the input columns."""
        # A date has no cycles here, and so needs no word to tell its trend from them.
        return self.encoding.names(names, self.categories, times={})

    def transform(self, X: Array) -> Array:
        """Project rows (rows, input columns) to (rows, components)."""
        encoded = map(self.encoding.encode, in_blocks(X, LARGE_BLOCK_ROWS))
        return np.vstack([block.T @ self.directions.T for block in encoded])

    def inverse_transform(self, projections: Array) -> Array:
        """Estimate numbers by least squares, and each category as the likeliest."""
        encoding = self.encoding
        scale = np.where(np.isfinite(encoding.scale), encoding.scale, 0.0)
        values = (projections @ self.loadings) * scale + encoding.mean
        if not self.times and all(levels is None for levels in self.categories):
            return values[:, encoding.numbers.place]
        cells = np.full((len(values), len(self.categories)), None)
        for k, levels in enumerate(self.categories):
            if levels is None:
                x = values[:, np.searchsorted(encoding.source, k)]
                cells[:, k] = from_seconds(self.times[k], x) if k in self.times else x
            elif levels:
                cells[:, k] = np.array(levels, object)[self._likeliest(values, k)]
        return cells

    def _likeliest(self, values: Array, k: int) -> Array:
        """Choose among the categories of input column k, given their levels' shares."""
        levels, scores = self.encoding.levels, self.encoding.scores
        rest = 1 - values[:, levels.place[levels.source == k]].sum(axis=1)
        # Slot -1 is the level that has no column. Rare categories split their level.
        slots, sizes = levels.slots_of(k), levels.sizes(k)
        chosen = (np.column_stack([values, rest])[:, slots] / sizes).argmax(axis=1)
        rare, ranks = sizes > 1, self.ranks.get(k)
        if ranks is not None and rare.any():  # Ranks tell rare categories apart.
            estimates = values[:, scores.place[scores.source == k]]
            misses = np.abs(estimates[rare[chosen], :1] - ranks[rare])
            chosen[rare[chosen]] = np.flatnonzero(rare)[misses.argmin(axis=1)]
        return chosen
