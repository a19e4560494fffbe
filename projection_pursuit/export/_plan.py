"""A fitted estimator as the few tables that C and ONNX compute with."""

from typing import NamedTuple

import numpy as np

from .._classifier import ProjectionPursuitClassifier
from .._core.terms.smoothers import subdivision
from .._explore.projection import Projection
from .._model.detail import Detail
from .._model.encoding import CYCLE, NUMBER, Categories, Encoding
from .._model.fitted import Fitted
from .._model.predictor import Model
from .._model.times import Times
from .._tables.names import column_names
from .._transformer import ProjectionPursuitTransformer
from .._utils.arrays import Array
from ._dtypes import cast, cast_limits
from ._estimators import Estimator, check_model
from ._inputs import Inputs, Reader, Sums


class Trends(NamedTuple):
    """What goes on beyond the data. Curves see the cells clipped to the box."""

    box: Array  # (2, cells)
    trend: Array  # for each segment's length
    reach: Array


class Curves(NamedTuple):
    """The map from positions on the terms' grids, in segments, to eta."""

    low: Array
    high: Array
    pieces: list[Array]  # each (segments, order), in double precision whatever the type
    loading: Array  # (terms, outputs)
    intercept: Array
    trends: Trends | None


class SmallTerms(NamedTuple):
    """The detail's own terms, whose `sums` weigh the ranks of some cells."""

    cell: Array
    knots: Array  # (ranked cells, knots)
    ranks: Array
    sums: Sums
    curves: Array  # (terms, outputs, points), in single precision whatever the type
    gain: Array  # (outputs,), which are the last of eta's


class Plan(NamedTuple):
    """All that an export computes. Two classes have two logits, the first being 0."""

    categories: Categories
    times: Times
    inputs: Inputs
    sums: Sums
    curves: Curves | None = None
    detail: SmallTerms | None = None
    link: str = "identity"  # or "log" or "softmax"
    costs: Array | None = None

    @property
    def n_outputs(self) -> int:
        """The width of a row of predictions."""
        return len(self.curves.intercept if self.curves else self.sums.bias)


def make_plan(model: Estimator, dtype: np.dtype) -> Plan:
    """Return the tables of a fitted estimator, in `dtype`."""
    check_model(model)
    if isinstance(model, ProjectionPursuitTransformer):
        views = model._projection
        encoding, weights = views.encoding, views.directions.T
        used = np.count_nonzero(weights, axis=1) > 0
        _check_rounding(views, used, dtype, column_names(model))
        reader = Reader(encoding, used, dtype)
        sums = reader.sums(weights, np.zeros(len(views.directions)))
        return Plan(views.categories, views.times, reader.inputs, sums)

    fitted = model._fitted
    stage, encoding, detail = fitted.model, fitted.encoding, fitted.model.detail
    # Flat terms read nothing.
    weights = stage.directions.T * stage.loadings.any(axis=1)
    used = np.count_nonzero(weights, axis=1) > 0
    if detail:
        used[detail.columns] = True
    _check_rounding(fitted, used, dtype, column_names(model))
    reader = Reader(
        encoding, used, dtype, _centres(encoding, detail) if detail else None
    )
    pieces = [
        _stable(own, dtype) for own in np.split(stage.pieces, stage.offsets[1:-1])
    ]
    density = np.array(list(map(len, pieces))) / stage.grids[:, 1]
    costs = model._costs() if isinstance(model, ProjectionPursuitClassifier) else None
    return Plan(
        fitted.categories,
        fitted.times,
        reader.inputs,
        reader.sums(weights * density, -stage.grids[:, 0] * density),
        _curves(stage, pieces, density, reader, fitted.link == "logit"),
        _small_terms(detail, reader) if detail else None,
        "softmax" if fitted.link == "logit" else fitted.link,
        None if costs is None else cast(costs, dtype),
    )


