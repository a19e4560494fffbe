"""The record of a fit as JSON.

Kernels do not check their indices, so every shape and index is checked here.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from ..._explore.projection import Projection
from ..._model.detail import Detail
from ..._model.encoding import (
    CYCLE,
    GAP,
    LEVEL,
    NUMBER,
    SCORE,
    Categories,
    Category,
    Encoding,
)
from ..._model.fitted import Fitted, Sweep
from ..._model.intervals import SCORES, Errors
from ..._model.links import LINKS
from ..._model.novelty import Novelty
from ..._model.posterior import Posterior
from ..._model.predictor import Model
from ..._model.times import KINDS, ZONED, Times, Zoned, zone_of
from ..._tables.times import named_zone
from ..._transformer import ProjectionPursuitTransformer
from ..._utils.arrays import Array
from .fields import UNITLESS, Field, Node, write_arrays
from .scalars import read_scalar, write_categories

#: The greatest magnitudes of numbers in the units of a column, and of the target.
OF_X, OF_Y = float(np.finfo(float).max), 1e300

ENCODING = {
    "source": Field("encoded", "int64"),
    "kind": Field("encoded", "int64"),
    "slots": Field("categories", "int64"),
    "fence_low": Field("encoded", null=-np.inf, most=OF_X),
    "fence_high": Field("encoded", null=np.inf, most=OF_X),
    "low": Field("encoded", null=-np.inf, most=OF_X),
    "high": Field("encoded", null=np.inf, most=OF_X),
    "origin": Field("encoded", most=OF_X),
    "width": Field("encoded", most=OF_X),
    "period": Field("encoded", most=OF_X),
    "harmonic": Field("encoded", "int64"),
    "mean": Field("encoded", most=OF_X),
    "scale": Field("encoded", null=np.inf, most=OF_X),
}
LEVEL_SCORES = {"scores": Field("level_scores")}
STAGE = {
    "intercept": Field("outputs", most=OF_Y),
    "directions": Field("terms encoded"),
    "grids": Field("terms ends"),
    "bounds": Field("terms ends"),
    "offsets": Field("offsets", "int64"),
    "pieces": Field("segments order"),
    "trends": Field("terms"),
    "reach": Field("terms"),
    "box": Field("encoded ends", null=(-np.inf, np.inf)),
    "loadings": Field("terms outputs", most=OF_Y),
}
DETAIL = {
    "columns": Field("used", "int64"),
    "knots": Field("used rank_knots", packed=True),
    "ranks": Field("used rank_knots", packed=True),
    "weights": Field("small_terms used", "float32", packed=True),
    "bias": Field("small_terms", "float32", packed=True),
    "curves": Field("small_terms outputs points", "float32", packed=True),
    "gain": Field("outputs", most=OF_Y),
    "intercept": Field("outputs", most=OF_Y),
    "std": Field("outputs", most=OF_Y),
}
SHARE = {"share": Field("")}
POSTERIOR = {
    "intercept": Field("outputs modes", packed=True, most=OF_Y),
    "directions": Field("terms encoded modes", "float32", packed=True),
    "pieces": Field("segments order modes", "float32", packed=True),
    "loadings": Field("terms outputs modes", packed=True, most=OF_Y),
}
ERRORS = {
    "noise": Field("outputs", most=OF_Y),
    "knots": Field("outputs knots", most=OF_Y),
    "spreads": Field("outputs knots", most=OF_Y),
    "quantiles": Field("outputs scores", most=OF_Y),
    "power": Field("outputs"),
    "zero_odds": Field("outputs knots"),
    "directions": Field("outputs factors encoded"),
    "places": Field("outputs factors knots"),
    "factors": Field("outputs factors knots"),
    "nonnegative": Field("outputs", "int64"),
    "whole": Field("outputs", "int64"),
}
NOVELTY = {
    "whitening": Field("encoded run", "float32", packed=True),
    "centre": Field("columns", most=OF_X),
    "radius": Field("columns", null=np.inf, most=OF_X),
    "complete": Field("columns", "int64"),
}
MEASURES = {
    "term_importances": Field("terms"),
    "term_dof": Field("terms"),
    "feature_importances": Field("columns"),
}
SCALARS = {
    "n_rows": Field("", "int64"),
    "explained": Field(""),
    "detail_importance": Field(""),
}
HELD_OUT = {"held_out": Field("models")}
SWEEP = {
    "n_terms": Field("", "int64"),
    "n_rows": Field("", "int64"),
    "best_score": Field(""),
}
PROJECTION = {
    "directions": Field("components encoded"),
    "loadings": Field("components encoded"),
}


def write_fitted(fitted: Fitted) -> dict[str, Any]:
    """Return the fit of a regressor or classifier in JSON's own types."""
    return {
        "link": fitted.link,
        "single_output": fitted.single_output,
        **_write_columns(fitted),
        "stages": list(map(_write_stage, fitted.stages)),
        **write_arrays(fitted, MEASURES | SCALARS),
        **(
            {"held_out": None}
            if fitted.held_out is None
            else write_arrays(fitted, HELD_OUT)
        ),
        "history": [write_arrays(sweep, SWEEP) for sweep in fitted.history],
        "errors": fitted.errors and write_arrays(fitted.errors, ERRORS),
        "posterior": write_arrays(fitted.posterior, POSTERIOR),
        "novelty": fitted.novelty and write_arrays(fitted.novelty, NOVELTY),
        "target_names": list(fitted.target_names),
    }


