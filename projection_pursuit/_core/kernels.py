"""Compiled loops over rows.

A curve is a run of polynomial pieces on a uniform grid, continued as a straight line
beyond it. A grid is (start, span), and a piece holds ascending powers of the position
within its segment, from 0 to 1.
"""

import numpy as np

from .arrays import Array
from .jit import kernel


@kernel
def locate(position: float, n_segments: int) -> tuple[int, float, float]:
    """Split a position, in segments, into (segment, offset in it, excess beyond)."""
    # Written so that NaN lands on the grid too: no input can index out of bounds.
    inside = min(position, float(n_segments)) if position > 0.0 else 0.0
    segment = min(int(inside), n_segments - 1)
    return segment, inside - segment, position - inside


@kernel
def horner(polynomials: Array, index: int, t: float) -> tuple[float, float]:
    """Return the value and slope at t of one row of `polynomials`."""
    value, slope = 0.0, 0.0
    for power in range(polynomials.shape[1] - 1, -1, -1):
        slope = slope * t + value
        value = value * t + polynomials[index, power]
    return value, slope


@kernel
def evaluate_curves(
    Z: Array, grids: Array, pieces: Array, values: Array, slopes: Array
) -> None:
    """Fill the value and slope of each curve at projections Z, all (terms, rows)."""
    n_terms, n_segments, _ = pieces.shape
    for j in range(n_terms):
        curve = pieces[j]
        start, density = grids[j, 0], n_segments / grids[j, 1]
        for i in range(Z.shape[1]):
            segment, t, excess = locate((Z[j, i] - start) * density, n_segments)
            value, slope = horner(curve, segment, t)
            values[j, i] = value + slope * excess
            slopes[j, i] = slope * density


@kernel
def fill_local_basis(
    Z: Array, grids: Array, local_basis: Array, scales: Array, out: Array
) -> None:
    """Write the local basis at Z into zeros (terms, basis, rows), times `scales`.

    They have one row, or one for each term.
    """
    order = local_basis.shape[0]
    n_segments = out.shape[1] - order + 1
    for j in range(Z.shape[0]):
        start, density = grids[j, 0], n_segments / grids[j, 1]
        row_scale = scales[j % len(scales)]
        for i in range(Z.shape[1]):
            segment, t, excess = locate((Z[j, i] - start) * density, n_segments)
            for a in range(order):
                value, slope = horner(local_basis, a, t)
                out[j, segment + a, i] = (value + slope * excess) * row_scale[i]


@kernel
def sum_local_basis(
    Z: Array, grids: Array, local_basis: Array, weights: Array, out: Array
) -> None:
    """Add the local basis at Z, times `weights` (terms, rows), into (terms, basis)."""
    order = local_basis.shape[0]
    n_segments = out.shape[1] - order + 1
    for j in range(Z.shape[0]):
        start, density = grids[j, 0], n_segments / grids[j, 1]
        # The basis is linear in the powers of t, whose sums are cheaper to keep.
        powers = np.zeros((n_segments, order))
        for i in range(Z.shape[1]):
            segment, t, excess = locate((Z[j, i] - start) * density, n_segments)
            value, slope = weights[j, i], 0.0
            for power in range(order):
                powers[segment, power] += value + slope * excess
                value, slope = value * t, slope * t + value
        for segment in range(n_segments):
            for a in range(order):
                for power in range(order):
                    out[j, segment + a] += (
                        local_basis[a, power] * powers[segment, power]
                    )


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
def sum_by_bin(Z: Array, reach: float, columns: Array, out: Array) -> None:
    """Add `columns` (rows, k) into out (candidates, bins, k), binned on each row of Z."""
    n_bins = out.shape[1]
    density = n_bins / (2 * reach)
    for j in range(Z.shape[0]):
        for i in range(Z.shape[1]):
            segment = locate((Z[j, i] + reach) * density, n_bins)[0]
            for k in range(columns.shape[1]):
                out[j, segment, k] += columns[i, k]
