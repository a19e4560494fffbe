"""The tables by which C and ONNX read a raw row, and add up what they have read.

A row is read into *cells*, one for each number, wave, missing-value flag and score that is
used, and into a row of effects for each column whose levels are used. Scaling is folded
into the weights. A table that would change nothing is None.
"""

from typing import Any, NamedTuple

import numpy as np

from .._utils.arrays import Array


class NumberCells(NamedTuple):
    """Numeric columns, each centred, clipped and warped."""

    column: Array
    centre: Array | None
    rest: Array | None  # what the type could not hold of the centre
    low: Array | None = None  # from the centre
    high: Array | None = None
    fence_low: Array | None = None
    fence_high: Array | None = None
    width: Array | None = None
    fill: Array | None = None  # the cell for a missing value, if not 0


class WaveCells(NamedTuple):
    """Columns whose cell is `sin(rate * fmod(x, period) + phase)`, or `fill` if missing."""

    column: Array
    period: Array
    rate: Array
    phase: Array
    fill: Array
    fence_low: Array | None
    fence_high: Array | None


class FlagCells(NamedTuple):
    """Columns whose cell is 1 if they are missing or outside their fences, and else 0."""

    column: Array
    fence_low: Array | None
    fence_high: Array | None


class Lookup(NamedTuple):
    """Categorical columns, whose category i gives entry `first + i` of `table`."""

    column: Array
    first: Array
    size: Array  # the number of categories
    table: Array

    @classmethod
    def of(cls, column: Array, tables: list[Array]) -> "Lookup":
        """Join a table for each column."""
        size = np.array(list(map(len, tables)))
        return cls(column, size.cumsum() - size, size, np.concatenate(tables))


Cells = NumberCells | WaveCells | FlagCells | Lookup


class Inputs(NamedTuple):
    """What is read of a raw row. A category that is not listed adds nothing."""

    cells: list[Cells]
    levels: Lookup | None  # of rows of effects

    def columns(self, of_type: type = tuple) -> list[int]:
        """Return the input columns that are read, by all tables or those of one type."""
        tables = [t for t in (*self.cells, self.levels) if t and isinstance(t, of_type)]
        return sorted({k for table in tables for k in table.column.tolist()})


class Sums(NamedTuple):
    """For each term, `bias + cells @ weight` and the chosen rows of `effect`."""

    bias: Array
    weight: Array | None  # (cells, terms)
    effect: Array | None = None  # (rows of effects, terms)


def cast(values: Any, dtype: np.dtype) -> Array:
    """Round to `dtype`, unless that overflows."""
    if not (np.abs(values) <= np.finfo(dtype).max).all():
        raise ValueError(
            f"The model has numbers beyond the range of {dtype}. Use dtype='double', or "
            "rescale the columns and the target."
        )
    return np.asarray(values, dtype=dtype)


def cast_limits(values: Array, dtype: np.dtype) -> Array:
    """Round limits to `dtype`, whose largest number stands for no limit."""
    most = np.finfo(dtype).max
    return cast(values.clip(-most, most), dtype)


def unless_zero(values: Array, dtype: np.dtype) -> Array | None:
    """Round to `dtype`, and return None if nothing is left."""
    rounded = cast(values, dtype)
    return rounded if rounded.any() else None