def read_fitted(node: Node, n_columns: int, n_classes: int | None) -> Fitted:
    """Undo `write_fitted`. A regressor has no `n_classes`."""
    sizes = {"columns": n_columns, "ends": 2, "scores": len(SCORES), "models": 3}
    single_output = node["single_output"].of(bool)
    if n_classes is None:
        link = node["link"].option("identity", "log")
    else:
        link = node["link"].option("logit" if n_classes == 2 else "softmax")
        node["single_output"].require(
            single_output == (n_classes == 2), "be true just for two classes"
        )
        sizes["outputs"] = n_classes
    if single_output:
        sizes["outputs"] = 1

    categories, times, encoding = _read_columns(node, sizes)
    stages = tuple(
        _read_stage(stage, encoding, sizes) for stage in node["stages"].entries()
    )
    history = tuple(Sweep(**_scalars(s, SWEEP)) for s in node["history"].entries())
    node["stages"].require(len(stages), "not be empty")
    node["history"].require(len(history), "not be empty")
    for stage in stages:
        _try_out(node, encoding, stage.eta, LINKS[link].mean)
    errors, held_out = node["errors"], node["held_out"]
    return Fitted(
        categories=categories,
        times=times,
        encoding=encoding,
        stages=stages,
        link=link,
        single_output=single_output,
        posterior=Posterior(**node["posterior"].arrays(POSTERIOR, sizes)),
        errors=None if errors.value is None else Errors(**errors.arrays(ERRORS, sizes)),
        history=history,
        novelty=_read_novelty(node["novelty"], sizes),
        target_names=tuple(name.of(str) for name in node["target_names"].entries()),
        held_out=None
        if held_out.value is None
        else held_out.array(HELD_OUT["held_out"], sizes),
        **node.arrays(MEASURES, sizes),
        **_scalars(node, SCALARS),
    )


def write_views(model: ProjectionPursuitTransformer) -> dict[str, Any]:
    """Return the fit of a transformer in JSON's own types."""
    projection = model._projection
    return {
        **_write_columns(projection),
        **write_arrays(projection, PROJECTION),
        "index_values": model.index_values_.tolist(),
        "ranking": model._ranking.tolist(),
        "n_iter": int(model.n_iter_),
    }


