"""From the sizes of errors to their spread, as a product of a few broken lines.

Each line follows the prediction, a column or a term's projection. It joins, by forward
selection, only if the sizes that the others leave depend on it beyond chance.
"""

from collections.abc import Sequence

import numpy as np
from scipy.linalg import block_diag
from scipy.special import chdtri

from ..._utils.arrays import Array
from ..losses import EXACT
from ..losses.scaled import robust_spread

#: The knots and values of broken lines, by the number of what each follows.
Lines = dict[int, tuple[Array, Array]]

N_KNOTS, MAX_LINES, N_STEPS = 5, 5, 3
#: The level of each test: for the prediction, and for all the other candidates together.
FALSE_ALARM = 0.05
#: Errors count up to this many robust deviations, so that a few wild ones decide nothing.
CAP = 4.0
#: Prior precisions of the logarithm of a line: of each rise, and of each bend.
RISE, BEND = 1.0, 8.0


def knots_of(values: Array) -> Array:
    """Return knots near the quantiles, which are distinct unless the values are all one."""
    ordered, trim = np.sort(values), min(len(values) // 20, 10)
    if ordered[trim] < ordered[-1 - trim]:
        ordered = ordered[trim : len(ordered) - trim]
    quantiles = ordered[np.linspace(0, len(ordered) - 1, N_KNOTS).astype(int)]
    return quantiles + 0.2 * (np.linspace(ordered[0], ordered[-1], N_KNOTS) - quantiles)


def fit_spread(Z: Array, sizes: Array, weights: Array) -> Lines:
    """Return the knots and values of a line for each chosen row of Z (candidates, rows).

    The last candidate is the prediction.
    """
    chosen, knots, tents, logs = list[int](), [], [], np.zeros(0)
    excess, standard = _excess(sizes, weights), _standardised(Z)
    bins = (standard / 0.6 + N_KNOTS / 2).clip(0, N_KNOTS - 1).astype(np.intp)
    bins += N_KNOTS * np.arange(len(Z))[:, None]
    for _ in range(MAX_LINES):
        if (variance := np.average(excess**2, 0, weights)) < EXACT:
            break
        gains = _gains(standard, bins, excess / variance**0.5, weights)
        gains[chosen] = gains[~standard.any(axis=1)] = 0
        if gains[best := int(gains.argmax())] <= 0:
            break
        chosen.append(best)
        knots.append(knots_of(Z[best]))
        tents += [np.interp(Z[best], knots[-1], unit) for unit in np.eye(N_KNOTS)]
        design, logs = np.array(tents), np.append(logs, np.zeros(N_KNOTS))
        weighted, prior = design * weights, variance * _prior(knots)
        inverse = np.linalg.inv(weighted @ design.T + prior)
        for _ in range(N_STEPS):  # Fisher scoring, as for a gamma regression.
            step = inverse @ (weighted @ excess - prior @ logs)
            logs += np.log1p(np.maximum(step, -0.8))
            excess = _excess(sizes * np.exp(-logs @ design), weights)
    lines = zip(knots, np.exp(logs).reshape(-1, N_KNOTS), strict=True)
    return dict(zip(chosen, lines, strict=True))


def _standardised(Z: Array) -> Array:
    """Standardise and clip each row, whatever its units."""
    Z = Z - Z[:, :1]
    Z /= np.abs(Z).max(axis=1, keepdims=True) + 1e-300
    Z -= Z.mean(axis=1, keepdims=True)
    return (Z / (Z.std(axis=1, keepdims=True) + 1e-300)).clip(-2, 2)


def _excess(sizes: Array, weights: Array) -> Array:
    """Return the share by which each capped size exceeds their mean."""
    if not sizes.any():
        return sizes
    capped = np.minimum(sizes / robust_spread(sizes[None], weights), CAP)
    return capped / np.average(capped, 0, weights) - 1


def _gains(standard: Array, bins: Array, excess: Array, weights: Array) -> Array:
    """Return by how much each candidate's score test, of a slope or of bins, passes."""
    pulls, variances = weights * excess, np.maximum(weights, weights**2)
    slope = (standard @ pulls) ** 2 / (standard**2 @ variances + 1e-300)
    sums, totals = (
        np.bincount(bins.ravel(), np.tile(own, len(bins)), N_KNOTS * len(bins))
        for own in (pulls, variances)
    )
    # Thin bins count for less, as their sums are far from normal.
    binned = (sums**2 / (totals + 3)).reshape(-1, N_KNOTS).sum(axis=1)
    prices = chdtri([[1], [N_KNOTS - 1]], [FALSE_ALARM / len(bins), FALSE_ALARM])
    prices = prices.repeat([len(bins) - 1, 1], axis=1)
    return np.max([slope, binned] - prices, axis=0)


def _prior(knots: Sequence[Array]) -> Array:
    """Return the precision of the logarithms of all the lines."""
    unit, blocks = np.eye(N_KNOTS), []
    rises = np.diff(unit, axis=0)
    for own in knots:
        along = (own - own.mean()) / np.ptp(own)
        bends = unit - 1 / N_KNOTS - np.outer(along, along) / (along @ along)
        blocks.append(RISE * rises.T @ rises + BEND * bends + 1e-3 * unit)
    return block_diag(*blocks)
