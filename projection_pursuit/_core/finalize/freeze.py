"""From the working terms to the model that users see."""

import numpy as np

from ..._model.posterior import Posterior
from ..._model.predictor import Model
from ..._utils.arrays import Array
from ..rows.blocks import Block, Rows, Sums
from ..rows.subspace import Span
from ..terms.terms import Terms

#: How far a curve goes on straight past the training rows, as a share of their range.
MARGIN = 0.15


class Frozen:
    """Terms that are standardised, oriented, ordered, and padded with flat ones."""

    def __init__(self, terms: Terms, rows: Rows, span: Span, n_terms: int) -> None:
        self.span, self.n_fitted = span, terms.n_terms
        self.terms = terms = _pad(terms, rows, n_terms)
        smoother = terms.smoother

        def measure(block: Block) -> Sums:
            Z, weights = (
                terms.directions @ block.X,
                np.tile(block.weights, (n_terms, 1)),
            )
            values, slopes = terms.curves_at(Z)
            basis = smoother.sum_basis(Z, terms.grids, weights)
            squares = np.dot(values * values, block.weights)
            return basis, squares, np.dot(slopes * weights, slopes.T)

        means = (total / rows.n for total in rows.reduce(measure))
        self.basis_means, square, self.slope_products = means
        self.mean = np.vecdot(self.basis_means, terms.curves)
        deviation = np.sqrt(np.maximum(square - self.mean**2, 0))
        self.order = np.argsort(-deviation, kind="stable")
        self.scale = _leading_signs(terms.loadings) * deviation[:, None]
        # The stretch takes each projection to that of a unit, positive-led direction.
        self.directions = span.expand(terms.directions)
        self.signs = _leading_signs(self.directions)
        self.stretch = self.signs / np.linalg.norm(
            self.directions, axis=1, keepdims=True
        )
        self.ranges = np.column_stack(rows.ranges(terms.directions))

    def model(self) -> Model:
        """Return the model."""
        terms, stretch, order = self.terms, self.stretch, self.order
        start, length = terms.grids.T[:, :, None]
        grids = np.hstack(
            [(start + length * (stretch < 0)) * stretch, length * np.abs(stretch)]
        )
        bounds = self.ranges + np.diff(self.ranges) * [-MARGIN, MARGIN]
        return Model(
            intercept=terms.intercept + self.mean @ terms.loadings,
            directions=(self.directions * stretch)[order],
            grids=grids[order],
            bounds=np.sort(bounds * stretch)[order],
            pieces=self._pieces(terms.curves[:, :, None])[order, :, :, 0],
            loadings=(terms.loadings * self.scale)[order],
        )

    def posterior(self, intercept: Array, params: Array) -> Posterior:
        """Restate modes of the working intercept and parameters as those of the model."""
        terms, size, order = self.terms, self.terms.smoother.size, self.order
        flat = np.zeros((terms.n_terms - len(params), *params.shape[1:]))
        params = np.concatenate([params, flat])
        curves, loadings, turns = np.split(
            params, [size, size + len(intercept)], axis=1
        )
        shifts = terms.loadings.T @ (self.basis_means[:, None] @ curves)[:, 0]
        turns = self.span.expand(turns.swapaxes(1, 2)).swapaxes(1, 2)
        return Posterior(
            intercept=intercept + shifts + np.tensordot(self.mean, loadings, 1),
            directions=(turns * self.stretch[:, :, None])[order].astype(
                np.float32, order="C"
            ),
            pieces=self._pieces(curves)[order].astype(np.float32, order="C"),
            loadings=(loadings * self.scale[:, :, None])[order],
        )

    def term_variances(self) -> Array:
        """Return the variance that each term gives eta."""
        return self.scale[self.order, 0] ** 2

    def term_dof(self) -> Array:
        """Return the degrees of freedom that each term uses."""
        used = np.zeros(self.terms.n_terms)
        used[: self.n_fitted] = self.terms.freedom.sum(axis=1)
        return used[self.order]

    def gradients(self) -> Array:
        """Return vectors whose outer products sum to the mean one of eta's gradient."""
        loadings = self.terms.loadings
        values, vectors = np.linalg.eigh(self.slope_products * (loadings @ loadings.T))
        return (vectors * np.sqrt(np.maximum(values, 0))).T @ self.directions

    def _pieces(self, curves: Array) -> Array:
        """Turn coefficients (terms, size, k) into centred, scaled, oriented pieces."""
        smoother = self.terms.smoother
        bases = np.where(
            self.signs[:, :, None, None] > 0, smoother.pieces, smoother.mirrored
        )
        bases[..., 0] -= self.basis_means[:, :, None]
        bases /= np.where(self.scale, self.scale, np.inf)[:, :, None, None]
        flat = bases.reshape(*curves.shape[:2], -1).swapaxes(1, 2) @ curves
        return flat.reshape(len(curves), *smoother.pieces.shape[1:], -1)


def _leading_signs(vectors: Array) -> Array:
    """Return the sign of each row's largest entry, the first if there is a near tie."""
    size = np.abs(vectors)
    leading = (size >= (1 - 1e-9) * size.max(axis=1, keepdims=True)).argmax(axis=1)
    return np.where(vectors[np.arange(len(vectors)), leading] < 0, -1.0, 1.0)[:, None]


def _pad(terms: Terms, rows: Rows, n_terms: int) -> Terms:
    """Add flat terms along the principal axes of the rows."""
    missing = n_terms - terms.n_terms
    if not missing:
        return terms
    flat = np.zeros((missing, terms.params.shape[1]))
    axes = rows.spectrum[1].T[::-1]
    flat[:, -len(axes) :] = np.resize(axes, (missing, len(axes)))
    return terms._replace(
        params=np.vstack([terms.params, flat]),
        grids=np.vstack([terms.grids, np.tile([-1.0, 2.0], (missing, 1))]),
    )
