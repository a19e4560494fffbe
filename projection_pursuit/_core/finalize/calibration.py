"""From a fit to one whose probabilities, errors and total can be taken at face value."""

import numpy as np

from ..._model.encoding import Encoding
from ..._model.predictor import Model
from ..._utils.arrays import Array
from ..rows.blocks import Block, Rows, Sums, in_blocks
from ..solver.judge import Judge
from ..solver.state import State

#: The greatest leverage that one Newton step is trusted with.
MOST_LEVERAGE = 0.9


def left_out(model: Model, state: State, sample: Block) -> tuple[Model, Array]:
    """Stand in for held-out rows by one Newton step away from each row of a `sample`.

    Returns the model, with any logits scaled as those rows like best, and their eta.
    """
    (rows, loss, settings, _), (X, Y, weights, _) = state.objective, sample
    eta, constant = model.eta(X), loss.start(rows)[:, None]
    at = loss.derivatives(eta, Y, np.minimum(weights, 1))
    std = np.hstack([model.eta_std(block) for block in in_blocks(X.T)])
    # A search fits noise better than its leverages say. One step overstates a logit's.
    variance = std**2 / state.noise() * (3 / 4 if loss.of_classes else 3 / 2)
    variance = np.minimum(variance, MOST_LEVERAGE / loss.safe_curvature(at))
    eta = eta - variance * at.residual / (1 - variance * at.diagonal()) - constant
    scale = 1.0
    if loss.of_classes and not settings.literal:
        (scale,) = Judge(sample._replace(X=constant), loss).shares(eta[None])
        scale **= weights.sum() / rows.n  # Further rows leave the fit as it is.
    model = model.rescaled((1 - scale) * constant[:, 0], scale)
    return model, constant + scale * eta[None]


def balanced(model: Model, encoding: Encoding, raw: Rows) -> Model:
    """Shift a model with a log link, so that it predicts the total of its training rows.

    Only an unshrunk fit of Poisson's loss would do so by itself.
    """

    def totals(block: Block) -> Sums:
        means = np.exp(model.eta(encoding.encode(block.X)))
        return block.Y @ block.weights, means @ block.weights

    observed, predicted = raw.reduce(totals)
    return model.rescaled(np.log(np.where(observed > 0, observed / predicted, 1)), 1.0)
