"""From one block of rows to the gradient and the Gauss-Newton matrix of its loss."""

import numpy as np

from ..._model.curves import Located
from ..._utils.arrays import Array
from ..losses import Loss
from ..rows.blocks import Block
from ..terms.kernels import fill_basis, fill_direction_jacobian, sum_basis
from ..terms.layout import Unknowns
from ..terms.terms import Terms


class Expansion:
    """The loss of a block around `terms`, whose projections have unit variance.

    `tangents` (terms, columns) is the covariance of X with each projection.
    """

    def __init__(self, block: Block, terms: Terms, tangents: Array, loss: Loss) -> None:
        self.X, self.terms, self.tangents = block.X, terms, tangents
        self.Z = terms.directions @ block.X
        self.values, self.slopes, self.located = terms.curves_at(self.Z)
        at = loss.derivatives(terms.eta(self.values), block.Y, block.weights)
        self.residual, self.curvature, self.coupling = at[1:4]
        self.deviances = at.deviance, at.outlying

    def gradient(self, unknowns: Unknowns) -> tuple[Array, Array]:
        """Return the descent of half the deviance: by intercepts, and by active terms."""
        terms, layout, active = self.terms, self.terms.layout, unknowns.active
        descent = np.zeros(unknowns.free.shape)
        along = np.dot(terms.loadings[active], self.residual)
        offsets = layout.offsets[active.start :]
        located = self._located(active)
        sum_basis(located, offsets, layout.basis, layout.powers, along, descent)
        if layout.n_outputs > 1:
            loadings = np.dot(self.values[active], self.residual.T)
            descent[:, layout.size : layout.first_weight] = loadings
        along *= self.slopes[active]
        turns = np.dot(along, self.X.T)
        stretch = np.vecdot(turns, terms.directions[active])[:, None]
        descent[:, layout.first_weight :] = turns - stretch * self.tangents[active]
        return self.residual.sum(axis=1), descent

    def gram(self, unknowns: Unknowns) -> Array:
        """Return the Gauss-Newton matrix of half the deviance."""
        if len(self.residual) > 1:
            return self._shared_gram(unknowns)
        scales = np.sqrt(self.curvature).repeat(len(unknowns.ends), axis=0)
        jacobian = self._jacobian(unknowns.active, scales, unknowns.ends)
        jacobian[:, 0] = scales[0]
        return jacobian.T @ jacobian

    def _located(self, active: slice) -> Located:
        pieces, places, excess = self.located
        return pieces[active], places[active], excess[active]

    def _jacobian(self, active: slice, scales: Array, ends: Array) -> Array:
        """Return the derivatives by curves and directions, in the columns `ends`.

        With the root of the rows' curvature as `scales` (terms, rows), BLAS needs only
        half of a symmetric product.
        """
        layout, Z = self.terms.layout, self.Z[active]
        out = np.empty((Z.shape[1], ends[-1, 3]))
        located = self._located(active)
        fill_basis(located, layout.basis, layout.powers, scales, ends, out)
        slopes, tangents = self.slopes[active] * scales, self.tangents[active]
        X, columns = self.X.T.copy(), layout.columns[active]
        fill_direction_jacobian(X, Z, slopes, tangents, columns, ends, out)
        return out

    def _shared_gram(self, unknowns: Unknowns) -> Array:
        """Sum the equations of shared terms, without a Jacobian row for each output.

        A term's own parameters move the outputs along its loadings. The "linear" ones,
        intercepts and loadings, each move a single output by 1 or by a curve's value.
        """
        curvature, coupling, active = self.curvature, self.coupling, unknowns.active
        loadings = self.terms.loadings[active]
        (n_terms, n_outputs), n_rows = loadings.shape, self.Z.shape[1]
        pulls = loadings[:, :, None] * curvature
        if coupling is not None:
            pulls -= (loadings @ coupling)[:, None] * coupling
        overlaps = loadings @ pulls
        scales = np.sqrt(np.maximum(np.einsum("jji->ji", overlaps), 1e-100), order="C")
        # So many runs of linear parameters come before each end.
        before = np.arange(n_terms)[:, None] + [1, 1, 2, 2]
        ends = unknowns.ends - n_outputs * before
        jacobian, counts = self._jacobian(active, scales, ends), ends[:, 3] - ends[:, 0]
        features = np.vstack([np.ones(n_rows), self.values[active]])

        # Only the upper triangle is filled: own parameters first, then linear ones.
        split, gram = ends[-1, 3], np.zeros((unknowns.ends[-1, 3],) * 2)
        for j, (first, _, _, last) in enumerate(ends.tolist()):
            part = jacobian[:, first:last]
            gram[first:last, first:last] = part.T @ part
            if last < split:
                shared = overlaps[j, j + 1 :] / (scales[j] * scales[j + 1 :])
                later = shared.T.repeat(counts[j + 1 :], axis=1)
                later *= jacobian[:, last:]
                gram[first:last, last:split] = part.T @ later
            moved = features[:, None] * (pulls[j] / scales[j])
            gram[first:last, split:] = (moved.reshape(-1, n_rows) @ part).T
        linear = split + np.arange(len(gram) - split).reshape(-1, n_outputs)
        pairs = (features[:, None] * features).reshape(-1, n_rows) @ curvature.T
        gram[linear[:, None], linear] = pairs.reshape(n_terms + 1, n_terms + 1, -1)
        if coupling is not None:
            coupled = (features[:, None] * coupling).reshape(-1, n_rows)
            gram[split:, split:] -= coupled @ coupled.T
        gram = np.where(np.tri(len(gram), dtype=bool), gram.T, gram)
        places = np.append(0, ends[:, 1]).repeat(n_outputs)
        order = np.insert(np.arange(split), places, linear.ravel())
        return gram[order][:, order]
