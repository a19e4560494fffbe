"""From standardised rows to directions, in order and with fixed signs."""

import numpy as np

from .._utils.arrays import Array
from .index import Index
from .sample import Sample
from .sphering import Sphering, find_sphering

#: With fewer rows than this for each dimension, some projection of mere noise has any
#: shape one asks for. Only the leading axes are then searched, but at least FEWEST_AXES.
ROWS_PER_DIMENSION, FEWEST_AXES = 5, 10


def sphere(X: Array, index: Index, n_components: int) -> Sphering:
    """Choose the dimensions of standardised X (columns, rows) that are searched."""
    n = X.shape[1]
    most = n if index.shrinks else n // ROWS_PER_DIMENSION
    sphering = find_sphering(X, max(most, FEWEST_AXES, n_components))
    if len(sphering.axes) < n_components:
        raise ValueError(
            f"n_components={n_components} is more than the rank of X, which is "
            f"{len(sphering.axes)} once centred (n_samples={n}, n_features={len(X)}). "
            "Constant, copied and collinear columns add nothing to the rank."
        )
    return sphering


def signed(found: Array, sphering: Sphering, index: Index, sample: Sample) -> Array:
    """Make each direction's largest entry in the columns positive.

    A direction is left as it is if the index scores its opposite lower.
    """
    # Rounding settles ties, such as a column and its negative, for the first column.
    directions = sphering.to_columns(found).round(9)
    flip = directions[np.arange(len(found)), np.abs(directions).argmax(axis=1)] < 0
    if not index.even:
        values, opposites = index.values(found, sample), index.values(-found, sample)
        flip &= values - opposites <= 1e-9 * np.abs(values)
    return np.where(flip[:, None], -found, found)


def loadings(directions: Array, sphering: Sphering) -> Array:
    """Regress the standardised columns on their projections along `directions`."""
    roots = np.sqrt(sphering.variances)
    sphered = directions @ sphering.axes.T * roots
    return np.linalg.pinv(sphered).T * roots @ sphering.axes
