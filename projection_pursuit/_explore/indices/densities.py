"""Indices of estimated densities."""

import numpy as np

from ..._utils.arrays import Array
from ..sample import Sample
from .base import Index, Scores, eigenvectors
from .bins import Bins
from .moments import Holes, Negentropy


class Entropy(Index):
    """The entropy of a normal density, less that of the projection."""

    #: Bin width in standard deviations. Bins are wider when rows are too few to fill them.
    FINEST = 0.08
    # Narrow structure shows only from close by.
    candidates_per_start = 128
    guide = Negentropy()
    joint_guide = Holes()
    most_axes = 3

    def measure(self, z: Array, sample: Sample) -> Scores:
        """Return the values and slopes."""
        k = 1 if z.ndim == 2 else z.shape[1]
        width = max(self.FINEST * k * k, 1.6 * k**0.5 * sample.n ** (-0.5 / k))
        bins = Bins(z, width)
        logs = _log(bins.masses)
        normal = 0.5 * np.log(2 * np.pi * np.e * (1 + width**2 / 3))
        values = k * (normal - np.log(width)) + (bins.masses * logs).sum(axis=(1, 2))
        return values, lambda: bins.slopes(logs)


class KullbackLeibler(Index):
    """The mean divergence of a row's class's density from that of all rows."""

    supervised = True
    most_axes = 3

    def measure(self, z: Array, sample: Sample) -> Scores:
        """Return the values and slopes."""
        sizes, k = sample.class_sizes, 1 if z.ndim == 2 else z.shape[1]
        # Silverman's bandwidth for a class of the mean size.
        mean_size = sample.n / np.count_nonzero(sizes)
        width = 0.9 * np.sqrt(3) * mean_size ** (-1 / (4 + k))
        bins = Bins(z, width, sample.labels)
        pooled = bins.masses.sum(axis=1, keepdims=True)
        logs = _log(bins.masses) - _log(pooled) - _log(sizes / sample.n)[:, None]
        return (bins.masses * logs).sum(axis=(1, 2)), lambda: bins.slopes(logs)

    def starts(self, basis: Array, sample: Sample) -> Array:
        """Suggest where the classes' means differ, and where their spreads do."""
        contrasts = sample.between, sample.class_contrast
        return np.vstack([eigenvectors(matrix, basis)[:3] for matrix in contrasts])


def _log(masses: Array) -> Array:
    return np.log(masses + 1e-300)
