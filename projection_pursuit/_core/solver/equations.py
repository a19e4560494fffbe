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
        layout = self.layout
        single, jacobian = len(curvature) == 1, np.empty((self.Z.shape[1], ends[-1, 2]))
        scales = np.ones(self.Z.shape) * (np.sqrt(curvature) if single else 1)
        curves = tuple(self.located), layout.basis, layout.powers
        turns = self.X.T.copy(), self.Z, self.slopes, tangents, layout.columns[active]
        fill_jacobian(jacobian, curves, turns, scales, ends)
        if single:  # BLAS then needs only half of a symmetric product.
            return jacobian.T @ jacobian
        # A term moves the outputs along its loadings, so two terms overlap as those do.
        loadings, gram = self.loadings, np.empty((ends[-1, 2],) * 2)
        coupled = loadings @ (0 * curvature if coupling is None else coupling)
        for j, (first, _, last) in enumerate(ends.tolist()):
            overlaps = (loadings[j:] * loadings[j]) @ curvature
            overlaps -= coupled[j:] * coupled[j]
            later = overlaps.T.repeat(ends[j:, 2] - ends[j:, 0], axis=1)
            later *= jacobian[:, first:]
            gram[first:last, first:] = jacobian[:, first:last].T @ later
            gram[last:, first:last] = gram[first:last, last:].T
        return gram
