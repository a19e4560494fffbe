"""A fitted estimator as the few tables that C and ONNX compute with.

Scaling is folded into the weights, and a category's levels into one row of effects. A
table that would change nothing is None.
"""

from math import comb
from typing import Any, NamedTuple

import numpy as np

from .._classifier import LEAST_LOG, ProjectionPursuitClassifier
from .._model.encoding import GAP, LEVEL, NUMBER, Categories, Encoding
from .._model.predictor import Model
from .._transformer import ProjectionPursuitTransformer
from .._utils.arrays import Array
from .._utils.validation import check_option
from ._estimators import Estimator, check_model

DTYPES: dict[str, np.dtype] = {
    "double": np.dtype(np.float64),
    "float": np.dtype(np.float32),
}


class Numbers(NamedTuple):
    """Numeric columns. Each adds `weight` times its centred, clipped, warped cell."""

    column: Array
    weight: Array  # (columns, terms)
    centre: Array
    rest: Array | None  # what the type could not hold of the centre
    low: Array | None = None  # from the centre
    high: Array | None = None
    fence_low: Array | None = None
    fence_high: Array | None = None
    width: Array | None = None
    mean: Array | None = None  # of the warped cell


class Gaps(NamedTuple):
    """Columns that add `effect` (columns, terms) when they are missing."""

    column: Array
    effect: Array


class Levels(NamedTuple):
    """Categorical columns. Category i adds row `first + i` of `effect`."""

    column: Array
    first: Array
    size: Array  # the number of categories
    effect: Array  # (categories, terms)


class Sums(NamedTuple):
    """The map from a raw row to one number for each term."""

    bias: Array
    numbers: Numbers | None
    gaps: Gaps | None = None
    levels: Levels | None = None


class Curves(NamedTuple):
    """The map from positions on the terms' grids, in segments, to eta."""

    low: Array
    high: Array
    pieces: Array  # (terms, segments, order), in double precision whatever the type
    loading: Array  # (terms, outputs)
    intercept: Array


class Plan(NamedTuple):
    """All that an export computes. Two classes have two logits, the first being 0."""

    categories: Categories
    sums: Sums
    curves: Curves | None = None
    link: str = "identity"  # or "log" or "softmax"
    costs: Array | None = None

    @property
    def n_outputs(self) -> int:
        """The width of a row of predictions."""
        return len(self.curves.intercept if self.curves else self.sums.bias)


def check_dtype(dtype: str) -> np.dtype:
    """Return the NumPy type of a C type's name."""
    return DTYPES[check_option(dtype, "dtype", DTYPES)]


def cast(values: Any, dtype: np.dtype) -> Array:
    """Round to `dtype`, unless that overflows."""
    if not (np.abs(values) <= np.finfo(dtype).max).all():
        raise ValueError(
            f"The model has numbers beyond the range of {dtype}. Use dtype='double', or "
            "rescale the columns and the target."
        )
    return np.asarray(values, dtype=dtype)


def least_probability(dtype: np.dtype) -> Array:
    """Return the classifier's floor on probabilities, as far as `dtype` can hold it."""
    floor = np.exp(LEAST_LOG)
    return cast(np.maximum(floor, np.finfo(dtype).tiny), dtype)


def _plain_numbers(
    column: Array, weight: Array, centre: Array, dtype: np.dtype
) -> Numbers:
    """Return columns that are only centred, in two steps so that no digit is lost."""
    rounded = cast(centre, dtype)
    rest = cast(centre - rounded, dtype)
    return Numbers(column, cast(weight, dtype), rounded, rest if rest.any() else None)


def _stack_levels(effects: dict[int, Array], dtype: np.dtype) -> Levels | None:
    """Join the effects (categories, terms) of each categorical column."""
    if not effects:
        return None
    count = np.array([len(effect) for effect in effects.values()])
    effect = cast(np.vstack(list(effects.values())), dtype)
    return Levels(np.array(list(effects)), count.cumsum() - count, count, effect)


