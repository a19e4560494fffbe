"""Where the rows of a fit come from, and the growing samples that it takes of them."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ..._model.encoding import Categories
from ..._utils.arrays import Array, Mapper
from .blocks import Block, Rows, compact

#: Each sample of the rows is this many times larger than the one before.
GROWTH = 4

Prepare = Callable[[Block], Block]


class Source(NamedTuple):
    """A table of numbers in memory: all the rows, or a sample of those held elsewhere.

    For a sample, `remote` takes the way from raw blocks to working ones, and the sample's
    own working rows, and returns all rows.
    """

    X: Array  # (rows, input columns)
    y: Array  # (rows,) or (rows, outputs)
    weights: Array
    categories: Categories
    mapper: Mapper = map
    remote: Callable[[Prepare, Rows], Rows] | None = None


def sample_sizes(blocks: Sequence[Block], least_rows: float) -> list[int]:
    """Return the number of blocks in each growing sample, the last being all of them."""
    sizes, totals = {len(blocks)}, np.cumsum([len(block.weights) for block in blocks])
    n_rows = totals[-1] / GROWTH
    while n_rows > least_rows:
        sizes.add(int(np.searchsorted(totals, n_rows)) + 1)
        n_rows /= GROWTH
    return sorted(sizes)


def first_blocks(blocks: Sequence[Block], size: int) -> Sequence[Block]:
    """Return a sample, weighing its effective size: equal rows come all or none."""
    if size == len(blocks):
        return blocks[:]
    weights = np.concatenate([block.weights for block in blocks[:size]])
    factor = weights.sum() / (weights @ weights)
    return [block._replace(weights=factor * block.weights) for block in blocks[:size]]


def later_samples(
    blocks: list[Block], sizes: Sequence[int], prepare: Prepare, like: Rows
) -> Iterator[Rows]:
    """Yield working samples of these `sizes`. This uses up the raw `blocks`.

    Each gives way to its working block, so that memory holds one copy of the table.
    """

    def store(i: int) -> None:
        blocks[i] = compact(prepare(blocks[i]))

    for done, size in zip([0, *sizes], sizes, strict=False):
        list(like.mapper(store, range(done, size)))
        yield like.holding(first_blocks(blocks, size))
