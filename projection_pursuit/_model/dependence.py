"""A model's partial dependence on a column: its points, its errors and its test."""

from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc, ndtr

from .._utils.arrays import Array
from .fitted import Fitted

#: The most points for a column of numbers, and the most levels.
N_POINTS, MAX_LEVELS = 30, 1000
#: A bent effect is unsure in these waves, each by up to BEND times the error of a mean.
WAVES, BEND = np.pi * np.arange(1, 5), 2.5


class Dependence:
    """The dependence of the sum of a model's parts, over encoded rows in a random order."""

    def __init__(self, fitted: Fitted, X: Array) -> None:
        self.parts = [part.dependence(X) for part in fitted.model.parts]

    def __call__(self, columns: Array, cells: Array) -> tuple[Array, Array]:
        values, modes = zip(*(at(columns, cells) for at in self.parts), strict=True)
        return np.sum(values, axis=0), np.concatenate(modes, axis=2)


class Centred(NamedTuple):
    """An effect (outputs, points) whose mean is 0 under the points' `shares`."""

    values: Array
    unshrunk: Array  # the same, less the bias that shrinkage gives it
    modes: Array  # (outputs, points, modes)
    shares: Array
    pvalue: float


def centred(
    fitted: Fitted, found: tuple, columns: Array, cells: Array, shares: Array
) -> Centred:
    """Centre what a `Dependence` has `found`, and undo the shrinkage of its errors."""
    values = found[0] - found[0] @ shares[:, None]
    modes, roots = found[1] - (shares @ found[1])[:, None], np.sqrt(shares)
    if not (slopes := fitted.slopes):
        return Centred(values, values, modes, shares, _pvalue(values, modes, roots))
    design, unit = cells.T - cells @ shares, slopes.std[:, None, None] + 1e-300
    unshrunk = values + slopes.weights[:, columns] @ design.T
    axes, sizes, _ = np.linalg.svd(design * roots[:, None], full_matrices=False)
    axes = axes[:, sizes > 1e-9 * sizes.max(initial=0)]
    straight = np.sum((axes.T * roots @ modes / unit) ** 2, axis=(1, 2))
    bent = np.sum(shares @ (modes / unit) ** 2, axis=1) - straight

    def topped_up(modes: Array, more: Array, have: Array) -> Array:
        """Add as much of `more` as the variance that they `have` falls short of it."""
        least = np.sum(shares @ more**2, axis=-1) + 1e-300
        lack = np.sqrt(1 - have.clip(0, least) / least)[:, None, None]
        return np.dstack([modes, lack * unit * more])

    modes = topped_up(modes, design @ slopes.modes[columns], straight)
    pvalue, rooted = _pvalue(unshrunk, modes, roots), values * roots
    # Bends that were shrunk or boosted are as unsure as a spline's, up to their own size.
    sizes = deviation(rooted - rooted @ axes @ axes.T)[:, None, None] / unit
    z = design[:, :1].sum(axis=1)
    waves = np.cos(np.outer(ndtr(z / (2 * deviation(z * roots) + 1e-300)), WAVES))
    bends = np.minimum(sizes, BEND / fitted.n_rows**0.5) * (waves - shares @ waves)
    return Centred(values, unshrunk, topped_up(modes, bends, bent), shares, pvalue)


def _pvalue(values: Array, modes: Array, roots: Array) -> float:
    """Test the mean square against its law without an effect (Satterthwaite)."""
    unit = deviation(deviation(modes) * roots)[:, None]
    weights = roots / np.where(unit, unit, np.inf)
    modes = np.concatenate(modes * weights[..., None])
    covariance = modes @ modes.T if len(modes) < modes.shape[1] else modes.T @ modes
    if not (mean := np.trace(covariance)):
        return 1.0
    scale = np.sum(covariance**2) / mean
    return float(chdtrc(mean / scale, np.sum((values * weights) ** 2) / scale))


def deviation(modes: Array) -> Array:
    """Return the lengths along the last axis, whose squares might overflow."""
    unit = np.abs(modes).max(axis=-1, initial=1e-300)
    return unit * np.linalg.norm(modes / unit[..., None], axis=-1)


def points(cells: Array, by_level: bool) -> tuple[Array, Array]:
    """Choose rows that stand for a column, and the share of the rows nearest to each.

    They are in rising order, with one last for any missing values.
    """
    known, missing = np.flatnonzero(cells == cells), np.flatnonzero(cells != cells)
    values, firsts, counts = np.unique(cells[known], True, False, True)
    kept = np.sort(np.argsort(-counts, kind="stable")[:MAX_LEVELS])
    sizes = counts[kept]
    if not by_level and len(values) > N_POINTS:
        # Half of the points are quantiles, and half are evenly spaced.
        ranks = np.linspace(0.005, 0.995, N_POINTS // 2 + 2) * len(known)
        kept = counts.cumsum().searchsorted(ranks)
        even = np.linspace(values[kept[0]], values[kept[-1]], N_POINTS // 2)[1:-1]
        kept = np.union1d(kept, values.searchsorted(even))
        middles = values[kept[1:]] / 2 + values[kept[:-1]] / 2
        sizes = np.bincount(middles.searchsorted(values), counts)
    sizes = np.append(sizes, [len(missing)][: len(missing)])
    return np.append(known[firsts[kept]], missing[:1]), sizes / sizes.sum()
