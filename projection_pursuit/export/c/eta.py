"""The function that gives a regressor's or classifier's outputs before the link."""

from collections.abc import Callable
from math import factorial
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.interpolate import BSpline

from ..._core.terms.smoothers import MAX_DEGREE
from ..._model.parts.detail import DetailPlan
from ..._model.parts.ridges import RidgePlan
from ..._model.plan import Inputs, cast
from ..._utils.arrays import Array
from .._plan import Plan
from .sums import add_up, clip, read
from .text import block, function, index_type, loop, tables


def eta(plan: Plan) -> list[str]:
    """Define `$name_eta`."""
    start = loop("k", "$name_N_OUTPUTS", "eta[k] = intercept[k];")
    body = [*read(plan.inputs), *tables(intercept=plan.intercept), *start]
    out = "eta[1 + k]" if plan.binary else "eta[k]"
    for part in plan.parts:
        body += block("", EMITTERS[type(part)](part, plan.inputs, out))
    return function(
        "For use in this header: the outputs before the link.",
        "void $name_eta(const $T *x, $T *eta)",
        body,
    )


def _as_splines(curves: list[Array]) -> tuple[Array, list[Array]] | None:
    """Return the basis and each curve's coefficients, if its pieces join as a spline's do.

    A spline takes one number for each segment, where a piece takes one for each power.
    """
    order = curves[0].shape[1]
    if max(map(len, curves)) == 1 or not 1 <= order - 1 <= MAX_DEGREE["spline"]:
        return None
    # So scaled, the basis is of small integers.
    cardinal, starts = BSpline.basis_element(range(order + 1)), np.arange(order)[::-1]
    powers = np.column_stack([cardinal(starts, k) / factorial(k) for k in range(order)])
    basis = np.rint(factorial(order - 1) * powers).astype(np.int8)
    controls = []
    for pieces in curves:
        local = pieces @ np.linalg.inv(basis)
        controls.append(np.append(local[:-1, 0], local[-1]))
        joined = sliding_window_view(controls[-1], order) @ basis
        if np.abs(joined - pieces).max() > 1e-11:
            return None
    return basis, controls


def _ridge_terms(curves: RidgePlan, inputs: Inputs, out: str) -> list[str]:
    order, dtype, runs = curves.pieces[0].shape[1], curves.low.dtype, curves.pieces
    if compact := _as_splines(runs):
        basis, runs = compact
        shapes = tables(basis=basis, control=cast(np.hstack(runs), dtype))
        add = "c += control[first[j] + segment + a] * ($T)basis[a][power];"
        coefficient = ["$T c = 0;", *loop("a", order, add)]
    else:
        shapes = tables(pieces=cast(np.vstack(runs), dtype))
        coefficient = ["const $T c = pieces[first[j] + segment][power];"]
    first = np.cumsum([0, *map(len, runs)])
    count, index = np.array(list(map(len, curves.pieces))), index_type(first[-1])
    horner = [*coefficient, "slope = slope * t + value;", "value = value * t + c;"]
    term = [
        "$T held = z[j];",
        *clip("held", "ends[j][0]", "ends[j][1]"),
        "const $T end = ($T)count[j];",
        "$T inside = held;",
        *clip("inside", "0", "end"),
        f"const {index} segment = inside < end ? ({index})inside : count[j] - 1;",
        "const $T t = inside - ($T)segment;",
        "$T value = 0, slope = 0;",
        *block(f"for (int power = {order - 1}; power >= 0; --power)", horner),
        "/* A curve is straight from its grid out to its bounds. */",
        "value += slope * (held - inside);",
    ]
    ends = [curves.low, curves.high]  # One table takes less room and code than four.
    if trends := curves.trends:
        ends += [trends.reach, trends.trend]
        term += [
            "/* Only its trend goes on beyond the data. */",
            "const $T reach = ends[j][2], trend = ends[j][3];",
            "$T excess = beyond[j] + (z[j] - held);",
            *clip("excess", "-reach", "reach"),
            "value += trend * excess;",
        ]
    n_terms, width = curves.loading.shape
    weigh = loop("j", n_terms, "sum += loading[j][k] * z[j];")
    return [
        *add_up(curves.sums, inputs, "z", box=trends.box if trends else None),
        *tables(ends=np.column_stack(ends), first=first[:-1], count=count),
        *shapes,
        *tables(loading=curves.loading),
        *loop("j", n_terms, *term, "z[j] = value;"),
        *loop("k", width, "$T sum = 0;", *weigh, f"{out} += sum;"),
    ]


def _detail(detail: DetailPlan, inputs: Inputs, out: str) -> list[str]:
    (n_terms, width, n_points), lines = detail.curves.shape, ["/* The detail. */"]
    if n_ranked := len(detail.cell):
        n_knots = detail.knots.shape[1]
        between = "(v - knots[i][b - 1]) / (knots[i][b] - knots[i][b - 1])"
        rank = [
            "const $T v = cell[ranked[i]];",
            f"{index_type(n_knots)} b = 0;",
            f"while (b < {n_knots} && v >= knots[i][b]) ++b;",
            "rank[i] = ranks[i][b ? b - 1 : 0];",
            *block(
                f"if (b > 0 && b < {n_knots})",
                [f"const $T t = {between};", "rank[i] += t * (ranks[i][b] - rank[i]);"],
            ),
        ]
        lines += [
            *tables(ranked=detail.cell, knots=detail.knots, ranks=detail.ranks),
            f"$T rank[{n_ranked}];",
            *loop("i", n_ranked, *rank),
        ]
    index, last = index_type(n_points), n_points - 1
    value = [
        "const $T left = ($T)curves[j][k][point], right = ($T)curves[j][k][point + 1];",
        "sum[k] += left + t * (right - left);",
    ]
    term = [
        "$T t = position[j];",
        *clip("t", "0", str(last)),
        f"const {index} point = t < {last} ? ({index})t : {last - 1};",
        "t -= ($T)point;",
        *loop("k", width, *value),
    ]
    return [
        *lines,
        *add_up(detail.sums, inputs, "position", "rank"),
        *tables(curves=detail.curves, gain=detail.gain),
        f"$T sum[{width}] = {{0}};",
        *loop("j", n_terms, *term),
        *loop("k", width, f"{out} += gain[k] * sum[k];"),
    ]


#: For each type of a part's plan, the statements that add its output k into `out`.
EMITTERS: dict[type, Callable[[Any, Inputs, str], list[str]]] = {
    RidgePlan: _ridge_terms,
    DetailPlan: _detail,
}
