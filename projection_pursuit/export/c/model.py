"""Write a fitted estimator as a C header."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..._classifier import LEAST_LOG
from ..._core.terms.smoothers import MAX_DEGREE, b_splines
from ..._tables.names import column_names
from ..._utils.arrays import Array
from .._estimators import Estimator
from .._plan import Curves, Plan, cast, check_dtype, least_probability, make_plan
from .header import header
from .text import block, function, loop, number, tables

_OUTPUTS = "$name_N_OUTPUTS"


def to_c(model: Estimator, name: str = "model", dtype: str = "double") -> str:
    """Return a C99 header that predicts as a fitted estimator does.

    It allocates nothing and needs only ``<math.h>``. ``void NAME_predict(const T *x,
    T *out)`` takes one row of raw columns in the order of `fit`, and writes `predict`
    for a regressor, `predict_proba` for a classifier, or `transform` for the
    transformer. A classifier also has ``int NAME_classify(const T *x)``, the index in
    `classes_` of what `predict` gives.

    Parameters
    ----------
    model : fitted estimator
        A regressor, classifier or transformer of this package.
    name : str, default="model"
        The prefix of the functions and, as it is or in capitals, of the macros, such as
        ``MODEL_N_FEATURES`` and ``MODEL_N_OUTPUTS``.
    dtype : {"double", "float"}, default="double"
        The type T of all numbers and arithmetic.

    Returns
    -------
    str
        The text of the header, in ASCII.

    Notes
    -----
    In a row, a gap is NaN. A category is its index in the list that
    ``NAME_category_name`` gives, and any other index, such as -1, is an unseen one.
    """
    plan = make_plan(model, check_dtype(dtype))
    functions = _eta(plan.curves) if plan.curves else []
    functions += _predict(plan)
    if plan.link == "softmax":
        functions += _classify(plan.costs)
    return header(
        name,
        plan.sums,
        columns=column_names(model),
        categories=plan.categories,
        classes=getattr(model, "classes_", None),
        sizes={"OUTPUTS": plan.n_outputs},
        functions=functions,
    )


def _as_spline(pieces: Array) -> tuple[Array, Array] | None:
    """Return the basis and coefficients, if the pieces join as those of a spline do.

    A spline takes one number for each segment, where a piece takes one for each power.
    """
    _, n_segments, order = pieces.shape
    if n_segments == 1 or not 1 <= order - 1 <= MAX_DEGREE["spline"]:
        return None
    basis = b_splines(order - 1)
    local = pieces @ np.linalg.inv(basis)
    control = np.hstack([local[:, :-1, 0], local[:, -1]])
    error = sliding_window_view(control, order, axis=1) @ basis - pieces
    return (basis, control) if np.abs(error).max() <= 1e-11 else None


def _eta(curves: Curves) -> list[str]:
    (_, n_segments, order), dtype = curves.pieces.shape, curves.low.dtype
    arrays = curves._asdict()
    if compact := _as_spline(arrays.pop("pieces")):
        arrays |= {"basis": cast(compact[0], dtype), "control": cast(compact[1], dtype)}
        add = "c += control[j][segment + a] * basis[a][power];"
        coefficient = ["$T c = 0;", *loop("a", order, add)]
    else:
        arrays["pieces"] = cast(curves.pieces, dtype)
        coefficient = ["const $T c = pieces[j][segment][power];"]
    horner = [*coefficient, "slope = slope * t + value;", "value = value * t + c;"]
    term = [
        "/* A curve is straight from its grid out to its bounds, and flat beyond. */",
        "$T held = z[j] > low[j] ? z[j] : low[j];",
        "held = held < high[j] ? held : high[j];",
        f"const $T inside = held > 0 ? (held < {n_segments} ? held : {n_segments}) : 0;",
        f"const int segment = inside < {n_segments} ? (int)inside : {n_segments - 1};",
        "const $T t = inside - ($T)segment;",
        "$T value = 0, slope = 0;",
        *block(f"for (int power = {order - 1}; power >= 0; --power)", horner),
        "z[j] = value + slope * (held - inside);",
    ]
    output = [
        "$T sum = 0;",
        *loop("j", "$name_N_TERMS", "sum += loading[j][k] * z[j];"),
        "eta[k] = sum + intercept[k];",
    ]
    return function(
        "For use in this header: the outputs before the link.",
        "void $name_eta(const $T *x, $T *eta)",
        [
            *tables(**arrays),
            "$T z[$name_N_TERMS];",
            "$name_sums(x, z);",
            *loop("j", "$name_N_TERMS", *term),
            *loop("k", _OUTPUTS, *output),
        ],
    )


def _predict(plan: Plan) -> list[str]:
    what, body = "predictions", ["$name_eta(x, out);"]
    if not plan.curves:
        # The sums are kept apart until x has been read, so that out may be x.
        what, body = "projections", [f"$T z[{_OUTPUTS}];", "$name_sums(x, z);"]
        body += loop("k", _OUTPUTS, "out[k] = z[k];")
    elif plan.link == "log":
        body += loop("k", _OUTPUTS, "out[k] = exp$f(out[k]);")
    elif plan.link == "softmax":
        what = "probabilities"
        body += [
            *_least(plan.sums.bias.dtype),
            "$T top = out[0], total = 0;",
            *loop("k", _OUTPUTS, "top = out[k] > top ? out[k] : top;"),
            *loop("k", _OUTPUTS, "out[k] = exp$f(out[k] - top);", "total += out[k];"),
            *loop(
                "k",
                _OUTPUTS,
                "out[k] /= total;",
                "out[k] = out[k] > least ? out[k] : least;",
            ),
        ]
    return function(
        f"Write the row's {_OUTPUTS} {what} to out.",
        "void $name_predict(const $T *x, $T *out)",
        body,
    )


def _least(dtype: np.dtype) -> list[str]:
    """Declare the floor on probabilities."""
    single = least_probability(np.dtype(np.float32)).astype(dtype)[()]
    if dtype == np.float32:
        return [f"const $T least = {number(single)};"]
    return [
        "/* The first is 0 where double has only 32 bits. */",
        f"const $T tiny = exp({number(np.float64(LEAST_LOG))});",
        f"const $T least = tiny > 0 ? tiny : {number(single)};",
    ]


def _classify(costs: Array | None) -> list[str]:
    what, body = "likeliest class", [f"$T merit[{_OUTPUTS}];"]
    if costs is None:
        body.append("$name_eta(x, merit);")
    else:
        what, add = "class of least expected cost", "merit[k] -= p[c] * costs[c][k];"
        body += [
            *tables(costs=costs),
            f"$T p[{_OUTPUTS}];",
            "$name_predict(x, p);",
            *loop("k", _OUTPUTS, "merit[k] = 0;", *loop("c", _OUTPUTS, add)),
        ]
    choice = loop("k", _OUTPUTS, "best = merit[k] > merit[best] ? k : best;")
    return function(
        f"Return the index of the {what}.",
        "int $name_classify(const $T *x)",
        [*body, "int best = 0;", *choice, "return best;"],
    )
