"""Partial residuals: where the rows would put each curve, given the other terms."""

from typing import Any

import numpy as np
from scipy.special import expit, softmax

from .._base import BaseProjectionPursuit
from .._utils.arrays import Array

#: Counts and labels are pooled into up to MAX_BINS bins of at least BIN_ROWS rows.
MAX_BINS, BIN_ROWS = 40, 15
#: Other targets show up to this many rows.
MAX_DOTS = 1000


def partial_residuals(
    estimator: BaseProjectionPursuit, Z: Array, y: Any, shown: list[tuple[int, int]]
) -> list[Array]:
    """Return points (count, 2) for each (term, output), at projections Z (terms, rows)."""
    model, link = estimator._model, estimator._fitted.link
    Y = estimator._read_target(y, reset=False).reshape(Z.shape[1], -1).T
    values = model.along(Z)
    eta = model.loadings.T @ values + model.intercept[:, None]
    if link == "softmax":
        Y = np.arange(len(eta))[:, None] == Y
    if len(Y) != len(eta):
        raise ValueError(f"y has {len(Y)} outputs, but the model has {len(eta)}.")
    if link == "identity":
        rows = slice(None, None, -(-Z.shape[1] // MAX_DOTS))
        Z, values, errors = Z[:, rows], values[:, rows], (Y - eta)[:, rows]
        return [
            np.column_stack([Z[j], model.loadings[j, k] * values[j] + errors[k]])
            for j, k in shown
        ]
    if link == "log":
        mean = variance = np.exp(eta)
    else:
        mean = expit(eta) if link == "logit" else softmax(eta, axis=0)
        variance = mean * (1 - mean)
    # One label says little of a logit, so each bin takes one Newton step from the curve.
    # Among near-certain labels that step would be boundless without some damping.
    damping, points = float(link != "log"), []
    n_bins = min(max(Z.shape[1] // BIN_ROWS, 1), MAX_BINS)
    for j, k in shown:
        bins = np.argsort(np.argsort(Z[j])) * n_bins // Z.shape[1]
        parts = (
            None,
            Z[j],
            model.loadings[j, k] * values[j],
            Y[k] - mean[k],
            variance[k],
        )
        count, z, share, error, weight = (np.bincount(bins, part) for part in parts)
        heights = share / count + error / (weight + damping)
        # A bin that could not have disagreed would only seem to confirm the curve.
        telling = weight + np.abs(error) > damping / 2
        points.append(np.column_stack([z / count, heights])[telling])
    return points
