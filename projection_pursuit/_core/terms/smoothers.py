"""The families of curves: penalised splines and polynomials.

Each is a basis on [0, 1], without the constant, ordered from the straight line to the
roughest shape. The slopes of the basis functions are orthonormal and their roughness is
uncorrelated, so every penalty on a curve is diagonal.
"""

from functools import cache
from math import comb, factorial

import numpy as np
from numpy.polynomial import Legendre, Polynomial
from scipy.linalg import eigh

from ..._utils.arrays import Array

#: Beyond these degrees the bases lose too many digits.
MAX_DEGREE = {"spline": 5, "polyfit": 12}


@cache
def roughness(size: int) -> Array:
    """Return the penalty on each basis function: the cube of its number of bends."""
    return np.arange(size) ** 3.0


class Smoother:
    """A basis of piecewise polynomials.

    Attributes
    ----------
    local_basis : (order, order)
        Powers of each function that is not zero on a segment.
    from_local : (size, n_segments + order - 1)
        The basis functions as sums of local ones.
    pieces : (size, n_segments, order)
        The basis functions as polynomial pieces.
    mirrored : (size, n_segments, order)
        The same functions, read from right to left.
    nodes, from_nodes : (n_nodes,), (n_nodes, 1 + size)
        Positions, and the map from values there to a constant and coefficients.
    """

    #: How far the grid may go from the mean, in standard deviations of the projection.
    reach = np.inf

    def __init__(self, local_basis: Array, n_segments: int) -> None:
        order = len(local_basis)
        self.local_basis = local_basis
        self.degree = order - 1
        self.n_segments = n_segments
        self.size = n_segments + order - 2

        local = np.zeros((self.size + 1, n_segments, order))
        for segment in range(n_segments):
            local[segment : segment + order, segment] = local_basis
        offsets, weights = np.polynomial.legendre.leggauss(order + 1)
        offsets = (offsets + 1) / 2
        weights = np.tile(weights / (2 * n_segments), n_segments)
        self.nodes = (np.arange(n_segments)[:, None] + offsets).ravel() / n_segments

        def at_nodes(pieces: Array) -> Array:
            powers = offsets ** np.arange(pieces.shape[2])[:, None]
            return (pieces @ powers).reshape(len(pieces), -1)

        # The first local function is left out, since the intercept supplies a constant.
        slopes = at_nodes(local[1:, :, 1:] * np.arange(1, order) * n_segments)
        bends = np.diff(slopes) / np.sqrt(np.diff(self.nodes))
        _, vectors = eigh(bends @ bends.T, (slopes * weights) @ slopes.T)
        self.from_local = np.column_stack([np.zeros(self.size), vectors.T])
        self.pieces = np.einsum("qa,aso->qso", self.from_local, local)
        reverse = [[comb(a, b) * (-1) ** b for b in range(order)] for a in range(order)]
        self.mirrored = self.pieces[:, ::-1] @ np.array(reverse)
        design = np.vstack([np.ones(len(self.nodes)), at_nodes(self.pieces)])
        root = np.sqrt(weights)
        self.from_nodes = np.linalg.pinv(design * root) * root[:, None]

    def finer(self) -> "Smoother | None":
        """Return the same family at a higher resolution, if it has one."""
        return None


class Spline(Smoother):
    """B-splines on a uniform grid."""

    max_segments = 100

    def __init__(self, degree: int, n_segments: int) -> None:
        # The cardinal B-spline is a signed sum of truncated powers.
        local_basis = np.zeros((degree + 1, degree + 1))
        for a in range(degree + 1):
            for b in range(degree + 1):
                local_basis[a, b] = sum(
                    (-1) ** i * comb(degree + 1, i) * (degree - a - i) ** (degree - b)
                    for i in range(degree - a + 1)
                ) * (comb(degree, b) / factorial(degree))
        super().__init__(local_basis, n_segments)
        # Or finer knots would be spent on a kink that aims at the rows beyond the grid.
        self.reach = 3.3 * (n_segments / 10) ** 0.45

    def finer(self) -> Smoother | None:
        """Return the spline with twice the segments, up to a limit."""
        if 2 * self.n_segments > self.max_segments:
            return None
        return spline(self.degree, 2 * self.n_segments)


class Polyfit(Smoother):
    """One polynomial over the whole range of the projection."""

    def __init__(self, degree: int) -> None:
        local_basis = np.zeros((degree + 1, degree + 1))
        for a in range(degree + 1):
            legendre = Legendre.basis(a, domain=[0, 1])
            local_basis[a, : a + 1] = legendre.convert(kind=Polynomial).coef
        super().__init__(local_basis, 1)


@cache
def spline(degree: int, n_segments: int = 10) -> Smoother:
    """Return the shared spline basis of this degree."""
    return Spline(degree, n_segments)


SMOOTHERS = {"spline": spline, "polyfit": cache(Polyfit)}
