"""From a model's residuals to starts on one column, with many waves or with steps.

Coarse bins, and a smooth first curve, would average such shapes away.
"""

from collections.abc import Iterator

import numpy as np

from ..._utils.arrays import Array
from ..._utils.jit import kernel
from ..solver.state import State
from ..terms.smoothers import (
    LEAST_SEGMENTS,
    MOST_SEGMENTS,
    Smoother,
    spline,
    step_basis,
    stepped,
)
from .bins import binned_residuals, leading_loadings

#: Bins for each segment of a spline.
BINS_PER_SEGMENT = 2
N_BINS = BINS_PER_SEGMENT * MOST_SEGMENTS
#: The noise variances that a step must remove, being the best of many places and columns.
STEP_PRICE = 20.0
MAX_STEPS = 12
#: The rows that a step needs on each side. With fewer it would trace an outlier.
SIDE_ROWS = 5


def sharp_starts(state: State, rival: float, step_rival: float) -> Iterator[State]:
    """Yield `state` plus a term on one column, where that may gain more than `rival`."""
    rows, _, settings, _ = state.objective
    if not settings.smoother.finer():
        return
    low, high = rows.extremes
    # A column whose effect must fall is read backwards, so that its curve rises.
    signs = (
        np.where(rows.constraints.signs < 0, -1, 1)
        if rows.constraints
        else np.ones(len(low))
    )
    middle, radius = (
        (low + high)[:, None] / 2,
        (signs * (high - low + 1e-100))[:, None] / 2,
    )
    low, high = np.sort([signs * low, signs * high], axis=0)
    residual, curvature = binned_residuals(
        state, lambda X, few: (X[few] - middle[few]) / radius[few], len(low), N_BINS
    )
    noise, degree = state.noise(), settings.smoother.degree
    if residual.shape[2] > 1:  # Noise that outputs share would pass for a shape.
        filled = curvature[0] + curvature[0].mean()
        noise *= state.noise_share(leading_loadings(residual[0], filled))
    waves, segments, steps = _sharp_gains(residual, curvature[..., 0], noise)

    def start(k: int, gain: float, with_steps: bool) -> Iterator[State]:
        weights = curvature[k, :, 0]
        loadings = leading_loadings(residual[k], curvature[k] + weights.mean())
        sums, deviation = residual[k] @ loadings, np.sqrt(rows.covariance[k, k])
        if with_steps:
            places, values = _fit_steps(sums, weights, noise, degree, rows.n)
            if not places:
                return
            smoother: Smoother = stepped(degree, places)
        else:
            smoother = spline(degree, int(segments[k]))
            tent = np.bartlett(2 * N_BINS // smoother.n_segments // 2 + 3)
            values = np.convolve(sums, tent, "same")
            values /= np.convolve(weights, tent, "same") + 1e-3 * weights.mean()
        centres = (
            low[k] + (np.arange(N_BINS) + 0.5) / N_BINS * (high - low)[k]
        ) / deviation
        known, only = (weights > 0) | with_steps, np.arange(len(low)) == k
        yield state.appended(
            only * signs / deviation,
            loadings,
            lambda z: np.interp(z, centres[known], values[known]),
            gain / weights.sum(),
            smoother,
            only,
        )

    for gains, with_steps in (waves, False), (steps, True):
        if gains[k := int(gains.argmax())] > (step_rival if with_steps else rival):
            yield from start(k, gains[k], with_steps)


def is_a_step(state: State) -> bool:
    """Return whether most of the last curve's height lies in its steps."""
    terms, smoother = state.terms, state.terms.layout.smoothers[-1]
    steps = terms.curves[-1, 1 : smoother.size][smoother.roughness[1:] == 0]
    return bool(
        np.abs(steps).sum() > 0.7 * np.ptp(terms.pieces[-smoother.n_segments :, 0])
    )


@kernel
def _sharp_gains(residual: Array, curvature: Array, noise: float) -> tuple[Array, ...]:
    """Return each column's gain from waves, the segments that they need, and from a step.

    Gains are net of what noise would give. What coarse bins show counts half, as a
    smooth start will mostly have found it.
    """
    n_columns, n_bins, n_outputs = residual.shape
    waves, segments, steps = (
        np.zeros(n_columns),
        np.zeros(n_columns),
        np.zeros(n_columns),
    )
    sums, left = np.zeros(n_outputs), np.zeros(n_outputs)
    for k in range(n_columns):
        best, count, filled = -np.inf, LEAST_SEGMENTS // BINS_PER_SEGMENT, 0
        while count <= MOST_SEGMENTS:
            size, gain, weight, filled = (
                n_bins // (BINS_PER_SEGMENT * count),
                0.0,
                0.0,
                0,
            )
            for b in range(n_bins):
                weight += curvature[k, b]
                for o in range(n_outputs):
                    sums[o] += residual[k, b, o]
                if (b + 1) % size == 0 and weight > 0:
                    for o in range(n_outputs):
                        gain += sums[o] ** 2 / weight - 2 * noise
                        sums[o] = 0.0
                    weight, filled = 0.0, filled + 1
            if gain > best:
                best = gain
                waves[k] = gain if count >= LEAST_SEGMENTS else gain / 2
                segments[k] = max(count, 2 * LEAST_SEGMENTS)
            count *= 2
        total, weight = curvature[k].sum(), 0.0
        left[:] = 0.0
        for b in range(n_bins - 1 if filled > LEAST_SEGMENTS // 2 else 0):
            weight, square = weight + curvature[k, b], 0.0
            for o in range(n_outputs):
                left[o] += residual[k, b, o]
                square += left[o] ** 2
            spread = weight * (total - weight) / total + 1e-3 * total / n_bins
            steps[k] = max(steps[k], square / spread - STEP_PRICE * noise)
    return waves, segments, steps


def _fit_steps(
    sums: Array, weights: Array, noise: float, degree: int, n: float
) -> tuple[tuple[int, ...], Array]:
    """Add steps to a smooth curve of binned residuals while they pay; return the fit."""
    powers = ((np.arange(BINS_PER_SEGMENT) + 0.5) / BINS_PER_SEGMENT) ** np.arange(
        degree + 1
    )[:, None]
    smooth, steps = ((p @ powers).reshape(len(p), -1) for p in step_basis(degree))
    target = sums / (weights + 1e-300)
    # A mild penalty, or the spline would pass through the few values that a column has.
    design = np.vstack([np.ones(N_BINS), smooth])
    penalty = np.append(0, spline(degree).roughness) * 1e-6 * weights.sum()
    sizes, chosen = steps**2 @ weights, list[int]()
    above = steps @ weights / weights.sum()
    allowed = np.minimum(above, 1 - above) * n >= SIDE_ROWS
    # The slope of a step at an end would carry on beyond the grid.
    allowed[:degree] = allowed[len(allowed) - degree :] = False
    while True:
        weighted = design * weights
        inverse = np.linalg.inv(
            weighted @ design.T + np.diag(penalty + 1e-9 * weights.sum())
        )
        values = (inverse @ (weighted @ target)) @ design
        overlaps = steps @ weighted.T
        own = sizes - np.vecdot(overlaps @ inverse, overlaps) + 1e-6 * weights.sum()
        gains = allowed * (steps @ (sums - weights * values)) ** 2 / own
        if gains.max() < STEP_PRICE * noise or len(chosen) == MAX_STEPS:
            return tuple(sorted(chosen)), values
        # Between two distant values, every place is as good: take the middle one.
        tied = np.flatnonzero(gains > (1 - 1e-6) * gains.max())
        chosen.append(int(tied[len(tied) // 2]))
        design, penalty = np.vstack([design, steps[chosen[-1]]]), np.append(penalty, 0)
