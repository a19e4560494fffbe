"""The ONNX functions, which import their optional packages only when they are called."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any

from sklearn.pipeline import Pipeline

from ..._wrappers import flatten
from .._dtypes import check_dtype
from .._folding import SCALERS, folded

if TYPE_CHECKING:
    from onnx import ModelProto


def to_onnx(model: Any, *, dtype: str = "float") -> "ModelProto":
    """Return an ONNX model that predicts as a fitted estimator does.

    Its one input, "X", is a matrix of any number of rows, with the columns of `fit`. A
    regressor or transformer has the output "variable". A classifier has "label" and
    "probabilities". This needs the package's `onnx` extra.

    Parameters
    ----------
    model : fitted estimator or Pipeline
        A regressor, classifier or transformer of this package. A fitted search, a
        pipeline of scalers or a `TransformedTargetRegressor` is taken as by :func:`to_c`.
        skl2onnx converts any other pipeline, which must take a matrix of numbers.
    dtype : {"float", "double"}, default="float"
        The type of the input, the arithmetic and the output.

    Returns
    -------
    onnx.ModelProto
        The model. That of an estimator has standard operators of opset 13 only.

    Raises
    ------
    ValueError
        If skl2onnx cannot convert the pipeline, or if it is of a kind that would
        predict otherwise than in Python.

    See Also
    --------
    register_onnx_converters : For pipelines with other inputs, and skl2onnx's options.

    Notes
    -----
    In an estimator's input, a missing value is NaN, and a time is in seconds, for a date
    since 1970 on the clock that the metadata "zones" names. A category is its index in
    the list that the metadata "categories" gives, and any other index, such as -1, is
    unseen. A pipeline takes just the numbers that it takes in Python.
    """
    model = getattr(model, "best_estimator_", model)
    if isinstance(model, Pipeline) and isinstance(next(flatten(model)), SCALERS):
        with suppress(TypeError):  # It has a step that does not fold.
            model = folded(model)
    if isinstance(model, Pipeline):
        with _extra():
            from .converters import convert_pipeline
        return convert_pipeline(model, check_dtype(dtype))
    with _extra():
        from .graph import build
    return build(folded(model), check_dtype(dtype))


def register_onnx_converters() -> None:
    """Teach skl2onnx the three estimators, so that it converts pipelines with them.

    Call it once before `skl2onnx.to_onnx` or `skl2onnx.convert_sklearn`. This needs the
    package's `onnx` extra.
    """
    with _extra():
        from .converters import register
    register()


@contextmanager
def _extra() -> Iterator[None]:
    try:
        yield
    except ImportError as error:
        error.add_note(
            "ONNX export needs the extra: sklearn-projection-pursuit[onnx]. Installing "
            "it also picks a scikit-learn that skl2onnx supports."
        )
        raise
