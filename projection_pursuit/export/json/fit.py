"""The record of a fit as JSON.

Kernels do not check their indices, so every shape and index is checked here.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from ..._explore.projection import Projection
from ..._model.doubt import Slopes
from ..._model.encoding import Categories, Encoding
from ..._model.fitted import KINDS_FOUND, Fitted, Found, Sweep
from ..._model.intervals import SCORES, Errors
from ..._model.kinds.base import Category
from ..._model.links import LINKS
from ..._model.novelty import Novelty
from ..._model.predictor import Model
from ..._model.times import KINDS, ZONED, Times, Zoned, zone_of
from ..._tables.times import named_zone
from ..._transformer import ProjectionPursuitTransformer
from ..._utils.arrays import Array
from ..._utils.fields import OF_X, OF_Y, UNITLESS, Field, Node, write_arrays
from .scalars import read_scalar, write_categories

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
SLOPES = {
    "weights": Field("outputs encoded", packed=True, most=OF_Y),
    "std": Field("outputs", most=OF_Y),
    "modes": Field("encoded slope_modes", "float32", packed=True),
}
MEASURES = {
    "mean_reasons": Field("columns outputs", most=OF_Y),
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
FOUND = {"size": Field("", "int64"), "column": Field("", "int64"), "share": Field("")}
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
        "stages": [stage.write() for stage in fitted.stages],
        **write_arrays(fitted, MEASURES | SCALARS),
        **(
            {"held_out": None}
            if fitted.held_out is None
            else write_arrays(fitted, HELD_OUT)
        ),
        "found": [{"kind": f.kind} | write_arrays(f, FOUND) for f in fitted.found],
        "history": [write_arrays(sweep, SWEEP) for sweep in fitted.history],
        "errors": fitted.errors and write_arrays(fitted.errors, ERRORS),
        "slopes": fitted.slopes and write_arrays(fitted.slopes, SLOPES),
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
        Model.read(stage, encoding, sizes) for stage in node["stages"].entries()
    )
    history = tuple(Sweep(**_scalars(s, SWEEP)) for s in node["history"].entries())
    node["stages"].require(len(stages), "not be empty")
    node["history"].require(len(history), "not be empty")
    node["stages"].require(
        stages[-1].main.posterior is not None, "end with a posterior"
    )
    sizes["terms"] = len(stages[-1].main.loadings)
    for stage in stages:
        _try_out(node, encoding, stage.eta, LINKS[link].mean)
    errors, slopes, held_out = node["errors"], node["slopes"], node["held_out"]
    return Fitted(
        categories=categories,
        times=times,
        encoding=encoding,
        stages=stages,
        link=link,
        single_output=single_output,
        errors=None if errors.value is None else Errors(**errors.arrays(ERRORS, sizes)),
        slopes=None if slopes.value is None else Slopes(**slopes.arrays(SLOPES, sizes)),
        history=history,
        found=tuple(_read_found(f, n_columns) for f in node["found"].entries()),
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
    numbers = encoding.numbers
    cells = np.tile([np.nan, 0, 0, 0], (len(encoding.n_categories), 1))
    low = np.maximum(numbers.low, numbers.fence_low)
    high = np.minimum(numbers.high, numbers.fence_high)
    cells[numbers.source, 2:] = np.nan_to_num(np.c_[low, high], posinf=0, neginf=0)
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
        "encoding": fitted.encoding.write(),
    }


def _read_columns(
    node: Node, sizes: dict[str, int]
) -> tuple[Categories, Times, Encoding]:
    categories = tuple(map(_read_levels, node["categories"].entries(sizes["columns"])))
    encoding = Encoding.read(node["encoding"], categories, sizes)
    return categories, _read_times(node, categories), encoding


def _scalars(node: Node, fields: dict[str, Field]) -> dict[str, Any]:
    return {key: array.item() for key, array in node.arrays(fields, {}).items()}


def _read_found(node: Node, n_columns: int) -> Found:
    found = Found(node["kind"].option(*KINDS_FOUND), **_scalars(node, FOUND))
    node["column"].require(-1 <= found.column < n_columns, "be -1 or an input column")
    return found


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


def _read_novelty(node: Node, sizes: dict[str, int]) -> Novelty | None:
    if node.value is None:
        return None
    novelty = Novelty(**node.arrays(NOVELTY, sizes))
    node["radius"].require(novelty.radius > 0, "be positive")
    return novelty
