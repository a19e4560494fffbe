"""What a random effect follows: a column's pooled levels, or its dates.

Each gives a row a code. From sums of residuals and curvatures by code, it finds the prior
of greatest marginal likelihood, and returns the posterior covariance over the noise.
"""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import diags_array
from scipy.special import softmax

from ..._model.encoding import Encoding
from ..._model.fitted import LEVELS, TIME
from ..._utils.arrays import Array
from ..columns.scaling import REACH
from ..solver.linear import best_ridge

#: A wandering level is known at up to so many dates.
N_DATES = 200
#: Its changes over a time t have a variance of t to one of these powers: 1 for a random
#: walk, and more for one that keeps its slope. Or shocks fade at a rate, beside a walk.
POWERS, SHOCKS = (1.0, 1.5, 1.9), [(25, 2), (50, 0), (100, 2)]


class Pooled(NamedTuple):
    """Independent effects of the pooled levels of an input column. Code 0 has none."""

    column: int
    size: int
    slots: Array  # the code of each category
    kind: str = LEVELS

    def codes(self, raw: Array, X: Array, encoding: Encoding) -> Array:
        cells = np.fmax(raw[self.column], -1).astype(np.intp)
        return self.slots[cells] * (cells >= 0)

    def posterior(self, sums: Array, misfit: float, n: float) -> tuple[Any, float]:
        pulls, bends = sums[:, 1:]
        ridge, _, noise = best_ridge(pulls, bends, misfit, n, 4 * bends.max())
        return diags_array(np.append(0, 1 / (bends + ridge)), format="csr"), noise


class Wandering(NamedTuple):
    """A level that wanders over `dates`: a Gaussian process with a drift."""

    column: int
    size: int
    dates: Array  # in seconds; the first and last few lie beyond the rows
    kind: str = TIME

    @classmethod
    def over(cls, column: int, dates: Array) -> "Wandering":
        """Thin out distinct `dates`, and add ever further ones at both ends."""
        dates = np.quantile(dates, np.linspace(0, 1, min(len(dates), N_DATES)))
        ahead = np.ptp(dates) * np.geomspace(1 / len(dates), REACH, N_DATES // 16)
        dates = np.hstack([dates[0] - ahead[::-1], dates, dates[-1] + ahead])
        return cls(column, len(dates), dates)

    def codes(self, raw: Array, X: Array, encoding: Encoding) -> Array:
        e = encoding.source.searchsorted(self.column)  # The date's trend.
        seconds = X[e] * encoding.scale[e] + encoding.mean[e]
        return np.searchsorted((self.dates[1:] + self.dates[:-1]) / 2, seconds)

    def posterior(self, sums: Array, misfit: float, n: float) -> tuple[Any, float]:
        # The rows of one date may share a shock, so the noise is that of the dates' means.
        means, found = sums[:, sums[1] > 0], []
        misfit, n = np.sum(means[0] ** 2 / means[1]), means.shape[1] * bool(n)
        for basis, bends in _bases(tuple(self.dates), tuple(sums[1])):
            pulls, usual = sums[0] @ basis, 4 * bends.max()
            ridge, cost, noise = best_ridge(pulls, bends, misfit, n, usual)
            found.append((-cost / 2, basis / (bends + ridge) @ basis.T, noise))
        logs, covariances, noises = map(np.array, zip(*found, strict=True))
        return np.tensordot(softmax(logs), covariances, 1), softmax(logs) @ noises


@lru_cache(maxsize=2)
def _bases(dates: Any, bends: tuple) -> list[tuple[Array, Array]]:
    """Return a root of each prior covariance whose curvature is diagonal, and that."""
    t, found = (dates - np.mean(dates)) / np.ptp(dates) * (1 + 2 * REACH), []
    lags = np.abs(t - t[:, None])
    priors = [(abs(t) ** h + abs(t[:, None]) ** h - lags**h) / 2 for h in POWERS]
    priors += [np.exp(-rate * lags) + size * priors[0] for rate, size in SHOCKS]
    for prior in priors:
        root = np.linalg.cholesky(prior + 1 + np.outer(t, t) + 1e-10 * np.eye(len(t)))
        curvatures, axes = np.linalg.eigh((root.T * bends) @ root)
        found.append((root @ axes, curvatures.clip(0)))
    return found


Factor = Pooled | Wandering


def find_factors(encoding: Encoding, dates: dict[int, Array]) -> list[Factor]:
    """Return a factor for each column of distinct `dates`, or with pooled levels."""
    factors: list[Factor] = [Wandering.over(*pair) for pair in dates.items()]
    for k in np.flatnonzero(encoding.n_categories).tolist():
        if (pooled := encoding.levels.sizes(k) > 1).any():
            factors.append(Pooled(k, int(pooled.sum()) + 1, pooled.cumsum() * pooled))
    return factors
