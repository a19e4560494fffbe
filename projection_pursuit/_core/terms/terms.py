"""The terms of a model while it is being fitted."""

from itertools import pairwise, starmap
from typing import NamedTuple

import numpy as np

from ..._model.curves import evaluate_curves
from ..._utils.arrays import Array
from ..._utils.jit import kernel
from ..rows.blocks import Rows
from .smoothers import Smoother


class Sweep(NamedTuple):
    """The record of one backfitting sweep."""

    n_terms: int
    n_rows: int
    best_score: float  # the best so far on these rows


class Terms(NamedTuple):
    """An immutable state of the fit.

    Each row of `params` is a term's curve coefficients, loadings on the outputs and
    direction, in that order. `precision` is the prior precision of each parameter, and
    `freedom` the degrees of freedom that it uses.
    """

    smoother: Smoother
    intercept: Array  # (outputs,)
    relevance: Array  # (columns,), the prior variance of a column's weights
    params: Array  # (terms, size + outputs + columns)
    precision: Array
    freedom: Array
    grids: Array  # (terms, 2), start and span
    deviance: float = np.inf
    surplus: float = 0.0  # the part of the deviance that no score counts
    dispersion: float = 1.0
    damping: float = 0.0
    progress: float = 0.0  # the relative change that the last sweep made
    sharpen_below: float = np.inf  # the score at which more knots are worth a new try
    history: tuple[Sweep, ...] = ()

    @property
    def n_terms(self) -> int:
        return len(self.params)

    @property
    def curves(self) -> Array:
        return self.params[:, : self.smoother.size]

    @property
    def loadings(self) -> Array:
        return self.params[:, self.smoother.size : -len(self.relevance)]

    @property
    def directions(self) -> Array:
        return self.params[:, -len(self.relevance) :]

    @property
    def dof(self) -> float:
        """The effective number of parameters."""
        return len(self.intercept) + float(self.freedom.sum())

    def width(self, turn: bool) -> int:
        """Return how many of a term's parameters move, if directions do or do not."""
        return self.params.shape[1] - (0 if turn else len(self.relevance))

    def take(self, kept: Array) -> "Terms":
        """Return the model of only some terms."""
        arrays = "params", "precision", "freedom", "grids"
        return self._replace(**{name: getattr(self, name)[kept] for name in arrays})

    def groups(self, n_params: int) -> list[slice]:
        """Split the terms evenly into runs of up to `n_params` parameters, or one term."""
        count = -(-self.n_terms // max(1, n_params // self.params.shape[1]))
        ends = (g * self.n_terms // count for g in range(count + 1))
        return list(starmap(slice, pairwise(ends)))

    def curves_at(self, Z: Array) -> tuple[Array, Array]:
        """Return each curve's value and slope at projections Z (terms, rows)."""
        return evaluate_curves(Z, self.grids, self.smoother.to_pieces(self.curves))

    def eta(self, values: Array) -> Array:
        """Combine the curves' values into predictions (outputs, rows)."""
        return np.dot(self.loadings.T, values) + self.intercept[:, None]

    def predict(self, X: Array) -> Array:
        """Return eta (outputs, rows) for X (columns, rows)."""
        return self.eta(self.curves_at(self.directions @ X)[0])

    @property
    def searched_dof(self) -> float:
        """The part of `dof` that a linear model would not have spent."""
        return _searched_dof(
            self.params, self.freedom, self.smoother.size, len(self.intercept)
        )


@kernel
def _searched_dof(params: Array, freedom: Array, size: int, n_outputs: int) -> float:
    """Sum the freedom, less that of a straight term's direction for each output."""
    total = 0.0
    for j in range(len(params)):
        squares = 1e-300
        for k in range(size):
            squares += params[j, k] ** 2
            total += freedom[j, k]
        straight = params[j, 0] ** 2 / squares if j < n_outputs else 0.0
        for k in range(size, params.shape[1]):
            total += (1 - straight) * freedom[j, k]
    return total


def cover(rows: Rows, directions: Array, smoother: Smoother) -> Array:
    """Return grids that cover the rows' projections on `directions`."""
    low, high = rows.ranges(directions)
    low, high = np.maximum(low, -smoother.reach), np.minimum(high, smoother.reach)
    return np.column_stack([low, np.maximum(high - low, 1e-3)])


def regrid(terms: Terms, rows: Rows, smoother: Smoother) -> Terms:
    """Give the projections unit variance, and redraw the curves on grids over them."""
    variances = np.vecdot(terms.directions @ rows.covariance, terms.directions)
    deviations = np.sqrt(np.where(variances > 0, variances, 1.0))[:, None]
    directions = terms.directions / deviations
    grids = cover(rows, directions, smoother)
    values, _ = terms.curves_at(
        deviations * (grids[:, :1] + grids[:, 1:] * smoother.nodes)
    )
    fitted = values @ smoother.from_nodes
    size = terms.smoother.size
    precision, freedom = terms.precision, terms.freedom
    if smoother.size > size:
        rise = precision[:, size - 1] - precision[:, 0]
        slope = rise / smoother.roughness[size - 1]
        curve = precision[:, :1] + slope[:, None] * smoother.roughness
        precision = np.hstack([curve, precision[:, size:]])
        freedom = np.insert(freedom, [size] * (smoother.size - size), 0.0, axis=1)
    return terms._replace(
        smoother=smoother,
        intercept=terms.intercept + fitted[:, 0] @ terms.loadings,
        params=np.hstack([fitted[:, 1:], terms.loadings, directions]),
        precision=precision,
        freedom=freedom,
        grids=grids,
    )
