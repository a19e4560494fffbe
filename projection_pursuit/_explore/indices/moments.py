"""Indices that are functions of a few means over the rows."""

from collections.abc import Callable

import numpy as np
from numpy.polynomial import legendre
from scipy.special import ndtr

from ..._utils.arrays import Array
from ..sample import Sample
from .base import Index, Scores


class MinKurtosis(Index):
    """Minus the excess kurtosis, which two equal clusters make largest."""

    def measure(self, z: Array, sample: Sample) -> Scores:
        """Return the values and slopes."""
        cubes = z * z * z
        return 3 - np.vecdot(cubes, z) / sample.n, lambda: -4 * cubes


class Kurtosis(MinKurtosis):
    """The squared excess kurtosis."""

    def measure(self, z: Array, sample: Sample) -> Scores:
        """Return the values and slopes."""
        return _squared(*super().measure(z, sample))


class Skewness(Index):
    """The squared skewness."""

    def measure(self, z: Array, sample: Sample) -> Scores:
        """Return the values and slopes."""
        squares = z * z
        return _squared(np.vecdot(squares, z) / sample.n, lambda: 3 * squares)


class Negentropy(Index):
    """Hyvarinen's approximation, from one odd and one even bounded function."""

    ODD = 36 / (8 * np.sqrt(3) - 9)
    EVEN = 24 / (16 * np.sqrt(3) - 27)

    def measure(self, z: Array, sample: Sample) -> Scores:
        """Return the values and slopes."""
        bell = _bell(z)
        odd = np.vecdot(z, bell) / sample.n
        even = bell.mean(axis=1) - np.sqrt(0.5)
        a, b = 2 * self.ODD * odd[:, None], 2 * self.EVEN * even[:, None]
        values = self.ODD * odd**2 + self.EVEN * even**2
        return values, lambda: ((z * -a - b) * z + a) * bell


class Holes(Index):
    """Cook, Buja and Cabrera's measure of how empty the centre is."""

    most_axes = None
    rotates = True

    def measure(self, z: Array, sample: Sample) -> Scores:
        """Return the values and slopes."""
        z = z.reshape(len(z), -1, sample.n)
        bell = np.exp(-0.5 * np.einsum("vki,vki->vi", z, z))
        span = 1 - np.exp(-0.5 * z.shape[1])
        return (1 - bell.mean(axis=1)) / span, lambda: z * (bell / span)[:, None]


class CentralMass(Holes):
    """One minus the holes index."""

    def measure(self, z: Array, sample: Sample) -> Scores:
        """Return the values and slopes."""
        values, slopes = super().measure(z, sample)
        return 1 - values, lambda: -slopes()


class Legendre(Index):
    """Friedman's squared distance of `2 Phi(z) - 1` from uniform, as a series."""

    ORDER = 6
    most_axes = 2

    def measure(self, z: Array, sample: Sample) -> Scores:
        """Return the values and slopes."""
        if z.ndim == 3:
            return self._measure_planes(z, sample)
        uniform = 2 * ndtr(z) - 1
        means = legendre.legvander(uniform, self.ORDER).mean(axis=1)
        means[:, 0] = 0
        series = means * (2 * np.arange(self.ORDER + 1) + 1)
        derivative = legendre.legder(series.T)[:, :, None]

        def slopes() -> Array:
            return legendre.legval(uniform, derivative, tensor=False) * _stretch(z)

        return np.vecdot(series, means) / 2, slopes

    def _measure_planes(self, z: Array, sample: Sample) -> Scores:
        """Do so for a plane, with the products of polynomials up to the same order."""
        degrees = np.arange(self.ORDER + 1)
        basis = legendre.legvander(2 * ndtr(z) - 1, self.ORDER)
        first, second = basis.swapaxes(0, 1)
        means = first.mT @ second / sample.n
        means[:, 0, 0] = 0
        series = means * np.outer(2 * degrees + 1, 2 * degrees + 1) / 4
        series *= degrees[:, None] + degrees <= self.ORDER

        def slopes() -> Array:
            rises = basis[..., :-1] @ legendre.legder(np.eye(self.ORDER + 1))
            partners = np.stack([second @ series.mT, first @ series], axis=1)
            return 2 * np.vecdot(rises, partners) * _stretch(z)

        return np.sum(series * means, axis=(1, 2)), slopes


def _stretch(z: Array) -> Array:
    """Return the derivative of `2 Phi(z) - 1`."""
    return _bell(z) * np.sqrt(2 / np.pi)


def _bell(z: Array) -> Array:
    exponents = z * z
    exponents *= -0.5
    return np.exp(exponents, out=exponents)


def _squared(values: Array, slopes: Callable[[], Array]) -> Scores:
    return values**2, lambda: 2 * values[:, None] * slopes()
