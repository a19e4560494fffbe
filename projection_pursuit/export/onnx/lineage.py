"""Which columns reach a step of a pipeline as they were given, and which are computed.

Categories are matched by equality. ONNX rounds arithmetic otherwise than NumPy, so a
computed category would match nothing.

A *lineage* holds for each column the name of the step that computed it, or "". One with
no axis stands for any number of columns that are alike.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from skl2onnx.sklapi import CastTransformer
from sklearn.compose import ColumnTransformer
from sklearn.feature_selection import SelectorMixin
from sklearn.impute import SimpleImputer
from sklearn.pipeline import FeatureUnion, Pipeline
from sklearn.preprocessing import (
    Binarizer,
    FunctionTransformer,
    KBinsDiscretizer,
    OneHotEncoder,
    OrdinalEncoder,
)

from ..._utils.arrays import Array

GIVEN = np.array("", dtype=object)
#: Steps that give small whole numbers.
CODERS = Binarizer, KBinsDiscretizer, OneHotEncoder, OrdinalEncoder


def steps(model: Any) -> list[Any]:
    """Return the steps that do something, out of any nested pipelines and searches."""
    if hasattr(model, "best_estimator_"):
        return steps(model.best_estimator_)
    if isinstance(model, Pipeline):
        return [step for _, inner in model.steps for step in steps(inner)]
    return [] if model is None or isinstance(model, str) else [model]


def computed_by(step: Any) -> Array:
    """Return the lineage of columns that `step` computes."""
    return np.array(type(step).__name__, dtype=object)


def take(lineage: Array, columns: Any) -> Array:
    """Return the lineage of these columns."""
    return lineage[columns] if lineage.ndim else lineage


def after(step: Any, lineage: Array) -> Array:
    """Return the lineage of what a fitted step's `transform` gives."""
    for inner in steps(step):
        if isinstance(inner, FeatureUnion | ColumnTransformer):
            lineage = _side_by_side(inner, lineage)
        elif isinstance(inner, SelectorMixin):
            lineage = take(lineage, inner.get_support())
        elif not _copies(inner):
            lineage = GIVEN if isinstance(inner, CODERS) else computed_by(inner)
    return lineage


def _copies(step: Any) -> bool:
    if isinstance(step, SimpleImputer):
        return _width(step) == step.n_features_in_
    return isinstance(step, CastTransformer) or _is_identity(step)


def parts(
    step: FeatureUnion | ColumnTransformer, lineage: Array
) -> Iterator[tuple[str, Any, Array]]:
    """Yield the name of each part that is used, the part, and its input's lineage."""
    if isinstance(step, FeatureUnion):
        for name, part in step.transformer_list:
            if part != "drop":
                yield name, part, lineage
        return
    for name, part, columns in step.transformers_:
        if step.output_indices_[name].stop:
            yield name, part, take(lineage, positions(step, columns))


def positions(step: ColumnTransformer, columns: Any) -> Array:
    """Return the positions of the columns that one part reads."""
    names = list(getattr(step, "feature_names_in_", []))
    if not isinstance(columns, slice):
        given = np.ravel(columns).tolist()
        columns = [names.index(c) if isinstance(c, str) else c for c in given]
    return np.arange(step.n_features_in_)[columns]


def _side_by_side(step: FeatureUnion | ColumnTransformer, lineage: Array) -> Array:
    joined = []
    for name, part, given in parts(step, lineage):
        lineages = after(part, given)
        if name in (step.transformer_weights or ()):
            lineages = np.array("transformer_weights", object)
        if isinstance(step, ColumnTransformer):
            width = step.output_indices_[name].stop - step.output_indices_[name].start
        elif not (width := _width(part)):
            return computed_by(step)
        joined.append(np.broadcast_to(lineages, width))
    return np.concatenate(joined)


def _is_identity(step: Any) -> bool:
    return isinstance(step, FunctionTransformer) and step.func is None


def _width(step: Any) -> int:
    """Return the number of a step's outputs, or 0 if it does not tell."""
    try:
        if _is_identity(step):
            return step.n_features_in_
        return len(step.get_feature_names_out())
    except AttributeError:
        return 0
