"""The two types that C and ONNX compute in."""

import numpy as np

from .._classifier import LEAST_LOG
from .._model.plan import cast
from .._utils.arrays import Array
from .._utils.validation import check_option

DTYPES = {"double": np.float64, "float": np.float32}


def check_dtype(dtype: str) -> np.dtype:
    """Return the NumPy type of a C type's name."""
    return np.dtype(DTYPES[check_option(dtype, "dtype", DTYPES)])


def least_probability(dtype: np.dtype) -> Array:
    """Return the classifier's least probability, as far as `dtype` can hold it."""
    return cast(np.maximum(np.exp(LEAST_LOG), np.finfo(dtype).tiny), dtype)
