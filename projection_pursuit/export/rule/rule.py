"""A one-line rule that follows a classifier of two classes."""

from collections.abc import Iterator
from copy import copy
from dataclasses import dataclass
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ..._classifier import ProjectionPursuitClassifier
from ..._core.columns.candidates import FEW, MAX_LEVELS
from ..._model.encoding import GAP, LEVEL, NUMBER
from ..._tables.names import column_names
from ..._tables.reading import Categories
from ..._utils.arrays import Array
from ..._utils.threads import threads
from ..._utils.validation import check_number
from .._estimators import check_model
from .._plan import Gaps, Sums, cast, check_dtype, plain_numbers, stack_levels
from ..c.header import header
from ..c.text import function, number
from .search import Cut, best_cut, candidates, shortest

#: Weights are fitted to at most this many rows. Cuts and agreement use them all.
MAX_ROWS = 10_000
#: Bands are sought along so many of the model's leading terms.
N_BANDS = 3


class Term(NamedTuple):
    """A column's value, or a flag for one of its categories or for its gaps."""

    column: int
    kind: int
    value: float = 0  # the index of the category, or the number that fills a gap
    has_gaps: bool = False

    def read(self, table: Array) -> Array:
        """Return the term for each row."""
        cells = table[:, self.column].astype(float)
        if self.kind == NUMBER:
            return np.where(np.isnan(cells), self.value, cells)
        return 1.0 * (np.isnan(cells) if self.kind == GAP else cells == self.value)


Weights = dict[Term, float]


@dataclass(frozen=True, repr=False, eq=False)
class Rule:
    """A threshold or a band on a weighted sum of raw columns, as `to_rule` makes it.

    It prints as one line, with exactly the numbers that it uses. A term in square
    brackets is 1 if it holds, and else 0. A missing number counts as about the mean of
    its column.

    Attributes
    ----------
    agreement : float
        The share of the rows given to `to_rule` on which it predicts as the model does.
    weights : dict of str to float
        The weight of each term of the sum, in the column's own units.
    features : list of str
        The input columns that it reads.
    low, high : float
        The label is `inside` if ``low < sum <= high``. For a threshold, `high` is
        infinity.
    inside, outside : label
        The two labels.
    """

    agreement: float
    low: float
    high: float
    _inside: int
    _weights: Weights
    _classifier: ProjectionPursuitClassifier

    @property
    def inside(self) -> Any:
        """The label of the rows above the threshold, or in the band."""
        return self._classifier.classes_.tolist()[self._inside]

    @property
    def outside(self) -> Any:
        """The label of the other rows."""
        return self._classifier.classes_.tolist()[1 - self._inside]

    @property
    def features(self) -> list[str]:
        """The input columns that the rule reads, in the order of `fit`."""
        names = column_names(self._classifier)
        return [names[k] for k in sorted({term.column for term in self._weights})]

    @property
    def weights(self) -> dict[str, float]:
        """The weight of each term, the most telling first."""
        names, categories = column_names(self._classifier), self._categories
        weights = {}
        for term, weight in self._weights.items():
            text = names[term.column]
            text = text if text.isidentifier() else repr(text)
            if term.kind == GAP:
                text = f"[{text} is missing]"
            elif term.kind == LEVEL:
                levels = categories[term.column] or ()
                text = f"[{text} = {levels[int(term.value)]!r}]"
            weights[text] = weight
        return weights

    @property
    def _categories(self) -> Categories:
        return self._classifier._fitted.categories

    def __str__(self) -> str:
        lead, *others = self.weights  # The leading weight is 1.
        total = lead + "".join(
            f" {'-' if weight < 0 else '+'} {_text(abs(weight))} * {name}"
            for name, weight in zip(others, [*self._weights.values()][1:], strict=True)
        )
        test = f"{total} > {_text(self.low)}"
        if self.high < np.inf:
            test = f"{_text(self.low)} < {total} <= {_text(self.high)}"
        fills = "".join(
            f"; a missing {name} counts as {_text(term.value)}"
            for name, term in zip(self.weights, self._weights, strict=True)
            if term.has_gaps
        )
        return f"{self.inside!r} if {test} else {self.outside!r}{fills}"

    def __repr__(self) -> str:
        return f"<Rule with {self.agreement:.1%} agreement: {self}>"

    def predict(self, X: ArrayLike) -> Array:
        """Apply the rule.

        Parameters
        ----------
        X : array-like or data frame of shape (n_samples, n_features)
            The rows, with all the columns that the classifier takes.

        Returns
        -------
        ndarray of shape (n_samples,)
            The labels.
        """
        sums = _total(self._weights, self._classifier._numbers(X))
        chosen = _decide(sums, self._inside, self.low, self.high)
        return self._classifier.classes_[chosen]

    def to_c(self, name: str = "rule", dtype: str = "double") -> str:
        """Return a C99 header with ``int NAME_classify(const T *x)``.

        That takes the same row as the classifier's own header, and gives an index into
        its `classes_`.

        Parameters
        ----------
        name : str, default="rule"
            The prefix of the functions and, in capitals, of the macros.
        dtype : {"double", "float"}, default="double"
            The type T of all numbers and arithmetic.

        Returns
        -------
        str
            The text of the header, in ASCII.
        """
        kind = check_dtype(dtype)
        # The sum is taken from the columns' centres, which a float needs.
        centre = sum(w * t.value for t, w in self._weights.items() if t.kind == NUMBER)
        test = f"sum > {number(cast(self.low - centre, kind)[()])}"
        if self.high < np.inf:
            test += f" && sum <= {number(cast(self.high - centre, kind)[()])}"
        choice = f"return {test} ? {self._inside} : {1 - self._inside};"
        return header(
            name,
            _sums(self._weights, self._categories, kind),
            columns=column_names(self._classifier),
            categories=self._categories,
            classes=self._classifier.classes_,
            sizes={},
            functions=function(
                "Return the index of the rule's class.",
                "int $name_classify(const $T *x)",
                ["$T sum;", "$name_sums(x, &sum);", choice],
            ),
        )


