"""The names of an estimator's input columns."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from sklearn.utils.validation import validate_data

from .._model.times import Times
from .._utils.arrays import Array
from .reading import Categories, Table, refuse_infinity


def named_table(estimator: Any, X: Any, *, reset: bool, mixed: bool) -> Table:
    """Read X, and record its columns or check them against those of fit."""
    table = Table(X, mixed=mixed)
    # Before 1.9, scikit-learn sees no names in some frames, such as those of polars 2.
    named = all(isinstance(name, str) for name in table.names)
    if named and not reset and hasattr(estimator, "feature_names_in_"):
        _check_names(list(table.names), list(estimator.feature_names_in_))
        return table
    validate_data(estimator, table.native, reset=reset, skip_check_array=True)
    if named and reset:
        estimator.feature_names_in_ = np.array(table.names, dtype=object)
    return table


def known_numbers(
    estimator: Any, X: Any, categories: Categories, times: Times
) -> Array:
    """Return new rows as floats (rows, input columns), read as those of fit were."""
    mixed = categories.count(None) < len(categories)
    table = named_table(estimator, X, reset=False, mixed=mixed)
    numbers = table.numbers(categories, times)
    refuse_infinity(numbers, table.names)
    return numbers


def _check_names(given: list[str], known: list[str]) -> None:
    """Refuse other names than those of fit, in the words of scikit-learn."""
    if given == known:
        return
    lines = []
    for heading, names in (
        ("Feature names unseen at fit time:", {*given} - {*known}),
        ("Feature names seen at fit time, yet now missing:", {*known} - {*given}),
    ):
        if names:
            lines += [heading, *(f"- {name}" for name in sorted(names)[:5])]
            lines += ["- ..."] * (len(names) > 5)
    if not lines:
        pairs = zip(given, known, strict=False)
        moved = [f"{a!r} in place of {b!r}" for a, b in pairs if a != b]
        lines = [
            "Feature names must be in the same order as they were in fit.",
            f"X has {', '.join(moved[:5])}.",
        ]
    start = "The feature names should match those that were passed during fit."
    raise ValueError("\n".join([start, *lines, ""]))


def column_names(estimator: Any, given: Iterable[Any] | None = None) -> list[str]:
    """Return the `given` names of the input columns, or else the estimator's own."""
    count = estimator.n_features_in_
    if given is None:
        given = getattr(estimator, "feature_names_in_", (f"x{k}" for k in range(count)))
    names = [given] if isinstance(given, str) else list(map(str, given))
    if len(names) != count:
        raise ValueError(
            f"feature_names must name the {count} columns of X, got {len(names)} names."
        )
    return names


def target_names(y: Any) -> tuple[str, ...]:
    """Return the name of a series or those of a frame's columns, if they are text."""
    names = getattr(y, "columns", [getattr(y, "name", None)])
    names = getattr(y, "column_names", names)
    return tuple(names) if all(isinstance(n, str) and n for n in names) else ()
