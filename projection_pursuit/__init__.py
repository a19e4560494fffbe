"""Projection pursuit for scikit-learn: a few directions and a few curves."""

from . import datasets, export, inspection, plotting
from ._classifier import ProjectionPursuitClassifier
from ._regressor import ProjectionPursuitRegressor
from ._transformer import ProjectionPursuitTransformer

__version__ = "0.2.0"
__all__ = [
    "ProjectionPursuitClassifier",
    "ProjectionPursuitRegressor",
    "ProjectionPursuitTransformer",
    "datasets",
    "export",
    "inspection",
    "plotting",
]
