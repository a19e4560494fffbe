"""Fisher's ratio of between-class to within-class variance."""

from weakref import WeakKeyDictionary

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

    def __init__(self) -> None:
        self._withins: WeakKeyDictionary[Sample, Array] = WeakKeyDictionary()

    def score(self, frames: Array, sample: Sample) -> Scores:
        """Return the trace of the ratio, and its gradient."""
        between, within = frames @ sample.between, frames @ self._within(sample)
        inverses = np.linalg.inv(within @ frames.mT)
        ratios = between @ frames.mT @ inverses
        return np.linalg.trace(
            ratios
        ), lambda: 2 * inverses @ (between - ratios @ within)

    def starts(self, basis: Array, sample: Sample) -> Array:
        """Solve the generalised eigenproblem within `basis`."""
        pair = (basis @ m @ basis.T for m in (sample.between, self._within(sample)))
        return eigh(*pair)[1].T[-1:]

    def constraints(self, earlier: Array, sample: Sample) -> Array:
        """Keep projections uncorrelated for as long as that can separate the classes.

        After one fewer than there are classes, no uncorrelated projection has any spread
        between classes. Directions are then orthogonal in the standardised columns.
        """
        if len(earlier) < np.count_nonzero(sample.class_sizes) - 1:
            return super().constraints(earlier, sample)
        return earlier / sample.variances

    def _within(self, sample: Sample) -> Array:
        if sample not in self._withins:
            self._withins[sample] = _shrunk_within(sample)
        return self._withins[sample]


def _shrunk_within(sample: Sample) -> Array:
    """Shrink the within-class covariance towards a sphere in standardised units."""
    within = sample.covariance - sample.between
    standardised = within * np.sqrt(np.outer(sample.variances, sample.variances))
    d = len(within)
    dof = max(sample.n - int(np.count_nonzero(sample.class_sizes)), 1)
    trace, squares = np.trace(standardised), np.sum(standardised**2)
    # The oracle approximating share alone still blurs collinear columns when rows are
    # plentiful, so it fades with the square of the dimensions per row.
    oracle = (squares + trace**2) / ((dof + 1) * max(squares - trace**2 / d, 1e-300))
    shrinkage = min(oracle, 1.0) * min(d / dof, 1.0) ** 2
    sphere = np.diag(trace / d / sample.variances)
    return (1 - shrinkage) * within + shrinkage * sphere
