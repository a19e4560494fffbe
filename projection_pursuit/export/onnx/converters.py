"""The converters that let skl2onnx convert pipelines with our estimators."""

from typing import Any

import numpy as np
import skl2onnx
from onnx import ModelProto
from skl2onnx.common.data_types import (
    DoubleTensorType,
    FloatTensorType,
    guess_numpy_type,
)
from skl2onnx.common.shape_calculator import calculate_linear_classifier_output_shapes
from skl2onnx.common.utils import (
    check_input_and_output_numbers,
    check_input_and_output_types,
)
from skl2onnx.helpers import add_onnx_graph
from sklearn.base import BaseEstimator, is_classifier, is_regressor
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from .._estimators import ESTIMATORS
from .._plan import make_plan
from .graph import build

#: skl2onnx handles these itself, once a classifier's converter allows them.
CLASSIFIER_OPTIONS = {
    "zipmap": [True, False, "columns"],
    "output_class_labels": [False, True],
    "nocl": [False],
}


def register() -> None:
    """Register a converter for each estimator."""
    for name, estimator in ESTIMATORS.items():
        options = CLASSIFIER_OPTIONS if is_classifier(estimator()) else None
        skl2onnx.update_registered_converter(
            estimator, name, _shape_outputs, _convert, options=options
        )


def convert_pipeline(pipeline: Pipeline, dtype: np.dtype) -> ModelProto:
    """Convert a pipeline that takes a matrix, with the outputs of a lone estimator."""
    check_is_fitted(pipeline)
    register()
    tensor = FloatTensorType if dtype == np.float32 else DoubleTensorType
    return skl2onnx.convert_sklearn(
        pipeline,
        initial_types=[("X", tensor([None, pipeline.n_features_in_]))],
        options={"zipmap": False} if is_classifier(pipeline) else None,
    )


def _dtype(operator: Any) -> np.dtype:
    return np.dtype(guess_numpy_type(operator.inputs[0].type))


def _shape_outputs(operator: Any) -> None:
    check_input_and_output_numbers(operator, input_count_range=1)
    check_input_and_output_types(operator, [FloatTensorType, DoubleTensorType])
    model, (given,), output = (
        operator.raw_operator,
        operator.inputs,
        operator.outputs[0],
    )
    width = make_plan(model, _dtype(operator)).n_outputs
    if is_classifier(model):
        calculate_linear_classifier_output_shapes(operator)
        return
    # Pipeline calls transform on a step that is not last, but we would give predict.
    readers = (reader.raw_operator for reader in output.operators_inputs_)
    if is_regressor(model) and any(isinstance(r, BaseEstimator) for r in readers):
        raise ValueError(
            "A ProjectionPursuitRegressor converts only as the last step of a pipeline."
        )
    output.set_type(type(given.type)([given.get_first_dimension(), width]))


def _convert(scope: Any, operator: Any, container: Any) -> None:
    proto = build(operator.raw_operator, _dtype(operator), in_pipeline=True)
    add_onnx_graph(scope, operator, container, proto)
