"""The model while it is being fitted: from encoded rows to eta."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..._model.curves import Located, evaluate_curves
from ..._utils.arrays import Array
from ..rows.blocks import Rows
from .cone import nearest
from .layout import Layout
from .smoothers import Smoother, smoother_of


@dataclass
class Terms:
    """A sum of terms that is never changed, with a row of each array for each term.

    On the training rows each projection has variance 1, and each term's loadings have
    length 1.
    """

    layout: Layout
    params: Array
    grids: Array
    loadings: Array
    intercept: Array  # (outputs,)

    def __post_init__(self) -> None:
        layout, self.n_terms = self.layout, len(self.params)
        self.curves = self.params[:, : layout.size]
        self.directions = self.params[:, layout.size :]
        self.pieces = (layout.basis @ self.curves[layout.owners, :, None])[:, :, 0]

    @classmethod
    def constant(cls, intercept: Array, n_columns: int) -> "Terms":
        """Return the model without terms."""
        layout = Layout((), np.empty((0, n_columns), dtype=bool))
        grids, loadings = np.empty((0, 2)), np.empty((0, len(intercept)))
        return cls(layout, np.empty(layout.free.shape), grids, loadings, intercept)

    def plus_lines(self, directions: Array, loadings: Array, degree: int) -> "Terms":
        """Add terms whose curves are their projections, in pieces of this degree."""
        count, line = len(directions), smoother_of(degree, 1, True)
        params = np.hstack([np.eye(self.layout.size)[[1] * count], directions])
        grids = np.tile([-0.5, 1], (count, 1))
        return self.plus([line] * count, directions != 0, params, grids, loadings)

    def plus(
        self, smoothers: Sequence[Smoother], columns: Array, *rows: Array
    ) -> "Terms":
        """Add terms with these `rows` of parameters, of grids and of loadings."""
        old = self.layout
        layout = Layout([*old.smoothers, *smoothers], np.vstack([old.columns, columns]))
        arrays = old.pad(self.params, layout.size), self.grids, self.loadings
        params, grids, loadings = map(np.vstack, zip(arrays, rows, strict=True))
        return Terms(layout, params, grids, loadings, self.intercept)

    def redrawn(self, rows: Rows, layout: Layout) -> "Terms":
        """Give the projections unit variance, and redraw the curves on grids over them."""
        allowed = layout.columns & (self.directions * rows.signs >= 0)
        deviations = rows.standardise(directions := self.directions * allowed)
        grids = cover(rows, directions, layout.smoothers)
        params = np.hstack([np.zeros((self.n_terms, layout.size)), directions])
        for smoother in dict.fromkeys(layout.smoothers):
            alike = [s is smoother for s in layout.smoothers]
            nodes = deviations * (grids[:, :1] + grids[:, 1:] * smoother.nodes)
            values = self.curves_at(nodes)[0][alike]
            params[alike, : smoother.size] = values @ smoother.from_nodes
        return replace(self, layout=layout, params=params, grids=grids).within(rows)

    def within(self, rows: Rows) -> "Terms":
        """Return the nearest terms that keep the rows' monotone constraints."""
        if not rows.signs.any():
            return self
        params, size = self.params.copy(), self.layout.size
        params[:, size:] *= self.directions * rows.signs >= 0
        for j in np.flatnonzero(self.layout.columns @ (rows.signs != 0)):
            rises = self.layout.smoothers[j].rises
            curve = params[j, : rises.shape[1]]
            curve[:] = nearest(curve, rises, np.eye(len(curve)))
        return replace(self, params=params)

    def curves_at(self, Z: Array) -> tuple[Array, Array, Located]:
        """Return each curve's value and slope at projections Z, and where those lie."""
        return evaluate_curves(Z, self.grids, self.layout.offsets, self.pieces)

    def values(self, X: Array) -> Array:
        """Return the curves' values (terms, rows) for X (columns, rows)."""
        return self.curves_at(self.directions @ X)[0]

    def eta(self, values: Array) -> Array:
        """Combine the curves' values into predictions (outputs, rows)."""
        return np.dot(self.loadings.T, values) + self.intercept[:, None]

    def predict(self, X: Array) -> Array:
        """Return eta (outputs, rows) for X (columns, rows)."""
        return self.eta(self.values(X))


def cover(rows: Rows, directions: Array, smoothers: Sequence[Smoother]) -> Array:
    """Return grids that cover the rows' projections on `directions`."""
    low, high = rows.ranges(directions)
    reach = np.array([smoother.reach for smoother in smoothers])
    low = np.maximum(low, -reach)
    return np.stack([low, np.maximum(np.minimum(high, reach) - low, 1e-6)], axis=1)
