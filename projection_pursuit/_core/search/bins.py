"""From a model and many projections to the sums of its residuals in bins along each."""

from collections.abc import Callable

import numpy as np

from ..._model.curves import locate
from ..._utils.arrays import Array
from ..._utils.jit import kernel
from ..losses import Derivatives
from ..rows.blocks import Block, Sums
from ..solver.state import State


def binned_residuals(
    state: State, positions: Callable[[Array, slice], Array], count: int, n_bins: int
) -> tuple[Array, Array]:
    """Return sums of the residual (count, bins, outputs) and mean curvature (..., 1).

    `positions` takes X and a slice of the `count` projections to values from -1 to 1.
    """
    n_outputs = len(state.terms.intercept)

    def measure(block: Block, at: Derivatives) -> Sums:
        pairs = np.zeros((n_outputs // 2 + 1, len(block.weights)), dtype=complex)
        pairs.real[0] = at.curvature.sum(axis=0) / n_outputs
        pairs.imag[: (n_outputs + 1) // 2] = at.residual[::2]
        pairs.real[1:] = at.residual[1::2]
        sums = np.zeros((count, len(pairs), n_bins), dtype=complex)
        for first in range(0, count, 64):
            # So that their projections stay in the cache.
            few = slice(first, first + 64)
            _sum_by_bin(positions(block.X, few), pairs, sums[few])
        return (sums,)

    sums = (
        state.objective.reduce(state.terms, measure)[0]
        .swapaxes(1, 2)
        .copy()
        .view(float)
    )
    return sums[..., 1 : 1 + n_outputs], sums[..., :1]


def leading_loadings(residual: Array, curvature: Array) -> Array:
    """Return the unit loadings that best serve one binned residual (bins, outputs)."""
    if residual.shape[1] == 1:
        return np.ones(1)
    return np.linalg.svd(residual / curvature**0.5, full_matrices=False)[2][0]


@kernel
def _sum_by_bin(Z: Array, pairs: Array, out: Array) -> None:
    """Add `pairs` (k, rows) into out (projections, k, bins), binned on each row of Z.

    They are complex, so that one instruction adds two numbers.
    """
    n_bins, bins = out.shape[2], np.empty(Z.shape[1], np.uint32)
    for j in range(len(Z)):
        z = Z[j]
        for i in range(len(z)):
            bins[i] = locate((z[i] + 1) * (n_bins / 2), n_bins)[0]
        for k in range(len(pairs)):
            sums, numbers = out[j, k], pairs[k]
            for i in range(len(z)):
                sums[bins[i]] += numbers[i]
