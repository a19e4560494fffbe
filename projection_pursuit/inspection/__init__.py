"""Explain a fitted model, and measure how far it can be trusted."""

from ._bootstrap import DirectionIntervals, bootstrap_directions
from ._effects import Effect, Effects, effects
from ._explanation import Explanation, explain
from ._gradients import gradients
from ._novelty import novelty
from ._significance import ViewSignificance, view_significance
from ._summary import summary

__all__ = [
    "DirectionIntervals",
    "Effect",
    "Effects",
    "Explanation",
    "ViewSignificance",
    "bootstrap_directions",
    "effects",
    "explain",
    "gradients",
    "novelty",
    "summary",
    "view_significance",
]
