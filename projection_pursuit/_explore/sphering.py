"""From standardised columns to uncorrelated dimensions of unit variance."""

from dataclasses import dataclass

import numpy as np

from .._utils.arrays import Array

#: Dimensions with less than this share of the largest variance are rounding errors.
RANK_TOLERANCE = 1e-12
#: With fewer rows than this for each dimension, some projection of mere noise has any
#: shape one asks for. Only the leading axes are then kept, but at least FEWEST_AXES.
ROWS_PER_DIMENSION, FEWEST_AXES = 5, 10


@dataclass(frozen=True)
class Sphering:
    """Principal `axes` (dimensions, columns), and the `variances` along them.

    Where missing values were filled to find these, `readers` (dimensions, columns)
    estimate each sphered dimension from columns whose missing values are at the mean, as
    `transform` has them.
    """

    axes: Array
    variances: Array
    readers: Array | None = None

    @property
    def matrix(self) -> Array:
        """The map from standardised columns to sphered dimensions."""
        return self.axes / np.sqrt(self.variances)[:, None]

    def to_columns(self, directions: Array) -> Array:
        """Rewrite sphered directions as unit directions in the standardised columns."""
        matrix = self.matrix if self.readers is None else self.readers
        return unit(directions @ matrix)

    def from_columns(self, directions: Array) -> Array:
        """Rewrite directions in the standardised columns as unit sphered directions."""
        if self.readers is not None:
            return unit(directions @ np.linalg.pinv(self.readers))
        return unit(directions @ self.axes.T * np.sqrt(self.variances))


def most_dimensions(n_rows: int) -> int:
    """Return how many dimensions so many rows can tell of."""
    return max(n_rows // ROWS_PER_DIMENSION, FEWEST_AXES)


def find_sphering(X: Array, most: int) -> Sphering:
    """Keep at `most` the leading principal axes of standardised X (columns, rows)."""
    wide = len(X) > X.shape[1]
    gram = X.T @ X if wide else X @ X.T
    squares, vectors = np.linalg.eigh(gram)
    kept = np.flatnonzero(squares > RANK_TOLERANCE * squares[-1])[::-1][:most]
    axes = unit(vectors[:, kept].T @ X.T) if wide else vectors[:, kept].T
    return Sphering(axes * X.any(axis=1), squares[kept] / X.shape[1])


def unit(vectors: Array) -> Array:
    """Scale each row to length 1."""
    return vectors / np.sqrt(np.vecdot(vectors, vectors))[:, None]
