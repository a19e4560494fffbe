"""The model while it is being fitted: from encoded rows to eta."""

from collections.abc import Callable, Sequence

import numpy as np

from ..._model.curves import evaluate_curves
from ..._utils.arrays import Array
from ..rows.blocks import Rows
from ..rows.constraints import Constraints
from .cone import keep_rising, keep_signs
from .kernels import sum_basis, to_pieces
from .layout import Layout
from .smoothers import Smoother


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
        self.pieces = np.empty(layout.basis.shape[:2])
        to_pieces(self.curves.copy(), layout.offsets, layout.basis, self.pieces)

    @classmethod
    def constant(cls, intercept: Array, n_columns: int) -> "Terms":
        """Return the model without terms."""
        layout = Layout((), np.empty((0, n_columns), dtype=bool), len(intercept))
        return cls(layout, intercept, np.empty(layout.free.shape), np.empty((0, 2)))

    def moved(self, intercept: Array, params: Array | None = None) -> "Terms":
        """Return the same terms with other parameters."""
        params = self.params if params is None else params
        return Terms(self.layout, intercept, params, self.grids)

    def within(self, constraints: Constraints) -> "Terms":
        """Return the terms without what rounding has left outside the constraints."""
        params = self.params.copy()
        keep_signs(params[:, self.layout.first_weight :], constraints)
        keep_rising(params, self.layout, constraints)
        return self.moved(self.intercept, params)

    def take(self, kept: Array) -> "Terms":
        """Return the model of only the terms that a mask keeps."""
        old = self.layout
        smoothers = [old.smoothers[j] for j in np.flatnonzero(kept)]
        layout = Layout(smoothers, old.columns[kept], old.n_outputs)
        params = old.pad(self.params[kept], layout.size)
        return Terms(layout, self.intercept, params, self.grids[kept])

    def appended(
        self,
        rows: Rows,
        smoother: Smoother,
        direction: Array,
        loadings: Array,
        curve: Callable[[Array], Array],
        columns: Array | None = None,
    ) -> "Terms":
        """Add a term that follows `curve`, and may use `columns`: by default, all."""
        old, grid = self.layout, cover(rows, direction[None], [smoother])
        columns = np.ones(len(direction), dtype=bool) if columns is None else columns
        layout = Layout(
            (*old.smoothers, smoother),
            np.concatenate([old.columns, columns[None]]),
            old.n_outputs,
        )
        fitted = curve(grid[0, 0] + grid[0, 1] * smoother.nodes) @ smoother.from_nodes
        padding = np.zeros(layout.size - smoother.size)
        own = np.concatenate([fitted[1:], padding, loadings, direction])
        params = np.concatenate([old.pad(self.params, layout.size), own[None]])
        keep_rising(params, layout, rows.constraints)
        intercept = self.intercept + fitted[0] * loadings
        return Terms(layout, intercept, params, np.concatenate([self.grids, grid]))

    def redrawn(
        self, rows: Rows, layout: Layout, limits: Array | None = None
    ) -> "Terms":
        """Give the projections unit variance, and redraw the curves on grids over them.

        The curves' values are clipped to any `limits` (terms, 2).
        """
        directions = self.directions * layout.columns
        keep_signs(directions, rows.constraints)
        variances = np.vecdot(directions @ rows.covariance, directions)
        deviations = np.sqrt(np.where(variances > 0, variances, 1.0))[:, None]
        directions /= deviations
        grids = cover(rows, directions, layout.smoothers)
        anchored = [smoother.anchored for smoother in layout.smoothers]
        grids[anchored] = (self.grids / deviations)[anchored]
        fitted = np.zeros((self.n_terms, 1 + layout.size))
        for smoother in dict.fromkeys(layout.smoothers):
            own = [s is smoother for s in layout.smoothers]
            nodes = deviations * (grids[:, :1] + grids[:, 1:] * smoother.nodes)
            values = self.curves_at(nodes)[0][own]
            if limits is not None:
                values = values.clip(limits[own, :1], limits[own, 1:])
            fitted[own, : 1 + smoother.size] = values @ smoother.from_nodes
        params = np.concatenate([fitted[:, 1:], self.loadings, directions], axis=1)
        keep_rising(params, layout, rows.constraints)
        return Terms(
            layout, self.intercept + fitted[:, 0] @ self.loadings, params, grids
        )

    def curves_at(self, Z: Array) -> tuple[Array, Array]:
        """Return each curve's value and slope at projections Z (terms, rows)."""
        return evaluate_curves(Z, self.grids, self.layout.offsets, self.pieces)

    def sum_basis(self, active: slice, Z: Array, weights: Array, out: Array) -> None:
        """Add the active terms' bases at Z, times `weights`, into the start of `out`."""
        layout, grids = self.layout, self.grids[active]
        offsets = layout.offsets[active.start :]
        sum_basis(Z, grids, offsets, layout.basis, layout.powers, weights, out)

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
    grids = np.empty((len(reach), 2))
    grids[:, 0] = np.maximum(low, -reach)
    grids[:, 1] = np.maximum(np.minimum(high, reach) - grids[:, 0], 1e-3)
    return grids
