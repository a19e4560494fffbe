"""From a linear model's residuals to a shrunk effect for each level of a pooled column.

These are random effects (best linear unbiased predictors). They enter the fit as one
column, in which each row has the effect that the other folds give its level.
"""

import numpy as np

from ..._model.encoding import Encoding
from ..._utils.arrays import Array
from ..columns.plain import Table
from ..columns.working import working_columns
from ..losses import Loss
from ..rows.design import N_FOLDS
from ..solver.linear import best_ridge, fit_linear

#: The most scores of one column. Those of more outputs are their principal components.
MAX_SCORES = 8
#: The linear model is fitted to so many blocks.
LINEAR_BLOCKS = 10


def level_scores(plain: Encoding, table: Table, loss: Loss) -> dict[int, Array]:
    """Return `Table.scores` for the columns whose pooled levels differ beyond chance."""
    pooled = [
        k
        for k, levels in enumerate(table.categories)
        if levels and len(np.unique(plain.slots_of(k))) < len(levels)
    ]
    if not pooled:
        return {}
    sample = table.blocks[:LINEAR_BLOCKS]
    columns = working_columns(plain, sample, table)
    linear = fit_linear(columns.rows(sample), loss)
    expansions = [
        linear.loss.derivatives(linear.predict(block.X), block.Y, block.weights)
        for block in map(columns.apply, table.blocks)
    ]
    residual = np.hstack([at.residual for at in expansions])
    curvature = np.hstack([at.curvature.mean(axis=0) for at in expansions])
    folds = np.concatenate([block.folds for block in table.blocks]).astype(np.intp)
    weight = sum(block.weights.sum() for block in table.blocks)

    scores = {}
    for k in pooled:
        slots = plain.slots_of(k)
        shared = np.bincount(slots + 1)[slots + 1] > 1
        codes = np.nan_to_num(np.concatenate([b.X[k] for b in table.blocks]), nan=-1)
        codes, size = codes.astype(np.intp), len(slots) + 1  # The last is for no level.
        cells = folds * size + codes % size
        sums = np.array(
            [np.bincount(cells, row, N_FOLDS * size) for row in (curvature, *residual)]
        )
        sums = sums.reshape(-1, N_FOLDS, size) * np.append(shared, False)
        total = sums.sum(axis=1, keepdims=True)
        misfit = np.sum(residual**2 / curvature)
        n_targets = None if loss.of_classes else weight * len(residual)
        ridge, evidence = best_ridge(total[1:, 0], total[0, 0], misfit, n_targets)
        if evidence < 1 or np.count_nonzero(sums[0], axis=0).max() < 2:
            continue
        others = np.concatenate([total - sums, total], axis=1)
        effects = others[1:] / (others[0] + ridge)  # (outputs, folds + 1, levels + 1)
        residual -= curvature * effects[:, folds, codes]
        axes = np.linalg.svd(effects[:, -1], full_matrices=False)[0]
        axes = axes[:, : min(max(len(axes) - loss.of_classes, 1), MAX_SCORES)]
        axes = axes * np.sign(axes[np.abs(axes).argmax(axis=0), range(axes.shape[1])])
        scores[k] = np.einsum("ka,kfl->fal", axes, effects[..., :-1])
    return scores
