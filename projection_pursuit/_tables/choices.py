"""Parameters that choose columns of a table, by position or by name."""

from collections.abc import Mapping, Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np

from .._model.encoding import Categories
from .._model.times import DURATION, KINDS, Times
from .._utils.arrays import Array


def position(column: Any, names: Sequence[Any], parameter: str) -> int:
    """Return the position of a `column` that a `parameter` gives."""
    known = list(range(len(names)) if isinstance(column, Integral) else names)
    if isinstance(column, bool) or column not in known:
        raise ValueError(f"{parameter} has {column!r}, which is no column of X.")
    return known.index(column)


def categorical_mask(chosen: Any, names: Sequence[Any]) -> Array:
    """Turn `categorical_features` (None, a mask, positions or names) into a mask."""
    mask = np.zeros(len(names), dtype=bool)
    given = np.asarray([] if chosen is None else chosen)
    if given.ndim == 1 and given.dtype.kind == "b" and len(given) == len(names):
        return given
    if given.ndim != 1 or (given.size and given.dtype.kind not in "iuOU"):
        raise ValueError(
            "categorical_features must be 'from_dtype', None, or a list of positions, of "
            f"names or of {len(names)} booleans, got {chosen!r}."
        )
    for column in given.tolist():
        mask[position(column, names, "categorical_features")] = True
    return mask


def periods_of(
    chosen: Any, names: Sequence[Any], categories: Categories, times: Times
) -> dict[int, float]:
    """Check `periodic_features`, and return its periods by position."""
    if not isinstance(chosen, Mapping | None):
        raise ValueError(
            "periodic_features must be None or a dict from column to period, such as "
            f"{{'hour': 24}}, got {chosen!r}."
        )
    periods: dict[int, float] = {}
    for column, period in (chosen or {}).items():
        k = position(column, names, "periodic_features")
        is_real = isinstance(period, Real) and not isinstance(period, np.timedelta64)
        if isinstance(period, bool) or not (is_real and 0 < period < np.inf):
            fault = "A period must be a positive, finite number"
        elif k in periods:
            fault = "That column has a period already"
        elif categories[k]:
            fault = "That column holds categories: give it as numbers"
        elif times.get(k, DURATION) != DURATION:
            fault = f"That column holds {KINDS[times[k]]}, which get their own cycles"
        else:
            periods[k] = float(period)
            continue
        raise ValueError(
            f"periodic_features has the period {period!r} for column {column!r}. {fault}."
        )
    return {k: period for k, period in periods.items() if categories[k] is None}
