"""Indices that are functions of a few means over the rows."""

import numpy as np
from numpy.polynomial import legendre
from scipy.special import ndtr

from .._utils.arrays import Array
from .index import Index
from .sample import Sample


class MinKurtosis(Index):
    """Minus the excess kurtosis, which two equal clusters make largest."""

    def measure(self, z: Array, sample: Sample) -> tuple[Array, Array]:
        """Return the values and slopes."""
        cubes = z * z * z
        return 3 - np.vecdot(cubes, z) / sample.n, -4 * cubes


class Kurtosis(MinKurtosis):
    """The squared excess kurtosis."""

    def measure(self, z: Array, sample: Sample) -> tuple[Array, Array]:
        """Return the values and slopes."""
        return _squared(*super().measure(z, sample))


class Skewness(Index):
    """The squared skewness."""

    def measure(self, z: Array, sample: Sample) -> tuple[Array, Array]:
        """Return the values and slopes."""
        squares = z * z
        return _squared(np.vecdot(squares, z) / sample.n, 3 * squares)


class Negentropy(Index):
    """Hyvarinen's approximation, from one odd and one even bounded function."""

    ODD = 36 / (8 * np.sqrt(3) - 9)
    EVEN = 24 / (16 * np.sqrt(3) - 27)

    def measure(self, z: Array, sample: Sample) -> tuple[Array, Array]:
        """Return the values and slopes."""
        bell = _bell(z)
        odd = np.vecdot(z, bell) / sample.n
        even = bell.mean(axis=1) - np.sqrt(0.5)
        a, b = 2 * self.ODD * odd[:, None], 2 * self.EVEN * even[:, None]
        # (a (1 - z^2) - b z) bell, in place: this is the default's inner loop.
        slopes = z * -a
        slopes -= b
        slopes *= z
        slopes += a
        slopes *= bell
        return self.ODD * odd**2 + self.EVEN * even**2, slopes


class Holes(Index):
    """Cook, Buja and Cabrera's measure of how empty the centre is."""

    SPAN = 1 - np.exp(-0.5)

    def measure(self, z: Array, sample: Sample) -> tuple[Array, Array]:
        """Return the values and slopes."""
        bell = _bell(z)
        return (1 - bell.mean(axis=1)) / self.SPAN, z * bell / self.SPAN


class CentralMass(Holes):
    """One minus the holes index."""

    def measure(self, z: Array, sample: Sample) -> tuple[Array, Array]:
        """Return the values and slopes."""
        values, slopes = super().measure(z, sample)
        return 1 - values, -slopes


class Legendre(Index):
    """Friedman's squared distance of `2 Phi(z) - 1` from uniform, as a series."""

    ORDER = 6

    def measure(self, z: Array, sample: Sample) -> tuple[Array, Array]:
        """Return the values and slopes."""
        uniform = 2 * ndtr(z) - 1
        means = legendre.legvander(uniform, self.ORDER).mean(axis=1)
        means[:, 0] = 0
        series = means * (2 * np.arange(self.ORDER + 1) + 1)
        derivative = legendre.legder(series.T)[:, :, None]
        slopes = legendre.legval(uniform, derivative, tensor=False)
        return np.vecdot(series, means) / 2, slopes * _bell(z) * np.sqrt(2 / np.pi)


def _bell(z: Array) -> Array:
    exponents = z * z
    exponents *= -0.5
    return np.exp(exponents, out=exponents)


def _squared(values: Array, slopes: Array) -> tuple[Array, Array]:
    return values**2, 2 * values[:, None] * slopes
