"""Where the rows of a fit come from."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ..._model.encoding import Categories
from ..._model.fitted import Found
from ..._model.times import DATES
from ..._utils.arrays import Array, Mapper
from .blocks import SMALL_BLOCKS, Block, Rows
from .constraints import Constraints
from .moments import pooled, summarise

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
    groups: Array | None = None  # (rows,), numbers that rows held out together share
    mapper: Mapper = map
    remote: Callable[[Prepare, Rows], Rows] | None = None
    times: Mapping[int, str] = {}
    periods: Mapping[int, float] = {}  # of the periodic columns
    ranks: Mapping[int, Array] = {}  # of the categories of each ordered column
    constraints: Constraints | None = None  # on the input columns

    @property
    def monotone(self) -> Array:
        """The mask of the input columns whose effect has a sign."""
        signs = self.constraints.signs if self.constraints else 0
        return np.full(len(self.categories), signs != 0)

    @property
    def dates(self) -> list[int]:
        """The columns of dates."""
        return [k for k, kind in self.times.items() if kind in DATES]


class TrainingSet(NamedTuple):
    """Raw blocks, whose weights sum to the number of independent rows that they hold."""

    blocks: list[Block]
    source: Source
    n_distinct: int = 0
    clusters: Sequence[Found] = ()  # none, if the rows are independent
    #: The columns whose levels are all pooled, as each lies in one cluster.
    subjects: Sequence[int] = ()
    #: The mean weight of each class, by which its rows were divided. Weighing a whole
    #: class only shifts its logit, and fitting with such weights would waste evidence.
    class_weights: Array = np.ones(1)
    #: The columns that get an encoded one, constant so far, for a random effect's codes.
    coded: Sequence[int] = ()

    @property
    def n_rows(self) -> int:
        return sum(len(block.weights) for block in self.blocks)

    def moments(self, cells: Callable[[Array], Array]) -> tuple[Array, ...]:
        """Summarise the `cells` (columns, rows) that are made of raw ones."""
        mapper, blocks = self.source.mapper, self.blocks
        return pooled(mapper(lambda b: summarise(cells(b.X), b.weights), blocks))

    def first_cells(self, column: int) -> Array:
        """Return a column's distinct values in the first rows."""
        cells = np.hstack([block.X[column] for block in self.blocks[:SMALL_BLOCKS]])
        return np.unique(cells[cells == cells])

    def distinct_dates(self) -> dict[int, Array]:
        """Return those of the first rows, for each column with cycles and a level."""
        free = ~self.source.monotone
        dates = {k: self.first_cells(k) for k in self.source.dates if free[k]}
        return {k: distinct for k, distinct in dates.items() if len(distinct) > 4}
