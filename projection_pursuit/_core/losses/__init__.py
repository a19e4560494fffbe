"""Losses, as the row weights and working residuals of a Gauss-Newton step."""

from .base import EXACT, Derivatives, Loss, SquaredError
from .classes import Logistic, Softmax
from .scaled import Huber, Quantile
from .tweedie import Tweedie

__all__ = [
    "EXACT",
    "Derivatives",
    "Huber",
    "Logistic",
    "Loss",
    "Quantile",
    "Softmax",
    "SquaredError",
    "Tweedie",
]
