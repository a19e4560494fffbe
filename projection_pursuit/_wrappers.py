"""Find our estimator inside pipelines and searches."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from ._base import BaseProjectionPursuit
from ._tables.names import column_names
from ._transformer import ProjectionPursuitTransformer
from ._utils.arrays import Array

Ours = BaseProjectionPursuit | ProjectionPursuitTransformer


class Unwrapped(NamedTuple):
    """A fitted estimator of ours, and the steps that rows take before they reach it."""

    estimator: Ours
    steps: list[Any]

    def prepare(self, X: Any) -> Any:
        """Take the wrapper's rows through the steps."""
        for step in self.steps:
            X = step.transform(X)
        return X

    def encoded_names(self, feature_names: Sequence[str] | None = None) -> list[str]:
        """Name the columns of `directions_`, perhaps from names of the wrapper's input."""
        names, estimator = feature_names, self.estimator
        if names is not None or not hasattr(estimator, "feature_names_in_"):
            for step in self.steps:
                if hasattr(step, "get_feature_names_out"):
                    names = step.get_feature_names_out(names)
                elif feature_names is None:
                    # The step may have moved columns, so old names would lie.
                    names = None
                else:
                    raise ValueError(
                        f"feature_names cannot be traced through {type(step).__name__}, "
                        "which has no get_feature_names_out."
                    )
        names = column_names(estimator, names)
        if isinstance(estimator, ProjectionPursuitTransformer):
            return list(estimator._projection.encoded_names(names))
        return list(estimator._fitted.encoded_names(names))

    def supervised(self, purpose: str) -> BaseProjectionPursuit:
        """Return the regressor or classifier, without which `purpose` has no meaning."""
        if isinstance(self.estimator, ProjectionPursuitTransformer):
            raise TypeError(
                f"{purpose} needs a regressor or a classifier: the transformer has "
                "neither curves nor a loss. Use ProjectionDisplay."
            )
        return self.estimator

    def transformer(self, purpose: str) -> ProjectionPursuitTransformer:
        """Return the transformer, without which `purpose` has no meaning."""
        if not isinstance(self.estimator, ProjectionPursuitTransformer):
            raise TypeError(
                f"{purpose} needs a ProjectionPursuitTransformer, got "
                f"{type(self.estimator).__name__}."
            )
        return self.estimator

    @property
    def flat(self) -> Array:
        """Which terms do nothing, so that their directions are arbitrary."""
        if isinstance(self.estimator, ProjectionPursuitTransformer):
            return np.zeros(len(self.estimator.directions_), dtype=bool)
        return self.estimator.term_importances_ == 0


def unwrap(wrapper: Any) -> Unwrapped:
    """Return the last estimator of ours that `wrapper` is or holds."""
    steps = list(_flatten(wrapper))
    ours = [i for i, step in enumerate(steps) if isinstance(step, Ours)]
    if not ours:
        raise TypeError(
            "estimator must be a projection pursuit estimator, or a Pipeline or refitted "
            f"search that holds one, got {type(wrapper).__name__}."
        )
    *before, estimator = steps[: ours[-1] + 1]
    check_is_fitted(estimator)
    return Unwrapped(estimator, [step for step in before if hasattr(step, "transform")])


def _flatten(wrapper: Any) -> Iterator[Any]:
    if isinstance(wrapper, Pipeline):
        for _, step in wrapper.steps:
            yield from _flatten(step)
    elif hasattr(wrapper, "best_estimator_"):
        yield from _flatten(wrapper.best_estimator_)
    else:
        yield wrapper
