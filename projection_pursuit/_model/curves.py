"""From projections to the values and slopes of curves, in compiled loops over rows.

A curve is a run of polynomial pieces on a uniform grid, continued as a straight line
beyond it. A grid is (start, length), and a piece holds ascending powers of the position
within its segment, from 0 to 1. Curve j has the pieces `offsets[j]:offsets[j + 1]`.

`powers` is the tuple (0, 1, ... degree). Its length is known when a kernel is compiled,
which unrolls the loops over it. Indices are unsigned to spare a test for negative ones.
"""

from math import comb

import numpy as np

from .._utils.arrays import Array
from .._utils.jit import kernel

Powers = tuple[int, ...]
#: For projections (terms, rows): each one's piece, its place in that, and how many
#: segments it lies beyond the grid.
Located = tuple[Array, Array, Array]


@kernel
def locate(Z: Array, grids: Array, offsets: Array) -> Located:
    """Locate each projection on the grid of its curve."""
    pieces = np.empty(Z.shape, np.uint32)
    places, excess = np.empty(Z.shape), np.empty(Z.shape)
    for j in range(len(Z)):
        first, count = np.int32(offsets[j]), float(offsets[j + 1] - offsets[j])
        z, start, density = Z[j], grids[j, 0], count / grids[j, 1]
        piece, place, beyond = pieces[j], places[j], excess[j]
        for i in range(len(z)):
            position = (z[i] - start) * density
            # Written so that NaN lands on the grid too: nothing indexes out of bounds.
            inside = position if position > 0.0 else 0.0
            inside = inside if inside < count else count
            segment = np.floor(inside if inside < count - 0.5 else count - 0.5)
            piece[i] = first + np.int32(segment)
            place[i], beyond[i] = inside - segment, position - inside
    return pieces, places, excess


def evaluate_curves(
    Z: Array, grids: Array, offsets: Array, pieces: Array
) -> tuple[Array, Array, Located]:
    """Return each curve's value and slope at projections Z (terms, rows), and where."""
    powers = tuple(range(pieces.shape[1]))
    return _evaluate(Z, grids, offsets, pieces.ravel(), powers)


@kernel
def _evaluate(
    Z: Array, grids: Array, offsets: Array, coefficients: Array, powers: Powers
) -> tuple[Array, Array, Located]:
    order, located = len(powers), locate(Z, grids, offsets)
    values, slopes = np.empty(Z.shape), np.empty(Z.shape)
    for j in range(len(Z)):
        pieces, places, excess = located[0][j], located[1][j], located[2][j]
        density = (offsets[j + 1] - offsets[j]) / grids[j, 1]
        term_values, term_slopes = values[j], slopes[j]
        for i in range(len(pieces)):
            first, t = np.uint64(pieces[i] * order), places[i]
            value, slope = coefficients[first + np.uint64(order - 1)], 0.0
            for power in range(order - 2, -1, -1):
                slope = slope * t + value
                value = value * t + coefficients[first + np.uint64(power)]
            term_values[i], term_slopes[i] = value + slope * excess[i], slope * density
    return values, slopes, located


@kernel
def add_curve_changes(
    located: Located, slopes: Array, pieces: Array, changes: Array
) -> None:
    """Turn changes of the projections (terms, rows, modes) into changes of the curves."""
    _, order, n_modes = pieces.shape
    for j in range(len(slopes)):
        for i in range(slopes.shape[1]):
            piece, t, excess = located[0][j, i], located[1][j, i], located[2][j, i]
            row, slope = changes[j, i], np.float32(slopes[j, i])
            for m in range(n_modes):
                row[m] *= slope
            value, rise = 1.0, 0.0
            for power in range(order):
                weight, modes = np.float32(value + rise * excess), pieces[piece, power]
                for m in range(n_modes):
                    row[m] += weight * modes[m]
                value, rise = value * t, rise * t + value


def subdivision(order: int, parts: int) -> Array:
    """Return the maps (parts, order, order) from a piece to each of its equal parts."""
    powers = range(order)
    # Entry [s, a, b] is the coefficient of t^b in ((s + t) / parts)^a.
    shifts = [
        [[comb(a, b) * s ** max(a - b, 0) / parts**a for b in powers] for a in powers]
        for s in range(parts)
    ]
    return np.array(shifts)
