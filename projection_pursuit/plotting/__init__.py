"""Plots of fitted models. Matplotlib is imported only when one is drawn."""

from ._directions import plot_projection_directions
from ._effects import EffectDisplay
from ._explanation import ExplanationDisplay
from ._projections import ProjectionDisplay
from ._ridges import RidgeFunctionDisplay
from ._tour import TourDisplay
from ._training import TrainingDisplay

__all__ = [
    "EffectDisplay",
    "ExplanationDisplay",
    "ProjectionDisplay",
    "RidgeFunctionDisplay",
    "TourDisplay",
    "TrainingDisplay",
    "plot_projection_directions",
]
