"""From a wrapper to one estimator of ours that predicts the same from the same rows."""

from copy import copy
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.compose import TransformedTargetRegressor
from sklearn.preprocessing import (
    FunctionTransformer,
    MaxAbsScaler,
    MinMaxScaler,
    RobustScaler,
    StandardScaler,
)

from .._base import BaseProjectionPursuit
from .._model.fitted import Fitted
from .._utils.arrays import Array
from .._wrappers import flatten
from ._estimators import check_model

SCALERS = StandardScaler, MinMaxScaler, MaxAbsScaler, RobustScaler


def folded(wrapper: Any, *, targets: bool = True) -> Any:
    """See through searches and pipelines, and fold any scalers into a copy of the model.

    With `targets`, so are a target's scaler or logarithm. The copy then only predicts.
    """
    steps = [s for s in flatten(wrapper) if not (s is None or isinstance(s, str))]
    *before, model = steps or [wrapper]
    check_model(model)
    if not before:
        return model
    if not isinstance(model, BaseProjectionPursuit):
        raise _refusal(before[-1])
    model, fitted = copy(model), model._fitted
    for step in reversed(before):
        if targets and type(step) is TransformedTargetRegressor:
            fitted = _with_target(fitted, step.transformer_)
        else:
            fitted = _with_scaler(fitted, step)
            if hasattr(step, "feature_names_in_"):
                model.feature_names_in_ = step.feature_names_in_
            elif hasattr(model, "feature_names_in_"):
                del model.feature_names_in_
    model._state = fitted
    return model


def _refusal(step: Any) -> TypeError:
    return TypeError(
        f"This export cannot compute the {type(step).__name__} before the model. Export "
        "the model inside, and apply that step yourself. For a pipeline, try to_onnx."
    )


def _inverse(scaler: Any) -> tuple[Array, Array]:
    """Return the shift and gain that undo a scaler."""
    if type(scaler) not in SCALERS or getattr(scaler, "clip", False):
        raise _refusal(scaler)
    zeros = np.zeros((1, scaler.n_features_in_))
    shift = np.asarray(scaler.inverse_transform(zeros))[0]
    gain = np.ones(len(shift)) if scaler.scale_ is None else scaler.scale_
    # A column that was empty in training has NaN for both.
    gain = np.nan_to_num(1 / gain if type(scaler) is MinMaxScaler else gain, nan=1.0)
    return np.nan_to_num(shift), gain


def _with_scaler(fitted: Fitted, scaler: Any) -> Fitted:
    (shift, gain), encoding = _inverse(scaler), fitted.encoding
    if any(fitted.categories) or len(encoding.waves.place):
        raise _refusal(scaler)
    novelty = fitted.novelty and replace(
        fitted.novelty,
        centre=shift + gain * fitted.novelty.centre,
        radius=gain * fitted.novelty.radius,
    )

    def moved(kind: Any, *names: str) -> Any:
        at, by = shift[kind.source], gain[kind.source]
        return replace(kind, **{name: at + by * getattr(kind, name) for name in names})

    fences = "fence_low", "fence_high"
    numbers = moved(encoding.numbers, *fences, "low", "high", "origin")
    mean, scale = encoding.mean.copy(), encoding.scale.copy()
    e, k = numbers.place[numbers.width == 0], numbers.source[numbers.width == 0]
    mean[e], scale[e] = shift[k] + gain[k] * mean[e], gain[k] * scale[e]
    encoding = replace(
        encoding,
        numbers=replace(numbers, width=gain[numbers.source] * numbers.width),
        missing=moved(encoding.missing, *fences),
        mean=mean,
        scale=scale,
    )
    return replace(fitted, encoding=encoding, novelty=novelty)


def _with_target(fitted: Fitted, transformer: Any) -> Fitted:
    plain = type(transformer) is FunctionTransformer and not transformer.inv_kw_args
    if plain and transformer.inverse_func is None:
        return fitted
    if fitted.link != "identity":
        raise _refusal(transformer)
    if plain and transformer.inverse_func is np.exp:
        return replace(fitted, link="log")
    return replace(fitted, stages=(fitted.model.rescaled(*_inverse(transformer)),))
