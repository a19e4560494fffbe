"""Measure how far a fitted model can be trusted."""

from ._bootstrap import DirectionIntervals, bootstrap_directions

__all__ = ["DirectionIntervals", "bootstrap_directions"]
