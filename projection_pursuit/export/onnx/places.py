"""Where our estimators stand in a composite model, and what is asked of them there.

skl2onnx gives a converter its estimator alone, and assumes that it has just one job.
"""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import FeatureUnion, Pipeline

from ..._utils.arrays import Array
from .lineage import GIVEN, after, computed_by, parts, steps, take


class Place(NamedTuple):
    """One model within another."""

    model: Any
    method: str = "predict"  # with predict_proba; or decision_function, or transform
    lineage: Array = GIVEN  # of its input


def places(place: Place, wants_scores: Callable[[Any], bool]) -> Iterator[Place]:
    """Yield `place` and all within it. `wants_scores` tells skl2onnx's `raw_scores`."""
    if place.method == "predict" and wants_scores(place.model):
        place = place._replace(method="decision_function")
    yield place
    for member in members(*place):
        yield from places(Place(*member), wants_scores)


def members(
    model: Any, method: str, lineage: Array
) -> Iterator[tuple[Any, str, Array]]:
    """Yield the fields of the place of each model that is directly in `model`."""
    if hasattr(model, "best_estimator_"):
        yield model.best_estimator_, method, lineage
    elif isinstance(model, Pipeline):
        for _, step in model.steps[:-1]:
            yield step, "transform", lineage
            lineage = after(step, lineage)
        yield model.steps[-1][1], method, lineage
    elif isinstance(model, FeatureUnion | ColumnTransformer):
        for _, part, given in parts(model, lineage):
            yield part, "transform", given
    elif isinstance(model, CalibratedClassifierCV):
        for fold in model.calibrated_classifiers_:
            scores = hasattr(fold.estimator, "decision_function")
            yield fold.estimator, "decision_function" if scores else "predict", lineage
    elif hasattr(model, "final_estimator_"):
        for member, asked in zip(model.estimators_, model.stack_method_, strict=True):
            yield member, asked.removesuffix("_proba"), lineage
        width = steps(model.final_estimator_)[0].n_features_in_
        n_given = model.n_features_in_ if model.passthrough else 0
        stacked = np.full(width - n_given, computed_by(model))
        given = np.broadcast_to(lineage if n_given else GIVEN, n_given)
        yield model.final_estimator_, method, np.append(stacked, given)
    elif hasattr(model, "estimators_features_"):
        features = model.estimators_features_
        for member, columns in zip(model.estimators_, features, strict=True):
            yield member, method, take(lineage, columns)
    elif isinstance(getattr(model, "estimators_", None), list | tuple):
        for member in model.estimators_:
            yield member, method, lineage
    elif hasattr(model, "estimator_") and method != "transform":
        yield model.estimator_, method, lineage
