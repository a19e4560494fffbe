"""Measure how far a fitted model can be trusted."""

from ._bootstrap import DirectionIntervals, bootstrap_directions
from ._significance import ViewSignificance, view_significance

__all__ = [
    "DirectionIntervals",
    "ViewSignificance",
    "bootstrap_directions",
    "view_significance",
]
