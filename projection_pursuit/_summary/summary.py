"""The figures that describe a fitted regressor or classifier."""

import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from .._model.fitted import FORECASTS, GROUPS, LEVELS, REPEATS, STRETCHES, TIME, Fitted
from .._tables.names import column_names
from .._utils.arrays import Array
from .._utils.validation import check_number
from .chance import LEVEL, detail_shares, pvalues
from .shapes import shapes
from .tables import TextTable
from .text import number
from .units import centred, centred_std, formula, labels, unit

#: The most levels of one column, the most outputs, and the most names in a line.
MAX_LEVELS, MAX_OUTPUTS, MAX_NAMES = 4, 3, 12
#: Formulas and lists of names are broken into lines of so many characters.
WIDTH = 72
TOGETHER, RANDOM = "held out together", "random effect"
#: The label and the text of each kind of finding.
FINDINGS = {
    GROUPS: (TOGETHER, "{size:,} groups, whose effects are {share} of the variance"),
    REPEATS: (TOGETHER, "{size:,} sets of rows that repeat one subject"),
    STRETCHES: (TOGETHER, "{size:,} stretches of time"),
    LEVELS: (RANDOM, "{column}, with {size:,} levels: {share} of the variance"),
    TIME: (RANDOM, "{column}, as a wandering level: {share} of the variance"),
    FORECASTS: ("held-out rows", "forecasts of the last {size:,} by {column}"),
}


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
    labels: list[str]  # of the weights' columns, within any transform
    formula: str  # of the projection in original units, or empty if it is long


class HeldOut(NamedTuple):
    """The shares of a constant model's loss that are removed on held-out rows."""

    linear: float
    main_terms: float
    whole: float


