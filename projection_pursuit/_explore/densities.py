"""Indices of estimated densities, in time linear in the rows.

Each row is shared among four bins by a cubic B-spline. That is a kernel estimate with
bandwidth `width / sqrt(3)`, smooth in the rows, so that its gradient is exact.
"""

import numpy as np

from .._utils.arrays import Array
from .._utils.jit import kernel
from .index import Index, eigenvectors
from .moments import Negentropy
from .sample import Sample


class Entropy(Index):
    """The entropy of a normal density, less that of the projection."""

    #: Bin width in standard deviations. Bins are wider when rows are too few to fill them.
    FINEST = 0.08
    # Narrow structure shows only from close by.
    candidates_per_start = 128
    guide = Negentropy()

    def measure(self, z: Array, sample: Sample) -> tuple[Array, Array]:
        """Return the values and slopes."""
        width = max(self.FINEST, 1.6 / np.sqrt(sample.n))
        one_class = np.zeros_like(sample.labels)
        masses = _masses(z, width, one_class, 1)
        logs = _log(masses)
        normal = 0.5 * np.log(2 * np.pi * np.e * (1 + width**2 / 3))
        values = normal + (masses * logs).sum(axis=(1, 2)) - np.log(width)
        return values, _slopes(z, width, one_class, logs)


class KullbackLeibler(Index):
    """The mean divergence of a row's class's density from that of all rows."""

    supervised = True

    def measure(self, z: Array, sample: Sample) -> tuple[Array, Array]:
        """Return the values and slopes."""
        sizes = sample.class_sizes
        # Silverman's bandwidth for a class of the mean size.
        width = 0.9 * np.sqrt(3) * (sample.n / np.count_nonzero(sizes)) ** -0.2
        masses = _masses(z, width, sample.labels, len(sizes))
        pooled = masses.sum(axis=1, keepdims=True)
        logs = _log(masses) - _log(pooled) - _log(sizes / sample.n)[:, None]
        return (masses * logs).sum(axis=(1, 2)), _slopes(z, width, sample.labels, logs)

    def starts(self, basis: Array, sample: Sample) -> Array:
        """Suggest where the classes' means differ, and where their spreads do."""
        contrasts = sample.between, sample.class_contrast
        return np.vstack([eigenvectors(matrix, basis)[:3] for matrix in contrasts])


def _log(masses: Array) -> Array:
    return np.log(masses + 1e-300)


def _masses(z: Array, width: float, labels: Array, n_classes: int) -> Array:
    """Return the share of all rows in each (direction, class, bin)."""
    reach = int(max(z.max(), -z.min()) / width) + 3
    counts = np.zeros((len(z), n_classes, 2 * reach + 1))
    _count(z, width, labels, counts)
    return counts / len(labels)


def _slopes(z: Array, width: float, labels: Array, by_mass: Array) -> Array:
    """Turn derivatives by the masses into derivatives by the rows."""
    slopes = np.empty_like(z)
    _differentiate(z, width, labels, by_mass, slopes)
    return slopes


@kernel
def _locate(position: float) -> tuple[int, float, float]:
    """Return the bin below `position`, and the distances to it and to the next."""
    below = int(position)
    return below, position - below, below + 1 - position


@kernel
def _count(z: Array, width: float, labels: Array, counts: Array) -> None:
    centre, gain = counts.shape[2] // 2, 1 / width
    for j in range(len(z)):
        for i in range(z.shape[1]):
            k, t, s = _locate(z[j, i] * gain + centre)
            c = labels[i]
            counts[j, c, k - 1] += s * s * s * (1 / 6)
            counts[j, c, k] += 2 / 3 - t * t * (1 - t / 2)
            counts[j, c, k + 1] += 2 / 3 - s * s * (1 - s / 2)
            counts[j, c, k + 2] += t * t * t * (1 / 6)


@kernel
def _differentiate(
    z: Array, width: float, labels: Array, by_mass: Array, slopes: Array
) -> None:
    centre, gain = by_mass.shape[2] // 2, 1 / width
    for j in range(len(z)):
        for i in range(z.shape[1]):
            k, t, s = _locate(z[j, i] * gain + centre)
            c = labels[i]
            slopes[j, i] = gain * (
                (by_mass[j, c, k + 2] * t * t - by_mass[j, c, k - 1] * s * s) / 2
                + by_mass[j, c, k + 1] * s * (2 - 1.5 * s)
                - by_mass[j, c, k] * t * (2 - 1.5 * t)
            )
