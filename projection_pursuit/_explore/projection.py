"""A fitted set of views, as plain data."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .._core.rows.blocks import LARGE_BLOCK_ROWS, in_blocks
from .._model.encoding import LEVEL, NUMBER, SCORE, Encoding
from .._model.fitted import name_encoded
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
        encoding = self.encoding
        runs = encoding.score_runs().items()
        return {int(encoding.source[e]): encoding.scores[run] for e, run in runs}

    def encoded_names(self, names: Sequence[str]) -> Array:
        """Name the encoded columns, given the names of the input columns."""
        # A date has no cycles here, and so needs no word to tell its trend from them.
        return name_encoded(self.encoding, self.categories, names, times={})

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
            return values[:, encoding.kind == NUMBER]
        cells = np.full((len(values), len(self.categories)), None)
        for k, levels in enumerate(self.categories):
            if levels is None:
                own = values[:, np.searchsorted(encoding.source, k)]
                cells[:, k] = (
                    from_seconds(self.times[k], own) if k in self.times else own
                )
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
        sizes = encoding.level_sizes(k)
        chosen = (np.column_stack([values, rest])[:, slots] / sizes).argmax(axis=1)
        rare, ranks = sizes > 1, self.ranks.get(k)
        if ranks is not None and rare.any():  # Ranks tell rare categories apart.
            estimates = values[:, (encoding.source == k) & (encoding.kind == SCORE)]
            misses = np.abs(estimates[rare[chosen], :1] - ranks[rare])
            chosen[rare[chosen]] = np.flatnonzero(rare)[misses.argmin(axis=1)]
        return chosen
