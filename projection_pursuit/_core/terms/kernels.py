"""Compiled loops between the terms' coefficients, their pieces and the rows.

`basis` is (pieces, order, size): each term's basis functions as polynomial pieces. The
grids and offsets are as in `_model.curves`.
"""

import numpy as np

from ..._utils.arrays import Array
from ..._utils.jit import kernel


@kernel
def sum_basis(located: tuple, tables: tuple, weights: Array, out: Array) -> None:
    """Add each term's basis, times `weights` (terms, rows), into the start of `out`."""
    offsets, basis, powers = tables
    order, sums = len(powers), np.zeros(len(basis) * len(powers))
    for j in range(len(weights)):
        pieces, places, excess = located[0][j], located[1][j], located[2][j]
        for i in range(len(pieces)):
            first, t = np.uint64(pieces[i] * order), places[i]
            value, slope = weights[j, i], 0.0
            for power in range(order):
                sums[first + np.uint64(power)] += value + slope * excess[i]
                value, slope = value * t, slope * t + value
        for c in range(offsets[j] * order, offsets[j + 1] * order):
            for q in range(basis.shape[2]):
                out[j, q] += sums[c] * basis[c // order, c % order, q]


@kernel
def fill_jacobian(
    out: Array, curves: tuple, turns: tuple, scales: Array, ends: Array
) -> None:
    """Write each curve's derivatives, times `scales`, into its columns `ends` of `out`.

    Those in its coefficients are its basis. In the weights of the columns that it uses,
    subtracting z times the tangent holds the variance of z at 1. X is (rows, columns).
    """
    (located, basis, powers), (X, Z, slopes, tangents, columns) = curves, turns
    order, stride = len(powers), np.uint64(basis.shape[2])
    flat, cells, inputs = basis.ravel(), out.ravel(), X.ravel()
    for j, (first, split, last) in enumerate(ends):
        pieces, places, excess = located[0][j], located[1][j], located[2][j]
        tangent, used = tangents[j], np.nonzero(columns[j])[0].astype(np.uint64)
        size, count = np.uint64(split - first), np.uint64(last - split)
        for i in range(len(pieces)):
            source, scale = np.uint64(pieces[i] * order) * stride, scales[j, i]
            target, t = np.uint64(i * out.shape[1] + first), places[i]
            for q in range(size):
                value, slope, total = scale, 0.0, 0.0
                for power in range(order):
                    weight = value + slope * excess[i]
                    total += weight * flat[source + np.uint64(power) * stride + q]
                    value, slope = value * t, slope * t + value
                cells[target + q] = total
            source, target = np.uint64(i * X.shape[1]), target + size
            z, slope = Z[j, i], slopes[j, i] * scale
            if len(used) == len(tangent):  # Without an index, the loop is vectorised.
                for a in range(count):
                    cells[target + a] = (inputs[source + a] - z * tangent[a]) * slope
            else:
                for a in range(count):
                    k = used[a]
                    cells[target + a] = (inputs[source + k] - z * tangent[k]) * slope
