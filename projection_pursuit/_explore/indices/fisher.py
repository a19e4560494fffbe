"""Fisher's ratio of between-class to within-class variance."""

import numpy as np
from scipy.linalg import eigh

from ..._utils.arrays import Array
from ..sample import Sample
from .base import Index, Scores


class Fisher(Index):
    """Between-class variance over shrunk within-class variance."""

    supervised = True
    shrinks = True
    most_axes = None
    rotates = True
    # Its start is the maximum.
    candidates_per_start = 0

    def score(self, frames: Array, sample: Sample) -> Scores:
        """Return the trace of the ratio, and its gradient."""
        between, within = frames @ sample.between, frames @ sample.within
        inverses = np.linalg.inv(within @ frames.mT)
        ratios = between @ frames.mT @ inverses
        values = np.linalg.trace(ratios)
        return values, lambda: 2 * inverses @ (between - ratios @ within)

    def starts(self, basis: Array, sample: Sample) -> Array:
        """Solve the generalised eigenproblem within `basis`."""
        pair = (basis @ m @ basis.T for m in (sample.between, sample.within))
        return eigh(*pair)[1].T[-1:]

    def constraints(self, earlier: Array, sample: Sample) -> Array:
        """Keep projections uncorrelated for as long as that can separate the classes.

        After one fewer than there are classes, no uncorrelated projection has any spread
        between classes. Directions are then orthogonal in the standardised columns.
        """
        if len(earlier) < np.count_nonzero(sample.class_sizes) - 1:
            return super().constraints(earlier, sample)
        return earlier / sample.variances
