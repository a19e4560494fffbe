"""Scale a classifier's logits by what rows that were left out would say of them.

Shrinkage leaves separable classes too unsure, and a search among many columns leaves noisy
ones too sure. One Newton step away from each row tells which, without a refit.
"""

import numpy as np
from scipy.optimize import minimize
from scipy.special import logit

from ..._model.posterior import Posterior
from ..._model.predictor import Model
from ..._utils.arrays import Array
from ..losses import Loss
from ..rows.blocks import Block

#: How far leaving out a row moves its logit, over what the posterior says, for a linear
#: model and for one that is all search.
REACH = (0.6, 0.95)
#: The most that leaving out a row can put its class behind, as a logit, and the
#: greatest leverage that one step is trusted with.
FURTHEST, MOST_LEVERAGE = 15.0, 0.88
#: The prior precision of the logarithm of the scale, and that of each shift.
SCALE_PRECISION, SHIFT_PRECISION = 20.0, 0.05


def calibrate(
    model: Model,
    posterior: Posterior,
    loss: Loss,
    sample: Block,
    n: float,
    searched: float,
) -> tuple[Model, Posterior]:
    """Rescale from an encoded `sample` of n rows. `searched` is a share of the freedom."""
    X, Y, weights, _ = sample
    eta = model.eta(X)
    residual = loss.derivatives(eta, Y, np.ones(len(weights))).residual
    doubt = np.abs(residual).max(axis=0)  # One less the probability of the true class.
    contrasts = residual / (doubt + 1e-300)
    variance = posterior.contrast_variance(model, X, contrasts) * np.minimum(weights, 1)
    leverage = np.minimum(variance * doubt * (1 - doubt), MOST_LEVERAGE)
    retreat = np.interp(searched, (0, 1), REACH) * variance * doubt / (1 - leverage)
    # One step is no guide far out, where a row has no curvature to hold it back.
    lead = -logit(doubt.clip(1e-300, 0.5))
    retreat = np.minimum(retreat, lead + FURTHEST)
    left_out = eta - retreat * (contrasts if len(eta) == 1 else contrasts > 0)
    precisions = np.append(SCALE_PRECISION, np.full(len(eta), SHIFT_PRECISION))

    def objective(point: Array) -> tuple[float, Array]:
        scaled = np.exp(point[0]) * left_out
        at = loss.derivatives(scaled + point[1:, None], Y, weights)
        descent = np.append(np.vdot(at.residual, scaled), at.residual.sum(axis=1))
        return (at.deviance + precisions @ point**2) / 2, precisions * point - descent

    point = minimize(objective, 0 * precisions, jac=True, method="L-BFGS-B", tol=1e-5).x
    point *= weights.sum() / n  # The rows beyond the sample vouch for the fit as it is.
    scale = np.exp(point[0])
    return model.rescaled(point[1:], scale), posterior.rescaled(scale)
