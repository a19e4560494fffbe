"""A graph under construction, and the small steps that its parts share."""

from typing import Any

import numpy as np
from onnx import NodeProto, TensorProto, helper, numpy_helper

from ..._utils.arrays import Array


class Graph:
    """Nodes in order. Calling it adds one, and returns the name of its output."""

    def __init__(self, dtype: np.dtype) -> None:
        self.dtype, self.type = dtype, helper.np_dtype_to_tensor_dtype(dtype)
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []

    def __call__(self, op: str, *inputs: Any, name: str = "", **attributes: Any) -> str:
        """Apply `op` to names of tensors, to arrays, or to numbers of the graph's type."""
        name = name or f"pursuit_{op}_{len(self.nodes)}_out"
        names = [x if isinstance(x, str) else self.constant(x) for x in inputs]
        node = helper.make_node(op, names, [name], f"{name}_op", **attributes)
        self.nodes.append(node)
        return name

    def constant(self, value: Any) -> str:
        """Store an array, or a number of the graph's type, and return its name."""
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

    def locate(self, x: str, n_segments: Any) -> tuple[str, str, str]:
        """Split positions on grids into (position clipped, segment, place in it)."""
        # Runtimes differ on NaN, which would be no index. Only overflow can make one.
        ends = np.asarray(n_segments, self.dtype)
        inside = self.clip(self("Where", self("IsNaN", x), 0, x), 0, ends)
        segment = self.index(self("Min", inside, np.asarray(ends - 1)))
        return inside, segment, self("Sub", inside, self("Cast", segment, to=self.type))

    def search(self, x: str, keys: str, first: Array, last: Array) -> str:
        """Bisect each column's sorted keys for the last one that is not above x."""
        row: Any = first
        for power in reversed(range(int((last - first).max() + 1).bit_length())):
            probe = self("Min", self("Add", row, np.array(2**power, np.int64)), last)
            below = self("LessOrEqual", self("Gather", keys, probe), x)
            row = self("Where", below, probe, row)
        return row
