"""The statements that read a raw row `x`, and add up what they have read."""

import numpy as np

from ..._model.plan import Cells, FlagCells, Inputs, Lookup, Sums, WaveCells
from ..._utils.arrays import Array
from .text import block, index_type, loop, table_bytes, tables


def read(inputs: Inputs) -> list[str]:
    """Declare and fill `cell`, and `row` with each row of effects or -1."""
    lines, n_cells = [], 0
    for part in inputs.cells:
        cell = f"cell[{n_cells} + i]" if n_cells else "cell[i]"
        lines += _each_column(part, _cell(part, cell))
        n_cells += len(part.column)
    if n_cells:
        lines.insert(0, f"$T cell[{n_cells}];")
    if levels := inputs.levels:
        lines.append(f"{index_type(levels.table.max())} row[{len(levels.column)}];")
        lines += _each_column(levels, [f"row[i] = {_entry(levels)} : -1;"])
    return lines or ["(void)x;"]


def _each_column(part: Cells, body: list[str]) -> list[str]:
    arrays, count, cell = part._asdict(), len(part.column), "x[column[i]]"
    if part.column.tolist() == list(range(count)):
        arrays["column"], cell = None, "x[i]"
    return block("", [*tables(**arrays), *loop("i", count, f"$T v = {cell};", *body)])


def _cell(part: Cells, cell: str) -> list[str]:
    """Set a `cell` from the raw `v`."""
    if isinstance(part, Lookup):
        return [f"{cell} = {_entry(part)} : 0;"]
    tests = [] if part.fence_low is None else ["v >= fence_low[i]"]
    tests += [] if part.fence_high is None else ["v <= fence_high[i]"]
    # MinGW's isnan trips -Wconversion, and v != v trips -Wfloat-equal.
    known = " && ".join(tests) or "v >= v"
    if isinstance(part, FlagCells):
        return [f"{cell} = {known} ? 0 : 1;"]
    lines = [
        f"{cell} = {'0' if part.fill is None else 'fill[i]'};",
        f"if (!({known})) continue; /* It is missing. */",
    ]
    if isinstance(part, WaveCells):
        return [*lines, f"{cell} = sin$f(rate[i] * fmod$f(v, period[i]) + phase[i]);"]
    if part.centre is not None:
        lines.append("v -= centre[i];")
    if part.rest is not None:
        lines.append("v -= rest[i];")
    if part.low is not None:
        lines += clip("v", "low[i]", "high[i]")
    if part.width is not None:
        warp = "v = v < 0 ? -log$f(1 - v / width[i]) : log$f(1 + v / width[i]);"
        lines += block("if (width[i] > 0)", [warp])
    return [*lines, f"{cell} = v;"]


def _entry(lookup: Lookup) -> str:
    index = index_type(len(lookup.table))
    return f"v >= 0 && v < ($T)size[i] ? table[first[i] + ({index})v]"


def clip(name: str, low: str, high: str) -> list[str]:
    """Clip a variable, so that even NaN lands within the limits."""
    return [
        f"{name} = {name} > {low} ? {name} : {low};",
        f"{name} = {name} < {high} ? {name} : {high};",
    ]


def add_up(
    sums: Sums, inputs: Inputs, out: str, cells: str = "cell", box: Array | None = None
) -> list[str]:
    """Declare the array `out`, and fill it with the sums.

    With a `box`, the cells are clipped to it. What that takes off goes to `beyond`.
    """
    n_terms, arrays = len(sums.bias), [out] if box is None else [out, "beyond"]
    lines = [f"$T {name}[{n_terms}] = {{0}};" for name in arrays]
    if sums.weight is not None:
        body, factors = [f"$T v = {cells}[i];"], {out: " * v"}
        if box is not None:
            body += clip("v", "box[i][0]", "box[i][1]")
            factors["beyond"] = f" * ({cells}[i] - v)"
        declared, add = _add_row(sums.weight, "i", factors)
        declared += tables(box=None if box is None else box.T)
        lines += block("", declared + loop("i", len(sums.weight), *body, *add))
    if sums.effect is not None and inputs.levels:
        declared, add = _add_row(sums.effect, "row[i]", {out: ""})
        body = ["if (row[i] < 0) continue;", *add]
        lines += block("", declared + loop("i", len(inputs.levels.column), *body))
    add = loop("j", n_terms, f"{out}[j] += bias[j];")
    return lines + block("", [*tables(bias=sums.bias), *add])


def _add_row(weight: Array, row: str, factors: dict[str, str]) -> tuple[list[str], ...]:
    """Declare weights (rows, terms), and add a row into some arrays, times their factors.

    The weights are written without their zeros if that is smaller.
    """
    rows, terms = np.nonzero(weight)
    start = rows.searchsorted(np.arange(len(weight) + 1))
    sparse = {"start": start, "term": terms, "weight": weight[rows, terms]}
    if sum(map(table_bytes, sparse.values())) >= weight.nbytes:
        body = [f"{out}[j] += weight[{row}][j]{by};" for out, by in factors.items()]
        return tables(weight=weight), loop("j", weight.shape[1], *body)
    body = [f"{out}[term[k]] += weight[k]{by};" for out, by in factors.items()]
    head = f"for ({index_type(len(terms))} k = start[{row}]; k < start[{row} + 1]; ++k)"
    return tables(**sparse), block(head, body)
