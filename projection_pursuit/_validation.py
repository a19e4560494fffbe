"""Checks of parameters and weights, with messages that name the cause."""

from collections.abc import Collection
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_array, check_scalar

from ._core.arrays import Array


def check_option(value: Any, name: str, options: Collection[str]) -> str:
    """Return `value` if it is one of `options`."""
    if not isinstance(value, str) or value not in options:
        listed = ", ".join(map(repr, options))
        raise ValueError(f"{name} must be one of {listed}, got {value!r}.")
    return value


def check_number(value: Any, name: str, kind: type = Real, **limits: Any) -> Any:
    """Return `value` if it is a finite number of this kind within the limits."""
    check_scalar(value, name, kind, **limits)
    if isinstance(value, bool) or not np.isfinite(float(value)):
        raise ValueError(f"{name} must be a finite number, got {value!r}.")
    return value


def check_auto_or_number(value: Any, name: str, kind: type, **limits: Any) -> Any:
    """Return None for "auto", and otherwise the checked number."""
    if isinstance(value, str) or value is None:
        if value != "auto":
            raise ValueError(f"{name} must be 'auto' or a number, got {value!r}.")
        return None
    return check_number(value, name, kind, **limits)


def check_weights(weights: ArrayLike | None, name: str, length: int) -> Array:
    """Return `length` weights, none negative and not all zero."""
    if weights is None:
        return np.ones(length)
    if isinstance(weights, Real):
        weights = np.full(length, weights)
    checked = check_array(weights, ensure_2d=False, dtype=np.float64, input_name=name)
    if checked.shape != (length,):
        raise ValueError(f"{name} must have shape ({length},), got {checked.shape}.")
    if checked.min() < 0:
        raise ValueError(f"{name} must not be negative, got {checked.min()}.")
    if not checked.any():
        raise ValueError(f"{name} is all zero: at least one weight must be positive.")
    return checked
