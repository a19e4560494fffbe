"""From a linear model's residuals to a shrunk effect for each level of a pooled column.

These are random effects (best linear unbiased predictors). They enter the fit as one
column, in which each row has the effect that the other folds give its level.
"""

import numpy as np

from ..._model.encoding import NUMBER, Encoding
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
#: Each column's effects are fitted so many times, given those of the other columns.
SWEEPS = 8
N_BINS = 16


def level_scores(plain: Encoding, table: Table, loss: Loss) -> dict[int, Array]:
    """Return `Table.scores` for the columns whose pooled levels differ beyond chance."""
    pooled = [
        k
        for k, levels in enumerate(table.categories)
        if levels and plain.level_sizes(k).max() > 1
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
    codes = {k: _codes(plain.level_sizes(k) > 1, table, k) for k in pooled}
    n_targets = None if loss.of_classes else weight * len(residual)

    # A score can be learnt only if some level has rows in more than one fold.
    sizes = {k: len(plain.slots_of(k)) for k in pooled}
    codes = {k: own for k, own in codes.items() if _spans_folds(own, folds, sizes[k])}
    if not codes:
        return {}
    # Bins of the numbers take up the bends that would otherwise blur the levels' effects.
    for k in np.unique(plain.source[plain.kind == NUMBER]).tolist():
        codes[k], sizes[k] = _bins(table, k), N_BINS
    ridges: dict[int, float] = {}
    whole = _backfit(codes, sizes, residual, curvature, ridges, n_targets)
    codes = {k: codes[k] for k in whole}
    partial = [
        _backfit(
            {k: own[rows] for k, own in codes.items()},
            sizes,
            residual[:, rows],
            curvature[rows],
            ridges,
        )
        for rows in (folds != fold for fold in range(N_FOLDS))
    ]

    scores = {}
    for k in whole.keys() & pooled:
        effects = whole[k]
        axes = np.linalg.svd(effects, full_matrices=False)[0]
        axes = axes[:, : min(max(len(axes) - loss.of_classes, 1), MAX_SCORES)]
        axes = axes * np.sign(axes[np.abs(axes).argmax(axis=0), range(axes.shape[1])])
        scores[k] = np.array([axes.T @ own[k][:, :-1] for own in (*partial, whole)])
        if k in table.scores:  # The ranks of an ordered category come first.
            scores[k] = np.concatenate([table.scores[k], scores[k]], axis=1)
    return scores


def _codes(pooled: Array, table: Table, k: int) -> Array:
    """Return each row's level if that is `pooled`, and else the number of levels."""
    count = len(pooled)
    numbers = np.append(np.where(pooled, np.arange(count), count), count)
    cells = np.nan_to_num(np.concatenate([b.X[k] for b in table.blocks]), nan=-1)
    return numbers.astype(np.int32)[cells.astype(np.intp)]


def _bins(table: Table, k: int) -> Array:
    """Return each row's bin, of about equally full ones, or N_BINS for a gap."""
    cells = np.concatenate([block.X[k] for block in table.blocks])
    edges = np.sort(table.blocks[0].X[k])
    edges = edges[np.arange(1, N_BINS) * np.sum(edges == edges) // N_BINS]
    return np.where(cells == cells, edges.searchsorted(cells), N_BINS).astype(np.uint8)


def _spans_folds(codes: Array, folds: Array, size: int) -> bool:
    seen = np.zeros((N_FOLDS, size + 1), dtype=bool)
    seen[folds, codes] = True
    return bool(seen[:, :-1].sum(axis=0).max() > 1)


def _backfit(
    codes: dict[int, Array],
    sizes: dict[int, int],
    residual: Array,
    curvature: Array,
    ridges: dict[int, float],
    n_targets: float | None = None,
) -> dict[int, Array]:
    """Return the effects (outputs, levels + 1) of each column, given those of the others.

    If there are no `ridges` yet, they are learnt, and a column needs evidence to stay.
    """
    learning, residual, effects = not ridges, residual.copy(), dict[int, Array]()
    for _ in range(SWEEPS if len(codes) > 1 else 1):
        for k, own in codes.items():
            if k in effects:
                residual += curvature * effects.pop(k)[:, own]
            sums = np.array(
                [np.bincount(own, row, sizes[k] + 1) for row in (curvature, *residual)]
            )
            sums[:, -1] = 0.0
            if learning:
                misfit = np.sum(residual**2 / curvature)
                ridges[k], evidence = best_ridge(sums[1:], sums[0], misfit, n_targets)
                if evidence < 1:
                    continue
            effects[k] = sums[1:] / (sums[0] + ridges[k])
            residual -= curvature * effects[k][:, own]
    return effects
