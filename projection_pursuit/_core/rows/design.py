"""From a source to blocks of distinct rows, weighed by their evidence and put in folds."""

from math import prod

import numpy as np

from ..._model.fitted import Found
from ..._utils.arrays import Array
from .blocks import BLOCK_ROWS, N_FOLDS, split
from .clusters import chance_of_a_tie, find_clusters
from .deduplicate import distinct_rows
from .source import Source, TrainingSet


def arrange(source: Source, of_classes: bool, hold_out: bool) -> TrainingSet:
    """Copy the rows in an order that their content sets. A first part is a fair sample."""
    X, Y, groups = source.X, source.y.reshape(len(source.y), -1), source.groups
    others = [Y] if groups is None else [Y, groups[:, None]]
    given = source.weights / source.weights.max()
    rows, weights = distinct_rows(X, others, given)
    n_distinct, effective, first = len(rows), effective_size(weights), rows[:BLOCK_ROWS]
    n = _evidence(given, weights, effective, np.hstack([Y[first], X[first]]).T)
    counted, factors = n > 1.5 * effective, np.ones(1)
    if of_classes and not counted and not source.remote:
        labels = Y[rows, 0].astype(np.intp)
        factors = np.bincount(labels, weights) / np.bincount(labels).clip(1)
        weights = weights / factors[labels]
        n *= effective_size(weights) / effective
    weights *= n / weights.sum()

    kind, labels = find_clusters(source, rows)
    judged, numbers = rows[: len(labels)], np.arange(len(rows), dtype=np.int32)
    if of_classes and kind and groups is None:
        labels = _without_whole_classes(labels, Y[judged, 0].astype(np.intp))
    numbers[: len(labels)], count = _deal(labels, Y[judged, 0])
    clusters, subjects = [Found(kind, count)] * (count < len(labels)), []
    for k in (k for k, levels in enumerate(source.categories) if levels and clusters):
        codes = X[judged, k]
        pairs = np.unique((codes + 1j * numbers[: len(codes)])[codes >= 0])
        subjects += [k] * (len(pairs) == len(np.unique(codes[codes >= 0])) > 2)
    if hold_out and counted and not clusters:
        rows, weights, numbers = _shared_out(rows, weights)
    blocks = split(X, Y, rows, weights, numbers)
    return TrainingSet(blocks, source, n_distinct, clusters, subjects, factors)


def effective_size(weights: Array) -> float:
    """Return Kish's number of equally weighted rows that would be as precise."""
    return float(weights.sum() ** 2 / (weights @ weights))


def _evidence(given: Array, merged: Array, effective: float, sample: Array) -> float:
    """Count repeats as evidence only as far as chance could have made them.

    Answers on a few scales do repeat. Measurements do not, so their repeats and large
    weights are copies, which would otherwise pass for certainty and stop all shrinkage.
    """
    repeats = bool(np.count_nonzero(given) > len(merged))
    # Without them, this may be a table of counts, whose lightest row counts at least 1.
    counts = merged / max(merged.min(), 1e-12)
    claimed = effective_size(given) if repeats else counts.sum()
    if claimed <= effective * (1 + 1e-9):
        return effective
    # A large weight is no sign that a row's values could come up again.
    chance = chance_of_a_tie(sample, merged[: sample.shape[1]], with_itself=repeats)
    chance *= chance > 1e-3 / claimed
    if not repeats and chance and len(merged) == prod(len(set(c)) for c in sample):
        # A full table of counts may have seen even its lightest row many times.
        multiples = np.outer(np.arange(1, 10_000), counts[:32])
        claimed *= 1 + np.argmax(np.abs(multiples - multiples.round()).max(1) < 1e-6)
    if claimed > len(given) and not np.allclose(counts, counts.round(), 0, 1e-3):
        # These are no counts, so the claim cannot vouch for itself: solve for it.
        return min(claimed, effective / max(1 - 4 * effective * chance, 1e-12))
    return min(claimed, effective * (1 + 4 * claimed * chance))


def _without_whole_classes(clusters: Array, labels: Array) -> Array:
    """Break up the clusters of a class that has too few to be held out by them."""
    pairs = np.unique(labels + 1j * clusters)
    alone = (np.bincount(pairs.real.astype(np.intp)) < N_FOLDS)[labels]
    return np.where(alone, clusters.max() + 1 + np.arange(len(labels)), clusters)


def _deal(labels: Array, target: Array) -> tuple[Array, int]:
    """Number and count the clusters, so that the folds are alike in size and target."""
    _, firsts, clusters, sizes = np.unique(labels, True, True, True)
    # Each round is shuffled, or the folds could fall in step with a periodic target.
    rounds = np.argsort(np.lexsort([firsts, target[firsts], -sizes])) // N_FOLDS
    places = np.argsort(np.lexsort([firsts, -sizes, rounds]))
    return (N_FOLDS * rounds + (places + rounds) % N_FOLDS)[clusters], len(sizes)


def _shared_out(rows: Array, weights: Array) -> tuple[Array, Array, Array]:
    """Share each row's repeats between the folds, as independent rows would be."""
    rng = np.random.default_rng(0)
    counts = np.ceil(weights - 1e-6).clip(1).astype(np.int64)
    shares = rng.multinomial(counts, np.full(N_FOLDS, 1 / N_FOLDS)) / counts[:, None]
    which, folds = rng.permutation(np.argwhere(shares)).T
    return rows[which], weights[which] * shares[which, folds], folds + N_FOLDS * which
