"""From a linear model's residuals to the evidence that a table's weights hold."""

import numpy as np

from ..._model.encoding import Encoding
from ..columns.working import working_columns
from ..effects.mixed import Mixed
from ..rows.blocks import SMALL_BLOCKS, join
from ..rows.clusters import design_effect
from ..rows.source import TrainingSet
from ..solver.linear import fit_linear


def evidence(table: TrainingSet, plain: Encoding, mixed: Mixed) -> float:
    """Return a factor for the weights, with which variances are those of a sandwich."""
    n, loss = sum(block.weights.sum() for block in table.blocks), mixed.loss
    uneven, factor = n < 0.9 * table.n_rows and not loss.of_classes, 1.0
    if not (table.clusters or uneven):
        return 1.0
    sample = [mixed.shifted(join(table.blocks[:SMALL_BLOCKS]))]
    rows = working_columns(plain, sample, table).rows(sample)
    X, Y, weights, clusters = block = rows.blocks[0]
    # Too little evidence would shrink the model, whose misfit then passes for noise.
    for _ in range(1 + uneven):
        weighed = rows.holding([block._replace(weights=factor * weights)])
        linear = fit_linear(weighed, loss)
        at = linear.loss.derivatives(linear.predict(X), Y, weights)
        # Heavier rows may have less noise. This is 1 for survey weights, and for exposures
        # it gives back the number of rows.
        squares = np.sum(at.residual**2 / at.curvature, axis=0)
        precision = max(squares.sum() / (squares @ weights + 1e-300), 1.0)
        factor = min(precision, table.n_rows / n) ** uneven
    # Any mixture of the outputs will do, but for the sum, which is 0 for logits.
    gradients = X * (np.cos(np.arange(len(at.residual))) @ at.residual)
    # The sample's clusters are smaller than the table's.
    effect = 1 + (design_effect(gradients, clusters) - 1) * table.n_rows / rows.n_rows
    return factor / effect
