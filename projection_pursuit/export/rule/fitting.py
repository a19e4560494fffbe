"""Find the rule that best follows a classifier of two classes on given rows."""

from collections.abc import Iterator
from copy import copy
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..._classifier import ProjectionPursuitClassifier
from ..._core.rows.blocks import in_blocks
from ..._model.encoding import Categories
from ..._utils.arrays import Array
from ..._utils.threads import threads
from ..._utils.validation import check_number
from .._folding import folded
from .rule import Rule
from .search import Cut, best_cut, candidates, decide
from .terms import Weights, choose_terms, encode, total

#: Weights are fitted to at most this many rows. Cuts and agreement use them all.
MAX_ROWS = 10_000
#: Bands are sought along so many of the model's leading terms.
N_BANDS = 3


def to_rule(
    classifier: Any,
    X: ArrayLike,
    *,
    max_features: int | None = None,
) -> Rule:
    """Find the one-line rule that best follows a classifier of two classes.

    The rule asks whether a weighted sum of raw columns is above a threshold, or in a
    band. It follows `predict`, and so any costs. The two predicted classes count alike,
    however rare one is. The search is local.

    Parameters
    ----------
    classifier : fitted ProjectionPursuitClassifier
        The model to follow, perhaps within a fitted search, or a `Pipeline` of scalers.
    X : array-like or data frame of shape (n_samples, n_features)
        Rows like those that the rule will meet. They need no labels.
    max_features : int, default=None
        The most input columns that the rule may read. A categorical one counts once.

    Returns
    -------
    Rule
        It prints readably, has `predict` and `to_c`, and states its `agreement`, over all
        rows and for each class.

    Examples
    --------
    >>> import numpy as np
    >>> from projection_pursuit import ProjectionPursuitClassifier
    >>> from projection_pursuit.export import to_rule
    >>> X = np.random.default_rng(0).integers(10, size=(300, 3))
    >>> y = np.where(X[:, 1] > 6, "hot", "fine")
    >>> model = ProjectionPursuitClassifier(random_state=0).fit(X, y)
    >>> print(to_rule(model, X, max_features=1))
    'hot' if x1 > 6.5 else 'fine'
    """
    classifier = folded(classifier)
    if not isinstance(classifier, ProjectionPursuitClassifier):
        found = type(classifier).__name__
        raise TypeError(
            f"classifier must be a ProjectionPursuitClassifier, got {found}."
        )
    if (n_classes := len(classifier.classes_)) != 2:
        raise ValueError(
            f"A rule needs two classes, but the classifier has {n_classes}."
        )
    most = classifier.n_features_in_ if max_features is None else max_features
    check_number(most, "max_features", Integral, min_val=1)
    table, fitted = classifier._numbers(X), classifier._fitted
    blocks, logits, leading = list(in_blocks(table)), [], []
    for encoded in map(fitted.encoding.encode, blocks):
        logits.append(fitted.model.eta(encoded)[0])
        leading.append(fitted.model.main.directions[:N_BANDS] @ encoded)
    second = classifier._decide(np.hstack(logits)) == classifier.classes_[1]
    labels, projections = second.astype(int), np.hstack(leading).T
    if labels.min() == labels.max():
        raise ValueError(
            "The classifier predicts one class for all of X: give more rows."
        )

    rules: list[tuple[Cut, Weights]] = []
    with threads(None):
        for weights in _proposals(table, fitted.categories, labels, projections, most):
            if cut := best_cut(total(weights, blocks), labels):
                rules.append((cut, weights))
    if not rules:
        raise ValueError("No column of X varies enough to make a rule: give more rows.")
    (_, inside, low, high), weights = min(rules, key=lambda r: (r[0].cost, len(r[1])))
    chosen = decide(total(weights, blocks), inside, low, high)
    agreement = float(np.mean(chosen == labels))
    by_class = {
        label: float(np.mean(chosen[labels == k] == k))
        for k, label in enumerate(classifier.classes_.tolist())
    }
    # A copy shares the frozen fit, and keeps it if the caller fits again.
    return Rule(agreement, by_class, low, high, inside, weights, copy(classifier))


def _proposals(
    table: Array, categories: Categories, labels: Array, projections: Array, most: int
) -> Iterator[Weights]:
    """Yield each term alone, and then fitted sums, rounded as they will be printed."""
    if not (terms := list(choose_terms(table, categories))):
        return
    yield from ({term: 1.0} for term in terms)
    # Evenly spaced through the shuffled classes, so that even a rare one has a row.
    order = np.lexsort([np.random.default_rng(0).random(len(labels)), labels])
    rows = order[np.linspace(0, len(order) - 1, min(len(order), MAX_ROWS)).astype(int)]
    design = np.hstack(list(encode(terms, in_blocks(table[rows])))).T
    scale = np.where(np.ptp(design, axis=0) > 0, design.std(axis=0), np.inf)
    design = (design - design.mean(axis=0)) / scale
    columns = np.array([term.column for term in terms])
    for fitted in candidates(design, columns, labels[rows], projections[rows], most):
        sizes, slopes = np.abs(fitted), fitted / scale
        ranked = [i for i in np.argsort(-sizes) if sizes[i] > 1e-3 * sizes.max()]
        yield {terms[i]: float(f"{slopes[i] / slopes[ranked[0]]:.3e}") for i in ranked}
