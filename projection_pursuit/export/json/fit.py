"""The record of a fit as JSON.

Kernels do not check their indices, so every shape and index is checked here.
"""

from typing import Any

import numpy as np

from ..._explore.projection import Projection
from ..._model.encoding import GAP, LEVEL, NUMBER, Categories, Category, Encoding
from ..._model.fitted import Fitted, Sweep
from ..._model.intervals import SCORES, Errors
from ..._model.posterior import Posterior
from ..._model.predictor import Model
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
    "mean": Field("encoded"),
    "scale": Field("encoded", null=np.inf),
}
STAGE = {
    "intercept": Field("outputs"),
    "directions": Field("terms encoded"),
    "grids": Field("terms ends"),
    "bounds": Field("terms ends"),
    "pieces": Field("terms segments order"),
    "loadings": Field("terms outputs"),
}
POSTERIOR = {
    "intercept": Field("outputs modes", packed=True),
    "directions": Field("terms encoded modes", "float32", packed=True),
    "pieces": Field("terms segments order modes", "float32", packed=True),
    "loadings": Field("terms outputs modes", packed=True),
}
ERRORS = {
    "noise": Field("outputs"),
    "knots": Field("outputs knots"),
    "spreads": Field("outputs knots"),
    "quantiles": Field("outputs scores"),
}
MEASURES = {
    "term_importances": Field("terms"),
    "term_dof": Field("terms"),
    "feature_importances": Field("columns"),
}
SCALARS = {"n_rows": Field("", "int64"), "explained": Field("")}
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
        "categories": write_categories(fitted.categories),
        "encoding": write_arrays(fitted.encoding, ENCODING),
        "stages": [write_arrays(stage, STAGE) for stage in fitted.stages],
        **write_arrays(fitted, MEASURES | SCALARS),
        "history": [write_arrays(sweep, SWEEP) for sweep in fitted.history],
        "errors": fitted.errors and write_arrays(fitted.errors, ERRORS),
        "posterior": write_arrays(fitted.posterior, POSTERIOR),
    }


def read_fitted(node: Node, n_columns: int, n_classes: int | None) -> Fitted:
    """Undo `write_fitted`. A regressor has no `n_classes`."""
    sizes = {"columns": n_columns, "ends": 2, "scores": len(SCORES)}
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

    categories = tuple(map(_read_levels, node["categories"].entries(n_columns)))
    encoding = _read_encoding(node["encoding"], categories, sizes)
    stages = tuple(_read_stage(stage, sizes) for stage in node["stages"].entries())
    history = tuple(Sweep(**_scalars(s, SWEEP)) for s in node["history"].entries())
    node["stages"].require(len(stages), "not be empty")
    node["history"].require(len(history), "not be empty")
    errors = node["errors"]
    return Fitted(
        categories=categories,
        encoding=encoding,
        stages=stages,
        link=link,
        single_output=single_output,
        posterior=Posterior(**node["posterior"].arrays(POSTERIOR, sizes)),
        errors=None if errors.value is None else Errors(**errors.arrays(ERRORS, sizes)),
        history=history,
        **node.arrays(MEASURES, sizes),
        **_scalars(node, SCALARS),
    )


def write_views(model: ProjectionPursuitTransformer) -> dict[str, Any]:
    """Return the fit of a transformer in JSON's own types."""
    projection = model._projection
    return {
        "categories": write_categories(projection.categories),
        "encoding": write_arrays(projection.encoding, ENCODING),
        **write_arrays(projection, PROJECTION),
        "index_values": model.index_values_.tolist(),
        "ranking": model._ranking.tolist(),
        "n_iter": int(model.n_iter_),
    }


def read_views(node: Node, model: ProjectionPursuitTransformer) -> None:
    """Undo `write_views`, into `model`."""
    sizes = {"columns": model.n_features_in_}
    categories = tuple(map(_read_levels, node["categories"].entries(sizes["columns"])))
    encoding = _read_encoding(node["encoding"], categories, sizes)
    model._projection = Projection(
        categories, encoding, **node.arrays(PROJECTION, sizes)
    )
    model.index_values_ = node["index_values"].array(Field("components"), sizes)
    model._ranking = ranking = node["ranking"].array(Field("components", "intp"), sizes)
    model.n_iter_ = node["n_iter"].of(int)
    node["ranking"].require(
        np.sort(ranking) == np.arange(len(ranking)), "number the components from 0"
    )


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


def _read_encoding(
    node: Node, categories: Categories, sizes: dict[str, int]
) -> Encoding:
    counts = np.array([len(levels or ()) for levels in categories], dtype=np.int64)
    sizes["categories"] = int(counts.sum())
    encoding = Encoding(
        offsets=np.append(0, counts.cumsum()), **node.arrays(ENCODING, sizes)
    )
    source, kind, slots = encoding.source, encoding.kind, encoding.slots
    columns = np.arange(len(counts))
    node["source"].require(
        np.array_equal(np.unique(source), columns) and (np.diff(source) >= 0).all(),
        "go through the input columns in order",
    )
    node["kind"].require(
        (kind == GAP) | (kind == np.where(counts[source], LEVEL, NUMBER)),
        "be 2, or else 1 for a column with categories and 0 for one without",
    )
    owners = np.where(kind == LEVEL, source, -1)
    node["slots"].require(
        ((slots >= -1) & (slots < len(source))).all()
        and ((slots == -1) | (owners[slots] == columns.repeat(counts))).all(),
        "be -1 or a level of the category's own column",
    )
    node["scale"].require(encoding.scale > 0, "be positive")
    node["width"].require(encoding.width >= 0, "not be negative")
    node["low"].require(encoding.low <= encoding.high, "not be above high")
    return encoding


def _read_stage(node: Node, sizes: dict[str, int]) -> Model:
    # Each stage has these of its own. Those of the last stay, for the posterior.
    for axis in "terms", "segments", "order":
        sizes.pop(axis, None)
    stage = Model(**node.arrays(STAGE, sizes))
    node["grids"].require(stage.grids[:, 1] > 0, "have positive spans")
    node["bounds"].require(stage.bounds[:, 0] <= stage.bounds[:, 1], "be in order")
    return stage
