"""From a model's residuals to a start on one column, with many waves or with steps.

Coarse bins, and a smooth first curve, would average such shapes away.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np

from ..._utils.arrays import Array
from ..solver.state import State
from ..terms.smoothers import LEAST_SEGMENTS, MOST_SEGMENTS, smoother_of
from .bins import binned_residuals, leading_loadings

#: Each segment of a spline has two bins.
N_BINS = 2 * MOST_SEGMENTS


def sharp_starts(state: State, rival: float) -> Iterator[State]:
    """Yield `state` plus a term on one column, if that may gain more than `rival`."""
    rows, _, settings, _ = state.objective
    low, high = rows.extremes
    # A column whose effect must fall is read backwards, so that its curve rises.
    signs = np.where(rows.signs < 0, -1, 1)
    middle, radius = (low + high) / 2, signs * (high - low + 1e-100) / 2

    def positions(X: Array, few: slice) -> Array:
        return (X[few] - middle[few, None]) / radius[few, None]

    levels = [binned_residuals(state, positions, (len(low), N_BINS), squares=True)]
    while levels[0].shape[1] > LEAST_SEGMENTS:  # Each has half the bins of the next.
        levels.insert(0, levels[0][:, ::2] + levels[0][:, 1::2])

    def gain(sums: Array) -> Array:
        # Twice what a bin's own noise gives is taken off, so an outlier gains nothing.
        squares = np.sum(sums[..., 1:-1] ** 2, axis=2)
        by_chance = 2 * state.sharing * sums[..., -1]
        return np.sum((squares - by_chance) / (sums[..., 0] + 1e-300), axis=1)

    gains = np.array(list(map(gain, levels))) * (high > low)
    gains[0] /= 2  # A smooth start will mostly have found what the coarsest bins show.
    level, k = np.unravel_index(gains.argmax(), gains.shape)
    if gains[level, k] <= rival or not settings.smoother.finer():
        return
    weights, sums = levels[level][k, :, 0], levels[level][k, :, 1:-1]
    loadings = leading_loadings(sums, weights[:, None] + weights.mean())
    # Thin bins are shrunk, or their noise would teach the prior that wild bends are usual.
    heights, filled = sums @ loadings / (weights + weights.mean() / 4), weights > 0
    deviation, only = np.sqrt(rows.covariance[k, k]), np.arange(len(low)) == k
    places = (2 * np.flatnonzero(filled) + 1) / len(weights) - 1
    centres = signs[k] * (middle[k] + radius[k] * places) / deviation
    n_segments = max(len(weights) // 2, 2 * LEAST_SEGMENTS)
    smoother = smoother_of(settings.smoother.degree, n_segments)
    curve: partial = partial(np.interp, xp=centres, fp=heights[filled])
    direction, variance = only * signs / deviation, gains[level, k] / weights.sum()
    yield state.appended(direction, loadings, curve, variance, smoother, only)
