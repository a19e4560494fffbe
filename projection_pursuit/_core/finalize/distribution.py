"""From one output's errors to its odds of a zero, its spread and its quantiles."""

from math import log
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri, stdtrit
from scipy.stats import rankdata

from ..._model.intervals import SCORES, centre, odds_at
from ..._utils.arrays import Array
from ..losses import EXACT, Logistic
from ..rows.blocks import Block, Rows
from ..rows.design import effective_size
from ..solver.linear import fit_linear
from .spread import N_KNOTS, Lines, fit_spread, knots_of

#: Weights stay uneven if they move a mean of the errors by so many of its deviations.
DEVIATIONS = 3.0


class Sample(NamedTuple):
    """Rows whose errors are known, with the degrees of freedom `spent` on them."""

    projections: Array  # (candidates, rows), which the spread may follow
    weights: Array
    spent: float

    def learn(
        self,
        y: Array,
        eta: Array,
        mean: Array,
        scale: Array,
        nonnegative: bool,
        whole: bool,
    ) -> tuple[Array, Array, Array, Array, Lines]:
        """Return one output's part of `Errors`, with its factors by their projection."""
        weights = _evened(self.weights, (y - mean) / scale)
        knots, zero = knots_of(eta), (y == 0) & nonnegative & y.any()
        odds = _zero_odds(eta, zero, weights, knots)
        errors = (y - centre(mean, odds_at(eta, knots, odds), nonnegative)) / scale
        # A count stands for all the numbers that round to it.
        sizes = np.abs(errors) + whole / 4 / scale
        Z, errors = np.vstack([self.projections, eta])[:, ~zero], errors[~zero]
        lines = fit_spread(Z, sizes[~zero], weights[~zero])
        flat = knots, np.ones(N_KNOTS)
        spreads = np.interp(knots, *lines.pop(len(Z) - 1, flat))
        errors /= np.interp(Z[-1], knots, spreads)
        for j, line in lines.items():
            errors /= np.interp(Z[j], *line)
        quantiles = _quantiles(errors, weights[~zero], self.spent * np.mean(~zero))
        return knots, spreads, odds, quantiles, lines


def _evened(weights: Array, errors: Array) -> Array:
    """Flatten the weights as far as the errors, or their sizes, do not depend on them.

    Under uneven weights a few rows would set the quantiles, though all could tell of them.
    The test is Hausman's, of the weighted mean of normal scores against the evener one.
    """
    if np.ptp(weights) <= 1e-9 * weights.max():
        return weights
    scores = ndtri(rankdata([errors, np.abs(errors)], axis=1) / (len(errors) + 1))
    for power in 0, 0.5:
        even = weights**power
        change = weights / weights.sum() - even / even.sum()
        if np.abs(scores @ change).max() < DEVIATIONS * np.linalg.norm(change):
            independent = min(weights.sum() / effective_size(weights), 1)
            return even * (independent * effective_size(even) / even.sum())
    return weights


def _zero_odds(eta: Array, zero: Array, weights: Array, knots: Array) -> Array:
    """Return the odds of a zero at the knots, by logistic regression on eta."""
    if not zero.any():
        return np.zeros(N_KNOTS)
    # The knots span about four deviations.
    x, ends = (np.interp(at, knots[[0, -1]], [-2, 2])[None] for at in (eta, knots))
    rows = Rows([Block(x, 1.0 * zero[None], weights, zero)], np.arange(1))
    logits = fit_linear(rows, Logistic()).predict(ends)[0]
    return np.exp(logits.clip(log(EXACT), -log(EXACT)))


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
