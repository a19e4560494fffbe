"""Checks of parameters and weights, with messages that name the cause."""

from collections.abc import Collection
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_array, check_scalar, column_or_1d
from sklearn.utils.multiclass import check_classification_targets

from .arrays import Array

FLOATS = [np.float64, np.float32]


def count_rows(X: Any) -> int:
    """Return the number of rows of a table of any kind."""
    return X.shape[0] if hasattr(X, "shape") else len(X)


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


def check_share(value: Any, name: str) -> float:
    """Return `value` if it is strictly between 0 and 1."""
    return check_number(value, name, min_val=0, max_val=1, include_boundaries="neither")


def check_shares(values: Any, name: str) -> Array:
    """Return one share, or a sequence of them, as a vector."""
    shares = np.atleast_1d(values)
    if shares.ndim > 1 or not shares.size:
        raise ValueError(f"{name} must be a list of levels, got shape {shares.shape}.")
    return np.array([check_share(share, name) for share in shares.tolist()])


def check_target(estimator: Any, y: Any, *, multi_output: bool = False) -> Array:
    """Return the target as a dense array without missing values."""
    if y is None:
        name = type(estimator).__name__
        raise ValueError(f"{name} requires y to be passed, but the target y is None.")
    if hasattr(y, "iloc"):
        y = y.to_numpy()  # check_array would turn nullable labels into floats.
    try:
        target = check_array(y, ensure_2d=False, dtype=None, input_name="y")
    except TypeError as error:
        raise ValueError(f"y must be dense, with no value missing: {error}") from error
    if target.dtype.kind in "mM":
        raise ValueError(
            "y has dates or times. Convert it to numbers, such as days, or to text."
        )
    return target if multi_output else column_or_1d(target, warn=True)


def check_labels(estimator: Any, y: Any) -> tuple[Array, Array]:
    """Return the sorted classes, and each row's index among them."""
    target = check_target(estimator, y)
    try:
        if isinstance(y, list | tuple) and target.dtype.kind == "U":
            sorted(y)  # NumPy has made text of any NaN or number among the labels.
        # Hashing objects is far quicker than sorting them.
        hashed = target.dtype == object
        classes = np.unique(np.fromiter(set(target), object) if hashed else target)
        labels = classes.searchsorted(target)
    except TypeError as error:
        raise ValueError(
            "y must hold labels of one type, with none missing."
        ) from error
    if classes.dtype == object and not isinstance(classes[0], str):
        raise ValueError(
            f"Unknown label type: y has objects such as {classes[0]!r}. Convert it, as "
            "with y.astype(str), y.astype(int) or y.astype(bool)."
        )
    check_classification_targets(labels if classes.dtype.kind in "OU" else target)
    return classes, labels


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
        return np.broadcast_to(1.0, length)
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


def check_groups(groups: ArrayLike | None, weights: Array) -> Array | None:
    """Return each row's number among the sorted labels of the groups."""
    if groups is None:
        return None
    labels = np.asarray(groups)
    if labels.shape != weights.shape:
        raise ValueError(f"groups must have shape {weights.shape}, got {labels.shape}.")
    labels = labels[weights > 0]
    try:
        distinct, numbers = np.unique(labels, return_inverse=True)
        if (distinct != distinct).any():
            raise TypeError("NaN is no label.")
    except TypeError as error:
        raise ValueError(
            "groups must hold labels of one type, with none missing."
        ) from error
    if len(distinct) < 2:
        raise ValueError(
            "groups must hold at least two groups, so that one can be held out."
        )
    codes = np.zeros(len(weights), dtype=np.intp)
    codes[weights > 0] = numbers
    return codes