def to_rule(
    classifier: ProjectionPursuitClassifier,
    X: ArrayLike,
    *,
    max_features: int | None = None,
) -> Rule:
    """Find the one-line rule that best follows a classifier of two classes.

    The rule asks whether a weighted sum of raw columns is above a threshold, or in a
    band. It follows `predict`, and so any costs. The search is local.

    Parameters
    ----------
    classifier : fitted ProjectionPursuitClassifier
        The model to follow.
    X : array-like or data frame of shape (n_samples, n_features)
        Rows like those that the rule will meet. They need no labels.
    max_features : int, default=None
        The most input columns that the rule may read. A categorical one counts once.

    Returns
    -------
    Rule
        It prints readably, has `predict` and `to_c`, and states its `agreement`.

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
    if not isinstance(classifier, ProjectionPursuitClassifier):
        found = type(classifier).__name__
        raise TypeError(
            f"classifier must be a ProjectionPursuitClassifier, got {found}."
        )
    check_model(classifier)
    if (n_classes := len(classifier.classes_)) != 2:
        raise ValueError(
            f"A rule needs two classes, but the classifier has {n_classes}."
        )
    most = classifier.n_features_in_ if max_features is None else max_features
    check_number(most, "max_features", Integral, min_val=1)
    table = classifier._numbers(X)
    labels = (classifier.predict(X) == classifier.classes_[1]).astype(int)
    if labels.min() == labels.max():
        raise ValueError(
            "The classifier predicts one class for all of X: give more rows."
        )

    found_rules: list[tuple[Cut, Weights]] = []
    projections = np.asarray(classifier.transform(X))[:, :N_BANDS]
    terms = list(_terms(table, classifier._fitted.categories))
    with threads(None):
        for weights in _proposals(terms, table, labels, projections, most):
            if cut := best_cut(_total(weights, table), labels):
                found_rules.append((cut, weights))
    if not found_rules:
        raise ValueError("No column of X varies enough to make a rule: give more rows.")
    (_, inside, low, high), weights = min(
        found_rules, key=lambda r: (r[0].cost, len(r[1]))
    )
    agreement = np.mean(_decide(_total(weights, table), inside, low, high) == labels)
    # A copy shares the frozen fit, and keeps it if the caller fits again.
    return Rule(float(agreement), low, high, inside, weights, copy(classifier))


def _text(value: float) -> str:
    return repr(float(value)).removesuffix(".0")


def _total(weights: Weights, table: Array) -> Array:
    return sum(
        (w * term.read(table) for term, w in weights.items()), np.zeros(len(table))
    )


def _decide(sums: Array, inside: int, low: float, high: float) -> Array:
    return np.where((low < sums) & (sums <= high), inside, 1 - inside)


def _terms(table: Array, categories: Categories) -> Iterator[Term]:
    """Yield the terms that a rule can choose from."""
    for k, levels in enumerate(categories):
        cells = table[~np.isnan(table[:, k]), k].astype(float)
        n_gaps = len(table) - len(cells)
        if levels is not None:
            counts = np.bincount(cells[cells >= 0].astype(int))
            # The commonest category is the baseline, which unseen ones then share.
            common = np.argsort(-counts, kind="stable")[1:MAX_LEVELS]
            yield from (Term(k, LEVEL, i) for i in common.tolist() if counts[i] > FEW)
        elif len(cells) and np.ptp(cells) > 0:
            yield Term(k, NUMBER, shortest(cells.mean(), cells.std() / 20), n_gaps > 0)
        if n_gaps > FEW and len(cells):
            yield Term(k, GAP)


def _proposals(
    terms: list[Term], table: Array, labels: Array, projections: Array, most: int
) -> Iterator[Weights]:
    """Yield each term alone, and then fitted sums, rounded as they will be printed."""
    if not terms:
        return
    yield from ({term: 1.0} for term in terms)
    # Evenly spaced through the shuffled classes, so that even a rare one has a row.
    order = np.lexsort([np.random.default_rng(0).random(len(labels)), labels])
    rows = order[np.linspace(0, len(order) - 1, min(len(order), MAX_ROWS)).astype(int)]
    sample = table[rows]
    design = np.column_stack([term.read(sample) for term in terms])
    scale = np.where(np.ptp(design, axis=0) > 0, design.std(axis=0), np.inf)
    design = (design - design.mean(axis=0)) / scale
    columns = np.array([term.column for term in terms])
    for fitted in candidates(design, columns, labels[rows], projections[rows], most):
        sizes, raw = np.abs(fitted), fitted / scale
        ranked = [i for i in np.argsort(-sizes) if sizes[i] > 1e-3 * sizes.max()]
        yield {terms[i]: float(f"{raw[i] / raw[ranked[0]]:.3e}") for i in ranked}


def _sums(weights: Weights, categories: Categories, dtype: np.dtype) -> Sums:
    """Return the sum as tables, less its value at the columns' centres."""
    numeric = [(t.column, [w], t.value) for t, w in weights.items() if t.kind == NUMBER]
    gaps = {t.column: [w] for t, w in weights.items() if t.kind == GAP}
    effects: dict[int, Array] = {}
    for term, weight in weights.items():
        if term.kind == LEVEL:
            blank = np.zeros((len(categories[term.column] or ()), 1))
            effects.setdefault(term.column, blank)[int(term.value)] = weight
    numbers = None
    if numeric:
        column, weight_rows, centre = map(np.array, zip(*numeric, strict=True))
        numbers = plain_numbers(column, weight_rows, centre, dtype)
    return Sums(
        np.zeros(1, dtype),
        numbers,
        Gaps(np.array(list(gaps)), cast(list(gaps.values()), dtype)) if gaps else None,
        stack_levels(effects, dtype),
    )
