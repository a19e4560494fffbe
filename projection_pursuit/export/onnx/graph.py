"""Build the ONNX graph of a fitted estimator.

No tensor is wider than the input, the terms or the outputs, whatever the number of
categories or segments.
"""

import json
from typing import Any

import numpy as np
from onnx import ModelProto, NodeProto, TensorProto, helper, numpy_helper

from ..._tables.names import column_names
from ..._utils.arrays import Array
from .._estimators import Estimator
from .._plan import Curves, Levels, Numbers, Plan, cast, least_probability, make_plan
from ..json.scalars import write_categories

#: Old enough for most runtimes, and our operators have kept their meaning since.
OPSET = 13


class Graph:
    """Nodes in order. Calling it adds one, and returns the name of its output."""

    def __init__(self, dtype: np.dtype) -> None:
        self.dtype, self.type = dtype, helper.np_dtype_to_tensor_dtype(dtype)
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []

    def __call__(self, op: str, *inputs: Any, name: str = "", **attributes: Any) -> str:
        """Apply `op` to names of tensors, to arrays, or to numbers of the graph's type."""
        name = name or f"pursuit_{op}_{len(self.nodes)}_out"
        names = [x if isinstance(x, str) else self._constant(x) for x in inputs]
        self.nodes.append(
            helper.make_node(op, names, [name], f"{name}_op", **attributes)
        )
        return name

    def _constant(self, value: Any) -> str:
        name = f"pursuit_{len(self.constants)}_constant"
        array = value if isinstance(value, np.ndarray) else np.array(value, self.dtype)
        self.constants.append(numpy_helper.from_array(array, name))
        return name

    def columns(self, column: Array) -> str:
        """Take columns of the input."""
        return self("Gather", "X", column.astype(np.int64), axis=1)

    def clip(self, x: str, low: Any, high: Any) -> str:
        """Clip each column to limits of its own."""
        return self("Min", self("Max", x, low), high)

    def index(self, x: str) -> str:
        """Round down numbers that are not negative, to integers."""
        return self("Cast", x, to=TensorProto.INT64)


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
    z = _sums(g, plan, _keys(plan, names, dtype) if in_pipeline else None)
    eta = _eta(g, z, plan.curves) if plan.curves else z
    shape = [None, plan.n_outputs]
    if plan.link == "softmax":
        labels = _labels(model.classes_, in_pipeline)
        probabilities = _classify(g, eta, plan.costs, labels)
        if scores and plan.n_outputs == 2:  # skl2onnx has the log odds of each class.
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
    metadata = {"feature_names": names, "categories": write_categories(plan.categories)}
    helper.set_model_props(proto, {k: json.dumps(v) for k, v in metadata.items()})
    return proto


def _sums(g: Graph, plan: Plan, keys: Array | None) -> str:
    sums, parts = plan.sums, []
    if sums.numbers:
        cells = _centred(g, sums.numbers)
        parts.append(g("MatMul", cells, sums.numbers.weight))
    if sums.gaps:
        missing = g("Cast", g("IsNaN", g.columns(sums.gaps.column)), to=g.type)
        parts.append(g("MatMul", missing, sums.gaps.effect))
    if sums.levels:
        parts.append(_effects(g, sums.levels, keys))
    if not parts:  # A constant model still gives a row for each row.
        parts.append(g("Where", g("IsNaN", g.columns(np.array([0]))), 0, 0))
    return g("Add", g("Sum", *parts), sums.bias)


def _centred(g: Graph, numbers: Numbers) -> str:
    x = g.columns(numbers.column)
    v = g("Sub", x, numbers.centre)
    if numbers.rest is not None:
        v = g("Sub", v, numbers.rest)
    if numbers.low is not None:
        v = g.clip(v, numbers.low, numbers.high)
    if numbers.width is not None:
        warped = numbers.width > 0
        u = g("Div", g("Abs", v), np.where(warped, numbers.width, 1))
        logs = g("Mul", g("Sign", v), g("Log", g("Add", u, 1)))
        v = g("Where", warped, g("Sub", logs, numbers.mean), v)
    if numbers.fence_low is not None:
        above = g("GreaterOrEqual", x, numbers.fence_low)
        return g(
            "Where", g("And", above, g("LessOrEqual", x, numbers.fence_high)), v, 0
        )
    return g("Where", g("IsNaN", x), 0, v)


