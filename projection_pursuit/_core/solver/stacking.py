"""From several models' predictions of held-out rows to the share of each (stacking)."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import nnls

from ..._utils.arrays import Array
from ..losses import EXACT, Loss
from ..rows.blocks import Block

#: The precision of the prior that draws the shares together.
EVENNESS = 16.0
#: The precision with which the shares of logits sum to 1. Their sum is a temperature.
TEMPERATURE_PRECISION = 20.0
MAX_STEPS = 12


def stack(members: Array, held: Block, loss: Loss, prices: Sequence[float]) -> Array:
    """Return shares, none negative, of `members` (models, outputs, rows) in one eta.

    The members are given less the constant eta, which is the X of `held`. A member stays
    only if it removes more than its price, in noise variances.
    """
    deviances = [held_deviance(member, held, loss) for member in members]
    best = int(np.argmin(deviances))
    at = loss.derivatives(held.X + members[best], held.Y, held.weights)
    noise = 1.0
    if not loss.of_classes:
        noise = np.sum(at.residual**2 / held.weights) / at.curvature.sum() + EXACT

    def fit(kept: Array) -> tuple[float, Array]:
        shares, cost = np.zeros(len(members)), float(np.dot(prices, kept))
        shares[kept], deviance = _minimise(members[kept], held, loss, noise)
        return cost + deviance, shares

    kept = np.ones(len(members), dtype=bool)
    cost, shares = fit(kept)
    while kept.sum() > 1:
        smaller = [kept & (np.arange(len(kept)) != m) for m in np.flatnonzero(kept)]
        costs, others = zip(*map(fit, smaller), strict=True)
        if costs[best := int(np.argmin(costs))] > cost:
            break
        kept, cost, shares = smaller[best], costs[best], others[best]
    return shares if loss.of_classes else shares / shares.sum()


def held_deviance(eta: Array, held: Block, loss: Loss) -> float:
    """Return the deviance of `eta` plus the constant that is the X of `held`."""
    at = loss.derivatives(held.X + eta, held.Y, held.weights)
    return at.deviance - at.outlying


def _minimise(
    members: Array, held: Block, loss: Loss, noise: float
) -> tuple[Array, float]:
    """Return the best shares, and their penalised deviance in noise variances."""
    count, flat = len(members), members.reshape(len(members), -1)
    even = np.full(count, 1 / count)

    def cost(shares: Array) -> float:
        eta = (shares @ flat).reshape(members.shape[1:])
        # Outliers count in full, for no member has seen them, and so do wild predictions.
        deviance = loss.derivatives(held.X + eta, held.Y, held.weights).deviance
        return deviance / noise + (shares - even) @ prior @ (shares - even)

    prior = (
        EVENNESS * (np.eye(count) - 1 / count) + TEMPERATURE_PRECISION * loss.of_classes
    )
    shares, least = even, cost(even)
    for _ in range(MAX_STEPS if count > 1 or loss.of_classes else 0):
        eta = (shares @ flat).reshape(members.shape[1:])
        at = loss.derivatives(held.X + eta, held.Y, held.weights)
        # A number's shares sum to 1, so only the members' differences move it.
        moves = flat if loss.of_classes else flat - flat.mean(axis=0)
        hessian = (moves * at.curvature.ravel()) @ moves.T
        if at.coupling is not None:
            coupled = np.einsum("mki,ki->mi", members, at.coupling)
            hessian -= coupled @ coupled.T
        hessian = hessian / noise + prior
        hessian += (not loss.of_classes) * 1e4 * hessian.trace()
        descent = moves @ at.residual.ravel() / noise - prior @ (shares - even)
        root = np.linalg.cholesky(hessian + 1e-14 * hessian.trace() * np.eye(count)).T
        target = nnls(root, root @ shares + np.linalg.solve(root.T, descent))[0]
        target /= 1 if loss.of_classes else target.sum()
        before = least
        for size in 0.5 ** np.arange(6):
            if (value := cost(trial := shares + size * (target - shares))) < least:
                shares, least = trial, value
                break
        if loss.quadratic or before - least < 0.02:
            break
    return shares, least
