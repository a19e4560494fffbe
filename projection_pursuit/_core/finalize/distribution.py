"""From one output's errors to its odds of a zero, its spread and its quantiles."""

import numpy as np
from scipy.special import ndtr, ndtri, stdtrit
from scipy.stats import rankdata

from ..._model.intervals import SCORES, centre, odds_at
from ..._utils.arrays import Array
from ..losses.base import EXACT
from ..losses.classes import Logistic
from ..rows.blocks import Block, Rows
from ..rows.design import effective_size
from ..solver.linear import fit_linear
from .spread import N_KNOTS, Lines, fit_spread, knots_of


def distribution(
    rows: Block, spent: float, y: Array, fit: Array, kind: Array
) -> tuple[Array, Array, Array, Array, Lines]:
    """Return one output's part of `Errors`, with its factors by their row of `rows.X`.

    The `fit` has `spent` some degrees of freedom on the rows. `kind` says whether the
    target is never negative, and whether it is a count.
    """
    (eta, mean, scale), (nonnegative, whole) = fit, kind
    weights = _evened(rows.weights, (y - mean) / scale)
    knots, zero = knots_of(eta), (y == 0) & nonnegative & y.any()
    odds = _zero_odds(eta, zero, weights, knots)
    errors = (y - centre(mean, odds_at(eta, knots, odds), nonnegative)) / scale
    # A count stands for all the numbers that round to it.
    sizes = np.abs(errors) + whole / 4 / scale
    Z, errors = np.vstack([rows.X, eta])[:, ~zero], errors[~zero]
    lines = fit_spread(Z, sizes[~zero], weights[~zero])
    spreads = np.interp(knots, *lines.pop(len(Z) - 1, (knots, np.ones(N_KNOTS))))
    for j, line in [*lines.items(), (-1, (knots, spreads))]:
        errors /= np.interp(Z[j], *line)
    quantiles = _quantiles(errors, weights[~zero], spent * np.mean(~zero))
    return knots, spreads, odds, quantiles, lines


def _evened(weights: Array, errors: Array) -> Array:
    """Flatten the weights as far as the errors, or their sizes, do not depend on them.

    Under uneven weights a few rows would set the quantiles, though all could tell of them.
    The test is Hausman's, of the weighted mean of normal scores against the evener one.
    """
    if np.ptp(weights) <= 1e-9 * weights.max():
        return weights
    scores = ndtri(rankdata([errors, np.abs(errors)], axis=1) / (len(errors) + 1))
    for even in weights**0, weights**0.5:
        change = weights / weights.sum() - even / even.sum()
        if np.abs(scores @ change).max() < 3 * np.linalg.norm(change):
            independent = min(weights.sum() / effective_size(weights), 1)
            return even * (independent * effective_size(even) / even.sum())
    return weights


def _zero_odds(eta: Array, zero: Array, weights: Array, knots: Array) -> Array:
    """Return the odds of a zero at the knots, by logistic regression on eta."""
    if not zero.any():
        return np.zeros(N_KNOTS)
    # It may follow eta, or its place among the knots, which span about four deviations.
    ends = np.array([np.arange(N_KNOTS) - 2, np.interp(knots, knots[::4], [-2, 2])])
    x = np.array([np.interp(eta, knots, end) for end in ends])
    rows = Rows([Block(x, 1.0 * zero[None], weights, zero)], np.arange(2))
    logits = fit_linear(rows, Logistic()).predict(ends)[0]
    return np.exp(logits.clip(*np.log([EXACT, 1 / EXACT])))


def _quantiles(values: Array, weights: Array, spent: float) -> Array:
    """Return a new value's quantiles at SCORES. Past the rows they go on as Student's."""
    order = np.argsort(values)
    n = max(min(effective_size(weights), weights.sum()), 2)
    values, shares = values[order], weights[order] / weights.sum()
    ranks = (n * (np.cumsum(shares) - shares / 2) + 0.5) / (n + 1)
    dof = max(n - spent, 1)
    t, ends = stdtrit(dof, ndtr(SCORES)), stdtrit(dof, ranks[[0, -1]])
    slope = (values[-1] - values[0]) / (np.ptp(ends) or 1)
    return np.interp(ndtr(SCORES), ranks, values) + slope * (t - t.clip(*ends))
