"""From the sizes of errors to their spread, as a product of a few broken lines.

Each line follows the prediction, a column or a term's projection. It joins, by forward
selection, only if the sizes that the others leave depend on it beyond chance.
"""

import numpy as np
from scipy.special import chdtri

from ..._utils.arrays import Array
from ..losses.base import EXACT
from ..losses.scaled import robust_spread
from ..losses.tweedie import Tweedie
from ..rows.blocks import Block, Rows
from ..solver.linear import fit_linear

#: The knots and values of broken lines, by the number of what each follows.
Lines = dict[int, tuple[Array, Array]]

N_KNOTS, MAX_LINES = 5, 4
#: The level of each test: for the prediction, and for all the other candidates together.
FALSE_ALARM = 0.05
#: Errors count up to this many robust deviations, so that a few wild ones decide nothing.
CAP = 4.0
#: A line's logarithms are a sum of these shapes, whose weights are shrunk alike.
SHAPES = np.cos(np.outer(np.arange(1, N_KNOTS), np.linspace(0, np.pi, N_KNOTS)))
SHAPES /= np.arange(1, N_KNOTS)[:, None]


def knots_of(values: Array) -> Array:
    """Return knots near the quantiles, which are distinct unless the values are all one."""
    ordered, trim = np.sort(values), int(len(values) ** 0.5) // 3
    trim *= ordered[trim] < ordered[-1 - trim]
    quantiles = ordered[np.linspace(trim, len(ordered) - 1 - trim, N_KNOTS).astype(int)]
    even = np.linspace(quantiles[0], quantiles[-1], N_KNOTS)
    return quantiles + (even - quantiles) / 4


def fit_spread(Z: Array, sizes: Array, weights: Array) -> Lines:
    """Return the knots and values of a line for each chosen row of Z (candidates, rows).

    The last candidate is the prediction.
    """
    knots: dict[int, Array] = {}
    shapes, logs, spread = [], np.zeros((0, N_KNOTS)), np.ones(len(sizes))
    standard = Z - Z[:, :1]  # These steps neither cancel nor overflow, in any units.
    standard /= np.abs(standard).max(axis=1, keepdims=True) + 1e-300
    standard -= standard.mean(axis=1, keepdims=True)
    standard = (standard / (standard.std(axis=1, keepdims=True) + 1e-300)).clip(-2, 2)
    relative = _capped(sizes, weights)
    while len(knots) < MAX_LINES and (variance := np.var(relative)) > EXACT:
        gains = _gains(standard, (relative - 1) / variance**0.5, weights)
        gains[list(knots)] = gains[~standard.any(axis=1)] = 0
        if gains[best := int(gains.argmax())] <= 0:
            break
        knots[best] = knots_of(Z[best])
        shapes += [np.interp(Z[best], knots[best], shape) for shape in SHAPES]
        for _ in range(2):  # A gamma regression, whose cap follows its fit.
            rows = Block(np.array(shapes), (relative * spread)[None], weights, weights)
            line = fit_linear(Rows([rows], np.arange(len(shapes))), Tweedie(2.0))
            logs = line.weights.reshape(len(knots), -1) @ SHAPES
            spread = np.exp(line.predict(rows.X)[0])
            relative = _capped(sizes / spread, weights)
    return {j: (knots[j], line) for j, line in zip(knots, np.exp(logs), strict=True)}


def _capped(sizes: Array, weights: Array) -> Array:
    """Return positive sizes with a mean of 1, which wild ones do not rule."""
    capped = np.clip(sizes / (robust_spread(sizes[None], weights) + 1e-300), 1e-6, CAP)
    return capped / np.average(capped, 0, weights)


def _gains(standard: Array, excess: Array, weights: Array) -> Array:
    """Return by how much each candidate's score test, of a slope or of bins, passes."""
    pulls, variances = weights * excess, np.maximum(weights, weights**2)
    slope = (standard @ pulls) ** 2 / (standard**2 @ variances + 1e-300)
    bins = np.rint(standard * 3 / 2).clip(-2, 2)
    # Thin bins count for less, as their sums are far from normal.
    masks = [bins == b for b in range(-2, 3)]
    binned = sum((mask @ pulls) ** 2 / (mask @ variances + 3) for mask in masks)
    prices = chdtri([[1], [4]], [FALSE_ALARM / len(bins), FALSE_ALARM])
    return np.max([slope, binned] - prices.repeat([len(bins) - 1, 1], axis=1), axis=0)