def _keys(plan: Plan, names: list[str], dtype: np.dtype) -> Array | None:
    """Return the values of the categories, one for each row of their effects."""
    if not plan.sums.levels:
        return None
    keys = []
    for k in plan.sums.levels.column:
        if any(isinstance(level, str) for level in plan.categories[k] or ()):
            raise ValueError(
                f"Column {names[k]!r} has categories of text, but skl2onnx passes numbers. "
                "Put an OrdinalEncoder before the estimator, or export the estimator "
                "alone with projection_pursuit.export.to_onnx."
            )
        values = np.array(plan.categories[k], dtype=float)
        cast(values[np.isfinite(values)], dtype)  # None may turn into an infinity.
        keys.append(values.astype(dtype))
        if not np.diff(keys[-1]).all():
            raise ValueError(
                f"Column {names[k]!r} has categories that {dtype} cannot tell apart."
            )
    return np.concatenate(keys)


def _effects(g: Graph, levels: Levels, keys: Array | None) -> str:
    x, first = g.columns(levels.column), levels.first.astype(np.int64)
    if keys is None:
        below = g("Less", x, levels.size.astype(g.dtype))
        listed = g("And", g("GreaterOrEqual", x, 0), below)
        row = g("Add", g.index(g("Where", listed, x, 0)), first)
    else:
        row = _search(g, x, keys, first, first + levels.size - 1)
        listed = g("Equal", g("Gather", keys, row), x)
    # What is not listed takes a last row of zeros.
    row = g("Where", listed, row, np.array(len(levels.effect), dtype=np.int64))
    terms = [
        g("ReduceSum", g("Gather", effect, row), np.array([1], dtype=np.int64))
        for effect in np.pad(levels.effect, [(0, 1), (0, 0)]).T
    ]
    return g("Concat", *terms, axis=1)


def _search(g: Graph, x: str, keys: Array, first: Array, last: Array) -> str:
    """Bisect each column's sorted keys for the last one that is not above x."""
    row: Any = first
    for power in reversed(range(int((last - first).max() + 1).bit_length())):
        probe = g("Min", g("Add", row, np.array(2**power, dtype=np.int64)), last)
        row = g("Where", g("LessOrEqual", g("Gather", keys, probe), x), probe, row)
    return row


def _eta(g: Graph, z: str, curves: Curves) -> str:
    n_terms, n_segments, order = curves.pieces.shape
    # Runtimes differ on NaN, which would be no index. Only overflow can make one here.
    held = g.clip(g("Where", g("IsNaN", z), 0, z), curves.low, curves.high)
    inside = g.clip(held, 0, n_segments)
    segment = g.index(g("Min", inside, n_segments - 1))
    t = g("Sub", inside, g("Cast", segment, to=g.type))
    piece = g("Add", segment, np.arange(n_terms, dtype=np.int64) * n_segments)
    highest, *lower = cast(curves.pieces, g.dtype).reshape(-1, order).T[::-1]
    value, slope = g("Gather", highest, piece), g("Mul", t, 0)
    for coefficients in lower:
        slope = g("Add", g("Mul", slope, t), value)
        value = g("Add", g("Mul", value, t), g("Gather", coefficients, piece))
    value = g("Add", value, g("Mul", slope, g("Sub", held, inside)))
    return g("Add", g("MatMul", value, curves.loading), curves.intercept)


def _labels(classes: Array, in_pipeline: bool) -> Array:
    if classes.dtype.kind not in "biuf":
        return np.array([str(label) for label in classes], dtype=object)
    if not in_pipeline:
        return classes
    if not all(-(2**63) <= label < 2**63 for label in classes.tolist()):
        raise ValueError("Under skl2onnx, labels that are numbers must fit in int64.")
    return classes.astype(np.int64)


def _classify(g: Graph, eta: str, costs: Array | None, labels: Array) -> str:
    """Add the output "label", and return the probabilities."""
    probabilities = g("Max", g("Softmax", eta, axis=1), least_probability(g.dtype))
    merit = eta if costs is None else g("MatMul", probabilities, -costs)
    g("Gather", labels, g("ArgMax", merit, axis=1, keepdims=0), name="label")
    return probabilities
