"""Compiled loops between the terms' coefficients, their pieces and the rows.

`basis` is (pieces, order, size): each term's basis functions as polynomial pieces. The
grids and offsets are as in `_model.curves`.
"""

import numpy as np

from ..._model.curves import Powers, locate_all
from ..._utils.arrays import Array
from ..._utils.jit import kernel


@kernel
def to_pieces(curves: Array, offsets: Array, basis: Array, out: Array) -> None:
    """Turn coefficients (terms, size) into pieces `out` (pieces, order)."""
    for j in range(len(curves)):
        for piece in range(offsets[j], offsets[j + 1]):
            for power in range(basis.shape[1]):
                total = 0.0
                for q in range(basis.shape[2]):
                    total += basis[piece, power, q] * curves[j, q]
                out[piece, power] = total


@kernel
def sum_basis(
    Z: Array,
    grids: Array,
    offsets: Array,
    basis: Array,
    powers: Powers,
    weights: Array,
    out: Array,
) -> None:
    """Add the basis at Z, times `weights` (terms, rows), into the start of `out[term]`."""
    order = len(powers)
    for j in range(len(Z)):
        n_segments, row_weights = offsets[j + 1] - offsets[j], weights[j]
        segments, places, excess = locate_all(Z[j], grids[j], n_segments)
        sums = np.zeros(n_segments * order)
        for i in range(len(segments)):
            first, t = np.uint64(segments[i] * order), places[i]
            value, slope = row_weights[i], 0.0
            for power in range(order):
                sums[first + np.uint64(power)] += value + slope * excess[i]
                value, slope = value * t, slope * t + value
        for c in range(len(sums)):
            for q in range(basis.shape[2]):
                out[j, q] += sums[c] * basis[offsets[j] + c // order, c % order, q]


@kernel
def fill_basis(
    Z: Array,
    grids: Array,
    offsets: Array,
    basis: Array,
    powers: Powers,
    scales: Array,
    ends: Array,
    out: Array,
) -> None:
    """Write term j's basis at Z into `out[:, ends[j, 0]:ends[j, 1]]`, times `scales`.

    They have one row, or one for each term.
    """
    order, stride = len(powers), np.uint64(basis.shape[2])
    flat, cells = basis.ravel(), out.ravel()
    for j in range(len(Z)):
        n_segments, row_scales = offsets[j + 1] - offsets[j], scales[j % len(scales)]
        segments, places, excess = locate_all(Z[j], grids[j], n_segments)
        size = np.uint64(ends[j, 1] - ends[j, 0])
        for i in range(len(segments)):
            source = np.uint64((offsets[j] + segments[i]) * order) * stride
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
