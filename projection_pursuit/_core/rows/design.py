"""From a source to blocks of distinct rows, weighed by their evidence and put in folds."""

from math import prod
from typing import NamedTuple

import numpy as np

from ..._model.times import DATES
from ..._utils.arrays import Array
from .blocks import BLOCK_ROWS, Block, split
from .clusters import chance_of_a_tie, find_clusters
from .deduplicate import distinct_rows
from .interpolated import interpolated_rows
from .source import Source
from .stretches import stretches

N_FOLDS = 4
#: The most rows among which copies are sought, and on which a fit is cross-validated.
JUDGED_ROWS = 128_000
#: The largest count that is sought for the lightest row of a table of counts.
MOST_REPEATS = 10_000


class Design(NamedTuple):
    """Raw blocks, whose weights sum to the number of independent rows that they hold."""

    blocks: list[Block]
    n_distinct: int
    clusters: Array | None  # of the first rows, if they are not independent
    #: The mean weight of each class, if its rows were divided by that. Weighing a whole
    #: class only shifts its logit, and fitting with such weights would waste evidence.
    class_weights: Array | None


def arrange(source: Source, *, of_classes: bool, hold_out: bool) -> Design:
    """Copy the rows in an order that their content sets. A first part is a fair sample."""
    X, Y, groups = source.X, source.y.reshape(len(source.y), -1), source.groups
    others = [Y] if groups is None else [Y, groups[:, None]]
    given = source.weights / source.weights.max()
    rows, weights, keys = distinct_rows(X, others, given, source.mapper)
    n_distinct = len(rows)
    if of_classes and n_distinct <= JUDGED_ROWS:
        rows, weights = _without_interpolated(X, Y, rows, weights)
    effective = effective_size(weights)
    first = rows[:BLOCK_ROWS]
    n = _evidence(given, weights, effective, np.hstack([Y[first], X[first]]).T)
    counted, factors = n > 1.5 * effective, None
    if of_classes and not counted and not source.remote:
        labels = Y[rows, 0].astype(np.intp)
        factors = np.bincount(labels, weights) / np.bincount(labels).clip(1)
        weights = weights / factors[labels]
        n *= effective_size(weights) / effective
    weights *= n / weights.sum()

    judged = rows[:JUDGED_ROWS]
    clusters: Array | None
    if groups is not None:
        clusters = np.unique(groups[judged], return_inverse=True)[1]
    else:
        dates = [k for k, kind in source.times.items() if kind in DATES]
        clusters = stretches([X[judged, k] for k in dates], Y[judged, 0], keys[judged])
        if clusters is None:
            clusters = find_clusters(X, judged, keys[judged])
        if of_classes and clusters is not None:
            clusters = _without_whole_classes(clusters, Y[judged, 0])
    if hold_out and clusters is None and counted:
        rows, weights, folds = _shared_out(rows, weights)
    else:
        folds = np.resize(np.arange(N_FOLDS, dtype=np.uint8), len(rows))
        folds[: len(judged)] = _deal(clusters, Y[judged, 0])
    blocks = split(X, Y, rows, weights, folds, source.mapper)
    return Design(blocks, n_distinct, clusters, factors)


def effective_size(weights: Array) -> float:
    """Return Kish's number of equally weighted rows that would be as precise."""
    return float(weights.sum() ** 2 / (weights @ weights))


def _evidence(given: Array, merged: Array, effective: float, sample: Array) -> float:
    """Count repeats as evidence only as far as chance could have made them.

    Answers on a few scales do repeat. Measurements do not, so their repeats and large
    weights are copies, which would otherwise pass for certainty and stop all shrinkage.
    """
    if repeats := bool(np.count_nonzero(given) > len(merged)):
        claimed = effective_size(given)
    else:  # This may be a table of counts, whose lightest row was seen at least once.
        claimed = merged.sum() / max(merged.min(), 1e-12)
    if claimed <= effective * (1 + 1e-9):
        return effective
    # A large weight is no sign that a row's values could come up again.
    chance = chance_of_a_tie(
        sample, merged[: sample.shape[1]], 1e-3 / claimed, with_itself=repeats
    )
    counts = merged / max(merged.min(), 1e-12)
    if (
        chance
        and not repeats
        and len(merged) == prod(len(np.unique(c)) for c in sample)
    ):
        # A full table of counts may have seen even its lightest row many times.
        multiples = np.outer(np.arange(1, MOST_REPEATS), counts[:32])
        whole = np.abs(multiples - multiples.round()).max(axis=1) < 1e-6
        claimed *= 1 + np.argmax(whole)
    if claimed > len(given) and not np.allclose(counts, counts.round(), 0, 1e-3):
        # These are no counts, so the claim cannot vouch for itself: solve for it.
        return min(claimed, effective / max(1 - 4 * effective * chance, 1e-12))
    return min(claimed, effective * (1 + 4 * claimed * chance))


def _without_interpolated(
    X: Array, Y: Array, rows: Array, weights: Array
) -> tuple[Array, Array]:
    """Leave out made-up rows, and give their weight to the rest of their class."""
    labels = Y[rows, 0].astype(np.intp)
    if (real := ~interpolated_rows(X[rows], labels)).all():
        return rows, weights
    totals, left = np.bincount(labels, weights), np.bincount(labels, weights * real)
    return rows[real], weights[real] * totals[labels[real]] / left[labels[real]]


def _without_whole_classes(clusters: Array, labels: Array) -> Array | None:
    """Break up the clusters of a class that has too few to be held out by them."""
    labels = labels.astype(np.intp)
    pairs = np.unique(np.column_stack([labels, clusters]), axis=0)
    alone = (np.bincount(pairs[:, 0]) < N_FOLDS)[labels]
    own = np.where(alone, -1 - np.arange(len(labels)), clusters)
    return None if alone.all() else np.unique(own, return_inverse=True)[1]


def _deal(clusters: Array | None, target: Array) -> Array:
    """Deal clusters, or else rows, to folds that are alike in size and target."""
    if clusters is None:
        # Each round is shuffled, or the folds could fall in step with a periodic target.
        rounds = np.argsort(np.argsort(target, kind="stable")) // N_FOLDS
        return (np.argsort(np.argsort(rounds, kind="stable")) + rounds) % N_FOLDS
    _, firsts, sizes = np.unique(clusters, return_index=True, return_counts=True)
    return np.argsort(np.lexsort([firsts, target[firsts], -sizes]))[clusters] % N_FOLDS


def _shared_out(rows: Array, weights: Array) -> tuple[Array, Array, Array]:
    """Share each row's repeats between the folds, as independent rows would be."""
    rng = np.random.default_rng(0)
    counts = np.ceil(weights - 1e-6).clip(1).astype(np.int64)
    shares = rng.multinomial(counts, np.full(N_FOLDS, 1 / N_FOLDS)) / counts[:, None]
    which, folds = rng.permutation(np.argwhere(shares)).T
    return rows[which], weights[which] * shares[which, folds], folds.astype(np.uint8)
