"""From projections to the values and slopes of curves, in compiled loops over rows.

A curve is a run of polynomial pieces on a uniform grid, continued as a straight line
beyond it. A grid is (start, length), and a piece holds ascending powers of the position
within its segment, from 0 to 1. Curve j has the pieces `offsets[j]:offsets[j + 1]`.

`powers` is the tuple (0, 1, ... degree). Its length is known when a kernel is compiled,
which unrolls the loops over it. Indices are unsigned to spare a test for negative ones.
"""

import numpy as np

from .._utils.arrays import Array
from .._utils.jit import kernel

Powers = tuple[int, ...]


@kernel
def locate(position: float, n_segments: int) -> tuple[int, float, float]:
    """Split a position, in segments, into (segment, place in it, excess beyond)."""
    # Written so that NaN lands on the grid too: no input can index out of bounds.
    inside = position if position > 0.0 else 0.0
    inside = inside if inside < n_segments else float(n_segments)
    segment = np.floor(inside if inside < n_segments - 0.5 else n_segments - 0.5)
    return np.int32(segment), inside - segment, position - inside  # type: ignore[return-value]


@kernel
def locate_all(z: Array, grid: Array, n_segments: int) -> tuple[Array, Array, Array]:
    """Locate each projection on a grid."""
    segments = np.empty(len(z), np.uint32)
    places, excess = np.empty(len(z)), np.empty(len(z))
    start, density = grid[0], n_segments / grid[1]
    for i in range(len(z)):
        segments[i], places[i], excess[i] = locate((z[i] - start) * density, n_segments)
    return segments, places, excess


def evaluate_curves(
    Z: Array, grids: Array, offsets: Array, pieces: Array
) -> tuple[Array, Array]:
    """Return the value and slope of each curve at projections Z, all (terms, rows)."""
    values, slopes = np.empty(Z.shape), np.empty(Z.shape)
    powers = tuple(range(pieces.shape[1]))
    _evaluate(Z, grids, offsets, pieces.ravel(), powers, values, slopes)
    return values, slopes


@kernel
def _evaluate(
    Z: Array,
    grids: Array,
    offsets: Array,
    pieces: Array,
    powers: Powers,
    values: Array,
    slopes: Array,
) -> None:
    order = len(powers)
    for j in range(len(Z)):
        n_segments, curve = offsets[j + 1] - offsets[j], pieces[offsets[j] * order :]
        segments, places, excess = locate_all(Z[j], grids[j], n_segments)
        density, own_values, own_slopes = n_segments / grids[j, 1], values[j], slopes[j]
        for i in range(len(segments)):
            first, t = np.uint64(segments[i] * order), places[i]
            value, slope = curve[first + np.uint64(order - 1)], 0.0
            for power in range(order - 2, -1, -1):
                slope = slope * t + value
                value = value * t + curve[first + np.uint64(power)]
            own_values[i], own_slopes[i] = value + slope * excess[i], slope * density
