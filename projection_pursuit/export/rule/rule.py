"""A one-line rule: how it prints, predicts and becomes C."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..._classifier import ProjectionPursuitClassifier
from ..._core.rows.blocks import in_blocks
from ..._model.plan import cast
from ..._tables.names import column_names
from ..._utils.arrays import Array
from .._dtypes import check_dtype
from ..c.header import header
from ..c.sums import add_up, read
from ..c.text import function, number
from .search import decide
from .terms import Weights, as_sums, total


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
    class_agreement : dict of label to float
        That share among the rows to which the model gives each label.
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
    class_agreement: dict[Any, float]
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
        names = column_names(self._classifier)
        weights = {}
        for term, weight in self._weights.items():
            text = names[term.column]
            text = text if text.isidentifier() else repr(text)
            if term.kind == "missing":
                text = f"[{text} is missing]"
            elif term.kind == "level":
                levels = self._classifier._fitted.categories[term.column] or ()
                text = f"[{text} = {levels[term.category]!r}]"
            weights[text] = weight
        return weights

    def __str__(self) -> str:
        lead, *others = self.weights  # The leading weight is 1.
        text = lead + "".join(
            f" {'-' if weight < 0 else '+'} {_text(abs(weight))} * {name}"
            for name, weight in zip(others, [*self._weights.values()][1:], strict=True)
        )
        test = f"{text} > {_text(self.low)}"
        if self.high < np.inf:
            test = f"{_text(self.low)} < {text} <= {_text(self.high)}"
        fills = "".join(
            f"; a missing {name} counts as {_text(term.fill)}"
            for name, term in zip(self.weights, self._weights, strict=True)
            if term.has_missing
        )
        return f"{self.inside!r} if {test} else {self.outside!r}{fills}"

    def __repr__(self) -> str:
        shares = ", ".join(f"{s:.1%} on {c!r}" for c, s in self.class_agreement.items())
        return f"<Rule with {self.agreement:.1%} agreement: {self} ({shares})>"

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
        blocks = in_blocks(self._classifier._numbers(X))
        sums = total(self._weights, blocks)
        chosen = decide(sums, self._inside, self.low, self.high)
        return self._classifier.classes_[chosen]

    def to_c(self, name: str = "rule", dtype: str = "double") -> str:
        """Return a C99 header with ``int NAME_classify(const T *x)``.

        That takes the same row as the classifier's own header, and gives an index into
        its `classes_`.

        Parameters
        ----------
        name : str, default="rule"
            The prefix of the functions and, as it is or in capitals, of the macros.
        dtype : {"double", "float"}, default="double"
            The type T of all numbers and arithmetic.

        Returns
        -------
        str
            The text of the header, in ASCII.
        """
        kind = check_dtype(dtype)
        # The sum is taken from the columns' centres, which a float needs.
        centre = sum(weight * term.fill for term, weight in self._weights.items())
        test = f"sum[0] > {number(cast(self.low - centre, kind)[()])}"
        if self.high < np.inf:
            test += f" && sum[0] <= {number(cast(self.high - centre, kind)[()])}"
        choice = f"return {test} ? {self._inside} : {1 - self._inside};"
        inputs, sums = as_sums(self._weights, self._classifier._fitted.categories, kind)
        classify = function(
            "Return the index of the rule's class.",
            "int $name_classify(const $T *x)",
            [*read(inputs), *add_up(sums, inputs, "sum"), choice],
        )
        return header(name, self._classifier, inputs, kind, {"TERMS": 1}, classify)


def _text(value: float) -> str:
    return repr(float(value)).removesuffix(".0")
