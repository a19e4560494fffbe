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
#: In an additive model that variance is so many times the noise over the rows.
SMALL = 200.0
#: A new curve may turn out to have this many times the variance of its start.
FIRST_VARIANCE = 60.0


class Prior(NamedTuple):
    """Each parameter's prior `precision`, and the degrees of freedom that it uses."""

    precision: Array  # shaped as the terms' parameters; a curve's constant has none
    dof: Array  # the same, with those of a term's loadings in its constant's place
    relevance: Array  # (columns,), the prior variance of a column's weights

    def relaid(self, old: Layout, new: Layout) -> "Prior":
        """Restate the prior of terms that are the first of a `new` layout."""
        precision, count = old.pad(self.precision, new.size), len(self.precision)
        flatness, smoothness = precision[:, [1]], np.diff(precision[:, 1:3])
        precision[:, 1 : new.size] = flatness + smoothness * new.roughness[:count, 1:]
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
            drawn = sharp * np.mean((shape * terms.curves[-1] ** 2)[1:])
            expected = max(FIRST_VARIANCE * variance, drawn)
            last[: layout.size] = shape / (expected + 1e-20)
            last[layout.size :] = 1 / (spread * self.relevance)
        last[0], (precision, dof, _) = 0, self.relaid(old, layout)
        precision, dof = np.vstack([precision, last]), np.vstack([dof, 0 * last])
        return Prior(precision, dof, self.relevance)


@kernel
def learn_directions(
    params: Array, prior: tuple[Array, ...], pools: Array, active: tuple, noise: float
) -> None:
    """Learn each column's relevance from all terms, then each active term's ridges.

    `noise` is the dispersion over the rows.
    """
    (precision, dof, relevance), n_terms, n_columns = prior, len(params), len(pools)
    # With few rows for the columns, picking some out would pick out noise.
    tie, offset = 1 + (n_columns * noise / UNCERTAIN) ** 2, params.shape[1] - n_columns
    # Sums by term and pool; the last row pools the terms.
    squares = np.zeros((n_terms + 1, n_columns))
    counts = np.zeros((n_terms + 1, n_columns))
    spreads, term_ties = np.zeros(n_terms), np.zeros(n_terms)
    for j in range(n_terms):
        length, total, used, largest, whole = 0.0, 0.0, 0.0, 0.0, 0.0
        for k in range(offset, offset + n_columns):
            length += precision[j, k] * params[j, k] ** 2
        for k in range(n_columns):
            square = params[j, offset + k] ** 2
            # A direction's length is fixed, so `dof` lacks the one degree along it.
            count = dof[j, offset + k] + precision[j, offset + k] * square / length
            squares[j, pools[k]] += square
            counts[j, pools[k]] += count
            total, used = total + square / relevance[k], used + count
        spreads[j] = total / used
        for pool in range(n_columns):
            largest, whole = max(largest, squares[j, pool]), whole + squares[j, pool]
            squares[n_terms, pool] += squares[j, pool] / spreads[j]
            counts[n_terms, pool] += counts[j, pool]
        # A term that is nearly one column is let go of the others, to become just that.
        others = max(1 - largest / whole, UNCERTAIN)
        term_ties[j] = TERM_COUNT * tie * others ** (2 / tie)
    for k, pool in enumerate(pools):
        relevance[k] = (squares[n_terms, pool] + tie) / (counts[n_terms, pool] + tie)
        for j in range(*active):
            total = squares[j, pool] + term_ties[j] * spreads[j] * relevance[k]
            precision[j, offset + k] = (counts[j, pool] + term_ties[j]) / total


@kernel
def learn_curves(arrays: tuple, roughness: Array, fixed: float, default: tuple) -> None:
    """Learn each curve's precision, as `flatness + smoothness * roughness`.

    A positive smoothness is `fixed`. `default` is a count and its two variances.
    """
    (params, precision, dof), size, count = arrays, roughness.shape[1], default[0]
    for j in range(len(params)):
        slope_count, bend_count = count + dof[j, 0], count
        slope_sum, bend_sum = count * default[1], count * default[2]
        for q in range(1, size):
            share = precision[j, 1] / precision[j, q]
            slope_count += share * dof[j, q]
            bend_count += (1 - share) * dof[j, q]
            slope_sum += params[j, q] ** 2
            bend_sum += roughness[j, q] * params[j, q] ** 2
        # An uncertain direction blurs the projection, which calls for a flatter curve.
        for k in range(size, params.shape[1]):
            slope_count += dof[j, k]
        smoothness = fixed if fixed > 0 else bend_count / bend_sum
        for q in range(1, size):
            precision[j, q] = slope_count / slope_sum + smoothness * roughness[j, q]
