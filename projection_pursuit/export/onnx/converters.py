"""The converters that let skl2onnx convert pipelines with our estimators."""

from collections.abc import Callable
from copy import deepcopy
from functools import cache
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import skl2onnx
from onnx import ModelProto
from skl2onnx._parse import sklearn_parsers_map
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
from sklearn.base import is_classifier
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import FeatureUnion, Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.validation import check_is_fitted

from .._estimators import ESTIMATORS
from .._plan import make_plan
from .graph import build
from .lineage import steps
from .places import Place, places
from .refusals import check_other, check_ours

#: But for raw_scores, skl2onnx handles these itself once a converter allows them.
CLASSIFIER_OPTIONS = {
    "zipmap": [True, False, "columns"],
    "output_class_labels": [False, True],
    "nocl": [False],
    "raw_scores": [False, True],
}
#: For each conversion under way, the models that skl2onnx dissolves into their steps,
#: each after the number of operators that came before it.
_DISSOLVED: WeakKeyDictionary[Any, list[tuple[int, Any]]] = WeakKeyDictionary()


def register() -> None:
    """Register a converter for each estimator."""
    _watch_parsers()
    for name, estimator in ESTIMATORS.items():
        options = CLASSIFIER_OPTIONS if is_classifier(estimator()) else None
        skl2onnx.update_registered_converter(
            estimator, name, _shape_outputs, _convert, options=options
        )


def convert_pipeline(pipeline: Pipeline, dtype: np.dtype) -> ModelProto:
    """Convert a pipeline that takes a matrix, with the outputs of a lone estimator."""
    check_is_fitted(pipeline)
    register()
    pipeline = deepcopy(pipeline)
    within = [place.model for place in places(Place(pipeline), lambda _: False)]
    for model in within:
        if isinstance(model, Pipeline):
            model.steps = _without_passthrough(model).steps
    pipeline = make_pipeline(*steps(pipeline))
    # Before a first step of "passthrough", neither a pipeline nor its wrapper knows this.
    width = next(m.n_features_in_ for m in within if hasattr(m, "n_features_in_"))
    tensor = FloatTensorType if dtype == np.float32 else DoubleTensorType
    try:
        return skl2onnx.convert_sklearn(
            pipeline,
            initial_types=[("X", tensor([None, width]))],
            options={"zipmap": False} if is_classifier(pipeline) else None,
        )
    except (AttributeError, LookupError, RuntimeError) as error:
        raise ValueError(f"skl2onnx cannot convert this pipeline: {error}") from error


def _without_passthrough(pipeline: Pipeline) -> Pipeline:
    """Return the same pipeline without the idle steps, which skl2onnx does not know."""
    kept = [(name, step) for name, step in pipeline.steps if steps(step)]
    if len(kept) == len(pipeline.steps):
        return pipeline
    name, last = pipeline.steps[-1]
    # The step before an idle last one still transforms.
    return Pipeline(kept if steps(last) else [*kept, (name, FunctionTransformer())])


@cache
def _watch_parsers() -> None:
    """Note the composite models that leave no operator, and then parse them as before."""
    for kind in Pipeline, FeatureUnion, ColumnTransformer:
        parser = _watched(sklearn_parsers_map[kind])
        skl2onnx.update_registered_parser(kind, parser)


def _watched(parse: Callable[..., Any]) -> Callable[..., Any]:
    def parser(scope: Any, model: Any, inputs: Any, custom_parsers: Any = None) -> Any:
        met = _DISSOLVED.setdefault(scope, [])
        met.append((len(scope.operators), model))
        if isinstance(model, Pipeline):
            options = (scope.options or {}).get(id(model))
            model = _without_passthrough(model)
            scope.add_options(id(model), options)
            met.append((len(scope.operators), model))  # It must keep its id.
        return parse(scope, model, inputs, custom_parsers=custom_parsers)

    return parser


def _dtype(operator: Any) -> np.dtype:
    return np.dtype(guess_numpy_type(operator.inputs[0].type))


def _shape_outputs(operator: Any) -> None:
    check_input_and_output_numbers(operator, input_count_range=1)
    check_input_and_output_types(operator, [FloatTensorType, DoubleTensorType])
    model, (given,) = operator.raw_operator, operator.inputs
    width = make_plan(model, _dtype(operator)).intercept.size
    if given.type.shape[1:] not in ([], [None], [model.n_features_in_]):
        raise ValueError(
            f"The {type(model).__name__} takes {model.n_features_in_} columns, but in "
            f"ONNX it would get the shape {given.type.shape}."
        )
    if is_classifier(model):
        calculate_linear_classifier_output_shapes(operator)
    else:
        shape = [given.get_first_dimension(), width]
        operator.outputs[0].set_type(type(given.type)(shape))


def _convert(scope: Any, operator: Any, container: Any) -> None:
    def wants_scores(model: Any) -> bool:
        return (
            container.has_options(model, "raw_scores")
            and hasattr(model, "decision_function")
            and container.get_options(model, {"raw_scores": False})["raw_scores"]
        )

    model, dtype = operator.raw_operator, _dtype(operator)
    # In the order in which skl2onnx has met them, models come before those within them.
    declared = enumerate(other.raw_operator for other in scope.operators.values())
    for _, outer in sorted([*_DISSOLVED.get(scope, []), *declared], key=lambda m: m[0]):
        within = list(places(Place(outer), wants_scores))
        if uses := [place for place in within if place.model is model]:
            break
    for place in within:
        check_other(place, wants_scores, one_input=len(scope.input_variables) == 1)
    check_ours(uses, dtype)
    scores = uses[0].method == "decision_function"
    proto = build(model, dtype, in_pipeline=True, scores=scores)
    add_onnx_graph(scope, operator, container, proto)
