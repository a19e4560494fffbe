"""From a fit and predictions of rows left out of it, to intervals and calibrated logits.

Without held-out rows, leverages say what leaving out a training row would do.
"""

from dataclasses import replace

import numpy as np

from ..._model.fitted import Fitted
from ..._model.intervals import Errors, deviation
from ..._model.links import LINKS
from ..._utils.arrays import Array
from ..losses.units import TargetUnits
from ..rows.blocks import BLOCK_ROWS, LARGE_BLOCK_ROWS, Block
from ..rows.source import Source
from ..solver.state import State
from .calibration import MOST_LEVERAGE
from .distribution import Sample
from .spread import N_KNOTS


def with_errors(
    fitted: Fitted,
    state: State,
    source: Source,
    units: TargetUnits,
    rows: Block,
    held_eta: Array | None,
) -> Fitted:
    """Learn the distribution of a new target from encoded `rows`, in the user's units.

    `fitted` has those units already, unlike the targets of `rows` and their `held_eta`.
    Without that the rows are training rows.
    """
    loss, model, link = state.objective.loss, fitted.model, LINKS[fitted.link]
    if not loss.has_intervals:
        return fitted
    X, Y, weights, _ = rows.take(slice(LARGE_BLOCK_ROWS))
    power, spent = np.full(len(Y), loss.power), 1.0
    noise = loss.deviation(state.noise()) * units.unit ** (1 - power / 2)
    blocks = np.split(X, range(BLOCK_ROWS, len(weights), BLOCK_ROWS), axis=1)
    std = np.hstack([model.eta_std(block) for block in blocks])
    if held_eta is None:
        eta = model.eta(X)
    else:
        eta = units.shift[:, None] + units.gain[:, None] * held_eta[:, : len(weights)]
    # An interval adds the uncertainty of the fit, which the errors already hold.
    scale = deviation(link, eta, std, noise, power)
    if held_eta is None:
        doubt = (scale / deviation(link, eta, 0 * std, noise, power)) ** 2 - 1
        leverage = np.minimum(doubt * np.minimum(weights, 1), MOST_LEVERAGE)
        # A search fits noise better than its leverages say.
        scale *= (1 - leverage) / (1 + min(state.dof / state.n_targets, 1) / 2)
        spent = state.dof / len(eta) * weights.sum() / state.objective.rows.n

    targets = source.y.reshape(len(source.y), -1).T
    counted = source.weights > 0
    least = targets.min(axis=1, where=counted, initial=0)
    fractions = np.abs(targets - targets.round()).max(axis=1, where=counted, initial=0)
    nonnegative, whole = least == 0, (least == 0) & (fractions == 0)
    sample = Sample(np.vstack([X, model.main.directions @ X]), weights, spent)
    outputs = units.undo(Y), eta, link.mean(eta), scale, nonnegative, whole
    *curves, chosen = zip(*map(sample.learn, *outputs), strict=True)
    knots, spreads, odds, quantiles = map(np.array, curves)
    # Outputs with fewer lines than others have factors of 1.
    shape, n_columns = (len(chosen), max(1, *map(len, chosen))), len(X)
    directions, lines = np.zeros((*shape, n_columns)), np.ones((2, *shape, N_KNOTS))
    for k, found in enumerate(chosen):
        for place, (j, line) in enumerate(found.items()):
            lines[:, k, place] = line
            if j < n_columns:
                directions[k, place, j] = 1
            else:
                directions[k, place] = model.main.directions[j - n_columns]
    flags = nonnegative.astype(np.int64), whole.astype(np.int64)
    arrays = noise, power, knots, spreads, odds, directions, *lines, quantiles, *flags
    return replace(fitted, errors=Errors(*arrays))
