"""The two types that C and ONNX compute in."""

from typing import Any

import numpy as np

from .._classifier import LEAST_LOG
from .._utils.arrays import Array
from .._utils.validation import check_option

DTYPES: dict[str, np.dtype] = {
    "double": np.dtype(np.float64),
    "float": np.dtype(np.float32),
}


def check_dtype(dtype: str) -> np.dtype:
    """Return the NumPy type of a C type's name."""
    return DTYPES[check_option(dtype, "dtype", DTYPES)]


def cast(values: Any, dtype: np.dtype) -> Array:
    """Round to `dtype`, unless that overflows."""
    if not (np.abs(values) <= np.finfo(dtype).max).all():
        raise ValueError(
            f"The model has numbers beyond the range of {dtype}. Use dtype='double', or "
            "rescale the columns and the target."
        )
    return np.asarray(values, dtype=dtype)


def least_probability(dtype: np.dtype) -> Array:
    """Return the classifier's floor on probabilities, as far as `dtype` can hold it."""
    floor = np.exp(LEAST_LOG)
    return cast(np.maximum(floor, np.finfo(dtype).tiny), dtype)


def cast_limits(values: Array, dtype: np.dtype) -> Array:
    """Round limits to `dtype`, whose largest number stands for no limit."""
    most = np.finfo(dtype).max
    return cast(values.clip(-most, most), dtype)
