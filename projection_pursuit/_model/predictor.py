"""A fitted model, as plain arrays: from encoded rows to eta."""

from dataclasses import dataclass, replace

import numpy as np

from .._utils.arrays import Array
from .curves import evaluate_curves
from .detail import Detail


@dataclass(frozen=True)
class Model:
    """eta = intercept + sum over terms of loadings * curve(direction @ x) + detail.

    A curve is made of polynomial pieces on its grid, and is straight from there out to its
    bounds. On the training rows it has mean 0 and variance 1, unless it is flat throughout.

    Only its trend goes on beyond the training rows. The curve sees the row clipped to the
    `box`, and that projection clipped to the bounds. What this takes off the projection,
    the excess, counts with the slope `trends`, up to a size of `reach`.
    """

    intercept: Array  # (outputs,)
    directions: Array  # (terms, encoded columns), unit rows
    grids: Array  # (terms, 2), start and length
    offsets: Array  # (terms + 1,), where each term's pieces begin
    pieces: Array  # (all segments, degree + 1)
    bounds: Array  # (terms, 2), low and high
    trends: Array  # (terms,)
    reach: Array  # (terms,)
    box: Array  # (encoded columns, 2), low and high
    loadings: Array  # (terms, outputs)
    detail: Detail | None = None

    def first(self, n_terms: int) -> "Model":
        """Return the model of only the leading terms, without a detail."""
        by_term = "directions", "grids", "bounds", "trends", "reach", "loadings"
        return replace(
            self,
            detail=None,
            offsets=self.offsets[: n_terms + 1],
            pieces=self.pieces[: self.offsets[n_terms]],
            **{name: getattr(self, name)[:n_terms] for name in by_term},
        )

    def rescaled(self, shift: Array | float, gain: Array | float) -> "Model":
        """Return the model of `shift + gain * eta`."""
        return replace(
            self,
            intercept=shift + gain * self.intercept,
            loadings=gain * self.loadings,
            detail=self.detail and self.detail.rescaled(gain),
        )

    def split(self, Z: Array, boxed: Array | None = None) -> tuple[Array, Array]:
        """Split projections Z (terms, rows) into what the curves see, and the excess.

        `boxed` are the projections of the clipped rows, if those differ.
        """
        held = _clip(
            Z if boxed is None else boxed, self.bounds[:, :1], self.bounds[:, 1:]
        )
        return held, _clip(Z - held, -self.reach[:, None], self.reach[:, None])

    def project(self, X: Array) -> tuple[Array, Array]:
        """Do as `split` for encoded X (columns, rows)."""
        boxed = _clip(X, self.box[:, :1], self.box[:, 1:])
        return self.split(self.directions @ X, self.directions @ boxed)

    def curves(self, held: Array, excess: Array) -> tuple[Array, Array]:
        """Return each term's value, and its curve's slope, at split projections."""
        values, slopes = evaluate_curves(held, self.grids, self.offsets, self.pieces)
        values += self.trends[:, None] * excess
        return values, slopes

    def along(self, Z: Array) -> Array:
        """Return each term's value at projections Z (terms, rows) of rows in the box."""
        return self.curves(*self.split(Z))[0]

    def parts(self, X: Array) -> tuple[Array, Array]:
        """Return the main terms' values (terms, rows) and the detail (outputs, rows)."""
        held, excess = self.project(X)
        values, _ = self.curves(held, excess)
        if self.detail is None:
            return values, np.zeros((len(self.intercept), X.shape[1]))
        curves = np.dot(self.loadings.T, values - self.trends[:, None] * excess)
        return values, self.detail.small_terms(X) + self.detail.share * curves

    def eta(self, X: Array) -> Array:
        """Predict (outputs, rows) from encoded X (columns, rows)."""
        values, detail = self.parts(X)
        return np.dot(self.loadings.T, values) + (detail + self.intercept[:, None])


def _clip(values: Array, low: Array, high: Array) -> Array:
    clipped = np.maximum(values, low, order="C")
    return np.minimum(clipped, high, out=clipped)
