"""From raw blocks to the columns that the core works in."""

from collections.abc import Sequence
from mmap import mmap
from typing import NamedTuple, cast

import numpy as np

from ..._model.encoding import CYCLE, LEVEL, Encoding
from ..._utils.arrays import Array, Mapper
from ..losses.units import TargetUnits
from ..rows.blocks import Block, Rows
from ..rows.constraints import Constraints
from ..rows.design import N_FOLDS
from ..rows.source import Prepare
from ..rows.subspace import Subspace, find_subspace
from .plain import Table

#: The most rows and encoded columns that a table may have at once, and the most outputs.
#: Time grows with the cube of each.
MAX_WIDTH, MAX_OUTPUTS = 10_000, 2000


class Columns(NamedTuple):
    """The way from raw cells to working columns."""

    encoding: Encoding
    subspace: Subspace
    fold_scores: Array  # (folds + 1, scores)
    constraints: Constraints | None = None  # on the working columns

    def encode(self, block: Block) -> Block:
        """Encode a raw block, with level scores that do not know a row's own fold."""
        encoding = self.encoding
        X = encoding.encode(block.X)
        for e, run in encoding.score_runs().items():
            known = np.flatnonzero((codes := block.X[encoding.source[e]]) >= 0)
            own = self.fold_scores[:, run][
                block.folds[known], codes[known].astype(np.intp)
            ]
            X[e, known] = (own - encoding.mean[e]) / encoding.scale[e]
        return block._replace(X=X)

    def apply(self, block: Block) -> Block:
        """Take a raw block to the working columns."""
        return block._replace(X=self.subspace.restrict(self.encode(block).X))

    def preparing(self, units: TargetUnits) -> Prepare:
        """Return the way to a working block from one whose targets are raw too."""
        return lambda raw: self.apply(raw._replace(Y=units.apply(raw.Y)))

    def rows(self, blocks: Sequence[Block], mapper: Mapper = map) -> Rows:
        """Take raw blocks to the working columns."""
        return Rows(
            list(map(self.apply, blocks)), self.subspace.pools, mapper, self.constraints
        )


def working_columns(
    encoding: Encoding, sample: Sequence[Block], table: Table
) -> Columns:
    """Choose the working columns from a raw `sample` of the table."""
    scores = (
        table.fold_scores()
        if table.scores
        else np.tile(encoding.scores, (N_FOLDS + 1, 1))
    )
    # Encoding needs no subspace.
    columns = Columns(encoding, cast(Subspace, None), scores)
    encoded = map(columns.encode, sample)
    # Combinations of columns would mix those that a constraint sets apart.
    n_rows = len(encoding.source) + 1 if table.constraints else table.n_rows
    subspace = find_subspace(encoded, *_priors(encoding), n_rows)
    constraints = table.constraints and table.constraints.on(encoding, subspace.columns)
    return columns._replace(subspace=subspace, constraints=constraints)


def _priors(encoding: Encoding) -> tuple[Array, Array]:
    """Return the prior size of each encoded column's weight, and its pool.

    A column's levels share a pool, and their effects have the same prior, however rare.
    So do a cycle's waves, but the higher harmonics are expected to be smaller.
    """
    pooled = (encoding.kind == LEVEL) | (encoding.kind == CYCLE)
    varying, parts = np.isfinite(encoding.scale), encoding.parts()
    deviation = np.where(pooled & varying, encoding.scale, 0.0)
    deviation /= np.maximum(np.abs(encoding.harmonic), 1)
    whole = np.sqrt(np.bincount(parts, deviation**2))[parts]
    sizes = np.where(pooled, deviation / (whole + 1e-300), varying)
    return sizes, np.where(pooled, -1 - parts, np.arange(len(sizes)))


def check_room(n_rows: int, n_columns: int, n_outputs: int) -> None:
    """Refuse, before the work begins, an encoded table that is too large to fit."""
    shape, width = (
        f"{n_rows:,} rows and {n_columns:,} encoded columns",
        min(n_rows, n_columns),
    )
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
    size = n_columns * (4 * n_rows + 24 * min(n_rows, 80 * n_columns)) + 64 * width**2
    try:
        mmap(-1, size).close()  # Untouched pages cost nothing.
    except OSError:
        raise MemoryError(
            f"Fitting {shape} needs about {size / 1e9:.1f} GB, more than there is. "
            "Use fewer columns or levels, a sample of the rows, or projection_pursuit.dask."
        ) from None
