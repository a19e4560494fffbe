"""Compiled loops over rows.

A curve is a run of polynomial pieces on a uniform grid, continued as a straight line
beyond it. A grid is (start, span), and a piece holds ascending powers of the position
within its segment, from 0 to 1.

`powers` is the tuple (0, 1, ... degree). Its length is known when a kernel is compiled,
which unrolls the loops over it. Indices are unsigned to spare a test for negative ones.
"""

import numpy as np

from .._utils.arrays import Array
from .._utils.jit import kernel

Powers = tuple[int, ...]


@kernel
def locate(position: float, n_segments: int) -> tuple[int, float, float]:
    """Split a position, in segments, into (segment, offset in it, excess beyond)."""
    # Written so that NaN lands on the grid too: no input can index out of bounds.
    inside = position if position > 0.0 else 0.0
    inside = inside if inside < n_segments else float(n_segments)
    segment = np.floor(inside if inside < n_segments - 0.5 else n_segments - 0.5)
    return np.int32(segment), inside - segment, position - inside  # type: ignore[return-value]


@kernel
def _locate_all(
    z: Array,
    grid: Array,
    n_segments: int,
    segments: Array,
    offsets: Array,
    excess: Array,
) -> None:
    start, density = grid[0], n_segments / grid[1]
    for i in range(len(z)):
        segments[i], offsets[i], excess[i] = locate(
            (z[i] - start) * density, n_segments
        )


@kernel
def _horner(flat: Array, index: int, powers: Powers, t: float) -> tuple[float, float]:
    """Return the value and slope at t of one in a run of polynomials."""
    first = np.uint64(index * len(powers))
    value, slope = flat[first + np.uint64(len(powers) - 1)], 0.0
    for power in range(len(powers) - 2, -1, -1):
        slope = slope * t + value
        value = value * t + flat[first + np.uint64(power)]
    return value, slope


def evaluate_curves(Z: Array, grids: Array, pieces: Array) -> tuple[Array, Array]:
    """Return the value and slope of each curve at projections Z, all (terms, rows)."""
    values, slopes = np.empty(Z.shape), np.empty(Z.shape)
    n_terms, n_segments, order = pieces.shape
    flat, segments = (
        pieces.reshape(n_terms, n_segments * order),
        np.empty(Z.shape[1], np.uint32),
    )
    _evaluate(Z, grids, flat, tuple(range(order)), segments, values, slopes)
    return values, slopes


@kernel
def _evaluate(
    Z: Array,
    grids: Array,
    pieces: Array,
    powers: Powers,
    segments: Array,
    values: Array,
    slopes: Array,
) -> None:
    n_segments = pieces.shape[1] // len(powers)
    for j in range(len(Z)):
        curve, offsets, excess = pieces[j], values[j], slopes[j]
        density = n_segments / grids[j, 1]
        _locate_all(Z[j], grids[j], n_segments, segments, offsets, excess)
        for i in range(len(segments)):
            value, slope = _horner(curve, segments[i], powers, offsets[i])
            offsets[i] = value + slope * excess[i]
            excess[i] = slope * density


@kernel
def fill_local_basis(
    Z: Array,
    grids: Array,
    local_basis: Array,
    powers: Powers,
    scales: Array,
    out: Array,
) -> None:
    """Write the flat `local_basis` at Z into zeros (terms, basis, rows), times `scales`.

    They have one row, or one for each term.
    """
    n_rows, n_segments = Z.shape[1], out.shape[1] - len(powers) + 1
    segments, offsets, excess = (
        np.empty(n_rows, np.uint32),
        np.empty(n_rows),
        np.empty(n_rows),
    )
    for j in range(len(Z)):
        _locate_all(Z[j], grids[j], n_segments, segments, offsets, excess)
        row_scale, basis = scales[j % len(scales)], out[j]
        for a in range(len(powers)):
            for i in range(n_rows):
                value, slope = _horner(local_basis, a, powers, offsets[i])
                basis[segments[i] + np.uint64(a), i] = (
                    value + slope * excess[i]
                ) * row_scale[i]


@kernel
def sum_powers(
    Z: Array, grids: Array, powers: Powers, weights: Array, out: Array
) -> None:
    """Add the derivative of `weights @ curve(Z)` in each curve's flat pieces into `out`."""
    n_rows, n_segments = Z.shape[1], out.shape[1] // len(powers)
    segments, offsets, excess = (
        np.empty(n_rows, np.uint32),
        np.empty(n_rows),
        np.empty(n_rows),
    )
    for j in range(len(Z)):
        _locate_all(Z[j], grids[j], n_segments, segments, offsets, excess)
        row_weights, sums = weights[j], out[j]
        for i in range(n_rows):
            first, t, beyond = (
                np.uint64(segments[i] * len(powers)),
                offsets[i],
                excess[i],
            )
            value, slope = row_weights[i], 0.0
            for power in range(len(powers)):
                sums[first + np.uint64(power)] += value + slope * beyond
                value, slope = value * t, slope * t + value


@kernel
def fill_direction_jacobian(
    X: Array, Z: Array, slopes: Array, tangents: Array, out: Array
) -> None:
    """Write each curve's derivative in its direction into the last rows of `out[term]`.

    X is (columns, rows). Subtracting z times the tangent gives the derivative with the
    variance of z held at 1.
    """
    n_columns, n_rows = X.shape
    first = out.shape[1] - n_columns
    for j in range(Z.shape[0]):
        for k in range(n_columns):
            tangent = tangents[j, k]
            row = out[j, first + k]
            for i in range(n_rows):
                row[i] = (X[k, i] - Z[j, i] * tangent) * slopes[j, i]


@kernel
def sum_by_bin(Z: Array, reach: float, pairs: Array, out: Array) -> None:
    """Add `pairs` (k, rows) into out (candidates, k, bins), binned on each row of Z.

    They are complex, so that one instruction adds two numbers.
    """
    n_bins, bins = out.shape[2], np.empty(Z.shape[1], np.uint32)
    density = n_bins / (2 * reach)
    for j in range(len(Z)):
        z = Z[j]
        for i in range(len(z)):
            bins[i] = locate((z[i] + reach) * density, n_bins)[0]
        for k in range(len(pairs)):
            sums, numbers = out[j, k], pairs[k]
            for i in range(len(z)):
                sums[bins[i]] += numbers[i]
