"""The one small penalised GLM: for shares of models, temperatures and spreads."""

import numpy as np

from ..._utils.arrays import Array
from ..losses import Derivatives, Loss
from ..rows.blocks import Block
from ..terms.cone import nearest

MAX_STEPS = 25
#: Steps end when they promise less than this share of one row's deviance.
TOLERANCE = 1e-2
#: The prior precision of the shares of models, around equal ones that sum to 1.
SHARE_PRECISION = 16.0


def fit_glm(
    design: Array,
    rows: Block,
    loss: Loss,
    mean: Array,
    precision: Array,
    nonnegative: bool = False,
) -> Array:
    """Return the posterior mode of the coefficients of `design` (count, outputs, rows).

    The X of `rows` is an offset to eta. The prior is normal, with this `mean` and
    `precision`, for a dispersion of 1.
    """
    flat = design.reshape(len(design), -1)

    def expand(point: Array) -> tuple[float, Derivatives]:
        eta = rows.X + (point @ flat).reshape(design.shape[1:])
        at = loss.derivatives(eta, rows.Y, rows.weights)
        return at.deviance + (point - mean) @ precision @ (point - mean), at

    point, (cost, at), size = mean, expand(mean), 1.0
    limits = np.eye(len(mean))[: len(mean) * nonnegative]
    for _ in range(MAX_STEPS):
        values, vectors = np.linalg.eigh(at.gram(design) + precision)
        root = vectors / np.sqrt(np.maximum(values, 1e-14 * values[-1]))
        descent = flat @ at.residual.ravel() - precision @ (point - mean)
        step = size * (nearest(point + root @ (descent @ root), limits, root) - point)
        if loss.link == "log":  # Its expected curvature knows nothing of a far target.
            step /= max(np.abs(step @ flat).max() / 2, 1)
        if step @ descent <= TOLERANCE * cost / rows.weights.sum():
            break
        trial_cost, trial = expand(point + step)
        if trial_cost < cost:
            point, cost, at, size = point + step, trial_cost, trial, 1.0
        else:
            size /= 4
    return point


def fit_shares(models: Array, rows: Block, loss: Loss) -> Array:
    """Return the shares, none negative, in which `models` best add to the X of `rows`."""
    ats = (loss.derivatives(rows.X + eta, rows.Y, rows.weights) for eta in models)
    noise = 1.0 if loss.of_classes else min(at.noise(rows.weights) for at in ats)
    even, unit = np.full(len(models), 1 / len(models)), np.eye(len(models))
    # A stiff prior on their sum holds the shares of numbers at 1 in all.
    stiff = 1e6 * np.sum(models**2 * rows.weights) * (not loss.of_classes)
    precision = noise * SHARE_PRECISION * unit + stiff
    shares = fit_glm(models, rows, loss, even, precision, nonnegative=True).clip(0)
    return shares if loss.of_classes else shares / shares.sum()
