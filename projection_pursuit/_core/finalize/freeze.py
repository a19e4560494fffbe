"""From the working terms to the model that users see."""

import numpy as np

from ..._model.posterior import Posterior
from ..._model.predictor import Model
from ..._utils.arrays import Array
from ..rows.blocks import Block, Rows, Sums
from ..rows.subspace import Subspace
from ..solver.state import State
from ..terms.layout import Layout
from ..terms.terms import Terms

#: How far a curve goes on straight past the training rows, as a share of their range.
MARGIN = 0.15


class Frozen:
    """Terms that are standardised, oriented, ordered, and padded with flat ones."""

    def __init__(
        self, state: State, rows: Rows, subspace: Subspace, n_terms: int
    ) -> None:
        self.subspace, self.dof = subspace, state.prior.dof.sum(axis=1)
        self.terms = terms = _pad(state, rows, n_terms)

        def measure(block: Block) -> Sums:
            Z, weights = (
                terms.directions @ block.X,
                np.tile(block.weights, (n_terms, 1)),
            )
            values, slopes = terms.curves_at(Z)
            basis = np.zeros(terms.curves.shape)
            terms.sum_basis(slice(0, n_terms), Z, weights, basis)
            squares = np.dot(values * values, block.weights)
            return basis, squares, np.dot(slopes * weights, slopes.T)

        means = (total / rows.n for total in rows.reduce(measure))
        self.basis_means, square, self.slope_products = means
        self.mean = np.vecdot(self.basis_means, terms.curves)
        deviation = np.sqrt(np.maximum(square - self.mean**2, 0))
        self.order = np.argsort(-deviation, kind="stable")
        self.scale = _leading_signs(terms.loadings) * deviation[:, None]
        # The stretch takes each projection to that of a unit, positive-led direction.
        self.directions = subspace.expand(terms.directions)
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
        terms, size, order = self.terms, self.terms.layout.size, self.order
        params = np.pad(
            params,
            [
                (0, terms.n_terms - len(params)),
                (terms.params.shape[1] - params.shape[1], 0),
                (0, 0),
            ],
        )
        curves, loadings, turns = np.split(
            params, [size, size + len(intercept)], axis=1
        )
        shifts = terms.loadings.T @ (self.basis_means[:, None] @ curves)[:, 0]
        turns = self.subspace.expand(turns.swapaxes(1, 2)).swapaxes(1, 2)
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
        return np.pad(self.dof, (0, self.terms.n_terms - len(self.dof)))[self.order]

    def gradients(self) -> Array:
        """Return vectors whose outer products sum to the mean one of eta's gradient."""
        loadings = self.terms.loadings
        values, vectors = np.linalg.eigh(self.slope_products * (loadings @ loadings.T))
        return (vectors * np.sqrt(np.maximum(values, 0))).T @ self.directions

    def _pieces(self, curves: Array) -> Array:
        """Turn coefficients (terms, size, k) into centred, scaled, oriented pieces."""
        smoother = self.terms.layout.smoothers[0]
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


def _pad(state: State, rows: Rows, n_terms: int) -> Terms:
    """Add flat terms along the principal axes of the rows."""
    terms, smoother = state.terms, state.objective.settings.smoother
    smoother = (*terms.layout.smoothers, smoother)[0]
    if not (missing := n_terms - terms.n_terms):
        return terms
    old, axes = terms.layout, rows.spectrum[1].T[::-1]
    columns = np.vstack([old.columns, np.ones((missing, len(axes)), dtype=bool)])
    layout = Layout([*old.smoothers, *[smoother] * missing], columns, old.n_outputs)
    params = np.pad(old.pad(terms.params, layout.size), [(0, missing), (0, 0)])
    params[-missing:, layout.first_weight :] = np.resize(axes, (missing, len(axes)))
    grids = np.vstack([terms.grids, np.tile([-1.0, 2.0], (missing, 1))])
    return Terms(layout, terms.intercept, params, grids)
