"""A fitted estimator as the few tables that C and ONNX compute with."""

from typing import Any, NamedTuple

import numpy as np

from .._classifier import ProjectionPursuitClassifier
from .._explore.projection import Projection
from .._model.fitted import Fitted
from .._model.plan import Inputs, cast
from .._model.reader import Reader
from .._tables.names import column_names
from .._transformer import ProjectionPursuitTransformer
from .._utils.arrays import Array
from ._estimators import Estimator, check_model


class Plan(NamedTuple):
    """All that an export computes: the `intercept` plus each of the `parts`.

    Two classes have two logits, and the parts add only to the second. A transformer's one
    part is the `Sums` that are its projections.
    """

    inputs: Inputs
    parts: list[Any]
    intercept: Array
    link: str | None = None  # "identity", "log" or "softmax"; a transformer has none
    costs: Array | None = None
    binary: bool = False


def fit_of(model: Estimator) -> Fitted | Projection:
    """Return the record that has the estimator's categories, times and encoding."""
    if isinstance(model, ProjectionPursuitTransformer):
        return model._projection
    return model._fitted


def make_plan(model: Estimator, dtype: np.dtype) -> Plan:
    """Return the tables of a fitted estimator, in `dtype`."""
    check_model(model)
    if isinstance(model, ProjectionPursuitTransformer):
        views = model._projection
        used = np.count_nonzero(views.directions, axis=0) > 0
        _check_rounding(model, used, dtype)
        reader = Reader(views.encoding, used, dtype)
        zeros = np.zeros(len(views.directions), dtype)
        sums = reader.sums(views.directions.T, zeros)
        return Plan(reader.inputs, [sums], zeros)

    fitted = model._fitted
    encoding, parts = fitted.encoding, fitted.model.parts
    binary = fitted.link == "logit"
    used, centres = np.zeros(len(encoding.mean), bool), encoding.mean.copy()
    for part in parts:
        part.mark_inputs(encoding, used, centres)
    _check_rounding(model, used, dtype)
    reader = Reader(encoding, used, dtype, centres)
    costs = model._costs() if isinstance(model, ProjectionPursuitClassifier) else None
    costs = None if costs is None else cast(costs, dtype)
    intercept = cast(np.pad(fitted.model.intercept, (int(binary), 0)), dtype)
    tables = [part.plan(reader) for part in parts]
    link = "softmax" if binary else fitted.link
    return Plan(reader.inputs, tables, intercept, link, costs, binary)


def _check_rounding(model: Estimator, used: Array, dtype: np.dtype) -> None:
    """Refuse a type that blurs a time or a cycle by over a thousandth of its length."""
    if dtype != np.float32:
        return
    fitted, names = fit_of(model), column_names(model)
    encoding = fitted.encoding
    numbers, waves = encoding.numbers, encoding.waves
    middle, length = encoding.mean.copy(), encoding.scale.copy()
    warped = numbers.width > 0
    middle[numbers.place[warped]] = numbers.origin[warped]
    length[numbers.place[warped]] = numbers.width[warped]
    middle[waves.place] = waves.middle
    length[waves.place] = waves.period / np.abs(waves.harmonic)
    is_time = encoding.mask(numbers) & np.isin(encoding.source, list(fitted.times))
    for e in np.flatnonzero(used & (encoding.mask(waves) | is_time)):
        if (step := np.spacing(cast(abs(middle[e]), dtype))) > 1e-3 * length[e]:
            raise ValueError(
                f"{dtype} rounds column {names[encoding.source[e]]!r} to {step:g}, which "
                "is too coarse for the model. Use dtype='double'."
            )