def make_plan(model: Estimator, dtype: np.dtype) -> Plan:
    """Return the tables of a fitted estimator, in `dtype`."""
    check_model(model)
    if isinstance(model, ProjectionPursuitTransformer):
        views = model._projection
        bias = np.zeros(len(views.directions))
        sums = make_sums(views.encoding, views.directions.T, bias, dtype)
        return Plan(views.categories, sums)

    fitted = model._fitted
    stage, link, costs = fitted.model, fitted.link, None
    pieces = _stable_pieces(stage, dtype)
    start, density = stage.grids[:, 0], pieces.shape[1] / stage.grids[:, 1]
    sums = make_sums(
        fitted.encoding, stage.directions.T * density, -start * density, dtype
    )
    eta = np.vstack([stage.loadings, stage.intercept])
    if link == "logit":
        eta, link = np.hstack([np.zeros_like(eta), eta]), "softmax"
    low, high = cast((stage.bounds.T - start) * density, dtype)
    curves = Curves(low, high, pieces, cast(eta[:-1], dtype), cast(eta[-1], dtype))
    if isinstance(model, ProjectionPursuitClassifier):
        costs = model._costs()
    return Plan(
        fitted.categories,
        sums,
        curves,
        link,
        None if costs is None else cast(costs, dtype),
    )


def _stable_pieces(stage: Model, dtype: np.dtype) -> Array:
    """Cut up a long polynomial, whose large powers would cancel in single precision."""
    n_terms, n_segments, order = stage.pieces.shape
    if dtype == np.float64 or n_segments > 1 or order <= 4:
        return stage.pieces
    # Entry [s, a, b] is the coefficient of t^b in ((s + t) / order)^a.
    powers = range(order)
    shifts = [
        [[comb(a, b) * s ** max(a - b, 0) / order**a for b in powers] for a in powers]
        for s in powers
    ]
    return (stage.pieces[:, None] @ np.array(shifts)).reshape(n_terms, order, order)


def make_sums(
    encoding: Encoding, directions: Array, bias: Array, dtype: np.dtype
) -> Sums:
    """Restate `bias + encoded @ directions` in terms of the raw cells."""
    weights = directions / encoding.scale[:, None]
    centres, used = weights * encoding.mean[:, None], weights.any(axis=1)
    numeric, level, gap = (used & (encoding.kind == k) for k in (NUMBER, LEVEL, GAP))
    effects = {}
    for k in np.unique(encoding.source[level]).tolist():
        slots = encoding.slots_of(k)
        own = np.where(slots[:, None] >= 0, weights[slots], 0)
        effects[k] = own - centres[level & (encoding.source == k)].sum(axis=0)
    return Sums(
        cast(bias - centres[gap].sum(axis=0), dtype),
        _numbers(encoding, weights, numeric, dtype) if numeric.any() else None,
        Gaps(encoding.source[gap], cast(weights[gap], dtype)) if gap.any() else None,
        _stack_levels(effects, dtype),
    )


def _numbers(
    encoding: Encoding, weights: Array, kept: Array, dtype: np.dtype
) -> Numbers:
    width, mean, most = encoding.width[kept], encoding.mean[kept], np.finfo(dtype).max
    centre = np.where(width > 0, encoding.origin[kept], mean)
    ends = np.array([encoding.low[kept], encoding.high[kept]]) - centre
    numbers = _plain_numbers(encoding.source[kept], weights[kept], centre, dtype)
    if np.isfinite(ends).any():
        low, high = cast(ends.clip(-most, most), dtype)
        numbers = numbers._replace(low=low, high=high)
    if width.any():
        numbers = numbers._replace(
            width=cast(width, dtype), mean=cast(mean * (width > 0), dtype)
        )
    fences = np.array([-encoding.fence_low[kept], encoding.fence_high[kept]])
    if np.isfinite(fences).any():
        # Rounded inwards, a fence lets just the same cells through.
        near = cast(fences.clip(-most, most), dtype)
        near = np.where(near > fences, np.nextafter(near, -most), near)
        numbers = numbers._replace(fence_low=-near[0], fence_high=near[1])
    return numbers
