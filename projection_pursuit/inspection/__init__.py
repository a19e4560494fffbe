"""Explain a fitted model, and measure how far it can be trusted."""

from ._bootstrap import DirectionIntervals, bootstrap_directions
from ._explanation import Explanation, explain
from ._gradients import gradients
from ._novelty import novelty
from ._summary import summary

__all__ = [
    "DirectionIntervals",
    "Explanation",
    "bootstrap_directions",
    "explain",
    "gradients",
    "novelty",
    "summary",
]
