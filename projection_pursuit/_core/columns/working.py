"""From raw blocks to the columns that the core works in."""

from collections.abc import Sequence
from mmap import mmap
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import diags_array

from ..._model.encoding import Encoding
from ..._utils.arrays import Array, Mapper
from ..rows.blocks import Block, Rows, join
from ..rows.constraints import Constraints
from ..rows.source import TrainingSet
from .subspace import span_of

#: The most rows and encoded columns that a table may have at once, and the most outputs.
#: Time grows with the cube of each.
MAX_WIDTH, MAX_OUTPUTS = 10_000, 2000


class Columns(NamedTuple):
    """The way from raw cells to working columns."""

    encoding: Encoding
    basis: Any  # (working, encoded columns), sparse unless the table is wider than long
    pools: Array
    constraints: Constraints | None = None  # on the working columns

    def restrict(self, X: Array) -> Array:
        """Take encoded X (columns, rows) to the working columns, with no needless copy."""
        return X if np.sum(self.basis.diagonal() == 1) == len(X) else self.basis @ X

    def apply(self, block: Block) -> Block:
        """Take a raw block to the working columns."""
        return block._replace(X=self.restrict(self.encoding.encode(block.X)))

    def rows(self, blocks: Sequence[Block], mapper: Mapper = map) -> Rows:
        """Take raw blocks to the working columns."""
        return Rows(list(map(self.apply, blocks)), self.pools, mapper, self.constraints)


def working_columns(
    encoding: Encoding, sample: Sequence[Block], table: TrainingSet
) -> Columns:
    """Scale the varying columns by their prior sizes, given a raw `sample` of the table.

    A column's levels share a pool, and their effects have the same prior, however rare.
    So do a cycle's waves, but the higher harmonics are expected to be smaller.
    """
    varying, given = np.isfinite(encoding.scale), table.source.constraints
    # Combinations of columns would mix those that a constraint sets apart.
    if varying.sum() >= max(table.n_rows, 2) and not given:
        rows = join(sample)
        return Columns(encoding, *span_of(rows._replace(X=encoding.encode(rows.X))))
    pooled, groups = encoding.mask(encoding.levels, encoding.waves), encoding.groups()
    deviation = np.where(pooled & varying, encoding.scale, 0.0)
    deviation[encoding.waves.place] /= np.abs(encoding.waves.harmonic)
    whole = np.sqrt(np.bincount(groups, deviation**2))[groups] + 1e-300
    basis = diags_array(np.where(deviation, deviation / whole, 1), format="csr")
    used = np.flatnonzero(varying) if varying.any() else np.zeros(1, int)
    pools = np.where(pooled, -1 - groups, range(len(groups)))[used]
    pools = np.unique(pools, return_inverse=True)[1]
    constraints = given and given.on(encoding).take(used)
    return Columns(encoding, basis[used], pools, constraints)


def check_room(n_rows: int, n_columns: int, n_outputs: int) -> None:
    """Refuse, before the work begins, an encoded table that is too large to fit."""
    shape = f"{n_rows:,} rows and {n_columns:,} encoded columns"
    width = min(n_rows, n_columns)
    if n_outputs > MAX_OUTPUTS:
        raise ValueError(
            f"y has {n_outputs:,} outputs, but may have {MAX_OUTPUTS:,}. Use PCA on y."
        )
    if width > MAX_WIDTH:
        raise ValueError(
            f"X has {shape}, but one of the two must be at most {MAX_WIDTH:,}. Select "
            "columns, or reduce them with PCA."
        )
    # The table, a few copies of its first sample, and a few matrices of a step.
    size = 4 * n_rows * n_columns + 32 * width * (n_columns + width)
    try:
        mmap(-1, size).close()  # Untouched pages cost nothing.
    except OSError:
        raise MemoryError(
            f"Fitting {shape} needs about {size / 1e9:.1f} GB, more than there is. "
            "Use fewer columns or levels, a sample of the rows, or projection_pursuit.dask."
        ) from None
