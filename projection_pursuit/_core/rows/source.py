"""Where the rows of a fit come from."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from ..._model.encoding import Categories
from ..._utils.arrays import Array, Mapper
from .blocks import Block, Rows
from .constraints import Constraints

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
