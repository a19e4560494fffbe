"""From parameters and the degrees of freedom that they use, to their shrinkage.

Every parameter has a normal prior. A Fellner-Schall update sets the variance of a set
of them to their sum of squares over the degrees of freedom that they use. Each such
ratio also holds a few pseudo-observations of a default variance, which keep it steady
on few rows and fade on many.
"""

from typing import NamedTuple

import numpy as np

from ..._utils.arrays import Array
from ..._utils.jit import kernel
from .layout import Layout
from .smoothers import LEAST_SEGMENTS
from .terms import Terms

#: The precision that stands for "no shrinkage" yet keeps the equations solvable.
UNSHRUNK = 1e-6
#: Pseudo-observations that tie a column to the others, and a term's weight to its column.
COLUMN_COUNT, TERM_COUNT = 1.2, 5.0
#: The sampling variance of a direction at which those counts double.
UNCERTAIN = 0.03

#: Pseudo-observations and their variances, for a curve's slope and for its bends.
CurvePrior = tuple[float, float, float, float]


class Prior(NamedTuple):
    """Each parameter's prior `precision`, and the degrees of freedom that it uses."""

    precision: Array  # shaped as the terms' parameters
    dof: Array
    relevance: Array  # (columns,), the prior variance of a column's weights

    @classmethod
    def empty(cls, terms: Terms) -> "Prior":
        """Return the prior of a model without terms."""
        return cls(terms.params, terms.params, np.ones(terms.directions.shape[1]))

    def relaid(self, old: Layout, new: Layout, kept: Array | slice) -> "Prior":
        """Restate the prior of the `kept` terms, which are the first of a `new` layout."""
        precision = old.pad(self.precision[kept], new.size)
        flatness = precision[:, :1]
        smoothness = (
            precision[:, 1:2] - flatness if min(old.size, new.size) > 1 else 0.0
        )
        precision[:, : new.size] = (
            flatness + smoothness * new.roughness[: len(precision)]
        )
        dof = old.pad(self.dof[kept], new.size) * new.free[: len(precision)]
        return Prior(precision, dof, self.relevance)

    def appended(self, old: Layout, terms: Terms, variance: float | None) -> "Prior":
        """Add the prior of the last term, whose curve has about this `variance`.

        None leaves it unshrunk.
        """
        layout, own = terms.layout, np.full(terms.params.shape[1], UNSHRUNK)
        if variance is not None:
            spread = np.mean(terms.directions[-1] ** 2 / self.relevance)
            shape = 1 + layout.roughness[-1]
            if layout.smoothers[-1].n_segments > LEAST_SEGMENTS:
                # It is meant to be sharp.
                variance = max(variance, np.mean(shape * terms.curves[-1] ** 2) / 100)
            own[: layout.size] = shape / (100 * variance + 1e-20)
            own[layout.size : layout.first_weight] = 1.0
            own[layout.first_weight :] = 1 / (spread * self.relevance)
        precision, dof, _ = self.relaid(old, layout, slice(None))
        return self._replace(
            precision=np.concatenate([precision, own[None]]),
            dof=np.concatenate([dof, 0 * own[None]]),
        )

    def with_directions_learnt(
        self, terms: Terms, active: slice, pools: Array, noise: float
    ) -> "Prior":
        """Update the weights' precisions. `noise` is the dispersion over the rows."""
        # With few rows for the columns, picking some out would pick out noise.
        tie = 1 + (len(pools) * noise / UNCERTAIN) ** 2
        precision, relevance = self.precision.copy(), self.relevance.copy()
        ties = COLUMN_COUNT * tie, TERM_COUNT * tie, 2 / tie
        ends = active.start, active.stop
        _learn_directions(
            terms.params, self.dof, pools, ends, ties, relevance, precision
        )
        return Prior(precision, self.dof, relevance)

    def with_curves_learnt(
        self, terms: Terms, active: slice, smoothness: float, default: CurvePrior
    ) -> "Prior":
        """Update the curves' precisions. A positive `smoothness` is held fixed."""
        precision, layout = self.precision.copy(), terms.layout
        _learn_curves(
            terms.params[active],
            self.dof[active],
            layout.roughness[active],
            layout.n_outputs,
            smoothness,
            default,
            precision[active],
        )
        return Prior(precision, self.dof, self.relevance)


