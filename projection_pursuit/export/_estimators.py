"""The estimators that can be exported."""

from typing import Any, get_args

from sklearn.utils.validation import check_is_fitted

from .._classifier import ProjectionPursuitClassifier
from .._regressor import ProjectionPursuitRegressor
from .._transformer import ProjectionPursuitTransformer

Estimator = (
    ProjectionPursuitRegressor
    | ProjectionPursuitClassifier
    | ProjectionPursuitTransformer
)
ESTIMATORS: dict[str, Any] = {kind.__name__: kind for kind in get_args(Estimator)}


def check_model(model: Any) -> None:
    """Raise unless `model` is one of ours, and fitted."""
    # A subclass may predict in some way of its own, which an export would lose.
    if type(model) not in ESTIMATORS.values():
        raise TypeError(
            f"model must be a {' or '.join(ESTIMATORS)}, got {type(model).__name__}."
        )
    check_is_fitted(model)
