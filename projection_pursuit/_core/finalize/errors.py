"""From a fit and predictions of rows left out of it, to intervals and calibrated logits.

Without held-out rows, leverages say what leaving out a training row would do.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..._model.fitted import Fitted
from ..._model.intervals import Errors, deviation
from ..._model.links import LINKS
from ..._utils.arrays import Array
from ..losses.units import TargetUnits
from ..rows.blocks import BLOCK_ROWS, Block
from ..rows.source import Source
from ..solver.state import State
from .calibration import calibrate
from .distribution import Sample
from .spread import N_KNOTS, Lines

#: A search fits noise better than its leverages say, by this much for each degree of
#: freedom for each row.
OPTIMISM = 0.5
#: The most rows that errors are learnt from.
MOST_ROWS = 8 * BLOCK_ROWS


def calibrated(fitted: Fitted, state: State, sample: Block) -> Fitted:
    """Calibrate any logits on an encoded `sample` of the training rows."""
    rows, loss, settings, _ = state.objective
    if not (loss.of_classes and state.n_terms and not settings.literal):
        return fitted
    searched = state.searched_dof / state.dof
    model, posterior = calibrate(
        fitted.model, fitted.posterior, loss, sample, rows.n, searched
    )
    return replace(fitted, stages=(*fitted.stages[:-1], model), posterior=posterior)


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
    X, Y, weights, _ = rows.take(slice(MOST_ROWS))
    power, spent = np.full(len(Y), loss.power), 1.0
    noise = loss.deviation(state.noise()) * units.unit ** (1 - power / 2)
    blocks = np.split(X, range(BLOCK_ROWS, len(weights), BLOCK_ROWS), axis=1)
    std = np.hstack([fitted.posterior.eta_std(model, block) for block in blocks])
    if held_eta is None:
        eta = model.eta(X)
    else:
        eta = units.shift[:, None] + units.gain[:, None] * held_eta[:, :MOST_ROWS]
    # An interval adds the uncertainty of the fit, which the errors already hold.
    scale = deviation(link, eta, std, noise, power)
    if held_eta is None:
        doubt = (scale / deviation(link, eta, 0 * std, noise, power)) ** 2 - 1
        leverage = np.minimum(doubt * np.minimum(weights, 1), 0.9)
        searched = min(state.searched_dof / (state.objective.rows.n * len(eta)), 1.0)
        scale *= (1 - leverage) / (1 + OPTIMISM * searched)
        spent = state.dof / len(eta) * weights.sum() / state.objective.rows.n

    targets = source.y.reshape(len(source.y), -1).T
    least, fractions = (
        values.min(axis=1, where=source.weights > 0, initial=0)
        for values in (targets, -np.abs(targets - np.round(targets)))
    )
    nonnegative, whole = least == 0, (least == 0) & (fractions == 0)
    sample = Sample(np.vstack([X, model.directions @ X]), weights, spent)
    outputs = units.undo(Y), eta, link.mean(eta), scale, nonnegative, whole
    *curves, chosen = zip(*map(sample.learn, *outputs), strict=True)
    knots, spreads, odds, quantiles = map(np.array, curves)
    directions, places, factors = _as_arrays(chosen, model.directions)
    errors = Errors(
        noise=noise,
        power=power,
        knots=knots,
        spreads=spreads,
        zero_odds=odds,
        directions=directions,
        places=places,
        factors=factors,
        quantiles=quantiles,
        nonnegative=nonnegative.astype(np.int64),
        whole=whole.astype(np.int64),
    )
    return replace(fitted, errors=errors)


def _as_arrays(chosen: Sequence[Lines], main: Array) -> tuple[Array, Array, Array]:
    """Return the outputs' directions, places and factors, padded with factors of 1."""
    shape, n_columns = (len(chosen), max(1, *map(len, chosen))), main.shape[1]
    directions, lines = np.zeros((*shape, n_columns)), np.ones((2, *shape, N_KNOTS))
    for k, own in enumerate(chosen):
        for place, (j, line) in enumerate(own.items()):
            lines[:, k, place] = line
            if j < n_columns:
                directions[k, place, j] = 1.0
            else:
                directions[k, place] = main[j - n_columns]
    return directions, lines[0], lines[1]