class Finding(NamedTuple):
    """Something that some rows have in common."""

    kind: str
    size: int
    column: str | None
    share: float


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
    held_out : named tuple or None
        The same share on rows that the fit held out, if it did: for a `linear` model,
        for the `main_terms`, and for the `whole` model with its detail. All three
        include any random effects. Where X has a date, those rows are the latest, and
        are forecast.
    found : list of named tuples
        What rows have in common, each with a `kind`, a `size`, a `column` or None, and a
        `share` of the model's variance. The kinds "groups", "repeats" and "stretches"
        are rows that were held out together. "levels" and "time" are random effects.
        "forecasts" are the rows that `held_out` was measured on.
    detail_importance : float
        The detail's share of the model's variance, or 0.0.
    detail_columns : list of str
        The input columns on which the detail works most.
    significant : list of str
        The input columns whose effect has a p-value below 0.05, most important first.
        The test is that of :func:`~projection_pursuit.inspection.effects`.
    outputs : list of str
        What each output of the model is, before any link.
    intercept : ndarray of shape (n_outputs,)
        The mean of each output over the training rows.
    columns : list of (str, float)
        The leading input columns, with their `feature_importances_`.
    terms : list of named tuples
        Each has `importance`, which is its share of the variance of the whole model,
        `dof`, `shape`, `loadings` and its leading `weights`,
        their columns' `labels`, and the `formula` of a sparse projection.
        A weight has `name`, `standardised`, `std_error`, `original` and `unit`.
    """

    estimator: str
    loss: str
    n_rows: int
    dof: float
    explained: float
    held_out: HeldOut | None
    found: list[Finding]
    detail_importance: float
    detail_columns: list[str]
    significant: list[str]
    outputs: list[str]
    intercept: Array
    columns: list[tuple[str, float]]
    terms: list[Term]

    def __repr__(self) -> str:
        return "\n\n".join(table.text() for table in self._tables())

    def _repr_html_(self) -> str:
        return "\n".join(table.html() for table in self._tables())

    def _tables(self) -> Iterator[TextTable]:
        yield TextTable(self.estimator, "<<", (), list(self._overall_rows()))
        terms = []
        for j, term in enumerate(self.terms):
            figures = f"{term.importance:.1%}", f"{term.dof:.1f}"
            loadings = self._by_output(term.loadings) if term.importance else ""
            terms.append((str(j), *figures, term.shape, loadings))
        header: Sequence[str]
        header = "term", "of the model", "dof", "shape", "loading (standard deviation)"
        yield TextTable("Terms", ">>><<", header, terms)
        if self.columns:
            header = "term", "column", "weight", "std error", "in original units", ""
            yield TextTable("Directions", "><>>><", header, list(self._weight_rows()))
            rows = [
                ("" if place else str(j), line)
                for j, term in enumerate(self.terms)
                for place, line in enumerate(_lines(term.formula))
            ]
            if rows:
                yield TextTable("Formulas", "><", ("term", "projection"), rows)
            columns = [(name, f"{share:.1%}") for name, share in self.columns]
            yield TextTable("Leading columns", "<>", ("column", "importance"), columns)

    def _overall_rows(self) -> Iterator[tuple[str, str]]:
        yield "loss", self.loss
        yield "distinct rows", f"{self.n_rows:,}"
        yield "degrees of freedom", f"{self.dof:.1f}"
        yield "training loss explained", f"{self.explained:.1%}"
        if self.held_out is not None:
            linear, main, whole = (f"{score:.1%}" for score in self.held_out)
            scores = f"{whole}, against {linear} for a linear model"
            yield "held-out loss explained", scores
            if share := self.detail_importance:
                scores = f"held out, {whole} with it and {main} without"
                yield "detail", f"{_percent(share)} of the variance; {scores}"
                yield "detail works on", _listed(self.detail_columns)
        for kind, size, column, share in self.found[:MAX_NAMES]:
            label, text = FINDINGS[kind]
            yield label, text.format(size=size, column=column, share=_percent(share))
        for place, line in enumerate(_lines(_listed(self.significant))):
            yield "" if place else f"beyond chance, at {LEVEL:.0%}", line
        yield "intercept", self._by_output(self.intercept)

    def _by_output(self, values: Array) -> str:
        largest = np.argsort(-np.abs(values), kind="stable")[:MAX_OUTPUTS]
        parts = [f"{number(values[k])} on {self.outputs[k]}" for k in sorted(largest)]
        more = len(values) - len(parts)
        return ", ".join(parts) + (f" and {more} more" if more else "")

    def _weight_rows(self) -> Iterator[Sequence[str]]:
        for j, term in enumerate(self.terms):
            for place, weight in enumerate(term.weights):
                start = "" if place else str(j), term.labels[place]
                figures = f"{weight.standardised:.3f}", f"{weight.std_error:.3f}"
                yield *start, *figures, number(weight.original), weight.unit
            if term.n_omitted:
                yield "", f"({term.n_omitted} more)", "", "", "", ""


def summarise(
    estimator: Any,
    feature_names: Sequence[str] | None,
    max_features: int | None,
    outputs: list[str],
) -> Summary:
    """Gather the figures of a fitted regressor or classifier."""
    fitted: Fitted = estimator._fitted
    if max_features is not None:
        check_number(max_features, "max_features", Integral, min_val=1)
    names, model = column_names(estimator, feature_names), fitted.model
    encoding, encoded_names = fitted.encoding, fitted.encoded_names(names)
    directions, errors = centred(encoding, model.main.directions), centred_std(fitted)
    original, written = directions / encoding.scale, labels(encoding, encoded_names)
    variances, terms = encoding.variances(model.main.directions), []
    for j, shape in enumerate(shapes(fitted)):
        direction = directions[j] * (shape != "flat")
        figures = np.column_stack([direction, errors[j], original[j]]).tolist()
        weights, texts = [], []
        for k in _leading(variances[j], max_features):
            sizes = np.abs(direction) * (encoding.source == k)
            for e in _leading(sizes, max_features and MAX_LEVELS):
                per = unit(encoding, e, timed=k in fitted.times)
                weights.append(Weight._make([encoded_names[e], *figures[e], per]))
                texts.append(written[e])
        importance, dof = float(fitted.term_shares[j]), float(fitted.term_dof[j])
        loadings = model.main.loadings[j].copy()
        n_omitted = int(np.count_nonzero(direction)) - len(weights)
        listed = weights, n_omitted, texts
        projection = " ".join(formula(encoding, direction, written))
        terms.append(Term(importance, dof, shape, loadings, *listed, projection))
    loss = getattr(estimator, "loss", "log_loss")
    # Adding one number to every class's logit changes nothing.
    n_intercepts = len(model.intercept) - (fitted.link == "softmax")
    shares, held_out = fitted.feature_importances, fitted.held_out
    detailed = _leading(detail_shares(fitted), max_features)
    significant = _leading(shares * (pvalues(fitted) < LEVEL), None)
    return Summary(
        estimator=type(estimator).__name__,
        loss=f"quantile {estimator.quantile:g}" if loss == "quantile" else loss,
        n_rows=fitted.n_rows,
        dof=float(n_intercepts + fitted.term_dof.sum()),
        explained=fitted.explained,
        held_out=None if held_out is None else HeldOut(*held_out.tolist()),
        found=[
            Finding(kind, size, names[k] if k >= 0 else None, share)
            for kind, size, k, share in fitted.found
        ],
        detail_importance=fitted.detail_importance,
        detail_columns=[names[k] for k in detailed],
        significant=[names[k] for k in significant],
        outputs=outputs,
        intercept=model.intercept.copy(),
        columns=[(names[k], float(shares[k])) for k in _leading(shares, max_features)],
        terms=terms,
    )


def _percent(share: float) -> str:
    return "<0.1%" if share < 0.001 else f"{share:.1%}"


def _lines(text: str) -> list[str]:
    """Wrap a text, but never after a sign."""
    glued = text.replace("+ ", "+\xa0").replace("- ", "-\xa0")
    lines = textwrap.wrap(glued, WIDTH, break_long_words=False, break_on_hyphens=False)
    return [line.replace("\xa0", " ") for line in lines]


def _listed(names: list[str]) -> str:
    more = f" and {len(names) - MAX_NAMES} more" if names[MAX_NAMES:] else ""
    return ", ".join(names[:MAX_NAMES]) + more or "no single column"


def _leading(sizes: Array, count: int | None) -> list[int]:
    """Return the positions of up to `count` positive sizes, largest first."""
    order = np.argsort(-sizes, kind="stable")[:count]
    return order[sizes[order] > 0].tolist()
