"""The families of curves: penalised splines and polynomials.

Each is a basis on [0, 1], without the constant, that begins with the straight line. The
slopes of the basis functions are orthonormal and their roughness is uncorrelated,
so every penalty on a curve is diagonal.
"""

from functools import cache
from math import comb, factorial

import numpy as np
from numpy.polynomial import Legendre, Polynomial
from scipy.linalg import eigh

from ..._utils.arrays import Array

#: Beyond these degrees the bases lose too many digits.
MAX_DEGREE = {"spline": 5, "polyfit": 12}
LEAST_SEGMENTS, MOST_SEGMENTS = 10, 160


class Smoother:
    """A basis of piecewise polynomials.

    Attributes
    ----------
    pieces : (size, n_segments, order)
        The basis functions as polynomial pieces.
    nodes, from_nodes : (n_nodes,), (n_nodes, 1 + size)
        Positions, and the map from values there to a constant and coefficients.
    """

    #: How far the grid may go from the mean, in standard deviations of the projection.
    reach = np.inf

    def __init__(self, pieces: Array) -> None:
        self.pieces, (self.size, self.n_segments, order) = pieces, pieces.shape
        self.degree = order - 1
        self.nodes, weights, values = _at_nodes(pieces, order)
        design, root = np.vstack([np.ones(len(weights)), values]), np.sqrt(weights)
        self.from_nodes = np.linalg.pinv(design * root) * root[:, None]

    def mirrored(self) -> Array:
        """Return the `pieces` read from right to left."""
        return self.pieces[:, ::-1] @ _reversal(self.degree + 1)

    def finer(self) -> "Smoother | None":
        """Return the same family at a higher resolution, if it has one."""
        return None


@cache
def _reversal(order: int) -> Array:
    signed = [[comb(a, b) * (-1) ** b for b in range(order)] for a in range(order)]
    return np.array(signed)


@cache
def _quadrature(order: int) -> tuple[Array, Array]:
    places, weights = np.polynomial.legendre.leggauss(order + 1)
    return (places + 1) / 2, weights / 2


def _at_nodes(pieces: Array, order: int) -> tuple[Array, Array, Array]:
    """Return the nodes and weights of a quadrature, and the functions' values there."""
    (places, weights), n_segments = _quadrature(order), pieces.shape[1]
    nodes = (np.arange(n_segments)[:, None] + places).ravel() / n_segments
    values = pieces @ places ** np.arange(pieces.shape[2])[:, None]
    weights = np.tile(weights / n_segments, n_segments)
    return nodes, weights, values.reshape(len(pieces), -1)


def _local_pieces(local_basis: Array, n_segments: int) -> Array:
    """Return the pieces of all functions, given those that are not zero on a segment."""
    order = len(local_basis)
    local = np.zeros((n_segments + order - 1, n_segments, order))
    for segment in range(n_segments):
        local[segment : segment + order, segment] = local_basis
    return local


def _by_roughness(local: Array) -> Array:
    """Rotate functions to orthonormal slopes, smoothest first (Demmler and Reinsch)."""
    _, n_segments, order = local.shape
    local = local[1:]  # The intercept supplies a constant.
    derivatives = local[:, :, 1:] * np.arange(1, order) * n_segments
    nodes, weights, slopes = _at_nodes(derivatives, order)
    bends = np.diff(slopes) / np.sqrt(np.diff(nodes))
    _, rotation = eigh(bends @ bends.T, (slopes * weights) @ slopes.T)
    pieces = np.tensordot(rotation.T, local, 1)
    # Or a bend at the start would shift the whole curve, and spoil the loadings' step.
    pieces[:, :, 0] -= (pieces @ (1 / np.arange(1, order + 1))).mean(1, keepdims=True)
    return pieces * np.where(pieces[:, :1, 1:2] < 0, -1, 1)


def b_splines(degree: int) -> Array:
    """Return the powers (order, order) of the B-splines that are not zero on a segment."""
    # The cardinal B-spline is a signed sum of truncated powers.
    local_basis = np.zeros((degree + 1, degree + 1))
    for a in range(degree + 1):
        for b in range(degree + 1):
            local_basis[a, b] = sum(
                (-1) ** i * comb(degree + 1, i) * (degree - a - i) ** (degree - b)
                for i in range(degree - a + 1)
            ) * (comb(degree, b) / factorial(degree))
    return local_basis


class Spline(Smoother):
    """B-splines on a uniform grid."""

    def __init__(self, degree: int, n_segments: int) -> None:
        super().__init__(_by_roughness(_local_pieces(b_splines(degree), n_segments)))
        # Or finer knots would be spent on a kink that aims at the rows beyond the grid.
        self.reach = n_segments**0.5

    def finer(self) -> Smoother | None:
        """Return the spline with twice the segments, up to a limit."""
        if 2 * self.n_segments > MOST_SEGMENTS:
            return None
        return spline(self.degree, 2 * self.n_segments)


class Polyfit(Smoother):
    """One polynomial over the whole range of the projection."""

    def __init__(self, degree: int) -> None:
        local_basis = np.zeros((degree + 1, degree + 1))
        for a in range(degree + 1):
            legendre = Legendre.basis(a, domain=[0, 1])
            local_basis[a, : a + 1] = legendre.convert(kind=Polynomial).coef
        super().__init__(_by_roughness(_local_pieces(local_basis, 1)))


@cache
def spline(degree: int, n_segments: int = LEAST_SEGMENTS) -> Smoother:
    """Return the shared spline basis of this degree."""
    return Spline(degree, n_segments)


@cache
def straight(degree: int) -> Smoother:
    """Return the basis of the straight line alone, in pieces of this degree."""
    return Smoother(np.eye(degree + 1)[None, 1:2])


SMOOTHERS = {"spline": spline, "polyfit": cache(Polyfit)}
