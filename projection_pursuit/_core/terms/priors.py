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
#: Pseudo-observations that tie a term's weight to its column. One ties that to the others.
TERM_COUNT = 4.0
#: The sampling variance of a direction at which those counts double.
UNCERTAIN = 0.03
#: Pseudo-observations of the default variance of a curve's slope, and of its bends.
CURVE_COUNT = 2.0
#: A new curve may turn out to have this many times the variance of its start.
FIRST_VARIANCE = 60.0


class Prior(NamedTuple):
    """Each parameter's prior `precision`, and the degrees of freedom that it uses."""

    precision: Array  # shaped as the terms' parameters
    dof: Array
    relevance: Array  # (columns,), the prior variance of a column's weights

    def relaid(self, old: Layout, new: Layout) -> "Prior":
        """Restate the prior of terms that are the first of a `new` layout."""
        precision, count = old.pad(self.precision, new.size), len(self.precision)
        flatness = precision[:, :1]
        smoothness = precision[:, [min(old.size, new.size, 2) - 1]] - flatness
        precision[:, : new.size] = flatness + smoothness * new.roughness[:count]
        dof = old.pad(self.dof, new.size) * new.free[:count]
        return Prior(precision, dof, self.relevance)

    def appended(
        self, old: Layout, terms: Terms, variance: float, smoothing: float | None
    ) -> "Prior":
        """Add the prior of the last term, whose curve has about this `variance`."""
        layout, last = terms.layout, np.full(terms.params.shape[1], UNSHRUNK)
        if smoothing != 0:
            spread = np.mean(terms.directions[-1] ** 2 / self.relevance)
            shape = 1 + layout.roughness[-1]
            # A start with more knots than the least is meant to be sharp.
            sharp = layout.smoothers[-1].n_segments > LEAST_SEGMENTS
            drawn = sharp * np.mean(shape * terms.curves[-1] ** 2)
            expected = max(FIRST_VARIANCE * variance, drawn)
            last[: layout.size] = shape / (expected + 1e-20)
            last[layout.size : layout.first_weight] = 1.0
            last[layout.first_weight :] = 1 / (spread * self.relevance)
        precision, dof, _ = self.relaid(old, layout)
        precision, dof = np.vstack([precision, last]), np.vstack([dof, 0 * last])
        return Prior(precision, dof, self.relevance)

    def learn_directions(
        self, terms: Terms, active: slice, pools: Array, noise: float
    ) -> None:
        """Update the weights' precisions. `noise` is the dispersion over the rows."""
        # With few rows for the columns, picking some out would pick out noise.
        tie = 1 + (len(pools) * noise / UNCERTAIN) ** 2
        _learn_directions(terms.params, *self, pools, (active.start, active.stop), tie)

    def learn_curves(
        self,
        terms: Terms,
        active: slice,
        smoothness: float,
        default: tuple[float, float],
    ) -> None:
        """Update the curves' precisions. A positive `smoothness` is held fixed."""
        arrays = terms.params[active], self.precision[active], self.dof[active]
        roughness, n_outputs = terms.layout.roughness[active], terms.layout.n_outputs
        _learn_curves(arrays, roughness, n_outputs, smoothness, default)


@kernel
def _learn_directions(
    params: Array,
    precision: Array,
    dof: Array,
    relevance: Array,
    pools: Array,
    active: tuple[int, int],
    tie: float,
) -> None:
    """Learn each column's relevance from all terms, then each active term's ridge."""
    n_terms, n_columns = len(params), len(pools)
    offset = params.shape[1] - n_columns
    # Sums by term and pool; the last row pools the terms.
    squares = np.zeros((n_terms + 1, n_columns))
    counts = np.zeros((n_terms + 1, n_columns))
    spreads, term_ties = np.zeros(n_terms), np.zeros(n_terms)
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
        others = max(1 - largest / whole, UNCERTAIN)
        term_ties[j] = TERM_COUNT * tie * others ** (2 / tie)
    for k in range(n_columns):
        pool = pools[k]
        relevance[k] = (squares[n_terms, pool] + tie) / (counts[n_terms, pool] + tie)
        for j in range(active[0], active[1]):
            total = squares[j, pool] + term_ties[j] * spreads[j] * relevance[k]
            precision[j, offset + k] = (counts[j, pool] + term_ties[j]) / total


@kernel
def _learn_curves(
    arrays: tuple[Array, ...],
    roughness: Array,
    n_outputs: int,
    fixed: float,
    default: tuple[float, float],
) -> None:
    """Learn each curve's precision, as `flatness + smoothness * roughness`."""
    (params, precision, dof), size = arrays, roughness.shape[1]
    for j in range(len(params)):
        slope_count = bend_count = CURVE_COUNT
        slope_sum = CURVE_COUNT * default[0]
        bend_sum = slope_sum * default[1]
        for q in range(size):
            share = precision[j, 0] / precision[j, q]
            slope_count += share * dof[j, q]
            bend_count += (1 - share) * dof[j, q]
            slope_sum += params[j, q] ** 2
            bend_sum += roughness[j, q] * params[j, q] ** 2
        # An uncertain direction blurs the projection, which calls for a flatter curve.
        for k in range(size, params.shape[1]):
            slope_count += dof[j, k]
        smoothness = fixed if fixed > 0 else bend_count / bend_sum
        penalty = 0.0
        for q in range(size):
            precision[j, q] = slope_count / slope_sum + smoothness * roughness[j, q]
            penalty += precision[j, q] * params[j, q] ** 2
        # Longer loadings act as a larger curve, so they pay the curve's penalty.
        for k in range(size, size + n_outputs):
            precision[j, k] = penalty + UNSHRUNK
