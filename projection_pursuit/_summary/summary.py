"""The figures that describe a fitted regressor or classifier."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from .._model.fitted import Fitted
from .._tables.names import column_names
from .._utils.arrays import Array
from .._utils.validation import check_number
from .shapes import shapes
from .tables import Table
from .text import number, output_names
from .units import original_weights, unit

#: The most levels of one column, and the most outputs, that are listed.
MAX_LEVELS, MAX_OUTPUTS = 4, 3


class Weight(NamedTuple):
    """The weight of one encoded column in one direction."""

    name: str
    standardised: float
    std_error: float
    original: float
    unit: str


class Term(NamedTuple):
    """One term. `n_omitted` counts the weights that are not 0 and not listed."""

    importance: float
    dof: float
    shape: str
    loadings: Array
    weights: list[Weight]
    n_omitted: int


@dataclass(frozen=True, repr=False, eq=False)
class Summary:
    """A model's figures, which print as tables, and show as HTML in a notebook.

    Attributes
    ----------
    estimator, loss : str
        The names of the estimator's class and of its loss.
    n_rows : int
        The number of distinct training rows.
    dof : float
        The effective number of parameters, with the intercepts.
    explained : float
        The share of a constant model's training loss that the fit removes.
    outputs : list of str
        What each output of the model is, before any link.
    intercept : ndarray of shape (n_outputs,)
        The mean of each output over the training rows.
    columns : list of (str, float)
        The leading input columns, with their `feature_importances_`.
    terms : list of named tuples
        Each has `importance`, `dof`, `shape`, `loadings` and its leading `weights`.
        A weight has `name`, `standardised`, `std_error`, `original` and `unit`.
    """

    estimator: str
    loss: str
    n_rows: int
    dof: float
    explained: float
    outputs: list[str]
    intercept: Array
    columns: list[tuple[str, float]]
    terms: list[Term]

    def __repr__(self) -> str:
        return "\n\n".join(table.text() for table in self._tables())

    def _repr_html_(self) -> str:
        return "\n".join(table.html() for table in self._tables())

    def _tables(self) -> Iterator[Table]:
        overall = [
            ("loss", self.loss),
            ("distinct rows", f"{self.n_rows:,}"),
            ("degrees of freedom", f"{self.dof:.1f}"),
            ("training loss explained", f"{self.explained:.1%}"),
            ("intercept", self._by_output(self.intercept)),
        ]
        yield Table(self.estimator, "<<", (), overall)
        terms = [
            (
                str(j),
                f"{term.importance:.1%}",
                f"{term.dof:.1f}",
                term.shape,
                self._by_output(term.loadings) if term.importance else "",
            )
            for j, term in enumerate(self.terms)
        ]
        header: Sequence[str]
        header = "term", "importance", "dof", "shape", "loading (standard deviation)"
        yield Table("Terms", ">>><<", header, terms)
        if self.columns:
            header = "term", "column", "weight", "std error", "in original units", ""
            yield Table("Directions", "><>>><", header, list(self._weight_rows()))
            columns = [(name, f"{share:.1%}") for name, share in self.columns]
            yield Table("Leading columns", "<>", ("column", "importance"), columns)

    def _by_output(self, values: Array) -> str:
        largest = np.argsort(-np.abs(values), kind="stable")[:MAX_OUTPUTS]
        parts = [f"{number(values[k])} on {self.outputs[k]}" for k in sorted(largest)]
        more = len(values) - len(parts)
        return ", ".join(parts) + (f" and {more} more" if more else "")

    def _weight_rows(self) -> Iterator[Sequence[str]]:
        for j, term in enumerate(self.terms):
            for place, weight in enumerate(term.weights):
                yield (
                    "" if place else str(j),
                    weight.name,
                    f"{weight.standardised:.3f}",
                    f"{weight.std_error:.3f}",
                    number(weight.original),
                    weight.unit,
                )
            if term.n_omitted:
                yield "", f"({term.n_omitted} more)", "", "", "", ""


def summarise(
    estimator: Any, feature_names: Sequence[str] | None, max_features: int | None
) -> Summary:
    """Gather the figures of a fitted regressor or classifier."""
    fitted: Fitted = estimator._fitted
    if max_features is not None:
        check_number(max_features, "max_features", Integral, min_val=1)
    names, model = column_names(estimator, feature_names), fitted.model
    encoding, encoded_names = fitted.encoding, fitted.encoded_names(names)
    errors = fitted.posterior.direction_std(model)
    original = original_weights(encoding, model.directions)
    variances, terms = encoding.variances(model.directions), []
    for j, shape in enumerate(shapes(fitted)):
        direction = model.directions[j] * (shape != "flat")
        listed = [
            e
            for k in _leading(variances[j], max_features)
            for e in _leading(
                np.abs(direction) * (encoding.source == k), max_features and MAX_LEVELS
            )
        ]
        figures = np.column_stack([direction, errors[j], original[j]]).tolist()
        weights = [
            Weight._make([encoded_names[e], *figures[e], unit(encoding, e)])
            for e in listed
        ]
        importance, dof = float(fitted.term_importances[j]), float(fitted.term_dof[j])
        loadings = model.loadings[j].copy()
        n_omitted = int(np.count_nonzero(direction)) - len(listed)
        terms.append(Term(importance, dof, shape, loadings, weights, n_omitted))
    loss = getattr(estimator, "loss", "log_loss")
    # Adding one number to every class's logit changes nothing.
    n_intercepts = len(model.intercept) - (fitted.link == "softmax")
    shares = fitted.feature_importances
    return Summary(
        estimator=type(estimator).__name__,
        loss=f"quantile {estimator.quantile:g}" if loss == "quantile" else loss,
        n_rows=fitted.n_rows,
        dof=float(n_intercepts + fitted.term_dof.sum()),
        explained=fitted.explained,
        outputs=output_names(estimator),
        intercept=model.intercept.copy(),
        columns=[(names[k], float(shares[k])) for k in _leading(shares, max_features)],
        terms=terms,
    )


def _leading(sizes: Array, count: int | None) -> list[int]:
    """Return the positions of up to `count` positive sizes, largest first."""
    order = np.argsort(-sizes, kind="stable")[:count]
    return order[sizes[order] > 0].tolist()
