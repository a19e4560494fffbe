"""The gradient and the Gauss-Newton matrix of one block of rows.

The unknowns are the intercepts, then the first `width` parameters of each active term.
"""

import numpy as np

from ..._model.curves import fill_direction_jacobian
from ..._utils.arrays import Array
from ..losses import Loss
from ..rows.blocks import Block
from ..terms.terms import Terms


class Expansion:
    """The loss of a block around `terms`, whose projections have unit variance.

    `tangents` (terms, columns) is the covariance of X with each projection.
    """

    def __init__(
        self, block: Block, terms: Terms, tangents: Array, width: int, loss: Loss
    ) -> None:
        self.X, self.terms, self.tangents, self.width = block.X, terms, tangents, width
        self.Z = terms.directions @ block.X
        self.values, self.slopes = terms.curves_at(self.Z)
        derivatives = loss.derivatives(terms.eta(self.values), block.Y, block.weights)
        self.deviance, self.residual, self.curvature, self.coupling, self.surplus = (
            derivatives
        )

    def gradient(self, active: slice) -> Array:
        """Return the direction of steepest descent of half the deviance."""
        terms, Z, n_outputs = self.terms, self.Z[active], len(self.residual)
        smoother, size = terms.smoother, terms.smoother.size
        gradient = np.zeros(n_outputs + len(Z) * self.width)
        by_term = gradient[n_outputs:].reshape(len(Z), self.width)
        gradient[:n_outputs] = self.residual.sum(axis=1)
        along = np.dot(terms.loadings[active], self.residual)
        by_term[:, :size] = smoother.sum_basis(Z, terms.grids[active], along)
        if n_outputs > 1:
            by_term[:, size : size + n_outputs] = np.dot(
                self.values[active], self.residual.T
            )
        if self.width > size + n_outputs:
            along *= self.slopes[active]
            turns = np.dot(along, self.X.T)
            stretch = np.vecdot(turns, terms.directions[active])[:, None]
            by_term[:, size + n_outputs :] = turns - stretch * self.tangents[active]
        return gradient

    def gram(self, active: slice) -> Array:
        """Return the Gauss-Newton matrix of half the deviance."""
        if len(self.residual) > 1:
            return self._shared_gram(active)
        jacobian = self.jacobian(active)
        return jacobian @ jacobian.T

    def jacobian(self, active: slice) -> Array:
        """Return the derivatives of a single output, times the root of its curvature."""
        scale = np.sqrt(self.curvature)
        jacobian = self._jacobian(active, scale, self.width)
        jacobian[0] = scale
        # A lone loading stays 1.
        jacobian[1 + self.terms.smoother.size :: self.width] = 0.0
        return jacobian

    def _jacobian(self, active: slice, scales: Array, width: int) -> Array:
        """Return a spare row, then `width` for each term: its curve first, direction last.

        With the root of the rows' curvature as `scales`, BLAS needs only half of a
        symmetric product. There is one row of them, or one for each term.
        """
        smoother, Z = self.terms.smoother, self.Z[active]
        size, grids = smoother.size, self.terms.grids[active]
        jacobian = np.empty((1 + len(Z) * width, Z.shape[1]))
        by_term = jacobian[1:].reshape(len(Z), width, -1)
        smoother.fill_basis(Z, grids, scales, by_term[:, :size])
        if self.width > size + len(self.residual):
            slopes = self.slopes[active] * scales
            fill_direction_jacobian(self.X, Z, slopes, self.tangents[active], by_term)
        return jacobian

    def _shared_gram(self, active: slice) -> Array:
        """Sum the equations of shared terms, without a Jacobian row for each output.

        A term's own parameters move the outputs along its loadings. The "linear" ones,
        intercepts and loadings, each move a single output by 1 or by a curve's value.
        """
        curvature, coupling = self.curvature, self.coupling
        loadings, size = self.terms.loadings[active], self.terms.smoother.size
        (n_terms, n_outputs), n_rows = loadings.shape, self.Z.shape[1]
        pulls = loadings[:, :, None] * curvature
        if coupling is not None:
            pulls -= (loadings @ coupling)[:, None] * coupling
        overlaps = loadings @ pulls
        scales = np.sqrt(np.maximum(np.einsum("jji->ji", overlaps), 1e-100), order="C")
        own = self.width - n_outputs
        jacobian = self._jacobian(active, scales, own)[1:].reshape(n_terms, own, n_rows)
        features = np.vstack([np.ones(n_rows), self.values[active]])

        # Only the upper triangle is filled: own parameters first, then linear ones.
        split = n_terms * own
        gram = np.zeros((n_outputs + n_terms * self.width,) * 2)
        for j, part in enumerate(jacobian):
            first, last = j * own, (j + 1) * own
            gram[first:last, first:last] = part @ part.T
            if last < split:
                shared = overlaps[j, j + 1 :] / (scales[j] * scales[j + 1 :])
                later = jacobian[j + 1 :] * shared[:, None]
                gram[first:last, last:split] = part @ later.reshape(-1, n_rows).T
            moved = features[:, None] * (pulls[j] / scales[j])
            gram[first:last, split:] = part @ moved.reshape(-1, n_rows).T
        linear = split + np.arange(len(gram) - split).reshape(-1, n_outputs)
        pairs = (features[:, None] * features).reshape(-1, n_rows) @ curvature.T
        gram[linear[:, None], linear] = pairs.reshape(n_terms + 1, n_terms + 1, -1)
        if coupling is not None:
            coupled = (features[:, None] * coupling).reshape(-1, n_rows)
            gram[split:, split:] -= coupled @ coupled.T
        gram = np.where(np.tri(len(gram), dtype=bool), gram.T, gram)
        curves, directions = np.hsplit(np.arange(split).reshape(n_terms, own), [size])
        order = np.append(linear[0], np.hstack([curves, linear[1:], directions]))
        return gram[order][:, order]
