"""From a fit, and its predictions of rows that were left out of it, to its intervals."""

from dataclasses import replace
from functools import partial

import numpy as np

from ..._model.fitted import Fitted
from ..._model.intervals import Errors, deviation
from ..._model.links import LINKS
from ..losses.base import Loss
from ..losses.scaled import robust_spread
from ..losses.units import TargetUnits
from ..rows.blocks import in_blocks
from ..rows.clusters import design_effect
from ..rows.source import Source
from .distribution import distribution
from .spread import N_KNOTS


def with_errors(
    fitted: Fitted, source: Source, units: TargetUnits, loss: Loss, left_out: tuple
) -> Fitted:
    """Restate a fit in the user's units, and learn the distribution of a new target.

    `left_out` holds raw rows, their eta, and the variance of its random effects.
    """
    (rows, eta, variance), link = left_out, LINKS[loss.link]
    fitted = fitted.rescaled(units.shift, units.gain)
    if not loss.has_intervals:
        return fitted
    residual = loss.derivatives(eta, rows.Y, rows.weights).residual
    weights = rows.weights / design_effect(residual, rows.clusters)
    X, Y, model = fitted.encoding.encode(rows.X), units.undo(rows.Y), fitted.model
    std = np.hstack([model.deviations(block)[0] for block in in_blocks(X.T)])
    std *= 1 if fitted.held_out is None else (4 / 3) ** 0.5  # A fold has fewer rows.
    std = np.hypot(std, model.doubt.groups[:, None] if model.doubt else 0)
    gain, powers = units.gain[:, None], np.full(len(Y), loss.power)
    eta, std = units.shift[:, None] + gain * eta, np.hypot(std, gain * variance**0.5)
    # An interval adds the uncertainty of the fit, which the errors already hold. The noise
    # is what they leave, so that a doubt far beyond theirs still counts in full.
    scale = deviation(link, eta, std, np.full(len(Y), np.inf), powers)
    for _ in range(4):
        noise = robust_spread((Y - link.mean(eta)) / scale, weights, 0.9)
        scale = deviation(link, eta, std, noise, powers)

    targets = source.y.reshape(len(source.y), -1)[source.weights > 0]
    kinds = np.cumprod([(targets >= 0).all(0), (targets == targets.round()).all(0)], 0)
    share = (fitted.held_out is None) * len(weights) / fitted.n_rows / len(Y)
    rows = rows._replace(X=np.vstack([X, model.main.directions @ X]), weights=weights)
    learn = partial(distribution, rows, 1 + share * fitted.term_dof.sum())
    # A row's own error moves its eta when it is left out by leverage.
    along = model.eta(X) if fitted.held_out is None else eta
    fits = np.stack([along, link.mean(eta), scale], axis=1)
    *curves, chosen = zip(*map(learn, Y, fits, kinds.T > 0), strict=True)
    knots, spreads, odds, quantiles = map(np.array, curves)
    # Outputs with fewer lines than others have factors of 1.
    shape = len(chosen), max(1, *map(len, chosen))
    picks, lines = np.zeros((*shape, len(rows.X))), np.ones((2, *shape, N_KNOTS))
    for k, factors in enumerate(chosen):
        for place, (j, line) in enumerate(factors.items()):
            picks[k, place, j], lines[:, k, place] = 1, line
    directions = picks[..., : len(X)] + picks[..., len(X) :] @ model.main.directions
    arrays = noise, powers, knots, spreads, odds, directions, *lines, quantiles, *kinds
    return replace(fitted, errors=Errors(*arrays))
