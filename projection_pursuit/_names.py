"""The names of an estimator's input columns."""

from collections.abc import Iterable
from typing import Any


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
