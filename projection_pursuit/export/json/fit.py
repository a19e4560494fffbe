"""The record of a fit as JSON.

Kernels do not check their indices, so every shape and index is checked here.
"""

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
from ..._model.novelty import Novelty
from ..._model.posterior import Posterior
from ..._model.predictor import Model
from ..._model.times import KINDS, Times
from ..._transformer import ProjectionPursuitTransformer
from .fields import Field, Node, write_arrays
from .scalars import read_scalar, write_categories

ENCODING = {
    "source": Field("encoded", "int64"),
    "kind": Field("encoded", "int64"),
    "slots": Field("categories", "int64"),
    "fence_low": Field("encoded", null=-np.inf),
    "fence_high": Field("encoded", null=np.inf),
    "low": Field("encoded", null=-np.inf),
    "high": Field("encoded", null=np.inf),
    "origin": Field("encoded"),
    "width": Field("encoded"),
    "period": Field("encoded"),
    "harmonic": Field("encoded", "int64"),
    "mean": Field("encoded"),
    "scale": Field("encoded", null=np.inf),
}
LEVEL_SCORES = {"scores": Field("level_scores")}
STAGE = {
    "intercept": Field("outputs"),
    "directions": Field("terms encoded"),
    "grids": Field("terms ends"),
    "bounds": Field("terms ends"),
    "offsets": Field("offsets", "int64"),
    "pieces": Field("segments order"),
    "trends": Field("terms"),
    "reach": Field("terms"),
    "box": Field("encoded ends", null=(-np.inf, np.inf)),
    "loadings": Field("terms outputs"),
}
DETAIL = {
    "columns": Field("used", "int64"),
    "knots": Field("used rank_knots", packed=True),
    "ranks": Field("used rank_knots", packed=True),
    "weights": Field("small_terms used", "float32", packed=True),
    "bias": Field("small_terms", "float32", packed=True),
    "curves": Field("small_terms outputs points", "float32", packed=True),
    "gain": Field("outputs"),
    "intercept": Field("outputs"),
    "std": Field("outputs"),
}
SHARE = {"share": Field("")}
POSTERIOR = {
    "intercept": Field("outputs modes", packed=True),
    "directions": Field("terms encoded modes", "float32", packed=True),
    "pieces": Field("segments order modes", "float32", packed=True),
    "loadings": Field("terms outputs modes", packed=True),
}
ERRORS = {
    "noise": Field("outputs"),
    "knots": Field("outputs knots"),
    "spreads": Field("outputs knots"),
    "quantiles": Field("outputs scores"),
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
    "centre": Field("columns"),
    "radius": Field("columns", null=np.inf),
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
    model.index_values_ = node["index_values"].array(Field("components"), sizes)
    model._ranking = ranking = node["ranking"].array(Field("components", "intp"), sizes)
    model.n_iter_ = node["n_iter"].of(int)
    node["ranking"].require(
        np.sort(ranking) == np.arange(len(ranking)), "number the components from 0"
    )


def _write_columns(fitted: Fitted | Projection) -> dict[str, Any]:
    return {
        "categories": write_categories(fitted.categories),
        "times": [fitted.times.get(k) for k in range(len(fitted.categories))],
        "encoding": write_arrays(fitted.encoding, ENCODING | LEVEL_SCORES),
    }


def _read_columns(
    node: Node, sizes: dict[str, int]
) -> tuple[Categories, Times, Encoding]:
    categories = tuple(map(_read_levels, node["categories"].entries(sizes["columns"])))
    encoding = _read_encoding(node["encoding"], categories, sizes)
    return categories, _read_times(node["times"], categories), encoding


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
    kinds = enumerate(node.entries(len(categories)))
    times = {k: kind.option(*KINDS) for k, kind in kinds if kind.value is not None}
    node.require(
        all(categories[k] is None for k in times), "be null for a column of categories"
    )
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