@kernel
def _learn_directions(
    params: Array,
    dof: Array,
    pools: Array,
    active: tuple[int, int],
    ties: tuple[float, float, float],
    relevance: Array,
    precision: Array,
) -> None:
    """Learn each column's relevance from all terms, then each active term's ridge."""
    n_terms, n_columns = len(params), len(pools)
    offset, (column_tie, term_tie, sparsity) = params.shape[1] - n_columns, ties
    # Sums by term and pool; the last row pools the terms.
    squares = np.zeros((n_terms + 1, n_columns))
    counts = np.zeros((n_terms + 1, n_columns))
    spreads, own_ties = np.zeros(n_terms), np.zeros(n_terms)
    for j in range(n_terms):
        length = 0.0
        for k in range(offset, offset + n_columns):
            length += precision[j, k] * params[j, k] ** 2
        total, used = 0.0, 0.0
        for k in range(n_columns):
            square = params[j, offset + k] ** 2
            # A direction's length is fixed, so `dof` lacks the one degree along it.
            count = dof[j, offset + k] + precision[j, offset + k] * square / length
            squares[j, pools[k]] += square
            counts[j, pools[k]] += count
            total += square / relevance[k]
            used += count
        spreads[j] = total / used
        largest, whole = 0.0, 0.0
        for pool in range(n_columns):
            largest, whole = max(largest, squares[j, pool]), whole + squares[j, pool]
            squares[n_terms, pool] += squares[j, pool] / spreads[j]
            counts[n_terms, pool] += counts[j, pool]
        # A term that is nearly one column is let go of the others, to become just that.
        own_ties[j] = term_tie * max(1 - largest / whole, 0.02) ** sparsity
    for k in range(n_columns):
        pool = pools[k]
        relevance[k] = (squares[n_terms, pool] + column_tie) / (
            counts[n_terms, pool] + column_tie
        )
        for j in range(active[0], active[1]):
            precision[j, offset + k] = (counts[j, pool] + own_ties[j]) / (
                squares[j, pool] + own_ties[j] * spreads[j] * relevance[k]
            )


@kernel
def _learn_curves(
    params: Array,
    dof: Array,
    roughness: Array,
    n_outputs: int,
    fixed_smoothness: float,
    prior: CurvePrior,
    precision: Array,
) -> None:
    """Learn each curve's precision, as `flatness + smoothness * roughness`."""
    size = roughness.shape[1]
    for j in range(len(params)):
        slope_count, slope_sum = prior[0], prior[0] * prior[1]
        bend_count, bend_sum = prior[2], prior[2] * prior[3]
        for q in range(size):
            share = precision[j, 0] / precision[j, q]
            slope_count += share * dof[j, q]
            bend_count += (1 - share) * dof[j, q]
            slope_sum += params[j, q] ** 2
            bend_sum += roughness[j, q] * params[j, q] ** 2
        # An uncertain direction blurs the projection, which calls for a flatter curve.
        for k in range(size, params.shape[1]):
            slope_count += dof[j, k]
        smoothness = fixed_smoothness if fixed_smoothness > 0 else bend_count / bend_sum
        penalty = 0.0
        for q in range(size):
            # A step is left free by a learnt smoothness, but not by one that was asked for.
            rough = max(roughness[j, q], q > 0 and fixed_smoothness > 0)
            precision[j, q] = slope_count / slope_sum + smoothness * rough
            penalty += precision[j, q] * params[j, q] ** 2
        # Longer loadings act as a larger curve, so they pay the curve's penalty.
        for k in range(size, size + n_outputs):
            precision[j, k] = penalty + 1e-3
