"""Which terms, outputs and rows a plot shows."""

from collections.abc import Sequence
from functools import partial
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.utils import check_consistent_length, resample

from .._utils.validation import check_number, count_rows
from .._wrappers import Unwrapped


def chosen_terms(inner: Unwrapped, terms: int | Sequence[int] | None) -> list[int]:
    """Return the checked numbers of terms, or for None those that are not flat."""
    if terms is None:
        return np.flatnonzero(~inner.flat).tolist() or [0]
    count, chosen = len(inner.flat), np.ravel(terms)
    if chosen.dtype.kind not in "iu" or not np.isin(chosen, range(count)).all():
        raise ValueError(f"terms must be numbers from 0 to {count - 1}, got {terms!r}.")
    return chosen.tolist()


def chosen_output(output: Any, known: list[Any]) -> int:
    """Return the position of `output` among the `known` classes or positions."""
    if output not in known:
        more = " and more" if len(known) > 10 else ""
        raise ValueError(f"output must be one of {known[:10]}{more}, got {output!r}.")
    return known.index(output)


def check_rows(X: Any, y: Any) -> None:
    """Refuse a target without rows."""
    if X is None and y is not None:
        raise ValueError("y was given without X.")


def sampled(
    X: Any, y: Any, subsample: int | None, random_state: Any
) -> tuple[Any, Any]:
    """Draw up to `subsample` rows."""
    check_consistent_length(X, y)
    if subsample is not None:
        check_number(subsample, "subsample", Integral, min_val=1)
        if count_rows(X) > subsample:
            draw = partial(
                resample, replace=False, n_samples=subsample, random_state=random_state
            )
            X, y = (draw(X), None) if y is None else draw(X, y)
    return X, y