def _check_rounding(
    fitted: Fitted | Projection, used: Array, dtype: np.dtype, names: list[str]
) -> None:
    """Refuse a type that blurs a time or a cycle by over a thousandth of its length."""
    if dtype != np.float32:
        return
    encoding = fitted.encoding
    is_wave = encoding.kind == CYCLE
    is_time = (encoding.kind == NUMBER) & np.isin(encoding.source, list(fitted.times))
    for e in np.flatnonzero(used & (is_wave | is_time)):
        middle = encoding.mean[e]
        if is_wave[e]:
            middle = (encoding.low[e] + encoding.high[e]) / 2
            length = encoding.period[e] / abs(encoding.harmonic[e])
        elif encoding.width[e] > 0:
            middle, length = encoding.origin[e], encoding.width[e]
        else:
            length = encoding.scale[e]
        if (step := np.spacing(cast(abs(middle), dtype))) > 1e-3 * length:
            raise ValueError(
                f"{dtype} rounds column {names[encoding.source[e]]!r} to {step:g}, which "
                "is too coarse for the model. Use dtype='double'."
            )


def _stable(pieces: Array, dtype: np.dtype) -> Array:
    """Cut up a long polynomial, whose large powers would cancel in single precision."""
    n_segments, order = pieces.shape
    if dtype == np.float64 or n_segments > 1 or not pieces[:, 4:].any():
        return pieces
    return pieces[0] @ subdivision(order, order)


def _curves(
    stage: Model, pieces: list[Array], density: Array, reader: Reader, binary: bool
) -> Curves:
    dtype, eta, trends = (
        reader.dtype,
        np.vstack([stage.loadings, stage.intercept]),
        None,
    )
    if stage.detail:
        pieces = [(1 + stage.detail.share) * own for own in pieces]
        eta[-1] += stage.detail.intercept
    eta = cast(np.hstack([np.zeros_like(eta), eta]) if binary else eta, dtype)
    box = reader.as_cells(stage.box).T
    if np.isfinite(box).any() or stage.reach.any():
        trends = Trends(
            cast_limits(box, dtype),
            cast(stage.trends / density, dtype),
            cast_limits(stage.reach * density, dtype),
        )
    low, high = cast((stage.bounds.T - stage.grids[:, 0]) * density, dtype)
    return Curves(low, high, pieces, eta[:-1], eta[-1], trends)


def _centres(encoding: Encoding, detail: Detail) -> Array:
    """Measure a ranked column from as near to 0 as its knots come.

    Its mean would round away the differences between small cells, which ranks tell apart.
    """
    centres, e = encoding.mean.copy(), detail.columns
    scale = np.where(np.isfinite(encoding.scale[e]), encoding.scale[e], 0)
    centres[e] = np.clip(0, *(centres[e] + scale * detail.knots[:, [0, -1]].T))
    return centres


def _small_terms(detail: Detail, reader: Reader) -> SmallTerms:
    dtype, n_encoded = reader.dtype, len(reader.encoding.source)
    knots, ranks = np.zeros((2, n_encoded, detail.knots.shape[1]))
    weights = np.zeros((n_encoded, len(detail.bias)))
    knots[detail.columns], ranks[detail.columns] = detail.knots, detail.ranks
    weights[detail.columns] = detail.weights.T

    def rank(e: int, values: Array) -> Array:
        return np.interp(values, knots[e], ranks[e])

    bias = detail.bias.astype(float)
    for e in detail.columns[np.isinf(reader.encoding.scale[detail.columns])]:
        bias += rank(e, np.zeros(1)) * weights[e]  # A constant column is not read.
    cell = np.flatnonzero(weights[reader.encoded].any(axis=1))
    ranked = reader.encoded[cell]
    return SmallTerms(
        cell,
        cast(reader.as_cells(knots)[cell], dtype),
        cast(ranks[ranked], dtype),
        reader.with_effects(bias, weights[ranked], weights, rank),
        detail.curves,
        cast(detail.gain, dtype),
    )
