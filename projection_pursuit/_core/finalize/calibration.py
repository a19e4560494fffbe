"""From a fit to one whose probabilities, or whose total, can be taken at face value."""

from dataclasses import replace

import numpy as np
from scipy.special import logit

from ..._model.fitted import Fitted
from ..rows.blocks import Block, Rows, Sums, split
from ..rows.source import Source
from ..solver.glm import fit_shares
from ..solver.state import State

#: The greatest leverage that one Newton step is trusted with.
MOST_LEVERAGE = 0.9
#: Leaving out a row moves its logit by about this share of what the posterior says.
REACH = 3 / 4


def calibrated(fitted: Fitted, state: State, sample: Block) -> Fitted:
    """Scale any logits by what the rows of an encoded `sample` would say if left out.

    Shrinkage leaves separable classes too unsure, and a search among many columns leaves
    noisy ones too sure. One Newton step away from each row tells which, without a refit.
    """
    (rows, loss, settings, _), model = state.objective, fitted.model
    if not (loss.of_classes and state.n_terms and not settings.literal):
        return fitted
    X, Y, weights, _ = sample
    eta, constant = model.eta(X), loss.start(rows)[:, None]
    residual = loss.derivatives(eta, Y, np.ones(len(weights))).residual
    doubt = np.abs(residual).max(axis=0)  # One less the probability of the true class.
    contrasts = residual / (doubt + 1e-300)
    variance = model.main.contrast_variance(X, contrasts)
    variance *= np.minimum(weights, 1)
    leverage = np.minimum(variance * doubt * (1 - doubt), MOST_LEVERAGE)
    # One step is no guide far out, where a row has no curvature to hold it back.
    lead = -logit(doubt.clip(1e-300, 0.5)) - np.log(1e-6)
    retreat = np.minimum(REACH * variance * doubt / (1 - leverage), lead)
    left_out = eta - retreat * (contrasts if len(eta) == 1 else contrasts > 0)
    offsets = sample._replace(X=constant)
    (scale,) = fit_shares((left_out - constant)[None], offsets, loss)
    scale **= weights.sum() / rows.n  # Rows beyond the sample leave the fit as it is.
    model = model.rescaled((1 - scale) * constant[:, 0], scale)
    return replace(fitted, stages=(*fitted.stages[:-1], model))


def balanced(fitted: Fitted, source: Source, rows: Rows) -> Fitted:
    """Shift a model with a log link, so that it predicts the total of its training rows.

    Only an unshrunk fit of Poisson's loss would do so by itself.
    """
    model, encoding = fitted.model, fitted.encoding

    def totals(raw: Block) -> Sums:
        means = np.exp(model.eta(encoding.encode(raw.X)))
        return raw.Y @ raw.weights, means @ raw.weights

    Y = source.y.reshape(len(source.y), -1)
    weights = source.weights / source.weights.max()
    if source.remote:
        raw = source.remote(lambda block: block, rows)
    else:
        counted = np.flatnonzero(weights)
        raw = rows.holding(split(source.X, Y, counted, weights[counted]))
    observed, predicted = raw.reduce(totals)
    shift = np.log(np.where(observed > 0, observed / predicted, 1))
    return replace(fitted, stages=(*fitted.stages[:-1], model.rescaled(shift, 1.0)))
