"""From the working terms to the model that users see."""

from typing import Any

import numpy as np

from ..._model.parts.ridges import Posterior, RidgeTerms
from ..._model.predictor import Model
from ..._utils.arrays import Array
from ..columns.scaling import MOST_MARGIN, REACH
from ..rows.blocks import Block, Rows, Sums
from ..terms.kernels import sum_basis
from ..terms.terms import Terms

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


class Frozen:
    """Terms that are standardised, oriented and ordered, in the columns of a `basis`."""

    def __init__(self, terms: Terms, rows: Rows, basis: Any) -> None:
        self.basis, self.terms, layout = basis, terms, terms.layout
        tables = layout.offsets, layout.basis, layout.powers

        def measure(block: Block) -> Sums:
            Z, weights = terms.directions @ block.X, block.weights
            values, slopes, located = terms.curves_at(Z)
            values -= terms.curves[:, :1]
            basis, tiled = np.zeros(terms.curves.shape), np.tile(weights, (len(Z), 1))
            sum_basis(located, tables, tiled, basis)
            products = [values, values * values, values * Z, Z, Z * Z, slopes * slopes]
            return basis, np.dot(products, weights)

        self.basis_means, means = (total / rows.n for total in rows.reduce(measure))
        mean, square, product, z_mean, z_square, steepness = means
        deviation = np.sqrt(np.maximum(square - mean**2, 0))
        sizes = deviation * np.linalg.norm(terms.loadings, axis=1)
        deviation *= sizes > 1e-8  # What shrinkage has all but removed is flat.
        self.order = np.argsort(-sizes * (sizes > 1e-8), kind="stable")
        self.scale = _leading_signs(terms.loadings) * deviation[:, None]
        self.divisor = np.where(self.scale, self.scale, np.inf)
        z_variance = np.abs(z_square - z_mean**2) + 1e-300
        self.trends = (product - mean * z_mean) / z_variance / self.divisor[:, 0]
        # The stretch takes each projection to that of a unit direction. Along it a curve
        # rises, if it mostly goes one way. Otherwise the largest weight is positive.
        self.directions = terms.directions @ basis
        correlations = (self.trends * z_variance**0.5)[:, None]
        signs = _leading_signs(self.directions)
        signs = np.where(np.abs(correlations) > 0.5, np.sign(correlations), signs)
        self.stretch = signs / np.linalg.norm(self.directions, axis=1)[:, None]
        # The end slope of a curve that soon turns will soon mislead.
        margins = MOST_MARGIN * np.minimum(4 * deviation**2 / (steepness + 1e-300), 1)
        sample = terms.directions @ rows.blocks[0].X
        self.bounds = with_margins(*rows.ranges(terms.directions), sample, margins)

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
            trends=(self.trends / stretch[:, 0])[order],
            reach=REACH * (bounds[:, 1] - bounds[:, 0]),
            box=box,
            loadings=(terms.loadings * self.scale)[order],
        )
        means = np.vecdot(self.basis_means, terms.curves)
        return Model(terms.intercept + means @ terms.loadings, (main,))

    def posterior(self, params: Array, loadings: Array) -> Posterior:
        """Restate the modes of an `Estimate` of the first terms as those of the model."""
        more = [(0, self.terms.n_terms - len(params)), (0, 0), (0, 0)]
        curves, turns = np.split(np.pad(params, more), [self.terms.layout.size], axis=1)
        shifts = self.terms.loadings.T @ (self.basis_means[:, None] @ curves)[:, 0]
        turns = np.array([self.basis.T @ t for t in turns * self.stretch[:, :, None]])
        return Posterior(
            intercept=loadings[0] + shifts,
            directions=turns[self.order].astype(np.float32, order="C"),
            pieces=self._pieces(curves).astype(np.float32, order="C"),
            loadings=np.pad(loadings[1:], more)[self.order],
        )

    def _pieces(self, curves: Array) -> Array:
        """Turn coefficients (terms, size, k) into centred, scaled, oriented pieces."""
        pieces = [np.empty((0, len(self.terms.layout.powers), curves.shape[2]))]
        for j in self.order:
            smoother = self.terms.layout.smoothers[j]
            scaled = curves[j, : smoother.size] / self.divisor[j]
            scaled[0] = -self.basis_means[j, 1 : smoother.size] @ scaled[1:]
            basis = smoother.pieces if self.stretch[j] > 0 else smoother.mirrored
            pieces.append(basis @ scaled)
        return np.concatenate(pieces)


def _leading_signs(vectors: Array) -> Array:
    """Return the sign of each row's largest entry, the first if there is a near tie."""
    size = np.abs(vectors)
    leading = (size >= (1 - 1e-9) * size.max(axis=1, keepdims=True)).argmax(axis=1)
    return np.where(vectors[np.arange(len(vectors)), leading] < 0, -1.0, 1.0)[:, None]
