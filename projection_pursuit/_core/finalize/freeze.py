"""From the working terms to the model that users see."""

from collections.abc import Sequence

import numpy as np

from ..._model.parts.ridges import Posterior, RidgeTerms
from ..._model.predictor import Model
from ..._utils.arrays import Array
from ..columns.scaling import MOST_MARGIN, REACH
from ..rows.blocks import Block, Rows, Sums
from ..rows.subspace import Subspace
from ..terms.kernels import sum_basis
from ..terms.terms import Terms

#: A curve goes one way if its correlation with the projection, or its net rise as a share
#: of all its rises and falls, is beyond this.
MOSTLY = 0.5
#: New rows stray past the training rows by up to STRAY times the spread of the last
#: TAIL_ROWS of these: far for a long tail, and hardly at all for a count of days.
TAIL_ROWS, STRAY = 4, 3.0


def with_margins(
    low: Array, high: Array, sample: Array, limit: Array | float = MOST_MARGIN
) -> Array:
    """Return (count, 2) ends that new rows seldom pass, given a `sample` (count, rows)."""
    rank = min(TAIL_ROWS, sample.shape[1] // 2)
    ordered, most = np.sort(sample, axis=1), limit * (high - low)
    below, above = STRAY * (ordered[:, rank] - low), STRAY * (high - ordered[:, ~rank])
    return np.column_stack([low - below.clip(0, most), high + above.clip(0, most)])


def bounded_predictions(terms: Terms, rows: Rows, blocks: Sequence[Block]) -> Array:
    """Predict `blocks` (outputs, rows) as the model of terms fitted to `rows` would."""
    if not terms.n_terms:
        return np.hstack([terms.predict(block.X) for block in blocks])
    box = with_margins(*rows.extremes, rows.blocks[0].X)
    model = Frozen(terms, rows, Subspace.whole(len(rows.pools))).model(box)
    return np.hstack([model.eta(block.X) for block in blocks])


class Frozen:
    """Terms that are standardised, oriented and ordered."""

    def __init__(self, terms: Terms, rows: Rows, subspace: Subspace) -> None:
        self.subspace, self.terms, layout = subspace, terms, terms.layout
        tables = layout.offsets, layout.basis, layout.powers

        def measure(block: Block) -> Sums:
            Z, weights = terms.directions @ block.X, block.weights
            values, slopes, located = terms.curves_at(Z)
            basis, tiled = np.zeros(terms.curves.shape), np.tile(weights, (len(Z), 1))
            sum_basis(located, *tables, tiled, basis)
            moments = np.dot(np.array([values * values, values * Z, Z, Z * Z]), weights)
            return basis, moments, np.dot(slopes**2, weights)

        means = (total / rows.n for total in rows.reduce(measure))
        self.basis_means, (square, product, z_mean, z_square), steepness = means
        self.mean = np.vecdot(self.basis_means, terms.curves)
        deviation = np.sqrt(np.maximum(square - self.mean**2, 0))
        deviation *= deviation > 1e-8  # What shrinkage has all but removed is flat.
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
        self.stretch = self.signs / np.linalg.norm(self.directions, axis=1)[:, None]
        sample = terms.directions @ rows.blocks[0].X
        # The end slope of a curve that soon turns will soon mislead.
        gentleness = 4 * deviation**2 / (steepness + 1e-300)
        ranges = rows.ranges(terms.directions)
        self.bounds = with_margins(*ranges, sample, MOST_MARGIN * gentleness.clip(0, 1))

    def model(self, box: Array) -> Model:
        """Return the model, whose curves see rows clipped to `box`."""
        terms, stretch, order = self.terms, self.stretch, self.order
        start, length = terms.grids.T[:, :, None]
        start = start + length * (stretch < 0)
        bounds = np.sort(self.bounds * stretch)[order]
        main = RidgeTerms(
            directions=(self.directions * stretch)[order],
            grids=np.hstack([start * stretch, length * np.abs(stretch)])[order],
            offsets=np.append(0, np.diff(terms.layout.offsets)[order].cumsum()),
            pieces=self._pieces(terms.curves[:, :, None])[:, :, 0],
            bounds=bounds,
            trends=(self.trends / (stretch * self.divisor)[:, 0])[order],
            reach=REACH * (bounds[:, 1] - bounds[:, 0]),
            box=box,
            loadings=(terms.loadings * self.scale)[order],
        )
        return Model(terms.intercept + self.mean @ terms.loadings, (main,))

    def posterior(self, intercept: Array, params: Array) -> Posterior:
        """Restate modes of the working intercept and parameters as those of the model."""
        terms, size, order = self.terms, self.terms.layout.size, self.order
        params = np.pad(params, [(0, terms.n_terms - len(params)), (0, 0), (0, 0)])
        curves, loadings, turns = np.split(params, [size, size + len(intercept)], 1)
        shifts = terms.loadings.T @ (self.basis_means[:, None] @ curves)[:, 0]
        turns = self.subspace.expand(turns.mT).mT * self.stretch[:, :, None]
        return Posterior(
            intercept=intercept + shifts + np.tensordot(self.mean, loadings, 1),
            directions=turns[order].astype(np.float32, order="C"),
            pieces=self._pieces(curves).astype(np.float32, order="C"),
            loadings=(loadings * self.scale[:, :, None])[order],
        )

    def _pieces(self, curves: Array) -> Array:
        """Turn coefficients (terms, size, k) into centred, scaled, oriented pieces."""
        pieces = []
        for j in self.order:
            smoother = self.terms.layout.smoothers[j]
            scaled = curves[j, : smoother.size] / self.divisor[j]
            basis = smoother.pieces if self.signs[j] > 0 else smoother.mirrored()
            pieces.append(basis.transpose(1, 2, 0) @ scaled)
            pieces[-1][:, 0] -= self.basis_means[j, : smoother.size] @ scaled
        return np.concatenate(pieces)


def _ways(terms: Terms, divisor: Array, correlations: Array) -> Array:
    """Return 1 or -1 for each curve over `divisor` that mostly rises or falls, else 0."""
    along = np.linspace(0, 1, 2 * terms.layout.size + 1)
    Z = terms.grids[:, :1] + terms.grids[:, 1:] * along
    steps = np.diff(terms.curves_at(Z)[0]) / divisor
    # The rows' correlation misses a rise in one tail, and the grid makes much of the tails.
    net = (steps.sum(axis=1) / (np.abs(steps).sum(axis=1) + 1e-300))[:, None]
    clearer = np.where(np.abs(correlations) > MOSTLY, correlations, net)
    return np.sign(clearer) * (np.abs(clearer) > MOSTLY)


def _leading_signs(vectors: Array) -> Array:
    """Return the sign of each row's largest entry, the first if there is a near tie."""
    size = np.abs(vectors)
    leading = (size >= (1 - 1e-9) * size.max(axis=1, keepdims=True)).argmax(axis=1)
    return np.where(vectors[np.arange(len(vectors)), leading] < 0, -1.0, 1.0)[:, None]
