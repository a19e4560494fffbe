"""Fit and predict on Dask arrays and data frames. It needs the extra ``dask``."""

from ._fit import fit
from ._predict import predict

__all__ = ["fit", "predict"]
