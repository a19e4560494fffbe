"""Build the ONNX graph of a fitted estimator.

No tensor is wider than the cells, the terms or the outputs, whatever the number of
categories or segments. None has an axis of terms and one of outputs.
"""

import json
from collections.abc import Callable
from functools import partial, reduce

import numpy as np
from onnx import ModelProto, helper

from ..._model.encoding import Categories
from ..._model.parts.detail import DetailPlan
from ..._model.parts.ridges import RidgePlan
from ..._model.plan import Lookup, Sums, cast
from ..._model.times import zone_of
from ..._tables.names import column_names
from ..._utils.arrays import Array
from .._dtypes import least_probability
from .._estimators import Estimator
from .._plan import Plan, fit_of, make_plan
from ..json.scalars import write_categories
from .nodes import Graph
from .sums import Keys, add_up, read

#: Old enough for most runtimes, and our operators have kept their meaning since.
OPSET = 13


def build(
    model: Estimator,
    dtype: np.dtype,
    *,
    in_pipeline: bool = False,
    scores: bool = False,
) -> ModelProto:
    """Return the model's graph.

    `in_pipeline`, categories come as their values and labels go as skl2onnx's types.
    With `scores`, a classifier gives its logits in place of its probabilities.
    """
    plan, g, names = make_plan(model, dtype), Graph(dtype), column_names(model)
    categories, times = fit_of(model).categories, fit_of(model).times
    keys = _keys(plan, categories, names, dtype) if in_pipeline else None
    cells, rows = read(g, plan.inputs, keys)
    values = [EMITTERS[type(part)](g, part, cells, rows) for part in plan.parts]
    eta = reduce(partial(g, "Add"), values)
    if plan.binary:
        eta = g("Concat", g("Mul", eta, 0), eta, axis=1)
    eta, shape = g("Add", eta, plan.intercept), [None, len(plan.intercept)]
    if plan.link == "softmax":
        labels = _labels(model.classes_, in_pipeline)
        probabilities = g("Max", g("Softmax", eta, axis=1), least_probability(dtype))
        merit = eta if plan.costs is None else g("MatMul", probabilities, -plan.costs)
        g("Gather", labels, g("ArgMax", merit, axis=1, keepdims=0), name="label")
        if scores and plan.binary:  # skl2onnx has the log odds of each class.
            eta = g("MatMul", eta, np.array([[1, -1], [-1, 1]], dtype))
        g("Identity", eta if scores else probabilities, name="probabilities")
        label_type = helper.np_dtype_to_tensor_dtype(labels.dtype)
        outputs = [("label", label_type, shape[:1]), ("probabilities", g.type, shape)]
    else:
        g("Exp" if plan.link == "log" else "Identity", eta, name="variable")
        outputs = [("variable", g.type, shape)]
    graph = helper.make_graph(
        g.nodes,
        type(model).__name__,
        [helper.make_tensor_value_info("X", g.type, [None, len(names)])],
        [helper.make_tensor_value_info(*output) for output in outputs],
        g.constants,
    )
    proto = helper.make_model_gen_version(
        graph,
        opset_imports=[helper.make_opsetid("", OPSET)],
        producer_name="projection_pursuit",
    )
    metadata = {
        "feature_names": names,
        "categories": write_categories(categories),
        "zones": [zone_of(times.get(k)) for k in range(len(names))],
    }
    helper.set_model_props(proto, {k: json.dumps(v) for k, v in metadata.items()})
    return proto


def _keys(
    plan: Plan, categories: Categories, names: list[str], dtype: np.dtype
) -> Keys:
    keys = {}
    for k in plan.inputs.columns(Lookup):
        if any(isinstance(level, str) for level in categories[k] or ()):
            raise ValueError(
                f"Column {names[k]!r} has categories of text, but skl2onnx passes numbers. "
                "Put an OrdinalEncoder before the estimator, or export the estimator "
                "alone with projection_pursuit.export.to_onnx."
            )
        values = np.array(categories[k], dtype=float)
        cast(values[np.isfinite(values)], dtype)  # None may turn into an infinity.
        keys[k] = values.astype(dtype)
        if not np.diff(keys[k]).all():
            raise ValueError(
                f"Column {names[k]!r} has categories that {dtype} cannot tell apart."
            )
    return keys


