"""The summary of a model inside a wrapper."""

from collections.abc import Sequence
from typing import Any

from .._summary.summary import Summary, summarise
from .._wrappers import unwrap


def summary(
    estimator: Any,
    feature_names: Sequence[str] | None = None,
    *,
    max_features: int | None = 5,
) -> Summary:
    """Return the `summary` of a model, with the names that its wrappers give to things.

    Parameters
    ----------
    estimator : estimator
        A fitted regressor or classifier of this package, or a `Pipeline`, fitted search
        or `TransformedTargetRegressor` that holds one.
    feature_names : sequence of str, default=None
        Names for the columns that `estimator` takes, in place of those seen in `fit`.
    max_features : int or None, default=5
        The most input columns listed for a term. None lists every column and level.

    Returns
    -------
    Summary
        It prints as text, shows as HTML in a notebook, and holds the figures.
    """
    inner = unwrap(estimator)
    ours, names = inner.supervised("summary"), inner.column_names(feature_names)
    return summarise(ours, names, max_features, inner.output_names())
