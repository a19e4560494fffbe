"""Partial residuals: where the rows would put each curve, given the rest of the model."""

from typing import Any

import numpy as np

from .._base import BaseProjectionPursuit
from .._model.links import LINKS
from .._utils.arrays import Array

#: Counts and labels are pooled into up to MAX_BINS bins of at least BIN_ROWS rows.
MAX_BINS, BIN_ROWS = 40, 15
#: Other targets show up to this many rows.
MAX_DOTS = 1000


def partial_residuals(
    estimator: BaseProjectionPursuit,
    X: Array,
    y: Any,
    shown: list[tuple[int, int]],
    places: list[Array],
) -> list[Array]:
    """Return points (count, 2) for each (term, output), from encoded X (columns, rows).

    The rows lie at `places` on each term's axis, or at NaN if they have no place there.
    """
    model, link = estimator._model, estimator._fitted.link
    Y = estimator._read_target(y, reset=False).reshape(X.shape[1], -1).T
    shares, eta = model.shares(X), model.eta(X)
    if link == "softmax":
        Y = np.arange(len(eta))[:, None] == Y
    if len(Y) != len(eta):
        raise ValueError(f"y has {len(Y)} outputs, but the model has {len(eta)}.")
    mean, variance, points = LINKS[link].mean(eta), LINKS[link].slope(eta), []
    for (j, k), place in zip(shown, places, strict=True):
        figures = place, shares[k, j], Y[k] - mean[k], variance[k]
        z, share, error, weight = np.array(figures)[:, ~np.isnan(place)]
        if link == "identity":
            step = -(-len(z) // MAX_DOTS) or 1
            points.append(np.column_stack([z, share + error])[::step])
        else:
            points.append(_pooled(z, share, error, weight, float(link != "log")))
    return points


def _pooled(
    z: Array, share: Array, error: Array, weight: Array, damping: float
) -> Array:
    """Give each bin of rows one Newton step from the curve. Equal places share a bin.

    One label says little of a logit, and among near-certain labels that step would be
    boundless without some `damping`.
    """
    n_bins = min(max(len(z) // BIN_ROWS, 1), MAX_BINS)
    distinct, bins = np.unique(z, return_inverse=True)
    if len(distinct) > n_bins:
        bins = np.sort(z).searchsorted(z) * n_bins // len(z)
    parts = None, z, share, error, weight
    sums = np.array([np.bincount(bins, part) for part in parts])
    count, z, share, error, weight = sums[:, sums[0] > 0]
    heights = share / count + error / (weight + damping)
    # A bin that could not have disagreed would only seem to confirm the curve.
    return np.column_stack([z / count, heights])[weight + np.abs(error) > damping / 2]
