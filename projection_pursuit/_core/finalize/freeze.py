"""From the working terms to the model that users see."""

from collections.abc import Sequence

import numpy as np

from ..._model.posterior import Posterior
from ..._model.predictor import Model
from ..._utils.arrays import Array
from ..columns.scaling import REACH
from ..rows.blocks import Block, Rows, Sums
from ..rows.subspace import Subspace
from ..terms.layout import Layout
from ..terms.smoothers import Smoother
from ..terms.terms import Terms

#: A curve goes one way if its correlation with the projection, or its net rise as a share
#: of all its rises and falls, is beyond this.
MOSTLY = 0.5
#: New rows stray past the training rows by up to STRAY times the spread of the last
#: TAIL_ROWS of these: far for a long tail, and hardly at all for a count of days.
TAIL_ROWS, STRAY = 5, 3.0
#: The greatest such margin, as a share of the range.
MOST_MARGIN = 0.15


def with_margins(
    low: Array, high: Array, sample: Array, limit: Array | float = MOST_MARGIN
) -> Array:
    """Return (count, 2) ends that new rows seldom pass, given a `sample` (count, rows)."""
    rank = min(TAIL_ROWS, sample.shape[1] // 2)
    ordered, most = np.sort(sample, axis=1), limit * (high - low)
    below, above = (
        STRAY * (ordered[:, rank] - low),
        STRAY * (high - ordered[:, -1 - rank]),
    )
    return np.column_stack([low - below.clip(0, most), high + above.clip(0, most)])


def bounded_predictions(terms: Terms, rows: Rows, blocks: Sequence[Block]) -> Array:
    """Predict `blocks` (outputs, rows) as the model of terms fitted to `rows` would."""
    if not terms.n_terms:
        return np.hstack([terms.predict(block.X) for block in blocks])
    model = Frozen(terms, rows, Subspace.whole(len(rows.pools))).model(
        with_margins(*rows.extremes, rows.blocks[0].X)
    )
    return np.hstack([model.eta(block.X) for block in blocks])


class Frozen:
    """Terms that are standardised, oriented and ordered."""

    def __init__(self, terms: Terms, rows: Rows, subspace: Subspace) -> None:
        self.subspace, self.terms, n_terms = subspace, terms, terms.n_terms

        def measure(block: Block) -> Sums:
            Z, weights = (
                terms.directions @ block.X,
                np.tile(block.weights, (n_terms, 1)),
            )
            values, slopes = terms.curves_at(Z)
            basis = np.zeros(terms.curves.shape)
            terms.sum_basis(slice(0, n_terms), Z, weights, basis)
            moments = np.dot(
                np.array([values * values, values * Z, Z, Z * Z]), block.weights
            )
            return basis, moments, np.dot(slopes * weights, slopes.T)

        means = (total / rows.n for total in rows.reduce(measure))
        self.basis_means, (square, product, z_mean, z_square), self.slope_products = (
            means
        )
        self.mean = np.vecdot(self.basis_means, terms.curves)
        deviation = np.sqrt(np.maximum(square - self.mean**2, 0))
        self.order = np.argsort(-deviation, kind="stable")
        self.scale = _leading_signs(terms.loadings) * deviation[:, None]
        self.divisor = np.where(self.scale, self.scale, np.inf)
        self.trends = (product - self.mean * z_mean) / (z_square - z_mean**2 + 1e-300)
        # The stretch takes each projection to that of a unit direction. Along it a curve
        # rises, if it mostly goes one way. Otherwise the largest weight is positive.
        self.directions = subspace.expand(terms.directions)
        correlations = self.trends * np.sqrt(np.abs(z_square - z_mean**2))
        ways = _ways(terms, self.divisor, correlations[:, None] / self.divisor)
        self.signs = np.where(ways, ways, _leading_signs(self.directions))
        self.stretch = self.signs / np.linalg.norm(
            self.directions, axis=1, keepdims=True
        )
        sample = terms.directions @ rows.blocks[0].X
        # The end slope of a curve that soon turns will soon mislead.
        gentleness = 4 * deviation**2 / (self.slope_products.diagonal() + 1e-300)
        ranges = rows.ranges(terms.directions)
        self.bounds = with_margins(*ranges, sample, MOST_MARGIN * gentleness.clip(0, 1))

    def model(self, box: Array) -> Model:
        """Return the model, whose curves see rows clipped to `box`."""
        terms, stretch, order = self.terms, self.stretch, self.order
        start, length = terms.grids.T[:, :, None]
        grids = np.hstack(
            [(start + length * (stretch < 0)) * stretch, length * np.abs(stretch)]
        )
        bounds = np.sort(self.bounds * stretch)[order]
        return Model(
            intercept=terms.intercept + self.mean @ terms.loadings,
            directions=(self.directions * stretch)[order],
            grids=grids[order],
            offsets=np.append(0, np.diff(terms.layout.offsets)[order].cumsum()),
            pieces=self._pieces(terms.curves[:, :, None])[:, :, 0],
            bounds=bounds,
            trends=(self.trends / (stretch * self.divisor)[:, 0])[order],
            reach=REACH * (bounds[:, 1] - bounds[:, 0]),
            box=box,
            loadings=(terms.loadings * self.scale)[order],
        )

    def posterior(self, intercept: Array, params: Array) -> Posterior:
        """Restate modes of the working intercept and parameters as those of the model."""
        terms, size, order = self.terms, self.terms.layout.size, self.order
        flat = np.zeros((terms.n_terms - len(params), *params.shape[1:]))
        params = np.concatenate([params, flat])
        curves, loadings, turns = np.split(
            params, [size, size + len(intercept)], axis=1
        )
        shifts = terms.loadings.T @ (self.basis_means[:, None] @ curves)[:, 0]
        turns = self.subspace.expand(turns.swapaxes(1, 2)).swapaxes(1, 2)
        turns = turns * self.stretch[:, :, None]
        return Posterior(
            intercept=intercept + shifts + np.tensordot(self.mean, loadings, 1),
            directions=turns[order].astype(np.float32, order="C"),
            pieces=self._pieces(curves).astype(np.float32, order="C"),
            loadings=(loadings * self.scale[:, :, None])[order],
        )

    def term_variances(self) -> Array:
        """Return the variance that each term gives eta."""
        return self.scale[self.order, 0] ** 2

    def term_dof(self, dof: Array) -> Array:
        """Order the degrees of freedom of the terms that are not flat, and add the rest."""
        return np.append(dof, np.zeros(self.terms.n_terms - len(dof)))[self.order]

    def gradients(self) -> Array:
        """Return vectors whose outer products sum to the mean one of eta's gradient."""
        loadings = self.terms.loadings
        values, vectors = np.linalg.eigh(self.slope_products * (loadings @ loadings.T))
        return (vectors * np.sqrt(np.maximum(values, 0))).T @ self.directions

    def _pieces(self, curves: Array) -> Array:
        """Turn coefficients (terms, size, k) into centred, scaled, oriented pieces."""
        pieces = []
        for j in self.order:
            smoother = self.terms.layout.smoothers[j]
            own = curves[j, : smoother.size] / self.divisor[j]
            basis = smoother.pieces if self.signs[j] > 0 else smoother.mirrored()
            pieces.append(basis.transpose(1, 2, 0) @ own)
            pieces[-1][:, 0] -= self.basis_means[j, : smoother.size] @ own
        return np.concatenate(pieces)


def _ways(terms: Terms, divisor: Array, correlations: Array) -> Array:
    """Return 1 or -1 for each curve over `divisor` that mostly rises or falls, else 0."""
    Z = terms.grids[:, :1] + terms.grids[:, 1:] * np.linspace(0, 1, 41)
    steps = np.diff(terms.curves_at(Z)[0]) / divisor
    # The rows' correlation misses a rise in one tail, and the grid makes much of the tails.
    net = steps.sum(axis=1, keepdims=True) / (
        np.abs(steps).sum(axis=1)[:, None] + 1e-300
    )
    clearer = np.where(np.abs(correlations) > MOSTLY, correlations, net)
    return np.sign(clearer) * (np.abs(clearer) > MOSTLY)


def _leading_signs(vectors: Array) -> Array:
    """Return the sign of each row's largest entry, the first if there is a near tie."""
    size = np.abs(vectors)
    leading = (size >= (1 - 1e-9) * size.max(axis=1, keepdims=True)).argmax(axis=1)
    return np.where(vectors[np.arange(len(vectors)), leading] < 0, -1.0, 1.0)[:, None]


def padded(terms: Terms, rows: Rows, n_terms: int, smoother: Smoother) -> Terms:
    """Add flat terms along the principal axes of the rows."""
    if not (missing := n_terms - terms.n_terms):
        return terms
    old, axes = terms.layout, rows.spectrum[1].T[::-1]
    columns = np.vstack([old.columns, np.ones((missing, len(axes)), dtype=bool)])
    layout = Layout([*old.smoothers, *[smoother] * missing], columns, old.n_outputs)
    params = np.pad(terms.params, [(0, missing), (0, 0)])
    params[-missing:, layout.first_weight :] = np.resize(axes, (missing, len(axes)))
    grids = np.vstack([terms.grids, np.tile([-1.0, 2.0], (missing, 1))])
    return Terms(layout, terms.intercept, params, grids)
