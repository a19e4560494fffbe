"""The names of an estimator's input columns."""

from collections.abc import Iterable
from typing import Any

from sklearn.utils.validation import validate_data

from .reading import Table


def named_table(estimator: Any, X: Any, *, reset: bool, mixed: bool) -> Table:
    """Read X, and record its columns or check them against those of fit."""
    table = Table(X, mixed=mixed)
    try:
        validate_data(estimator, table.native, reset=reset, skip_check_array=True)
    except ValueError as error:
        if "same order" not in str(error):
            raise
        pairs = zip(table.names, estimator.feature_names_in_, strict=False)
        moved = [
            f"{given!r} in place of {known!r}"
            for given, known in pairs
            if given != known
        ]
        raise ValueError(f"{error}X has {', '.join(moved[:5])}.") from None
    return table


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