def read_views(node: Node, model: ProjectionPursuitTransformer) -> None:
    """Undo `write_views`, into `model`."""
    sizes = {"columns": model.n_features_in_}
    model._projection = Projection(
        *_read_columns(node, sizes), **node.arrays(PROJECTION, sizes)
    )
    _try_out(node, model._projection.encoding, model._projection.directions.dot)
    model.index_values_ = node["index_values"].array(Field("components"), sizes)
    model._ranking = ranking = node["ranking"].array(Field("components", "intp"), sizes)
    model.n_iter_ = node["n_iter"].of(int)
    node["ranking"].require(
        np.sort(ranking) == np.arange(len(ranking)), "number the components from 0"
    )


def _try_out(node: Node, encoding: Encoding, *steps: Callable[[Array], Array]) -> None:
    """Refuse numbers that overflow together, in `steps` from rows of extreme cells."""
    cells = np.tile([np.nan, 0, 0, 0], (len(encoding.offsets) - 1, 1))
    low = np.maximum(encoding.low, encoding.fence_low)
    high = np.minimum(encoding.high, encoding.fence_high)
    cells[encoding.source, 2:] = np.nan_to_num(np.c_[low, high], posinf=0, neginf=0)
    with np.errstate(all="ignore"):
        values = encoding.encode(cells)
        node.require(np.abs(values) <= UNITLESS, "give finite predictions")
        for step in steps:
            values = step(values)
            node.require(np.isfinite(values), "give finite predictions")


def _write_columns(fitted: Fitted | Projection) -> dict[str, Any]:
    kinds = [fitted.times.get(k) for k in range(len(fitted.categories))]
    return {
        "categories": write_categories(fitted.categories),
        "times": kinds,
        "zones": list(map(zone_of, kinds)),
        "encoding": write_arrays(fitted.encoding, ENCODING | LEVEL_SCORES),
    }


def _read_columns(
    node: Node, sizes: dict[str, int]
) -> tuple[Categories, Times, Encoding]:
    categories = tuple(map(_read_levels, node["categories"].entries(sizes["columns"])))
    encoding = _read_encoding(node["encoding"], categories, sizes)
    return categories, _read_times(node, categories), encoding


def _write_stage(stage: Model) -> dict[str, Any]:
    detail = stage.detail and write_arrays(stage.detail, DETAIL | SHARE)
    return write_arrays(stage, STAGE) | {"detail": detail}


def _scalars(node: Node, fields: dict[str, Field]) -> dict[str, Any]:
    return {key: array.item() for key, array in node.arrays(fields, {}).items()}


def _read_levels(node: Node) -> tuple[Category, ...] | None:
    if node.value is None:
        return None
    levels = tuple(
        read_scalar(level, str, bool, int, float) for level in node.entries()
    )
    node.require(
        len({isinstance(level, str) for level in levels}) < 2,
        "not mix text and numbers",
    )
    node.require(levels == tuple(sorted(set(levels))), "be sorted and distinct")
    return levels


def _read_times(node: Node, categories: Categories) -> Times:
    kinds = enumerate(node["times"].entries(len(categories)))
    times = {k: kind.option(*KINDS) for k, kind in kinds if kind.value is not None}
    node["times"].require(
        all(categories[k] is None for k in times), "be null for a column of categories"
    )
    for k, zone in enumerate(node["zones"].entries(len(categories))):
        if times.get(k) == ZONED:
            zone.require(bool(named_zone(zone.of(str))), "name a known time zone")
            times[k] = Zoned.at(zone.value)
    return times


