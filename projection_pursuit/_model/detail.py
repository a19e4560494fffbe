"""The detail of a fitted model, as plain arrays: from encoded rows to its part of eta."""

from dataclasses import dataclass, replace

import numpy as np

from .._utils.arrays import Array
from .._utils.jit import kernel


@dataclass(frozen=True)
class Detail:
    """A sum of many small ridge terms of the columns' ranks.

    A column's rank is interpolated linearly between its `knots`, and is flat beyond them.
    A term's position is `bias + weights @ ranks`, clipped to [0, points - 1]. Its values
    are interpolated linearly there, between the points of `curves`. Then

        detail = intercept + gain * (sum of the values) + share * (sum of the main curves)

    where the main curves are times their loadings, and without their trends. A negative
    `share` takes back some of the main terms, where the small ones predict better. Some
    arrays are stored in single precision, but all arithmetic is in double.
    """

    columns: Array  # (used,), the encoded columns that it reads
    knots: Array  # (used, knots), not falling
    ranks: Array  # (used, knots)
    weights: Array  # (terms, used), float32, mostly 0
    bias: Array  # (terms,), float32
    curves: Array  # (terms, outputs, points), float32
    gain: Array  # (outputs,)
    intercept: Array  # (outputs,)
    share: float
    std: Array  # (outputs,), what the detail adds to the deviation of eta

    def rescaled(self, gain: Array | float) -> "Detail":
        """Return the detail of `gain * eta`."""
        scaled = {
            name: gain * getattr(self, name) for name in ("gain", "intercept", "std")
        }
        return replace(self, **scaled)

    def small_terms(self, X: Array) -> Array:
        """Return all but the share of the main curves (outputs, rows), for encoded X."""
        sums = np.zeros((len(self.gain), X.shape[1]))
        add_terms(self.ranked(X), self.weights, self.bias, self.curves, sums)
        return self.gain[:, None] * sums + self.intercept[:, None]

    def ranked(self, X: Array) -> Array:
        """Return the ranks (used, rows) of encoded X, in double precision."""
        out = np.empty((len(self.columns), X.shape[1]))
        _write_ranks(X, self.columns, self.knots, self.ranks, out)
        return out


def to_ranks(X: Array, columns: Array, knots: Array, ranks: Array) -> Array:
    """Return the ranks (used, rows), in single precision, of some `columns` of X."""
    out = np.empty((len(columns), X.shape[1]), np.float32)
    _write_ranks(X, columns, knots, ranks, out)
    return out


@kernel
def _write_ranks(
    X: Array, columns: Array, knots: Array, ranks: Array, out: Array
) -> None:
    for a in range(len(columns)):
        cells, own = X[columns[a]], out[a]
        own[:] = ranks[a, 0]
        for b in range(knots.shape[1] - 1):  # A sum of ramps, which needs no search.
            low, high = knots[a, b], knots[a, b + 1]
            if high > low:
                slope = (ranks[a, b + 1] - ranks[a, b]) / (high - low)
                for i in range(len(cells)):
                    own[i] += slope * (min(max(cells[i], low), high) - low)


@kernel
def write_positions(ranks: Array, weights: Array, bias: float, out: Array) -> None:
    """Write each row's position in a term, before it is clipped."""
    out[:] = bias
    for a in range(len(weights)):
        weight, cells = weights[a], ranks[a]
        if weight != 0:
            for i in range(len(out)):
                out[i] += weight * cells[i]


@kernel
def place(
    ranks: Array,
    weights: Array,
    bias: float,
    n_points: int,
    lower: Array,
    beyond: Array,
) -> None:
    """Write the point `lower` below each row's position in a term, and the way beyond."""
    write_positions(ranks, weights, bias, beyond)
    split_positions(n_points, lower, beyond)


@kernel
def split_positions(n_points: int, lower: Array, beyond: Array) -> None:
    """Do as `place` for the positions in `beyond`."""
    last, zero = np.float32(n_points - 1), np.float32(0)
    for i in range(len(beyond)):
        # Written so that NaN lands on the curve too: no input can index out of bounds.
        position = beyond[i] if beyond[i] > zero else zero
        position = position if position < last else last
        point = min(np.int32(position), np.int32(n_points - 2))
        lower[i], beyond[i] = point, position - np.float32(point)


@kernel
def add_terms(
    ranks: Array, weights: Array, bias: Array, curves: Array, out: Array
) -> None:
    """Add the terms' values at `ranks` (used, rows) into `out` (outputs, rows)."""
    n_terms, n_outputs, n_points = curves.shape
    lower, beyond = np.empty(ranks.shape[1], np.uint32), np.empty(ranks.shape[1])
    for j in range(n_terms):
        place(ranks, weights[j], bias[j], n_points, lower, beyond)
        for k in range(n_outputs):
            curve, sums = curves[j, k], out[k]
            for i in range(len(lower)):
                first = np.float64(curve[lower[i]])
                sums[i] += first + beyond[i] * (curve[lower[i] + np.uint32(1)] - first)
