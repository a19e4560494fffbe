"""What the search asks of an index."""

from collections.abc import Callable
from itertools import combinations

import numpy as np

from ..._utils.arrays import Array
from ..sample import Sample

#: Values, and a function that gives their derivatives, which screening never asks for.
Scores = tuple[Array, Callable[[], Array]]


class Index:
    """A score of views, larger being better, that ignores the length of their axes.

    A view is one row: a direction, or for a joint search several directions end to end.
    An index of the projection's shape alone need only define `measure`.
    """

    #: Whether it reads the class labels.
    supervised = False
    #: Whether a direction and its opposite always score the same.
    even = True
    #: Whether it guards itself against having few rows for each dimension.
    shrinks = False
    #: Whether outliers are left out of its sample, and discrete columns marked in it.
    robust = False
    #: The most axes that it scores at once, or None for any number. A view of more has
    #: the mean score of every such set of its axes. With 1 there is no joint form.
    most_axes: int | None = 1
    #: Whether a joint view scores the same when it is rotated within itself.
    rotates = False
    #: Whether its hills are rough, so that a climb from a fitted direction soon sticks.
    rough = False
    #: Random directions that are screened for each start that is climbed.
    candidates_per_start = 8
    #: A smoother index, whose maxima are good starts for this one, and for its joint form.
    guide: "Index | None" = None
    joint_guide: "Index | None" = None

    def measure(self, z: Array, sample: Sample) -> Scores:
        """Score standardised projections (views, rows), or (views, axes, rows).

        The derivatives are those by `z`, times the number of rows.
        """
        raise NotImplementedError

    def score(self, frames: Array, sample: Sample) -> Scores:
        """Score `orthonormal` frames (views, axes, dimensions), and differentiate."""
        count, n_axes, _ = frames.shape
        z = frames.reshape(count * n_axes, -1) @ sample.Z
        axes = z if n_axes == 1 else z.reshape(count, n_axes, -1)
        values, slopes = self._by_sets(axes, sample)
        shape = z.shape
        return values, lambda: (
            slopes().reshape(shape) @ sample.Z.T / sample.n
        ).reshape(frames.shape)

    def values(self, views: Array, sample: Sample) -> Array:
        """Score `views`."""
        return self.score(orthonormal(views, sample)[0], sample)[0]

    def values_and_gradients(self, views: Array, sample: Sample) -> tuple[Array, Array]:
        """Score `views`, and differentiate the scores by them."""
        frames, whitening = orthonormal(views, sample)
        values, differentiate = self.score(frames, sample)
        gradients = differentiate()
        # The part that would only change the covariance is undone by the whitening.
        products = gradients @ frames.mT
        ahead = np.tri(products.shape[1], dtype=bool)
        gradients -= np.where(ahead, products, products.mT) @ frames @ sample.covariance
        return values, (whitening.mT @ gradients).reshape(views.shape)

    def starts(self, basis: Array, sample: Sample) -> Array:
        """Suggest directions, as weights of the orthonormal rows of `basis`."""
        tails = eigenvectors(sample.fourth_moments, basis)
        farthest = sample.Z[:, sample.squared_radii.argmax()]
        pointers = np.array([sample.third_moments, farthest]) @ basis.T
        return np.vstack([tails[:2], tails[2:][-2:], pointers])

    def steered(self, candidates: Array, sample: Sample) -> Array:
        """Turn random directions towards those that could score well."""
        return candidates

    def after(self, first: Array, sample: Sample) -> Sample:
        """Return the sample on which the directions that follow `first` are scored."""
        return sample

    def constraints(self, earlier: Array, sample: Sample) -> Array:
        """Return vectors to which the direction after `earlier` must be orthogonal."""
        return earlier @ sample.covariance

    def _by_sets(self, z: Array, sample: Sample) -> Scores:
        if z.ndim == 2 or self.most_axes is None or z.shape[1] <= self.most_axes:
            return self.measure(z, sample)
        sets = list(combinations(range(z.shape[1]), self.most_axes))
        scores = [self.measure(z.take(axes, axis=1), sample) for axes in sets]

        def slopes() -> Array:
            total = np.zeros_like(z)
            for axes, (_, gradient) in zip(sets, scores, strict=True):
                total[:, axes] += gradient()
            return total / len(sets)

        return np.mean([values for values, _ in scores], axis=0), slopes


def eigenvectors(matrix: Array, basis: Array) -> Array:
    """Return the eigenvectors of `matrix` within `basis` as rows, largest first."""
    return np.linalg.eigh(basis @ matrix @ basis.T)[1].T[::-1]


def orthonormal(views: Array, sample: Sample) -> tuple[Array, Array]:
    """Give each view uncorrelated axes of unit variance, by Gram-Schmidt.

    Return these frames (views, axes, dimensions), and the matrices that made them.
    """
    frames = views.reshape(len(views), -1, len(sample.Z))
    covariances = frames @ sample.covariance @ frames.mT
    whitening = (
        covariances**-0.5  # The same, but LAPACK's overhead would slow small tables.
        if frames.shape[1] == 1
        else np.linalg.inv(np.linalg.cholesky(covariances))
    )
    return whitening @ frames, whitening
