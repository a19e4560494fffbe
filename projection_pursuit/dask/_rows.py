"""Training rows that stay on the workers."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial, reduce
from typing import Any

import dask

from .._core.rows.blocks import Block, Rows, Sums, add
from ._chunks import combined

Reader = Callable[[Any], Iterable[Block]]


class RemoteRows(Rows):
    """Delayed chunks, each of which `read` turns into blocks anew on every pass.

    `local` is a sample of them, which serves for what is not a sum. Their weights sum
    to `n`.
    """

    def __init__(
        self, chunks: Sequence[Any], read: Reader, n_rows: int, n: float, local: Rows
    ) -> None:
        super().__init__(local.blocks, local.pools, local.mapper, local.constraints)
        self.chunks, self.read = chunks, read
        self.n_rows, self.n = n_rows, n

    def map(self, change: Callable[[Block], Block]) -> "RemoteRows":
        """Change each block as it is read."""
        read = partial(_changed, self.read, change)
        return RemoteRows(self.chunks, read, self.n_rows, self.n, super().map(change))

    def reduce(self, measure: Callable[[Block], Sums]) -> Sums:
        """Add `measure(block)` on the workers, in a fixed order."""
        # As one graph node, the model reaches each worker once rather than with each task.
        job = dask.delayed([self.read, measure], traverse=False)
        sums = [dask.delayed(_sum_chunk)(job, chunk) for chunk in self.chunks]
        return combined(sums, add)


def _changed(
    read: Reader, change: Callable[[Block], Block], chunk: Any
) -> Iterable[Block]:
    return map(change, read(chunk))


def _sum_chunk(job: Sequence[Any], chunk: Any) -> Sums:
    read, measure = job
    return reduce(add, map(measure, read(chunk)))
