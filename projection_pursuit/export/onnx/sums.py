"""The nodes that read the raw rows "X", and add up what they have read."""

from collections.abc import Mapping
from functools import partial, reduce
from typing import Any

import numpy as np

from ..._model.plan import Cells, FlagCells, Inputs, Lookup, Sums, WaveCells
from ..._utils.arrays import Array
from .nodes import Graph

#: For each categorical column, the values that stand for its categories in the input.
Keys = Mapping[int, Array]


def read(g: Graph, inputs: Inputs, keys: Keys | None) -> tuple[str, list[str]]:
    """Return any cells (rows, cells), and each column's rows of effects (rows,).

    Without `keys`, categories come as their indices.
    """
    parts, rows = [_cells(g, part, keys) for part in inputs.cells], []
    if levels := inputs.levels:
        levels = levels._replace(table=levels.table.astype(np.int64))
        row = _look_up(g, levels, keys, levels.table.max() + 1)
        places = np.arange(len(levels.column), dtype=np.int64)
        rows = [g("Gather", row, np.array(i), axis=1) for i in places]
    return g("Concat", *parts, axis=1) if parts else "", rows


def add_up(g: Graph, sums: Sums, cells: str, rows: list[str]) -> str:
    """Return the sums (rows, terms)."""
    if sums.weight is None:  # A constant still gives a row for each row.
        total = g("Where", g("IsNaN", g.columns(np.array([0]))), 0, 0)
    else:
        total = g("MatMul", cells, sums.weight)
    if sums.effect is not None:
        # What is not listed takes a last row of zeros.
        effect = g.constant(np.pad(sums.effect, [(0, 1), (0, 0)]))
        for row in rows:
            total = g("Add", total, g("Gather", effect, row))
    return g("Add", total, sums.bias)


def _cells(g: Graph, part: Cells, keys: Keys | None) -> str:
    if isinstance(part, Lookup):
        return _look_up(g, part, keys, 0)
    x = g.columns(part.column)
    fences = {"GreaterOrEqual": part.fence_low, "LessOrEqual": part.fence_high}
    tests = [g(op, x, fence) for op, fence in fences.items() if fence is not None]
    known = reduce(partial(g, "And"), tests) if tests else g("Not", g("IsNaN", x))
    if isinstance(part, FlagCells):
        return g("Where", known, 0, 1)
    fill = 0 if part.fill is None else part.fill
    if isinstance(part, WaveCells):
        angle = g("Mul", g("Mod", x, part.period, fmod=1), part.rate)
        return g("Where", known, g("Sin", g("Add", angle, part.phase)), fill)
    v = x if part.centre is None else g("Sub", x, part.centre)
    if part.rest is not None:
        v = g("Sub", v, part.rest)
    if part.low is not None:
        v = g.clip(v, part.low, part.high)
    if part.width is not None:
        warped = part.width > 0
        u = g("Div", g("Abs", v), np.where(warped, part.width, 1))
        v = g("Where", warped, g("Mul", g("Sign", v), g("Log", g("Add", u, 1))), v)
    return g("Where", known, v, fill)


def _look_up(g: Graph, lookup: Lookup, keys: Keys | None, unlisted: Any) -> str:
    x, first = g.columns(lookup.column), lookup.first.astype(np.int64)
    if keys is None:
        below = g("Less", x, lookup.size.astype(g.dtype))
        listed = g("And", g("GreaterOrEqual", x, 0), below)
        entry = g("Add", g.index(g("Where", listed, x, 0)), first)
    else:
        values = g.constant(np.concatenate([keys[k] for k in lookup.column]))
        entry = g.search(x, values, first, first + lookup.size - 1)
        listed = g("Equal", g("Gather", values, entry), x)
    other = np.array(unlisted, lookup.table.dtype)
    return g("Where", listed, g("Gather", lookup.table, entry), other)
