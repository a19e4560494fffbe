"""From the sizes of errors to their spread, as a product of a few broken lines.

Each line follows the prediction, a column or a term's projection. It joins, by forward
selection, only if the sizes that the others leave depend on it beyond chance.
"""

import numpy as np
from scipy.linalg import block_diag
from scipy.special import chdtri

from ..._utils.arrays import Array
from ..losses import EXACT, Tweedie
from ..losses.scaled import robust_spread
from ..rows.blocks import Block
from ..solver.glm import fit_glm

#: The knots and values of broken lines, by the number of what each follows.
Lines = dict[int, tuple[Array, Array]]

N_KNOTS, MAX_LINES = 5, 4
#: The level of each test: for the prediction, and for all the other candidates together.
FALSE_ALARM = 0.05
#: Errors count up to this many robust deviations, so that a few wild ones decide nothing.
CAP = 4.0
#: The prior precision of a line's logarithms: of its rises, its bends and its level.
RISES, BENDS = (np.diff(np.eye(N_KNOTS), order, axis=0) for order in (1, 2))
PRECISION = RISES.T @ RISES + 4 * BENDS.T @ BENDS + 1e-6 * np.eye(N_KNOTS)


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
    tents, logs, spread = [], np.zeros(0), np.ones(len(sizes))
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
        tents += [np.interp(Z[best], knots[best], u)[None] for u in np.eye(N_KNOTS)]
        prior = np.zeros(len(tents)), variance * block_diag(*[PRECISION] * len(knots))
        for _ in range(2):  # A gamma regression, whose cap follows its fit.
            rows = Block(np.zeros(1), (relative * spread)[None], weights, np.empty(0))
            logs = fit_glm(np.array(tents), rows, Tweedie(2.0), *prior)
            spread = np.exp(logs @ np.vstack(tents))
            relative = _capped(sizes / spread, weights)
    lines = zip(knots.values(), np.exp(logs).reshape(-1, N_KNOTS), strict=True)
    return dict(zip(knots, lines, strict=True))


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
