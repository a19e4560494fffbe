"""Write a fitted estimator as a C header."""

from typing import Any

import numpy as np

from ..._base import BaseProjectionPursuit
from ..._classifier import LEAST_LOG
from ..._utils.arrays import Array
from .._dtypes import check_dtype, least_probability
from .._folding import folded
from .._plan import Plan, make_plan
from .eta import eta
from .header import header
from .novelty import novelty_function
from .sums import add_up, read
from .text import function, loop, number, tables

_OUTPUTS = "$name_N_OUTPUTS"


def to_c(
    model: Any, name: str = "model", dtype: str = "double", *, novelty: bool = True
) -> str:
    """Return a C99 header that predicts as a fitted estimator does.

    It allocates nothing and needs only ``<math.h>``. ``void NAME_predict(const T *x,
    T *out)`` takes one row of raw columns in the order of `fit`, and writes `predict`
    for a regressor, `predict_proba` for a classifier, or `transform` for the
    transformer. A classifier also has ``int NAME_classify(const T *x)``, the index in
    `classes_` of what `predict` gives.

    Parameters
    ----------
    model : fitted estimator
        A regressor, classifier or transformer of this package, or a fitted search of
        one. A `Pipeline` may put scikit-learn's scalers before a regressor or classifier,
        and a `TransformedTargetRegressor` may use one, or `numpy.log`.
    name : str, default="model"
        The prefix of the functions and, as it is or in capitals, of the macros, such as
        ``MODEL_N_FEATURES`` and ``MODEL_N_OUTPUTS``.
    dtype : {"double", "float"}, default="double"
        The type T of all numbers and arithmetic.
    novelty : bool, default=True
        Whether a regressor or classifier also gets ``T NAME_novelty(const T *x)``, which
        is :func:`~projection_pursuit.inspection.novelty`. It reads every column, and
        takes no room in a program that does not call it.

    Returns
    -------
    str
        The text of the header, in ASCII.

    Notes
    -----
    In a row, a missing value is NaN, and a time is in seconds, for a date since 1970 on the
    clock of the zone that it had in `fit`. A category is its index in the list that
    ``NAME_category_name`` gives, and any other index, such as -1, is an unseen one. The
    opening comment names the zones, and gives the columns read and the tables' size.
    """
    model, kind, extras = folded(model), check_dtype(dtype), []
    plan = make_plan(model, kind)
    if novelty and isinstance(model, BaseProjectionPursuit) and model._fitted.novelty:
        extras = novelty_function(model._fitted.novelty, model._fitted.encoding, kind)
    functions = eta(plan) if plan.link else []
    functions += _predict(plan)
    if plan.link == "softmax":
        functions += _classify(plan.costs)
    sizes = {"TERMS": len(model.directions_), "OUTPUTS": len(plan.intercept)}
    return header(name, model, plan.inputs, kind, sizes, functions, extras)


def _predict(plan: Plan) -> list[str]:
    what, body = "predictions", ["$name_eta(x, out);"]
    if not plan.link:
        # The sums are kept apart until x has been read, so that out may be x.
        what, body = "projections", read(plan.inputs)
        body += add_up(plan.parts[0], plan.inputs, "z")
        body += loop("k", _OUTPUTS, "out[k] = z[k];")
    elif plan.link == "log":
        body += loop("k", _OUTPUTS, "out[k] = exp$f(out[k]);")
    elif plan.link == "softmax":
        what = "probabilities"
        floor = "out[k] = out[k] > least ? out[k] : least;"
        body += [
            *_least(plan.intercept.dtype),
            "$T top = out[0], total = 0;",
            *loop("k", _OUTPUTS, "top = out[k] > top ? out[k] : top;"),
            *loop("k", _OUTPUTS, "out[k] = exp$f(out[k] - top);", "total += out[k];"),
            *loop("k", _OUTPUTS, "out[k] /= total;", floor),
        ]
    return function(
        f"Write the row's {_OUTPUTS} {what} to out.",
        "void $name_predict(const $T *x, $T *out)",
        body,
    )


def _least(dtype: np.dtype) -> list[str]:
    """Declare the least probability."""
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
