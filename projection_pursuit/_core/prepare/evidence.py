"""From a table and a linear model's residuals to weights that count its evidence."""

import numpy as np

from ..._model.encoding import Encoding
from ..._utils.arrays import Array
from ..columns.plain import TrainingSet
from ..columns.working import working_columns
from ..losses import Derivatives, Loss
from ..rows.blocks import SMALL_BLOCKS, Block, join
from ..solver.linear import fit_linear


def by_evidence(
    table: TrainingSet, plain: Encoding, clusters: Array | None, loss: Loss
) -> TrainingSet:
    """Scale the weights so that the model's variances agree with sandwich estimates."""
    n = sum(block.weights.sum() for block in table.blocks)
    uneven = n < 0.9 * table.n_rows and not loss.of_classes
    if clusters is None and not uneven:
        return table
    sample = table.blocks[:SMALL_BLOCKS]
    rows = working_columns(plain, sample, table).rows(sample)
    block, factor, effect = join(rows.blocks), 1.0, 1.0
    # Too little evidence would shrink the model, whose misfit then passes for noise.
    for _ in range(1 + uneven):
        scaled = rows.holding([block._replace(weights=factor * block.weights)])
        linear = fit_linear(scaled, loss)
        at = linear.loss.derivatives(linear.predict(block.X), block.Y, block.weights)
        factor = min(_precision(block, at), table.n_rows / n) if uneven else 1.0
    if clusters is not None:  # The sample's clusters are smaller than the table's.
        effect += (_design_effect(block, at, clusters) - 1) * table.n_rows / rows.n_rows
    blocks = [b._replace(weights=b.weights * (factor / effect)) for b in table.blocks]
    return table._replace(blocks=blocks, design_effect=effect)


def _precision(block: Block, at: Derivatives) -> float:
    """Return the factor on Kish's size that is due if heavier rows have less noise.

    It is 1 for survey weights. For exposures it gives back the number of rows.
    """
    squares = np.sum(at.residual**2 / at.curvature, axis=0)
    return max(squares.sum() / (squares @ block.weights + 1e-300), 1.0)


def _design_effect(block: Block, at: Derivatives, clusters: Array) -> float:
    """Return how many rows of these clusters are worth one independent row.

    It is the clustered variance of the gradient over the usual one.
    """
    # Any mixture of the outputs will do, but for the sum, which is 0 for logits.
    gradients = block.X * (np.cos(np.arange(len(at.residual))) @ at.residual)
    own = clusters[: len(block.weights)]
    clustered = sum(np.sum(np.bincount(own, column) ** 2) for column in gradients)
    return max(clustered / (np.sum(gradients**2) + 1e-300), 1.0)
