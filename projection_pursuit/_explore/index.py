"""What the search asks of an index."""

import numpy as np

from .._utils.arrays import Array
from .sample import Sample


class Index:
    """A score of directions, larger being better, that ignores their length.

    An index of the projection's shape alone need only define `measure`.
    """

    #: Whether it reads the class labels.
    supervised = False
    #: Whether a direction and its opposite always score the same.
    even = True
    #: Whether it guards itself against having few rows for each dimension.
    shrinks = False
    #: Random directions that are screened for each start that is climbed.
    candidates_per_start = 8
    #: A smoother index, whose summits are good starts for this one.
    guide: "Index | None" = None

    def measure(self, z: Array, sample: Sample) -> tuple[Array, Array]:
        """Score standardised projections (directions, rows).

        Return the values, and the number of rows times their derivatives by `z`.
        """
        raise NotImplementedError

    def values(self, directions: Array, sample: Sample) -> Array:
        """Score `directions` (directions, dimensions)."""
        return self.measure(self.project(directions, sample), sample)[0]

    def values_and_gradients(
        self, directions: Array, sample: Sample
    ) -> tuple[Array, Array]:
        """Score `directions`, and differentiate the scores by them."""
        scaled, deviations = _unit_variance(directions, sample)
        values, slopes = self.measure(scaled @ sample.Z, sample)
        gradients = slopes @ sample.Z.T / sample.n
        # The part that would only change the variance is undone by the scaling.
        stretch = np.vecdot(gradients, scaled)[:, None]
        return values, (gradients - stretch * (scaled @ sample.covariance)) / deviations

    def project(self, directions: Array, sample: Sample) -> Array:
        """Return the standardised projections (directions, rows)."""
        return _unit_variance(directions, sample)[0] @ sample.Z

    def starts(self, basis: Array, sample: Sample) -> Array:
        """Suggest directions, as weights of the orthonormal rows of `basis`."""
        tails = eigenvectors(sample.fourth_moments, basis)
        farthest = sample.Z[:, sample.squared_radii.argmax()]
        pointers = np.array([sample.third_moments, farthest]) @ basis.T
        return np.vstack([tails[:2], tails[2:][-2:], pointers])

    def constraints(self, earlier: Array, sample: Sample) -> Array:
        """Return vectors to which the direction after `earlier` must be orthogonal."""
        return earlier @ sample.covariance


def eigenvectors(matrix: Array, basis: Array) -> Array:
    """Return the eigenvectors of `matrix` within `basis` as rows, largest first."""
    return np.linalg.eigh(basis @ matrix @ basis.T)[1].T[::-1]


def _unit_variance(directions: Array, sample: Sample) -> tuple[Array, Array]:
    variances = np.vecdot(directions @ sample.covariance, directions)
    deviations = np.sqrt(variances)[:, None]
    return directions / deviations, deviations
