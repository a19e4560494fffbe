"""The fitted model, as plain arrays."""

from dataclasses import dataclass, replace

import numpy as np

from .._utils.arrays import Array
from .curves import evaluate_curves


@dataclass(frozen=True)
class Model:
    """eta = intercept + sum over terms of loadings * curve(direction @ x).

    A curve is made of polynomial pieces on its grid, is straight from there out to its
    bounds, and is flat beyond. On the training rows it has mean 0 and variance 1, unless
    it is flat throughout.
    """

    intercept: Array  # (outputs,)
    directions: Array  # (terms, encoded columns), unit rows
    grids: Array  # (terms, 2), start and span
    bounds: Array  # (terms, 2), low and high
    pieces: Array  # (terms, segments, degree + 1)
    loadings: Array  # (terms, outputs)

    def first(self, n_terms: int) -> "Model":
        """Return the model of only the leading terms."""
        arrays = self.directions, self.grids, self.bounds, self.pieces, self.loadings
        return Model(self.intercept, *(array[:n_terms] for array in arrays))

    def rescaled(self, shift: Array | float, gain: Array | float) -> "Model":
        """Return the model of `shift + gain * eta`."""
        return replace(
            self, intercept=shift + gain * self.intercept, loadings=gain * self.loadings
        )

    def held(self, Z: Array) -> Array:
        """Clip projections Z (terms, rows) to their bounds."""
        return np.minimum(
            np.maximum(Z, self.bounds[:, :1]), self.bounds[:, 1:], order="C"
        )

    def curves(self, Z: Array) -> tuple[Array, Array]:
        """Return each curve's value and slope at projections Z (terms, rows)."""
        held = self.held(Z)
        n_terms, n_segments, order = self.pieces.shape
        offsets, pieces = (
            n_segments * np.arange(n_terms + 1),
            self.pieces.reshape(-1, order),
        )
        values, slopes = evaluate_curves(held, self.grids, offsets, pieces)
        return values, slopes * (held == Z)

    def eta(self, X: Array) -> Array:
        """Predict (outputs, rows) from encoded X (columns, rows)."""
        values, _ = self.curves(self.directions @ X)
        return np.dot(self.loadings.T, values) + self.intercept[:, None]
