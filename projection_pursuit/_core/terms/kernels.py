"""Compiled loops between the terms' coefficients, their pieces and the rows.

`basis` is (pieces, order, size): each term's basis functions as polynomial pieces. The
grids and offsets are as in `_model.curves`.
"""

import numpy as np

from ..._model.curves import Located, Powers
from ..._utils.arrays import Array
from ..._utils.jit import kernel


@kernel
def sum_basis(
    located: Located,
    offsets: Array,
    basis: Array,
    powers: Powers,
    weights: Array,
    out: Array,
) -> None:
    """Add each term's basis, times `weights` (terms, rows), into the start of `out`."""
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
def fill_basis(
    located: Located,
    basis: Array,
    powers: Powers,
    scales: Array,
    ends: Array,
    out: Array,
) -> None:
    """Write term j's basis, times `scales`, into `out[:, ends[j, 0]:ends[j, 1]]`."""
    order, stride = len(powers), np.uint64(basis.shape[2])
    flat, cells = basis.ravel(), out.ravel()
    for j in range(len(scales)):
        pieces, places, excess = located[0][j], located[1][j], located[2][j]
        size, row_scales = np.uint64(ends[j, 1] - ends[j, 0]), scales[j]
        for i in range(len(pieces)):
            source = np.uint64(pieces[i] * order) * stride
            target = np.uint64(i * out.shape[1] + ends[j, 0])
            for q in range(size):
                value, slope, total = row_scales[i], 0.0, 0.0
                for power in range(order):
                    weight = value + slope * excess[i]
                    total += weight * flat[source + np.uint64(power) * stride + q]
                    value, slope = value * places[i], slope * places[i] + value
                cells[target + q] = total


@kernel
def fill_direction_jacobian(
    X: Array,
    Z: Array,
    slopes: Array,
    tangents: Array,
    columns: Array,
    ends: Array,
    out: Array,
) -> None:
    """Write curve j's derivative in its `columns`' weights into `out[:, ends[j, 2]:]`.

    X is (rows, columns). Subtracting z times the tangent gives the derivative with the
    variance of z held at 1.
    """
    cells, flat = out.ravel(), X.ravel()
    for j in range(len(Z)):
        tangent, count = tangents[j], np.uint64(ends[j, 3] - ends[j, 2])
        used, n_used = np.empty(len(tangent), np.uint32), 0
        for k in range(len(tangent)):
            used[n_used] = k
            n_used += columns[j, k]
        for i in range(len(X)):
            source, z, slope = np.uint64(i * X.shape[1]), Z[j, i], slopes[j, i]
            target = np.uint64(i * out.shape[1] + ends[j, 2])
            if n_used == len(tangent):  # Without an index, the loop is vectorised.
                for a in range(count):
                    cells[target + a] = (flat[source + a] - z * tangent[a]) * slope
            else:
                for a in range(count):
                    k = used[a]
                    cells[target + a] = (flat[source + k] - z * tangent[k]) * slope
