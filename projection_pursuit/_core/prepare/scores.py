"""From a model's residuals to a shrunk effect for each level of a pooled column.

These are random effects (best linear unbiased predictors). They enter the fit as scores:
columns in which each row has the effect that the other folds give its level.
"""

from dataclasses import replace
from functools import partial

import numpy as np

from ..._model.encoding import Encoding
from ..._utils.arrays import Array
from ..columns.plain import TrainingSet
from ..columns.working import Columns, working_columns
from ..losses import Loss
from ..rows.blocks import SMALL_BLOCKS, Block, Rows, Sums, join
from ..rows.design import N_FOLDS
from ..solver.linear import best_ridge, fit_linear
from ..terms.terms import Terms

#: The most scores of one column. Those of more outputs are their principal components.
MAX_SCORES = 8
#: Bins of the numbers take up the bends that would otherwise blur the levels' effects.
N_BINS = 16


def level_scores(plain: Encoding, table: TrainingSet, loss: Loss) -> dict[int, Array]:
    """Return the `scores` of the columns whose pooled levels predict the other folds."""
    categorical = np.flatnonzero(plain.n_categories).tolist()
    pooled = [k for k in categorical if plain.levels.sizes(k).max() > 1]
    if not pooled:
        return {}
    columns = working_columns(plain, sample := table.blocks[:SMALL_BLOCKS], table)
    linear = fit_linear(columns.rows(sample), loss)
    etas = (linear.predict(columns.apply(b).X) for b in table.blocks)
    rows = join(list(map(partial(_expanded, loss=linear.loss), table.blocks, etas)))
    codes = {k: _pooled_codes(plain, k, rows.X[k]) for k in pooled}
    places = np.arange(1, N_BINS) * len(sample[0].weights) // N_BINS
    for k in plain.numbers.source:
        edges = np.sort(sample[0].X[k])[places]
        codes[k] = edges.searchsorted(rows.X[k]).astype(np.int8)
    n = sum(block.weights.sum() for block in table.blocks) * (not loss.of_classes)
    effects = {
        k: np.zeros((len(rows.Y), N_FOLDS + 1, max(plain.n_categories[k], N_BINS) + 1))
        for k in codes
    }
    scores = {}
    # Each column's effects are fitted in turn, given those of the others.
    for k in list(codes) * min(len(codes), 3):
        rows.Y[:] += rows.weights * effects[k][:, -1, codes[k]]
        effects[k] = _shrunk(_level_sums(rows, codes[k], effects[k].shape[2]), n)
        unseen = effects[k][:, rows.folds, codes[k]]
        effects[k] *= np.vdot(unseen, 2 * rows.Y - rows.weights * unseen) > 0
        rows.Y[:] -= rows.weights * effects[k][:, -1, codes[k]]
    for k in (k for k in pooled if effects[k].any()):
        found = effects[k][:, :, : plain.n_categories[k]]
        axes, sizes, _ = np.linalg.svd(found[:, -1], full_matrices=False)
        # Past the effects' rank, a score would be rounding error blown up to variance 1.
        axes = axes[:, : min(np.sum(sizes >= 1e-6 * sizes[0]), MAX_SCORES)]
        axes *= np.sign(axes[np.abs(axes).argmax(axis=0), range(axes.shape[1])])
        # The ranks of an ordered category come first.
        ranks = table.scores.get(k, np.empty((N_FOLDS + 1, 0, found.shape[2])))
        scores[k] = np.hstack([ranks, np.einsum("ka,kfl->fal", axes, found)])
    return scores


def rescored(
    columns: Columns, terms: Terms, raw: Rows, loss: Loss, ordered: list[int]
) -> Columns:
    """Learn the scores of a sample again, from all `raw` rows, in one pass for each."""
    encoding, runs = columns.encoding, columns.encoding.scores.runs()
    place, source = encoding.scores.place, encoding.scores.source
    # The ranks of an ordered category come first, and are not learnt.
    learnt = place[~np.isin(place, place[source.searchsorted(ordered)])]
    for k in np.unique(encoding.source[learnt]):
        places = learnt[encoding.source[learnt] == k]
        scores = columns.fold_scores.copy()
        sums = raw.reduce(partial(_sums_without, places, columns, terms, loss))
        effects = _shrunk(sums, raw.n * (not loss.of_classes))[:, :, :-1]
        # The scores keep their axes among the outputs, which the terms have learnt.
        run = slice(runs[places[0]].start, runs[places[-1]].stop)
        before = scores[-1, run].reshape(len(places), -1)
        left, _, right = np.linalg.svd(effects[:, -1] @ before.T, full_matrices=False)
        turned = np.einsum("ka,kfl->fal", left @ right, effects)
        scores[:, run] = turned.reshape(len(scores), -1)
        kind = replace(encoding.scores, values=scores[-1].copy())
        encoding = replace(encoding, scores=kind)
        columns = columns._replace(encoding=encoding, fold_scores=scores)
    return columns


def _sums_without(
    places: Array, columns: Columns, terms: Terms, loss: Loss, raw: Block
) -> Sums:
    """Do as `_level_sums`, for residuals as if the scores in these `places` were 0."""
    encoding, X = columns.encoding, columns.encode(raw).X
    k = encoding.source[places[0]]
    rows = _expanded(raw, eta := terms.predict(columns.subspace.restrict(X)), loss)
    X[places] = -(encoding.mean / encoding.scale)[places, None]
    effect = eta - terms.predict(columns.subspace.restrict(X))
    effect -= effect.mean(axis=0) * (loss.link == "softmax")
    rows.Y[:] += rows.weights * effect
    codes = _pooled_codes(encoding, k, raw.X[k])
    return _level_sums(rows, codes, encoding.n_categories[k] + 1)


def _expanded(block: Block, eta: Array, loss: Loss) -> Block:
    """Return the rows with their residuals as Y, and their curvatures as weights."""
    at = loss.derivatives(eta, block.Y, block.weights)
    return block._replace(Y=at.residual, weights=at.curvature.mean(axis=0))


def _pooled_codes(encoding: Encoding, k: int, cells: Array) -> Array:
    """Return each row's level of column k if that is pooled, and else -1."""
    codes = np.nan_to_num(cells, nan=-1).astype(np.int32)
    return np.where(encoding.levels.sizes(k)[codes] > 1, codes, -1)


def _level_sums(rows: Block, codes: Array, size: int) -> Sums:
    """Sum curvatures and residuals (1 + outputs, folds, levels), and the misfit."""
    cells = size * rows.folds.astype(np.intp) + codes.astype(np.intp) % size
    sums = [np.bincount(cells, row, N_FOLDS * size) for row in (rows.weights, *rows.Y)]
    by_level = np.reshape(sums, (-1, N_FOLDS, size)) * (np.arange(size) < size - 1)
    return by_level, np.sum(rows.Y**2 / (rows.weights + 1e-300))


def _shrunk(level_sums: Sums, n: float) -> Array:
    """Return effects (outputs, folds + 1, levels): without each fold, and of all rows."""
    sums, misfit = level_sums
    total = sums.sum(axis=1, keepdims=True)
    curvatures, gradients = total[0, 0], total[1:, 0]
    n_targets = n * len(gradients)
    ridge = best_ridge(gradients, curvatures, misfit, n_targets, 4 * curvatures.max())
    others = np.concatenate([total - sums, total], axis=1)
    # What a fold's levels have in common would otherwise count once for every column.
    common = others[1:].sum(axis=2) / (others[0].sum(axis=1) + 1e-300)
    return (others[1:] - others[0] * common[:, :, None]) / (others[0] + ridge)
