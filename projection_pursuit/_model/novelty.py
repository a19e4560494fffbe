"""What the training rows were like, as plain arrays: from a row to its novelty."""

from dataclasses import dataclass

import numpy as np

from .._utils.arrays import Array
from .encoding import Encoding

#: The novelty of a row that lacks a value where the training rows had one.
NEWLY_MISSING = 2.0


@dataclass(frozen=True)
class Novelty:
    """A row's novelty is the greatest of these, of which each is seldom above 1.

    - Its Mahalanobis distance. The encoded columns form runs of `width`, the last perhaps
      shorter. The distance is the length of the vector whose entry e is `whitening[e]`
      times the run that holds e.
    - `|cell - centre| / radius` of any raw cell that is not missing.
    - NEWLY_MISSING, if an encoded column has no value and its input column is `complete`.
    """

    whitening: Array  # (encoded columns, width), float32, lower triangular in each run
    centre: Array  # (input columns,)
    radius: Array  # (input columns,), infinite for categories
    complete: Array  # (input columns,), 0 or 1

    def of(self, encoding: Encoding, raw: Array) -> Array:
        """Return the novelty of raw rows (input columns, rows)."""
        X, width = encoding.encode(raw, np.nan), self.whitening.shape[1]
        blank = np.isnan(X)
        X[blank], squares = 0.0, np.zeros(X.shape[1])
        for first in range(0, len(X), width):
            run = X[first : first + width]
            whitened = self.whitening[first : first + width, : len(run)] @ run
            squares += np.sum(whitened**2, axis=0)
        with np.errstate(over="ignore"):
            far = np.abs(raw - self.centre[:, None]) / self.radius[:, None]
        watched = self.complete[encoding.source] > 0
        missing = NEWLY_MISSING * blank[watched].any(axis=0)
        return np.fmax(np.maximum(np.sqrt(squares), missing), np.fmax.reduce(far))
