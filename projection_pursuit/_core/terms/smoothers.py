"""The bases of curves: penalised splines, of which a polynomial has one segment.

Each is a basis on [0, 1] that begins with the constant and the straight line. The slopes
of the basis functions are orthonormal and their roughness is uncorrelated (Demmler and
Reinsch), so every penalty on a curve is diagonal.
"""

from functools import cache

import numpy as np
from scipy.interpolate import BSpline
from scipy.linalg import eigh
from scipy.special import factorial

#: Beyond these degrees the bases lose too many digits.
MAX_DEGREE = {"spline": 5, "polyfit": 12}
LEAST_SEGMENTS, MOST_SEGMENTS = 10, 160


class Smoother:
    """A basis of piecewise polynomials, written with the powers up to `degree`.

    Attributes
    ----------
    pieces, mirrored : (n_segments, degree + 1, size)
        The basis functions as polynomial pieces, from the left and from the right.
    nodes, from_nodes : (n_nodes,), (n_nodes, size)
        Positions, and the map from values there to coefficients.
    rises : (size - 1, size)
        The map to differences of B-spline coefficients. A curve rises if these do.
    """

    def __init__(self, degree: int, n_segments: int, straight: bool = False) -> None:
        bend, starts = 1 if straight else degree, np.arange(n_segments)
        self.degree, self.n_segments, self.size = degree, n_segments, n_segments + bend
        # A grid stays within so many deviations of the mean. Or finer knots would be spent
        # on a kink that aims at the rows beyond it.
        self.reach = n_segments**0.5 if n_segments > 1 else np.inf
        knots = np.arange(-bend, self.size + 1).clip(0, n_segments)
        splines = BSpline(knots, np.eye(self.size), bend)
        places, weights = np.polynomial.legendre.leggauss(degree + 2)
        nodes = (starts[:, None] + (places + 1) / 2).ravel()
        self.nodes, weights = nodes / n_segments, np.tile(weights / 2, n_segments)
        values, slopes = splines(nodes), splines(nodes, 1)[:, 1:]
        bends = np.diff(slopes.T) / np.sqrt(np.diff(nodes))
        rotation = eigh(bends @ bends.T, (slopes.T * weights * n_segments) @ slopes)[1]
        rotation = np.pad(rotation * np.copysign(1, rotation[0]), (1, 0))
        rotation -= weights @ values @ rotation / n_segments
        rotation[:, 0], root = 1, np.sqrt(weights)
        self.from_nodes = np.linalg.pinv((values @ rotation).T * root) * root[:, None]
        powers = [splines(starts, k) / factorial(k) for k in range(bend + 1)]
        powers += [0 * powers[0]] * (degree - bend)  # SciPy 1.15 crashes on these.
        local, self.rises = np.stack(powers, axis=1), np.diff(rotation, axis=0)
        self.pieces, self.mirrored = local @ rotation, local @ rotation[::-1]

    def finer(self) -> "Smoother | None":
        """Return the spline with twice the segments, up to a limit."""
        possible = 1 < self.n_segments <= MOST_SEGMENTS // 2
        return smoother_of(self.degree, 2 * self.n_segments) if possible else None


smoother_of = cache(Smoother)