def _ridge_terms(g: Graph, curves: RidgePlan, cells: str, rows: list[str]) -> str:
    sums, trends, boxed = curves.sums, curves.trends, cells
    if trends and sums.weight is not None:
        boxed = g.clip(cells, *trends.box)
    z = add_up(g, sums, boxed, rows)
    held = g.clip(z, curves.low, curves.high)
    count = np.array(list(map(len, curves.pieces)), dtype=np.int64)
    inside, segment, t = g.locate(held, count)
    piece = g("Add", segment, count.cumsum() - count)
    highest, *lower = cast(np.vstack(curves.pieces), g.dtype).T[::-1]
    value, slope = g("Gather", highest, piece), g("Mul", t, 0)
    for coefficients in lower:
        slope = g("Add", g("Mul", slope, t), value)
        value = g("Add", g("Mul", value, t), g("Gather", coefficients, piece))
    value = g("Add", value, g("Mul", slope, g("Sub", held, inside)))
    if trends:
        excess = g("Sub", z, held)
        if sums.weight is not None:
            excess = g("Add", excess, g("MatMul", g("Sub", cells, boxed), sums.weight))
        excess = g.clip(excess, -trends.reach, trends.reach)
        value = g("Add", value, g("Mul", excess, trends.trend))
    return g("MatMul", value, curves.loading)


def _ranks(g: Graph, detail: DetailPlan, cells: str) -> str:
    knots, ranks = detail.knots, detail.ranks
    v = g("Gather", cells, detail.cell.astype(np.int64), axis=1)
    v, table = g.clip(v, knots[:, 0], knots[:, -1]), g.constant(knots.ravel())
    first = np.arange(0, knots.size, knots.shape[1], dtype=np.int64)
    knot = g.search(v, table, first, first + knots.shape[1] - 1)
    spans, rises = (np.diff(a, append=a[:, -1:]).ravel() for a in (knots, ranks))
    past = g("Sub", v, g("Gather", table, knot))
    t = g("Div", past, g("Gather", np.where(spans > 0, spans, 1), knot))
    rise = g("Mul", t, g("Gather", rises, knot))
    return g("Add", g("Gather", ranks.ravel(), knot), rise)


def _detail(g: Graph, detail: DetailPlan, cells: str, rows: list[str]) -> str:
    n_terms, n_outputs, n_points = detail.curves.shape
    ranks = _ranks(g, detail, cells) if len(detail.cell) else ""
    _, point, t = g.locate(add_up(g, detail.sums, ranks, rows), n_points - 1)
    first = n_points * np.arange(n_terms, dtype=np.int64)
    points = g("Concat", g("Add", point, first), g("Add", point, first + 1), axis=1)
    shares, sums = g("Concat", g("Sub", 1, t), t, axis=1), []
    for k in range(n_outputs):
        values = g("Gather", g("Cast", detail.curves[:, k].ravel(), to=g.type), points)
        sums.append(g("ReduceSum", g("Mul", values, shares), np.array([1], np.int64)))
    return g("Mul", g("Concat", *sums, axis=1), detail.gain)


#: For each type of a part's plan, the nodes that give its value (rows, outputs).
EMITTERS: dict[type, Callable[..., str]] = {
    Sums: add_up,
    RidgePlan: _ridge_terms,
    DetailPlan: _detail,
}


def _labels(classes: Array, in_pipeline: bool) -> Array:
    if classes.dtype.kind not in "biuf":
        return np.array([str(label) for label in classes], dtype=object)
    if not in_pipeline:
        return classes
    if not all(-(2**63) <= label < 2**63 for label in classes.tolist()):
        raise ValueError("Under skl2onnx, labels that are numbers must fit in int64.")
    return classes.astype(np.int64)
