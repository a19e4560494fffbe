"""From raw blocks to the columns that the core works in."""

from collections.abc import Sequence
from mmap import mmap
from typing import NamedTuple, cast

import numpy as np

from ..._model.encoding import Encoding
from ..._utils.arrays import Array, Mapper
from ..losses.units import TargetUnits
from ..rows.blocks import Block, Rows
from ..rows.constraints import Constraints
from ..rows.design import N_FOLDS
from ..rows.source import Prepare
from ..rows.subspace import Subspace, find_subspace
from .plain import TrainingSet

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
        for e, run in encoding.scores.runs().items():
            known = np.flatnonzero((codes := block.X[encoding.source[e]]) >= 0)
            entries = block.folds[known], codes[known].astype(np.intp)
            scores = self.fold_scores[:, run][entries]
            X[e, known] = (scores - encoding.mean[e]) / encoding.scale[e]
        return block._replace(X=X)

    def apply(self, block: Block) -> Block:
        """Take a raw block to the working columns."""
        return block._replace(X=self.subspace.restrict(self.encode(block).X))

    def preparing(self, units: TargetUnits) -> Prepare:
        """Return the way to a working block from one whose targets are raw too."""
        return lambda raw: self.apply(raw._replace(Y=units.apply(raw.Y)))

    def rows(self, blocks: Sequence[Block], mapper: Mapper = map) -> Rows:
        """Take raw blocks to the working columns."""
        working = list(map(self.apply, blocks))
        return Rows(working, self.subspace.pools, mapper, self.constraints)


def working_columns(
    encoding: Encoding, sample: Sequence[Block], table: TrainingSet
) -> Columns:
    """Choose the working columns from a raw `sample` of the table."""
    runs = [s.reshape(len(s), -1) for _, s in sorted(table.scores.items())]
    scores = np.hstack(runs or [np.tile(encoding.scores.values, (N_FOLDS + 1, 1))])
    # Encoding needs no subspace.
    columns = Columns(encoding, cast(Subspace, None), scores)
    encoded, given = map(columns.encode, sample), table.constraints
    # Combinations of columns would mix those that a constraint sets apart.
    n_rows = len(encoding.source) + 1 if given else table.n_rows
    subspace = find_subspace(encoded, *_priors(encoding), n_rows)
    constraints = given and given.on(encoding).take(subspace.columns)
    return columns._replace(subspace=subspace, constraints=constraints)


def _priors(encoding: Encoding) -> tuple[Array, Array]:
    """Return the prior size of each encoded column's weight, and its pool.

    A column's levels share a pool, and their effects have the same prior, however rare.
    So do a cycle's waves, but the higher harmonics are expected to be smaller.
    """
    pooled = encoding.mask(encoding.levels, encoding.waves)
    varying, groups = np.isfinite(encoding.scale), encoding.groups()
    deviation = np.where(pooled & varying, encoding.scale, 0.0)
    deviation[encoding.waves.place] /= np.abs(encoding.waves.harmonic)
    whole = np.sqrt(np.bincount(groups, deviation**2))[groups]
    sizes = np.where(pooled, deviation / (whole + 1e-300), varying)
    return sizes, np.where(pooled, -1 - groups, np.arange(len(sizes)))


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
