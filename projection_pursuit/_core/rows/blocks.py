"""Training rows, which the fit reads only through sums over blocks.

Those sums use `np.dot`, because `@` keeps other threads waiting when its result is small.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, reduce
from itertools import pairwise, starmap
from typing import Any, NamedTuple

import numpy as np

from ..._utils.arrays import Array, Mapper
from .constraints import Constraints

#: Rows in each of the first blocks: few enough that a Jacobian stays in the processor's
#: cache, and no power of two, at which its rows would compete for the same cache lines.
BLOCK_ROWS, SMALL_BLOCKS = 1000, 8
#: Rows in each later block. These seldom need a Jacobian, and threads share the
#: interpreter better between longer calls.
LARGE_BLOCK_ROWS = 8000
N_FOLDS, NO_COLUMNS = 4, np.empty(0)

Sums = tuple[Any, ...]


class Block(NamedTuple):
    """A run of rows. Those of a cluster are held out together."""

    X: Array  # (columns, rows)
    Y: Array  # (outputs, rows)
    weights: Array
    clusters: Array  # a number, whose remainder over N_FOLDS is the fold

    def take(self, rows: Array | slice) -> "Block":
        """Copy the rows that a slice, a mask or their numbers choose."""
        return Block(*(np.ascontiguousarray(field[..., rows]) for field in self))


def by_column(table: Array, dtype: Any = np.float64) -> Array:
    """Copy (rows, columns) into the layout of a block: (columns, rows)."""
    return table.T.astype(dtype, order="C")


def in_blocks(table: Array, size: int = BLOCK_ROWS) -> Iterator[Array]:
    """Copy (rows, columns) into blocks (columns, rows) of few enough rows to encode."""
    return (by_column(table[i : i + size]) for i in range(0, len(table), size))


def split(
    X: Array, Y: Array, rows: Array, weights: Array, clusters: Array
) -> list[Block]:
    """Copy the numbered `rows` of X and Y into blocks, which hold views of `weights`."""
    small, blocks = min(SMALL_BLOCKS * BLOCK_ROWS, len(rows)), []
    starts = [*range(0, small, BLOCK_ROWS), *range(small, len(rows), LARGE_BLOCK_ROWS)]
    for part in starmap(slice, pairwise([*starts, len(rows)])):
        cells = by_column(X[rows[part]], float if part.start < small else X.dtype)
        targets = by_column(Y[rows[part]])
        blocks.append(Block(cells, targets, weights[part], clusters[part]))
    return blocks


def compact(block: Block) -> Block:
    """Hold a large block's standardised X in single precision, to halve its memory."""
    large = len(block.weights) > BLOCK_ROWS
    return block._replace(X=block.X.astype(np.float32)) if large else block


def join(blocks: Sequence[Block]) -> Block:
    """Copy blocks into one."""
    return Block(*map(np.hstack, zip(*blocks, strict=True)))


def add(first: Sums, second: Sums) -> Sums:
    """Add two tuples of sums."""
    return tuple(a + b for a, b in zip(first, second, strict=True))


class Rows:
    """Encoded rows in blocks. Rows held elsewhere need only another `reduce`.

    `pools` numbers the columns; those that share a number are shrunk together.
    """

    def __init__(
        self,
        blocks: Sequence[Block],
        pools: Array = NO_COLUMNS,
        mapper: Mapper = map,
        constraints: Constraints | None = None,
    ) -> None:
        self.blocks = blocks
        self.pools = pools
        self.mapper, self.constraints = mapper, constraints
        self.signs = constraints.signs if constraints else np.zeros(len(pools))
        self.n_rows = sum(len(block.weights) for block in blocks)
        self.n = float(sum(block.weights.sum() for block in blocks))

    def holding(self, blocks: Sequence[Block]) -> "Rows":
        """Return other blocks of the same columns."""
        return Rows(blocks, self.pools, self.mapper, self.constraints)

    def map(self, change: Callable[[Block], Block]) -> "Rows":
        """Return the same rows, changed block by block."""
        return self.holding(list(self.mapper(change, self.blocks)))

    def standardise(self, directions: Array) -> Array:
        """Give the projections the variance 1, in place. Return their deviations."""
        variances = np.vecdot(directions @ self.covariance, directions)[:, None]
        directions /= (deviations := np.sqrt(np.where(variances > 0, variances, 1.0)))
        return deviations

    def without(self, fold: int) -> "Rows":
        """Return the rows of the other folds."""
        parts = (block.take(block.clusters % N_FOLDS != fold) for block in self.blocks)
        return self.holding([part for part in parts if len(part.weights)])

    def reduce(self, measure: Callable[[Block], Sums]) -> Sums:
        """Add `measure(block)` over all blocks, in a fixed order. Lists are joined."""
        # Threads only get in each other's way on small blocks.
        mapper = self.mapper if len(blocks := self.blocks) > SMALL_BLOCKS else map
        sums = mapper(lambda b: measure(b._replace(X=np.asarray(b.X, float))), blocks)
        return reduce(add, sums)

    @cached_property
    def sample(self) -> Block:
        """The first rows, which are a fair sample, for what is not a sum."""
        return join(self.blocks[:SMALL_BLOCKS])

    @cached_property
    def covariance(self) -> Array:
        """The covariance of X."""

        def measure(block: Block) -> Sums:
            rooted = block.X * np.sqrt(block.weights)
            return np.dot(block.X, block.weights), np.dot(rooted, rooted.T)

        mean, square = (total / self.n for total in self.reduce(measure))
        return square - np.outer(mean, mean)

    def ranges(self, directions: Array | None) -> tuple[Array, Array]:
        """Return the least and greatest projection on each of `directions`."""

        def measure(block: Block) -> Sums:
            Z = block.X if directions is None else directions @ block.X
            return [Z.min(axis=1)], [Z.max(axis=1)]

        lows, highs = self.reduce(measure)
        return reduce(np.minimum, lows), reduce(np.maximum, highs)

    @cached_property
    def extremes(self) -> tuple[Array, Array]:
        """The least and greatest value of each column."""
        return self.ranges(None)

    @cached_property
    def spectrum(self) -> tuple[Array, Array]:
        """The eigenvalues and eigenvectors of the covariance of X."""
        values, vectors = np.linalg.eigh(self.covariance)
        return np.maximum(values, 0.0), vectors
