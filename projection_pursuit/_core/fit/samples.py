"""The one schedule of samples: from a table's raw blocks to ever more working rows."""

from collections.abc import Iterator

import numpy as np

from ..._model.encoding import Encoding
from ..columns.working import Columns
from ..effects.mixed import Mixed
from ..rows.blocks import BLOCK_ROWS, Block, Rows, compact
from ..rows.clusters import JUDGED_ROWS
from ..rows.source import TrainingSet
from ..solver.settings import Settings
from .evidence import evidence

#: Each sample is this many times larger than the one before.
GROWTH = 4
#: The first has at least BLOCK_ROWS rows, and so many for each encoded column.
ROWS_PER_COLUMN = 4


class Samples:
    """Growing first parts of a table, the last being all of it.

    After `later`, `judged` holds the samples that are small enough to cross-validate, and
    `encoded` the first rows in all columns.
    """

    def __init__(
        self, table: TrainingSet, plain: Encoding, mixed: Mixed, settings: Settings
    ) -> None:
        self._factor = evidence(table, plain, mixed)
        self._blocks, self._n_rows = table.blocks, table.n_rows
        least = max(BLOCK_ROWS, ROWS_PER_COLUMN * len(plain.source))
        sizes = table.n_rows / GROWTH ** np.arange(np.log(table.n_rows))
        # Only full backfitting can correct directions that a sample gave.
        ends = [2 * JUDGED_ROWS, table.n_rows, *sizes[sizes > least] * settings.turn]
        starts = np.cumsum([0, *(len(block.weights) for block in table.blocks[:-1])])
        kept, *counts = starts.searchsorted(ends)
        self._sizes = sorted(set(counts) - {0})
        self._n_encoded = max(kept, self._sizes[0]) * bool(settings.most_small_terms)

    def first(self, mixed: Mixed) -> list[Block]:
        """Return the raw blocks of the first sample, with their offsets."""
        return self.weighed(list(map(mixed.shifted, self._blocks[: self._sizes[0]])))

    def later(self, columns: Columns, mixed: Mixed, first: Rows) -> Iterator[Rows]:
        """Yield the samples after the `first`. This uses up the table's raw blocks.

        Each gives way to its working block, so that memory holds one copy of the table.
        """
        blocks, count, done = self._blocks, self._n_encoded, 0

        def store(i: int) -> None:
            block = encoded[i] if i < count else mixed.encoded(blocks[i])
            blocks[i] = compact(block._replace(X=columns.restrict(block.X)))

        encoded = list(map(compact, first.mapper(mixed.encoded, blocks[:count])))
        self.encoded, self.judged = encoded and self.weighed(encoded), [first]
        for size in self._sizes[1:]:
            list(first.mapper(store, range(done, size)))
            rows, done = first.holding(self.weighed(blocks[:size])), size
            self.judged += [rows] * (rows.n_rows <= JUDGED_ROWS)
            yield rows

    def weighed(self, blocks: list[Block]) -> list[Block]:
        """Weigh first blocks by their effective size: equal rows come all or none."""
        weights, factor = np.concatenate([b.weights for b in blocks]), self._factor
        if len(weights) < self._n_rows:
            factor = min(factor, weights.sum() / (weights @ weights))
        return [block._replace(weights=factor * block.weights) for block in blocks]
