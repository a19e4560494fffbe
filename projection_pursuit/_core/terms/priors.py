"""Shrinkage, learnt from the evidence.

Every parameter has a normal prior. A Fellner-Schall update sets the variance of a set
of them to their sum of squares over the degrees of freedom that they use. Each such
ratio also holds a few pseudo-observations of a default variance, which keep it steady
on few rows and fade on many.
"""

import numpy as np

from ..._utils.arrays import Array
from ..._utils.jit import kernel
from ..solver.objective import Problem
from .terms import Terms

#: The precision that stands for "no shrinkage" yet keeps the equations solvable.
UNSHRUNK = 1e-6
#: Pseudo-observations that tie a column to the others, and a term's weight to its column.
COLUMN_COUNT, TERM_COUNT = 1.2, 5.0
#: The sampling variance of a direction at which those counts double.
DOUBT = 0.03


def learn_penalties(
    problem: Problem, terms: Terms, active: slice, used: Array
) -> Terms:
    """Update the active terms' priors from their `used` degrees of freedom."""
    width, smoothing = used.shape[1], problem.settings.smoothing
    precision, freedom = terms.precision.copy(), terms.freedom.copy()
    relevance = terms.relevance.copy()
    freedom[active, :width] = np.maximum(used, 0)
    if smoothing != 0:
        if width == precision.shape[1]:
            groups = problem.rows.groups
            # With few rows for the columns, picking some out would pick out noise.
            doubt = 1 + (len(groups) / problem.rows.n * terms.dispersion / DOUBT) ** 2
            _learn_directions(
                terms.params,
                freedom,
                groups,
                (active.start, active.stop),
                (COLUMN_COUNT * doubt, TERM_COUNT * doubt, 2 / doubt),
                relevance,
                precision,
            )
        _learn_curves(
            terms.params[active],
            freedom[active],
            terms.smoother.roughness,
            len(terms.intercept),
            (smoothing or 0.0) / terms.dispersion,
            problem.loss.curve_prior,
            precision[active],
        )
    return terms._replace(precision=precision, freedom=freedom, relevance=relevance)


def first_precision(
    problem: Problem, terms: Terms, direction: Array, variance: float
) -> Array:
    """Return the prior of a new term whose curve has about this `variance`."""
    if problem.settings.smoothing == 0:
        return np.full(terms.params.shape[1], UNSHRUNK)
    curve = (1 + terms.smoother.roughness) / (100 * variance + 1e-20)
    spread = np.mean(direction**2 / terms.relevance)
    loadings = np.ones(len(terms.intercept))
    return np.concatenate([curve, loadings, 1 / (spread * terms.relevance)])


@kernel
def _learn_directions(
    params: Array,
    freedom: Array,
    groups: Array,
    active: tuple[int, int],
    ties: tuple[float, float, float],
    relevance: Array,
    precision: Array,
) -> None:
    """Learn each column's relevance from all terms, then each active term's ridge."""
    n_terms, n_columns = len(params), len(groups)
    offset, (column_tie, term_tie, sparsity) = params.shape[1] - n_columns, ties
    # Sums by term and group; the last row pools the terms.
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
            # A direction's length is fixed, so `freedom` lacks the one degree along it.
            count = freedom[j, offset + k] + precision[j, offset + k] * square / length
            squares[j, groups[k]] += square
            counts[j, groups[k]] += count
            total += square / relevance[k]
            used += count
        spreads[j] = total / used
        largest, whole = 0.0, 0.0
        for group in range(n_columns):
            largest, whole = max(largest, squares[j, group]), whole + squares[j, group]
            squares[n_terms, group] += squares[j, group] / spreads[j]
            counts[n_terms, group] += counts[j, group]
        # A term that is nearly one column is let go of the others, to become just that.
        own_ties[j] = term_tie * max(1 - largest / whole, 0.02) ** sparsity
    for k in range(n_columns):
        group = groups[k]
        relevance[k] = (squares[n_terms, group] + column_tie) / (
            counts[n_terms, group] + column_tie
        )
        for j in range(active[0], active[1]):
            precision[j, offset + k] = (counts[j, group] + own_ties[j]) / (
                squares[j, group] + own_ties[j] * spreads[j] * relevance[k]
            )


@kernel
def _learn_curves(
    params: Array,
    freedom: Array,
    roughness: Array,
    n_outputs: int,
    fixed_smoothness: float,
    prior: tuple[float, float, float, float],
    precision: Array,
) -> None:
    """Learn each curve's precision, as `flatness + smoothness * roughness`."""
    size = len(roughness)
    for j in range(len(params)):
        slope_count, slope_sum = prior[0], prior[0] * prior[1]
        bend_count, bend_sum = prior[2], prior[2] * prior[3]
        for q in range(size):
            share = precision[j, 0] / precision[j, q]
            slope_count += share * freedom[j, q]
            bend_count += (1 - share) * freedom[j, q]
            slope_sum += params[j, q] ** 2
            bend_sum += roughness[q] * params[j, q] ** 2
        # An uncertain direction blurs the projection, which calls for a flatter curve.
        for k in range(size, params.shape[1]):
            slope_count += freedom[j, k]
        smoothness = fixed_smoothness if fixed_smoothness > 0 else bend_count / bend_sum
        penalty = 0.0
        for q in range(size):
            precision[j, q] = slope_count / slope_sum + smoothness * roughness[q]
            penalty += precision[j, q] * params[j, q] ** 2
        # Longer loadings act as a larger curve, so they pay the curve's penalty.
        for k in range(size, size + n_outputs):
            precision[j, k] = penalty + 1e-3
