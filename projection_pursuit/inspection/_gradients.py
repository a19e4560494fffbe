"""The slopes of the prediction, per raw unit of each column."""

from collections.abc import Callable
from functools import partial
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from numpy.typing import ArrayLike

from .._utils.arrays import Array
from .._wrappers import Unwrapped, unwrap
from ._blocks import by_input_column

#: The relative step of the central differences through other libraries' transformers.
STEP = 1e-5


def gradients(estimator: Any, X: ArrayLike) -> Array:
    """Return the derivatives of `predict`, or of a classifier's logits, in each column.

    They are analytic, and include the detail. A category, a missing value and a cell that
    is clipped have the derivative 0. At a kink the derivative is that of one side.

    Parameters
    ----------
    estimator : estimator
        A fitted regressor or classifier of this package, or a `Pipeline`, fitted search
        or `TransformedTargetRegressor` that holds one. Other steps, and the inverse of a
        target's transform, are differentiated by central differences.
    X : array-like or data frame of shape (n_samples, n_features)
        The rows.

    Returns
    -------
    ndarray of shape (n_samples, n_features) or (n_samples, n_features, n_outputs)
        The change in each output for one raw unit of each column of `X`: for a date or
        a time, one second.

    Examples
    --------
    >>> import numpy as np
    >>> from projection_pursuit import ProjectionPursuitRegressor
    >>> from projection_pursuit.inspection import gradients
    >>> X = np.random.default_rng(0).normal(size=(200, 2))
    >>> model = ProjectionPursuitRegressor(random_state=0).fit(X, X @ [3, -2])
    >>> gradients(model, X[:1]).round(2)
    array([[ 3., -2.]])
    """
    inner = unwrap(estimator)
    ours, prepared = inner.supervised("gradients"), inner.prepare(X)
    fitted, model, table = ours._fitted, ours._model, ours._numbers(prepared)

    def measure(raw: Array) -> Array:
        encoded = fitted.encoding.encode(raw)
        found = model.slopes(encoded) * fitted.encoding.derivatives(raw)
        if fitted.link == "log":
            return found * np.exp(model.eta(encoded))[:, None]
        return found

    found = by_input_column(fitted, table, measure)
    if inner.steps:
        found = _through_steps(inner, X, table, found)
    if inner.targets:
        predicted = np.reshape(ours.predict(prepared), (len(table), -1))
        restore = partial(_restored, inner, predicted)
        chain = [_slopes(partial(restore, k), p) for k, p in enumerate(predicted.T)]
        found = found @ np.stack(chain, axis=1)
    return found[:, :, 0] if fitted.single_output else found


def _restored(inner: Unwrapped, predicted: Array, k: int, cells: Array) -> Array:
    """Take our predictions, with `cells` for output k, back to those of the wrapper."""
    Y = _with_column(predicted, k, cells)
    for transformer in reversed(inner.targets):
        Y = np.asarray(transformer.inverse_transform(Y)).reshape(len(Y), -1)
    return Y


def _through_steps(inner: Unwrapped, X: Any, table: Array, found: Array) -> Array:
    """Apply the chain rule to slopes (rows, columns, outputs) in the prepared `table`."""
    ours, frame = inner.supervised("gradients"), nw.from_native(X, pass_through=True)
    if not isinstance(frame, nw.DataFrame):
        frame = np.array(X, dtype=object if isinstance(X, list) else None)
    names = (name.rpartition("__")[2] for name in inner.column_names())
    passed = {name: c for c, name in enumerate(names) if c in ours._fitted.times}
    total = np.zeros((len(table), frame.shape[1], found.shape[2]))
    for k in range(frame.shape[1]):

        def prepared(cells: Array, k: int = k) -> Array:
            return ours._numbers(inner.prepare(_with_column(frame, k, cells)))

        if isinstance(frame, nw.DataFrame) and not frame[:, k].dtype.is_numeric():
            if frame.columns[k] in passed:
                # A time, which the steps may hand on as it is.
                total[:, k] = found[:, passed[frame.columns[k]]]
            continue
        try:
            slopes = _slopes(prepared, np.asarray(frame[:, k], dtype=float))
        except ValueError:
            # The cells are text, or an encoder takes them as categories.
            continue
        total[:, k] = np.einsum("ic,ico->io", np.nan_to_num(slopes), found)
    return total


def _with_column(table: Any, k: int, cells: Array) -> Any:
    if isinstance(table, nw.DataFrame):
        column = nw.new_series(table.columns[k], cells, backend=table.implementation)
        return table.with_columns(column).to_native()
    table = table.astype(float if table.dtype.kind in "biuf" else object)
    table[:, k] = cells
    return table


def _slopes(function: Callable[[Array], Array], cells: Array) -> Array:
    """Differentiate a `function`, from a cell of each row to (rows, results)."""
    steps = STEP * np.where(np.abs(cells) > 0, np.abs(cells), 1.0)
    above, below = function(cells + steps), function(cells - steps)
    # Near 0 a relative step can be lost in rounding.
    lost = ~np.any(np.abs(above - below) > STEP**2 * np.abs(above), axis=1)
    if np.any(lost := lost & (steps < STEP)):
        steps = np.where(lost, STEP, steps)
        above, below = function(cells + steps), function(cells - steps)
    return (above - below) / (2 * steps[:, None])
