"""The one schedule of samples: from a table's raw blocks to ever more working rows."""

from collections.abc import Iterator

import numpy as np

from ..columns.plain import TrainingSet
from ..columns.working import Columns
from ..rows.blocks import BLOCK_ROWS, Block, Rows, compact, join
from ..rows.design import JUDGED_ROWS
from ..solver.settings import Settings

#: Each sample is this many times larger than the one before.
GROWTH = 4
#: The first has at least BLOCK_ROWS rows, and so many for each encoded column.
ROWS_PER_COLUMN = 20


class Samples:
    """Growing first parts of a table, the last being all of it.

    `first` holds the raw blocks of the first sample. After `later`, `judged` holds those
    that are small enough to cross-validate, and `encoded` the first rows in all columns.
    """

    def __init__(self, table: TrainingSet, n_columns: int, settings: Settings) -> None:
        self._blocks, self._effect = table.blocks, table.design_effect
        self._totals = np.cumsum([len(block.weights) for block in table.blocks])
        sizes, n_rows = {len(table.blocks)}, self._totals[-1] / GROWTH
        # Only full backfitting can correct directions that a sample gave.
        while settings.turn and n_rows > max(BLOCK_ROWS, ROWS_PER_COLUMN * n_columns):
            sizes.add(self._blocks_for(n_rows))
            n_rows /= GROWTH
        self._sizes = sorted(sizes)
        self.first = self._part(self._sizes[0])
        # A few thousand rows: all, if the columns outnumber them.
        self._n_sampled = self._blocks_for(max(2 * BLOCK_ROWS, n_columns))
        kept = self._blocks_for(2 * JUDGED_ROWS * settings.holds_out)
        first = len(self.first) * settings.holds_out
        self._n_encoded = max(self._n_sampled, kept, first)

    def later(self, columns: Columns, first: Rows) -> Iterator[Rows]:
        """Yield the samples after the `first`. This uses up the table's raw blocks.

        Each gives way to its working block, so that memory holds one copy of the table.
        """
        blocks, count, done = self._blocks, self._n_encoded, 0
        encoded = first.mapper(lambda b: compact(columns.encode(b)), blocks[:count])
        self.encoded = list(encoded)
        self.judged = [first]

        def store(i: int) -> None:
            block = self.encoded[i] if i < count else compact(columns.encode(blocks[i]))
            blocks[i] = compact(block._replace(X=columns.subspace.restrict(block.X)))

        for size in self._sizes[1:]:
            list(first.mapper(store, range(done, size)))
            rows, done = first.holding(self._part(size)), size
            if rows.n_rows <= JUDGED_ROWS:
                self.judged.append(rows)
            yield rows

    def encoded_sample(self) -> Block:
        """Return a few thousand encoded rows: all rows, if the columns outnumber them."""
        return join(self.encoded[: self._n_sampled])

    def _blocks_for(self, n_rows: float) -> int:
        return min(int(np.searchsorted(self._totals, n_rows)) + 1, len(self._totals))

    def _part(self, size: int) -> list[Block]:
        """Return blocks that weigh their effective size: equal rows come all or none."""
        blocks = self._blocks[:size]
        if size == len(self._blocks):
            return blocks
        weights = np.concatenate([block.weights for block in blocks])
        # A part has fewer rows of each cluster, and so a smaller design effect.
        effect = 1 + (self._effect - 1) * len(weights) / self._totals[-1]
        factor = min(weights.sum() / (weights @ weights), self._effect / effect)
        return [block._replace(weights=factor * block.weights) for block in blocks]
