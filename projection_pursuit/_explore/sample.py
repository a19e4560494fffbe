"""Sphered rows, and the moments of them that indices and starts share."""

from copy import copy
from functools import cached_property

import numpy as np

from .._utils.arrays import Array
from .contiguity import contiguity

#: Added to every variance, since a subsample can be constant along a direction.
VARIANCE_FLOOR = 1e-12
#: Rows that are worked on at a time, so that no second copy of the table is made.
CHUNK_ROWS = 4000


class Sample:
    """Rows in sphered coordinates.

    `Z` is (dimensions, rows), and is centred in place. `labels` numbers each row's class
    from 0. `variances` holds the standardised table's variance along each dimension.
    `discreteness` is a quadratic form of directions that lean on columns with ties.
    """

    def __init__(
        self, Z: Array, labels: Array, variances: Array, discreteness: Array | float = 0
    ) -> None:
        Z -= Z.mean(axis=1, keepdims=True)
        self.Z = Z
        self.labels = labels
        self.variances = variances
        self._whole: Sample | None = None
        self.n = len(labels)
        self.class_sizes = np.bincount(labels)
        # Only the whole table is exactly sphered, so indices rescale by this.
        self.covariance = Z @ Z.T / self.n + VARIANCE_FLOOR * np.eye(len(Z))
        self.discreteness = discreteness + np.zeros_like(self.covariance)

    def take(self, rows: Array) -> "Sample":
        """Return the sample of these row numbers."""
        Z = self.Z.take(rows, axis=1)
        return Sample(Z, self.labels[rows], self.variances, self.discreteness)

    def thinned(self, stride: int) -> "Sample":
        """Return every so many rows, which keep the neighbours that all rows have."""
        other = self.take(np.arange(0, self.n, stride))
        other._whole = self
        return other

    def labelled(self, labels: Array) -> "Sample":
        """Return these rows with other labels, sharing the moments of all rows."""
        other = copy(self)
        other.labels, other.class_sizes = labels, np.bincount(labels)
        for of_classes in "between", "within", "class_contrast":
            vars(other).pop(of_classes, None)
        return other

    @cached_property
    def contiguity(self) -> Array:
        """A quadratic form of directions along which neighbours are close."""
        if self._whole:
            return self._whole.contiguity
        return contiguity(self.Z, self.variances, self.discreteness)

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
    def within(self) -> Array:
        """The within-class covariance, shrunk towards a sphere in standardised units."""
        within = self.covariance - self.between
        standardised = within * np.sqrt(np.outer(self.variances, self.variances))
        d = len(within)
        dof = max(self.n - int(np.count_nonzero(self.class_sizes)), 1)
        trace, squares = np.trace(standardised), np.sum(standardised**2)
        # The oracle approximating share alone still blurs collinear columns when rows are
        # plentiful, so it fades with the square of the dimensions per row.
        unevenness = max(squares - trace**2 / d, 1e-300)
        oracle = (squares + trace**2) / ((dof + 1) * unevenness)
        shrinkage = min(oracle, 1.0) * min(d / dof, 1.0) ** 2
        sphere = np.diag(trace / d / self.variances)
        return (1 - shrinkage) * within + shrinkage * sphere

    @cached_property
    def class_contrast(self) -> Array:
        """The mean square of a class's covariance less that of all rows."""
        total = np.zeros_like(self.covariance)
        order = np.argsort(self.labels, kind="stable")
        for rows in filter(len, np.split(order, np.cumsum(self.class_sizes)[:-1])):
            excess = self.take(rows).covariance - self.covariance
            total += len(rows) * excess @ excess
        return total / self.n
