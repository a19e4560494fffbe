"""From level scores that a sample gave, to those of all the rows that are held elsewhere.

A sample holds few rows of each level. One pass for each column sums what the sample's
model leaves to the levels, and those sums are shrunk as in `scores`.
"""

from dataclasses import replace
from functools import partial

import numpy as np

from ..._model.encoding import SCORE
from ..._utils.arrays import Array
from ..columns.working import Columns
from ..losses import Loss
from ..losses.units import TargetUnits
from ..rows.blocks import Block, Sums
from ..rows.design import N_FOLDS
from ..rows.source import Source
from ..solver.linear import best_ridge
from ..solver.state import State
from ..terms.terms import Terms


def rescored(
    columns: Columns, state: State, source: Source, units: TargetUnits
) -> Columns:
    """Return the `columns` with scores from all rows of a remote source."""
    assert source.remote
    encoding, loss = columns.encoding, state.objective.loss
    raw = source.remote(lambda b: b._replace(Y=units.apply(b.Y)), state.objective.rows)
    for k in np.unique(encoding.source[encoding.kind == SCORE]).tolist():
        own = np.flatnonzero((encoding.source == k) & (encoding.kind == SCORE))
        # The ranks of an ordered category come first, and are not learnt.
        if not len(own := own[int(k in source.ranks) :]):
            continue
        sums, misfit = raw.reduce(partial(_level_sums, columns, state.terms, loss, own))
        total = sums.sum(axis=1, keepdims=True)
        n_targets = None if loss.of_classes else raw.n * (len(sums) - 1)
        ridge, _ = best_ridge(total[1:, 0], total[0, 0], misfit, n_targets)
        others = np.concatenate([total - sums, total], axis=1)
        effects = others[1:] / (others[0] + ridge)  # (outputs, folds + 1, levels)

        runs, scores = encoding.score_runs(), columns.fold_scores.copy()
        run = slice(runs[own[0]].start, runs[own[-1]].stop)
        # The scores keep their axes among the outputs, which the terms have learnt.
        before = scores[-1, run].reshape(len(own), -1)
        left, _, right = np.linalg.svd(effects[:, -1] @ before.T, full_matrices=False)
        turned = np.einsum("ka,kfl->fal", left @ right, effects)
        scores[:, run] = turned.reshape(len(scores), -1)
        columns = columns._replace(
            encoding=replace(encoding, scores=scores[-1].copy()), fold_scores=scores
        )
    return columns


def _level_sums(
    columns: Columns, terms: Terms, loss: Loss, own: Array, raw: Block
) -> Sums:
    """Sum curvatures, and residuals as if the `own` scores were 0, by fold and level.

    Return those (1 + outputs, folds, levels), and the squared residuals.
    """
    encoding, X = columns.encoding, columns.encode(raw).X
    eta = terms.predict(columns.subspace.restrict(X))
    X[own] = -(encoding.mean / encoding.scale)[own, None]
    effect = eta - terms.predict(columns.subspace.restrict(X))
    if loss.of_classes and len(effect) > 1:  # Adding to every logit changes nothing.
        effect -= effect.mean(axis=0)
    at = loss.derivatives(eta, raw.Y, raw.weights)
    curvature = at.curvature.mean(axis=0)
    residual = at.residual + curvature * effect

    k = encoding.source[own[0]]
    slots, known = encoding.slots_of(k), raw.X[k] >= 0
    cells = len(slots) * raw.folds[known].astype(np.intp) + raw.X[k, known].astype(
        np.intp
    )
    sums = [
        np.bincount(cells, row[known], N_FOLDS * len(slots))
        for row in (curvature, *residual)
    ]
    pooled = encoding.level_sizes(k) > 1
    by_level = np.reshape(sums, (len(sums), N_FOLDS, -1)) * pooled
    return by_level, np.sum(residual**2 / np.maximum(curvature, 1e-300))
