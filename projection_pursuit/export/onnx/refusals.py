"""Refuse the composite models whose ONNX graph would predict otherwise than Python."""

from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.base import is_classifier
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import ColumnTransformer
from sklearn.ensemble import (
    AdaBoostClassifier,
    BaggingClassifier,
    StackingClassifier,
    StackingRegressor,
    VotingClassifier,
    VotingRegressor,
)
from sklearn.model_selection import TunedThresholdClassifierCV
from sklearn.multiclass import OneVsOneClassifier

from ..._model.plan import Lookup
from ..._tables.names import column_names
from .._estimators import Estimator
from .._plan import make_plan
from .lineage import positions, steps
from .places import Place, members

VOTING = VotingClassifier, VotingRegressor
STACKING = StackingClassifier, StackingRegressor


def check_ours(uses: list[Place], dtype: np.dtype) -> None:
    """Raise unless one graph of our estimator serves in all these places."""
    model, name = uses[0].model, type(uses[0].model).__name__
    methods = {place.method for place in uses}
    if "transform" in methods and hasattr(model, "predict"):
        raise ValueError(
            f"A {name} converts only as the last step of a pipeline, where it predicts. "
            "Here its transform is used."
        )
    if len(methods) > 1 and "decision_function" in methods:
        raise ValueError(f"One {name} cannot give both probabilities and logits.")
    categorical = make_plan(model, dtype).inputs.columns(Lookup)
    for place in uses:
        for k in categorical:
            if step := np.broadcast_to(place.lineage, model.n_features_in_)[k]:
                raise ValueError(
                    f"Column {column_names(model)[k]!r} has categories that {step} "
                    "computes. ONNX would round them otherwise, and match none. Pass the "
                    "column around that step with a ColumnTransformer."
                )


def check_other(
    place: Place, wants_scores: Callable[[Any], bool], *, one_input: bool
) -> None:
    """Raise if skl2onnx is known to get this model wrong without an error."""
    model, inner, fault = place.model, steps(place.model), None
    if not inner:
        return
    if inner[-1] is not model:
        # Within an ensemble, a pipeline or a search does not pass raw_scores on.
        told = isinstance(inner[-1], Estimator) or wants_scores(inner[-1])
        if place.method == "decision_function" and not told:
            fault = f"that gives the decision_function of a {type(inner[-1]).__name__}"
    elif isinstance(model, ColumnTransformer):
        fault = _of_columns(model) if one_input else None
    else:
        fault = _of_an_ensemble(place)
    if fault:
        raise ValueError(
            f"skl2onnx does not convert a {type(model).__name__} {fault} as scikit-learn "
            "computes it."
        )


def _of_columns(model: ColumnTransformer) -> str | None:
    every = list(range(model.n_features_in_))
    for _, part, columns in model.transformers_:
        if part == "drop" or isinstance(columns, slice):
            continue
        if np.size(columns) == len(every) and list(positions(model, columns)) != every:
            return "that reorders all the columns, or picks them by a mask"
    return None


def _of_an_ensemble(place: Place) -> str | None:
    model, inner = place.model, [member for member, *_ in members(*place)]
    if isinstance(model, VOTING + STACKING) and place.method == "transform":
        return "that transforms"
    if isinstance(model, VOTING) and np.size(model.weights) > len(inner):
        return "with a weight for a dropped member"
    return _of_classifiers(model, inner) if inner and is_classifier(model) else None


def _of_classifiers(model: Any, inner: list[Any]) -> str | None:
    # With many outputs, each has labels of its own, and its member converts them.
    labels = [] if isinstance(model.classes_, list) else model.classes_.tolist()
    if any(not isinstance(label, str) and abs(label) >= 2**31 for label in labels):
        return "with labels beyond int32"
    if isinstance(model, OneVsOneClassifier) and labels != list(range(len(labels))):
        return "with labels other than 0, 1, 2, ..."
    if isinstance(model, TunedThresholdClassifierCV):
        return "and its threshold"
    if isinstance(model, CalibratedClassifierCV) and model.method != "sigmoid":
        return f"with method={model.method!r}"
    if isinstance(model, CalibratedClassifierCV | BaggingClassifier) and any(
        len(member.classes_) < len(model.classes_) for member in inner
    ):
        return "with a member that has not seen every class"
    if isinstance(model, StackingClassifier):
        binary = len(model.classes_) == 2
        for method in model.stack_method_:
            if method == "predict" or (binary and method == "decision_function"):
                return f"that stacks {method}"
    counts_votes = isinstance(model, AdaBoostClassifier) or (
        isinstance(model, VotingClassifier) and model.voting == "hard"
    )
    if counts_votes and any(
        getattr(steps(member)[-1], "pairwise_loss_matrix", None) is not None
        for member in inner
    ):
        return "of members with a pairwise_loss_matrix"
    return None
