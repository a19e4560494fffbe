"""From a model and many projections to the sums of its residuals in bins along each."""

from collections.abc import Callable

import numpy as np

from ..._utils.arrays import Array
from ..._utils.jit import kernel
from ..losses.base import Derivatives
from ..rows.blocks import Block, Sums
from ..solver.state import State

#: So many projections stay in the processor's cache.
AT_ONCE = 64


def binned_residuals(
    state: State, positions: Callable, shape: tuple[int, int], squares: bool = False
) -> Array:
    """Sum the mean curvature, the residuals and any `squares` of them, along a last axis.

    `shape` is (projections, bins). `positions` takes X and a slice of the projections to
    values from -1 to 1.
    """
    width = 1 + len(state.terms.intercept) + squares

    def measure(block: Block, at: Derivatives) -> Sums:
        values = np.zeros((len(block.weights), width + width % 2))
        values[:, 0] = at.curvature.mean(axis=0)
        values[:, 1 : width - squares] = at.residual.T
        if squares:
            values[:, width - 1] = np.sum(at.residual**2, axis=0) / block.weights
        pairs = values.view(complex).T.copy()
        sums = np.zeros((shape[0], len(pairs), shape[1]), dtype=complex)
        for few in (slice(i, i + AT_ONCE) for i in range(0, shape[0], AT_ONCE)):
            _sum_by_bin(positions(block.X, few), pairs, sums[few])
        return (sums,)

    (sums,) = state.objective.reduce(state.terms, measure)
    return sums.swapaxes(1, 2).copy().view(float)[..., :width]


def leading_loadings(residual: Array, curvature: Array) -> Array:
    """Return the unit loadings that best serve one binned residual (bins, outputs)."""
    loadings = np.linalg.svd(residual / curvature**0.5, full_matrices=False)[2][0]
    return loadings * np.copysign(1, loadings[0])


@kernel
def _sum_by_bin(Z: Array, pairs: Array, out: Array) -> None:
    """Add `pairs` (k, rows) into out (projections, k, bins), binned on each row of Z.

    They are complex, so that one instruction adds two numbers.
    """
    n_bins, bins = out.shape[2], np.empty(Z.shape[1], np.uint32)
    for j in range(len(Z)):
        z = Z[j]
        for i in range(len(z)):
            bins[i] = np.int32(min(max((z[i] + 1) * (n_bins / 2), 0.0), n_bins - 1.0))
        for k in range(len(pairs)):
            sums, numbers = out[j, k], pairs[k]
            for i in range(len(z)):
                sums[bins[i]] += numbers[i]
