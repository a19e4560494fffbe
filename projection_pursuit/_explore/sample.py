"""Sphered rows, and the moments of them that indices and starts share."""

from functools import cached_property

import numpy as np

from .._utils.arrays import Array

#: Added to every variance, since a subsample can be constant along a direction.
VARIANCE_FLOOR = 1e-12
#: Rows that are weighted at a time, so that no second copy of the table is made.
CHUNK_ROWS = 8192


class Sample:
    """Rows in sphered coordinates.

    `Z` is (dimensions, rows), and is centred in place. `labels` numbers each row's class
    from 0. `variances` holds the standardised table's variance along each dimension.
    """

    def __init__(self, Z: Array, labels: Array, variances: Array) -> None:
        Z -= Z.mean(axis=1, keepdims=True)
        self.Z = Z
        self.labels = labels
        self.variances = variances
        self.n = len(labels)
        self.class_sizes = np.bincount(labels)
        # Only the whole table is exactly sphered, so indices rescale by this.
        self.covariance = Z @ Z.T / self.n + VARIANCE_FLOOR * np.eye(len(Z))

    def take(self, rows: Array) -> "Sample":
        """Return the sample of these row numbers."""
        return Sample(self.Z.take(rows, axis=1), self.labels[rows], self.variances)

    @cached_property
    def squared_radii(self) -> Array:
        """Each row's squared distance from the centre."""
        return np.einsum("ki,ki->i", self.Z, self.Z)

    @cached_property
    def third_moments(self) -> Array:
        """The mean of `|z|^2 z`, which points along skewed directions."""
        return self.Z @ self.squared_radii / self.n

    @cached_property
    def fourth_moments(self) -> Array:
        """The mean of `|z|^2 z z'`, whose extreme eigenvectors have odd tails."""
        total = np.zeros_like(self.covariance)
        for start in range(0, self.n, CHUNK_ROWS):
            part = slice(start, start + CHUNK_ROWS)
            rooted = self.Z[:, part] * np.sqrt(self.squared_radii[part])
            total += rooted @ rooted.T
        return total / self.n

    @cached_property
    def between(self) -> Array:
        """The covariance of the class means."""
        sums = np.array([np.bincount(self.labels, z) for z in self.Z])
        return (sums / np.maximum(self.class_sizes, 1)) @ sums.T / self.n

    @cached_property
    def class_contrast(self) -> Array:
        """The mean squared gap between a class's covariance and that of all rows."""
        total = np.zeros_like(self.covariance)
        order = np.argsort(self.labels, kind="stable")
        for rows in np.split(order, np.cumsum(self.class_sizes)[:-1]):
            if len(rows):
                gap = self.take(rows).covariance - self.covariance
                total += len(rows) * gap @ gap
        return total / self.n