def _read_encoding(
    node: Node, categories: Categories, sizes: dict[str, int]
) -> Encoding:
    counts = np.array([len(levels or ()) for levels in categories], dtype=np.int64)
    sizes["categories"] = int(counts.sum())
    arrays = node.arrays(ENCODING, sizes)
    source, kind, slots = arrays["source"], arrays["kind"], arrays["slots"]
    columns = np.arange(len(counts))
    node["source"].require(
        np.array_equal(np.unique(source), columns) and (np.diff(source) >= 0).all(),
        "go through the input columns in order",
    )
    node["kind"].require(
        (kind == GAP)
        | np.where(
            counts[source],
            np.isin(kind, (LEVEL, SCORE)),
            np.isin(kind, (NUMBER, CYCLE)),
        ),
        "be 2, or else 1 or 3 for a column with categories and 0 or 4 for one without",
    )
    sizes["level_scores"] = int(counts[source[kind == SCORE]].sum())
    arrays |= node.arrays(LEVEL_SCORES, sizes)
    encoding = Encoding(offsets=np.append(0, counts.cumsum()), **arrays)
    owners = np.where(kind == LEVEL, source, -1)
    node["slots"].require(
        ((slots >= -1) & (slots < len(source))).all()
        and ((slots == -1) | (owners[slots] == columns.repeat(counts))).all(),
        "be -1 or a level of the category's own column",
    )
    node["period"].require(
        np.sign(encoding.period) == (kind == CYCLE),
        "be positive for a wave, and else 0",
    )
    node["harmonic"].require(
        (encoding.harmonic != 0) == (kind == CYCLE), "be 0 unless it is of a wave"
    )
    node["scale"].require(encoding.scale > 0, "be positive")
    node["width"].require(encoding.width >= 0, "not be negative")
    node["low"].require(encoding.low <= encoding.high, "not be above high")
    return encoding


def _read_stage(node: Node, encoding: Encoding, sizes: dict[str, int]) -> Model:
    # Each stage has these of its own. Those of the last stay, for the posterior.
    for axis in "terms", "offsets", "segments", "order":
        sizes.pop(axis, None)
    detail = _read_detail(node["detail"], dict(sizes))
    stage = Model(**node.arrays(STAGE, sizes), detail=detail)
    offsets = stage.offsets
    node["offsets"].require(
        len(offsets) == sizes["terms"] + 1
        and (offsets[0], offsets[-1]) == (0, sizes["segments"])
        and (offsets[:-1] < offsets[1:]).all(),
        "rise from 0 to the number of segments, in a step for each term",
    )
    node["reach"].require(stage.reach >= 0, "not be negative")
    node["box"].require(stage.box[:, 0] <= stage.box[:, 1], "be in order")
    flags_and_scores = np.isin(encoding.kind, (LEVEL, GAP, SCORE))
    node["box"].require(np.isinf(stage.box[flags_and_scores]), "limit numbers only")
    node["grids"].require(stage.grids[:, 1] > 0, "have positive spans")
    node["bounds"].require(stage.bounds[:, 0] <= stage.bounds[:, 1], "be in order")
    return stage


def _read_novelty(node: Node, sizes: dict[str, int]) -> Novelty | None:
    if node.value is None:
        return None
    novelty = Novelty(**node.arrays(NOVELTY, sizes))
    node["radius"].require(novelty.radius > 0, "be positive")
    return novelty


def _read_detail(node: Node, sizes: dict[str, int]) -> Detail | None:
    if node.value is None:
        return None
    detail = Detail(**node.arrays(DETAIL, sizes), **_scalars(node, SHARE))
    node["columns"].require(
        (detail.columns >= 0) & (detail.columns < sizes["encoded"]),
        "be encoded columns",
    )
    node["columns"].require(len(set(detail.columns)) == sizes["used"], "be distinct")
    knots, ranks = detail.knots, detail.ranks
    node["knots"].require(knots[:, :-1] <= knots[:, 1:], "not fall")
    node["ranks"].require(
        (knots[:, :-1] < knots[:, 1:]) | (ranks[:, :-1] == ranks[:, 1:]),
        "be equal at equal knots",
    )
    # The kernel finds a position's point in single precision.
    node["curves"].require(2 <= sizes["points"] <= 2**24, "have 2 to 2**24 points")
    node["std"].require(detail.std >= 0, "not be negative")
    return detail
