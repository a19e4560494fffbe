"""From one block of rows to the gradient and the Gauss-Newton matrix of its loss."""

import numpy as np

from ..._utils.arrays import Array
from ..losses.base import Loss
from ..rows.blocks import Block
from ..terms.kernels import fill_jacobian, sum_basis
from ..terms.layout import Unknowns
from ..terms.terms import Terms


class Expansion:
    """The loss of a block around `terms`, as some `unknowns` would change it."""

    def __init__(
        self, block: Block, terms: Terms, unknowns: Unknowns, loss: Loss
    ) -> None:
        values, slopes, located = terms.curves_at(Z := terms.directions @ block.X)
        self.at = loss.derivatives(terms.eta(values), block.Y, block.weights)
        self.X, self.layout, self.unknowns = block.X, terms.layout, unknowns
        by_term = (a[unknowns.active] for a in (Z, slopes, terms.loadings, *located))
        self.Z, self.slopes, self.loadings, *self.located = by_term

    def descent(self) -> Array:
        """Return the descent of half the deviance, shaped as the active parameters."""
        (active, free, _), layout = self.unknowns, self.layout
        descent, along = np.zeros(free.shape), np.dot(self.loadings, self.at.residual)
        tables = layout.offsets[active.start :], layout.basis, layout.powers
        sum_basis(tuple(self.located), tables, along, descent)
        descent[:, layout.size :] = np.dot(along * self.slopes, self.X.T)
        return descent

    def gram(self, tangents: Array) -> Array:
        """Return the Gauss-Newton matrix of half the deviance.

        `tangents` (active terms, columns) is the covariance of X with each projection.
        """
        (active, _, ends), (_, _, curvature, coupling, _) = self.unknowns, self.at
        layout, loadings = self.layout, self.loadings
        coupled = loadings @ (0 * curvature if coupling is None else coupling)
        scales = np.sqrt(np.maximum(loadings**2 @ curvature - coupled**2, 1e-100))
        jacobian = np.empty((self.X.shape[1], ends[-1, 2]))
        curves = tuple(self.located), layout.basis, layout.powers
        turns = self.X.T.copy(), self.Z, self.slopes, tangents, layout.columns[active]
        fill_jacobian(jacobian, curves, turns, scales, ends)
        if len(curvature) == 1:  # BLAS then needs only half of a symmetric product.
            return jacobian.T @ jacobian
        # A term moves the outputs along its loadings, so two terms overlap as those do.
        gram, counts = np.zeros((ends[-1, 2],) * 2), ends[:, 2] - ends[:, 0]
        for j, (first, _, last) in enumerate(ends.tolist()):
            own, rest = jacobian[:, first:last], slice(j + 1, None)
            both = loadings[rest] * loadings[j] @ curvature - coupled[rest] * coupled[j]
            later = (both / scales[rest] / scales[j]).T.repeat(counts[rest], axis=1)
            later *= jacobian[:, last:]
            gram[first:last, last:] = own.T @ later
            gram[first:last, first:last] = own.T @ own / 2
        return gram + gram.T
