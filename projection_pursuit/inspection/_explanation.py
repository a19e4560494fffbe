"""Each column's part in each row's prediction."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import ArrayLike

from .._core.rows.blocks import by_column
from .._tables.levels import plain
from .._utils.arrays import Array
from .._wrappers import unwrap
from ._blocks import by_input_column


@dataclass(frozen=True)
class Explanation:
    """The result of :func:`explain`. Its arrays fit into `shap.Explanation`.

    Attributes
    ----------
    values : ndarray of shape (n_samples, n_features) or (n_samples, n_features, n_outputs)
        Each column's part in eta, the prediction before any link.
    base_values : ndarray of shape (n_samples,) or (n_samples, n_outputs)
        The mean eta of the training rows, or that of a given base row. With the sum of
        `values` it gives each row's eta.
    data : ndarray of shape (n_samples, n_features)
        The cells as floats: a category's index, a time's seconds, and NaN if missing.
    feature_names : list of str
        The names of the columns.
    output_names : list of str
        What each output of eta is, such as ``"log odds of yes"``.
    display_data : ndarray of shape (n_samples, n_features)
        The cells as they were given.
    """

    values: Array
    base_values: Array
    data: Array
    feature_names: list[str]
    output_names: list[str]
    display_data: Array


def explain(
    estimator: Any, X: ArrayLike, *, baseline: ArrayLike | None = None
) -> Explanation:
    """Split each row's prediction between the columns, exactly.

    The parts are the Aumann-Shapley values along the straight path from a base row, for
    the main terms and the detail alike. A column's levels, flags and cycles count as that
    column, and a column that the model does not use gets 0.

    Parameters
    ----------
    estimator : estimator
        A fitted regressor or classifier of this package, or a `Pipeline`, fitted search
        or `TransformedTargetRegressor` that holds one. The columns and eta are those of
        the model inside.
    X : array-like or data frame of shape (n_samples, n_features)
        The rows.
    baseline : array-like or data frame of shape (1, n_features), default=None
        The base row. By default it is the mean training row, and each column's parts
        are then centred on the training rows.

    Returns
    -------
    Explanation
        With `values`, `base_values` and `feature_names`.

    Examples
    --------
    >>> import numpy as np
    >>> from projection_pursuit import ProjectionPursuitRegressor
    >>> from projection_pursuit.datasets import make_ridge_regression
    >>> from projection_pursuit.inspection import explain
    >>> X, y = make_ridge_regression(n_features=5, n_terms=1, random_state=0)
    >>> model = ProjectionPursuitRegressor(r=1, random_state=0).fit(X, y)
    >>> found = explain(model, X)
    >>> np.allclose(found.base_values + found.values.sum(axis=1), model.predict(X))
    True
    """
    inner = unwrap(estimator)
    ours, prepared = inner.supervised("explain"), inner.prepare(X)
    fitted, model = ours._fitted, ours._model
    encoding = fitted.encoding
    base = np.zeros((len(encoding.source), 1))
    if baseline is not None:
        base = encoding.encode(by_column(ours._numbers(inner.prepare(baseline))))
        if base.shape[1] != 1:
            raise ValueError(f"baseline must hold one row, got {base.shape[1]}.")
    data = ours._numbers(prepared).astype(float)
    values = by_input_column(
        fitted, data, lambda raw: model.reasons(encoding.encode(raw), base)
    )
    means = fitted.mean_reasons * (baseline is None)
    values -= means
    base_values = np.tile(model.eta(base).T + means.sum(axis=0), (len(values), 1))
    if fitted.single_output:
        values, base_values = values[:, :, 0], base_values[:, 0]
    names, cells = inner.column_names(), cells_of(prepared)
    if inner.steps:
        cells = _as_given(cells, names, cells_of(X), inner.given_names())
        for k, levels in enumerate(fitted.categories):
            if levels is None and k not in fitted.times:
                # A step may have made numbers of text.
                with suppress(TypeError, ValueError):
                    data[:, k] = np.array(list(map(plain, cells[:, k])), dtype=float)
    return Explanation(values, base_values, data, names, inner.output_names(), cells)


def cells_of(X: Any) -> Array:
    """Return a table as an array: of objects, unless it holds numbers alone."""
    frame = nw.from_native(X, pass_through=True)
    if not isinstance(frame, nw.DataFrame):
        return np.asarray(X)
    if all(dtype.is_numeric() for dtype in frame.schema.dtypes()):
        return frame.to_numpy()
    cells = np.empty(frame.shape, dtype=object, order="F")
    for k, column in enumerate(frame.iter_columns()):
        array = column.to_numpy()
        if getattr(column.dtype, "time_zone", None):  # NumPy would show them in UTC.
            array = np.array(column.to_list(), dtype=object)
        if array.dtype.kind in "mM":  # As objects, nanoseconds would be bare integers.
            array = array.astype(f"{array.dtype.kind}8[us]")
        cells[:, k] = array
    return cells


def _as_given(data: Array, names: list[str], given: Array, known: list[str]) -> Array:
    """Show the user's own cells, for the columns that keep their names in a pipeline."""
    places = {name: k for k, name in enumerate(known)}
    numeric = given.dtype.kind in "biuf"
    data = data.astype(np.result_type(data, given) if numeric else object)
    for k, name in enumerate(names):
        # A ColumnTransformer puts the name of its step first.
        if (place := places.get(name, places.get(name.partition("__")[2]))) is not None:
            data[:, k] = given[:, place]
    return data
