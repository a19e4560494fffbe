"""The model while it is being fitted: from encoded rows to eta."""

from collections.abc import Callable, Sequence

import numpy as np

from ..._model.curves import Located, evaluate_curves
from ..._utils.arrays import Array
from ..rows.blocks import Rows
from .cone import keep_monotone
from .layout import Layout
from .smoothers import Smoother, straight


class Terms:
    """An immutable sum of terms, with a row of `params` and of `grids` for each.

    On the training rows each projection has variance 1, and each term's loadings have
    length 1.
    """

    def __init__(
        self, layout: Layout, intercept: Array, params: Array, grids: Array
    ) -> None:
        self.layout, self.intercept = layout, intercept
        self.params, self.grids, self.n_terms = params, grids, len(params)
        self.curves = params[:, : layout.size]
        self.loadings = params[:, layout.size : layout.first_weight]
        self.directions = params[:, layout.first_weight :]
        self.pieces = (layout.basis @ self.curves[layout.owners, :, None])[:, :, 0]

    @classmethod
    def constant(cls, intercept: Array, n_columns: int) -> "Terms":
        """Return the model without terms."""
        layout = Layout((), np.empty((0, n_columns), dtype=bool), len(intercept))
        return cls(layout, intercept, np.empty(layout.free.shape), np.empty((0, 2)))

    @classmethod
    def straight(
        cls,
        intercept: Array,
        directions: Array,
        loadings: Array,
        slopes: Array,
        degree: int,
    ) -> "Terms":
        """Return straight terms through 0, in pieces of this degree."""
        smoothers = [straight(degree)] * len(slopes)
        layout = Layout(smoothers, directions != 0, len(intercept))
        params = np.column_stack([slopes, loadings, directions])
        return cls(layout, intercept, params, np.tile([0.0, 1.0], (len(slopes), 1)))

    @classmethod
    def joined(cls, parts: Sequence["Terms"], factors: Array) -> "Terms":
        """Return the terms of all `parts` times `factors`, with the first intercept."""
        smoothers = [smoother for part in parts for smoother in part.layout.smoothers]
        columns = np.vstack([part.layout.columns for part in parts])
        layout = Layout(smoothers, columns, len(parts[0].intercept))
        params = np.vstack([p.layout.pad(p.params, layout.size) for p in parts])
        params[:, : layout.size] *= factors.repeat([p.n_terms for p in parts])[:, None]
        grids = np.vstack([part.grids for part in parts])
        return cls(layout, parts[0].intercept, params, grids)

    def moved(self, intercept: Array, params: Array | None = None) -> "Terms":
        """Return the same terms with other parameters."""
        params = self.params if params is None else params
        return Terms(self.layout, intercept, params, self.grids)

    def appended(
        self,
        rows: Rows,
        smoother: Smoother,
        direction: Array,
        loadings: Array,
        curve: Callable[[Array], Array],
        columns: Array,
    ) -> "Terms":
        """Add a term that follows `curve`, and may use `columns`."""
        old, grid = self.layout, cover(rows, direction[None], [smoother])
        masks = np.vstack([old.columns, columns])
        layout = Layout((*old.smoothers, smoother), masks, old.n_outputs)
        fitted = curve(grid[0, 0] + grid[0, 1] * smoother.nodes) @ smoother.from_nodes
        padding = np.zeros(layout.size - smoother.size)
        last = np.concatenate([fitted[1:], padding, loadings, direction])
        params = np.concatenate([old.pad(self.params, layout.size), last[None]])
        keep_monotone(params, layout, rows.signs)
        intercept = self.intercept + fitted[0] * loadings
        return Terms(layout, intercept, params, np.concatenate([self.grids, grid]))

    def redrawn(self, rows: Rows, layout: Layout) -> "Terms":
        """Give the projections unit variance, and redraw the curves on grids over them."""
        allowed = layout.columns & (self.directions * rows.signs >= 0)
        directions = self.directions * allowed
        variances = np.vecdot(directions @ rows.covariance, directions)
        deviations = np.sqrt(np.where(variances > 0, variances, 1.0))[:, None]
        directions /= deviations
        grids = cover(rows, directions, layout.smoothers)
        fitted = np.zeros((self.n_terms, 1 + layout.size))
        for smoother in dict.fromkeys(layout.smoothers):
            alike = [s is smoother for s in layout.smoothers]
            nodes = deviations * (grids[:, :1] + grids[:, 1:] * smoother.nodes)
            values = self.curves_at(nodes)[0][alike]
            fitted[alike, : 1 + smoother.size] = values @ smoother.from_nodes
        params = np.concatenate([fitted[:, 1:], self.loadings, directions], axis=1)
        keep_monotone(params, layout, rows.signs)
        intercept = self.intercept + fitted[:, 0] @ self.loadings
        return Terms(layout, intercept, params, grids)

    def curves_at(self, Z: Array) -> tuple[Array, Array, Located]:
        """Return each curve's value and slope at projections Z, and where those lie."""
        return evaluate_curves(Z, self.grids, self.layout.offsets, self.pieces)

    def eta(self, values: Array) -> Array:
        """Combine the curves' values into predictions (outputs, rows)."""
        return np.dot(self.loadings.T, values) + self.intercept[:, None]

    def predict(self, X: Array) -> Array:
        """Return eta (outputs, rows) for X (columns, rows)."""
        return self.eta(self.curves_at(self.directions @ X)[0])


def cover(rows: Rows, directions: Array, smoothers: Sequence[Smoother]) -> Array:
    """Return grids that cover the rows' projections on `directions`."""
    low, high = rows.ranges(directions)
    reach = np.array([smoother.reach for smoother in smoothers])
    low = np.maximum(low, -reach)
    return np.stack([low, np.maximum(np.minimum(high, reach) - low, 1e-6)], axis=1)
