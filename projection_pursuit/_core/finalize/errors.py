"""From a fit and predictions of rows left out of it, to intervals and calibrated logits.

Without held-out rows, leverages say what leaving out a training row would do.
"""

from dataclasses import replace

import numpy as np

from ..._model.fitted import Fitted
from ..._model.intervals import learn_errors
from ..._utils.arrays import Array
from ..rows.blocks import BLOCK_ROWS, Block
from ..solver.state import State
from .calibration import calibrate

#: A search fits noise better than its leverages say, by this much for each degree of
#: freedom for each row.
OPTIMISM = 0.5


def with_held_out_errors(
    fitted: Fitted, state: State, held: Block, eta: Array
) -> Fitted:
    """Learn the intervals from predictions `eta` of encoded `held` rows."""
    if not state.objective.loss.has_intervals:
        return fitted
    std, noise = (
        fitted.posterior.eta_std(fitted.model, held.X[:, :BLOCK_ROWS]),
        _noise(state),
    )
    # An interval adds the uncertainty of the fit, which these errors already hold.
    errors = (held.Y - eta) / np.hypot(1, std / noise).mean(axis=1, keepdims=True)
    return replace(fitted, errors=learn_errors(eta, errors, held.weights, noise))


def with_training_errors(fitted: Fitted, state: State, sample: Block) -> Fitted:
    """Learn the intervals, or calibrate the logits, from an encoded `sample`."""
    rows, loss, settings, _ = state.objective
    model, posterior = fitted.model, fitted.posterior
    if loss.has_intervals:
        eta, std, noise = (
            model.eta(sample.X),
            posterior.eta_std(model, sample.X),
            _noise(state),
        )
        leverage = np.minimum((std / noise) ** 2 * np.minimum(sample.weights, 1), 0.9)
        searched = min(state.searched_dof / (rows.n * len(eta)), 1.0)
        errors = (sample.Y - eta) / np.sqrt(1 - leverage) * (1 + OPTIMISM * searched)
        return replace(fitted, errors=learn_errors(eta, errors, sample.weights, noise))
    if loss.of_classes and state.n_terms and not settings.literal:
        searched = state.searched_dof / state.dof
        model, posterior = calibrate(model, posterior, loss, sample, rows.n, searched)
    return replace(fitted, stages=(*fitted.stages[:-1], model), posterior=posterior)


def _noise(state: State) -> float:
    return np.sqrt(state.noise() * state.objective.loss.inefficiency)
