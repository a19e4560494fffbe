"""Find our estimator inside pipelines, searches and transforms of the target."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from sklearn.compose import TransformedTargetRegressor
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from ._base import BaseProjectionPursuit
from ._summary.text import output_names
from ._summary.units import centred, labels
from ._tables.names import column_names
from ._transformer import ProjectionPursuitTransformer
from ._utils.arrays import Array

Ours = BaseProjectionPursuit | ProjectionPursuitTransformer


class Unwrapped(NamedTuple):
    """A fitted estimator of ours, and the transformers that X and y pass to reach it."""

    estimator: Ours
    steps: list[Any]
    targets: list[Any]

    def prepare(self, X: Any) -> Any:
        """Take the wrapper's rows through the steps."""
        for step in self.steps:
            X = step.transform(X)
        return X

    def prepare_target(self, y: Any) -> Any:
        """Take the wrapper's target, if there is one, through its transformers."""
        if y is None or not self.targets:
            return y
        Y = np.reshape(np.asarray(y, dtype=float), (len(y), -1))
        for transformer in self.targets:
            Y = np.asarray(transformer.transform(Y)).reshape(len(Y), -1)
        return Y[:, 0] if np.ndim(y) == Y.shape[1] == 1 else Y

    def output_names(self) -> list[str]:
        """Say what each output of eta is."""
        template = "{}"
        for transformer in self.targets:
            function = getattr(transformer, "func", transformer)
            name = getattr(function, "__name__", type(function).__name__)
            if function is not None:
                template = f"{name if name.isidentifier() else 'func'}({template})"
        return output_names(self.estimator, template)

    def given_names(self) -> list[str]:
        """Name the wrapper's input columns, if its first step knows them."""
        first = [*self.steps, self.estimator][0]
        return column_names(first) if hasattr(first, "n_features_in_") else []

    def column_names(self, feature_names: Sequence[str] | None = None) -> list[str]:
        """Name our estimator's input columns, perhaps from names of the wrapper's."""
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
        return column_names(estimator, names)

    def encoded_names(self, feature_names: Sequence[str] | None = None) -> list[str]:
        """Name the columns of `directions_`."""
        names, estimator = self.column_names(feature_names), self.estimator
        if isinstance(estimator, ProjectionPursuitTransformer):
            return list(estimator._projection.encoded_names(names))
        return list(estimator._fitted.encoded_names(names))

    def labels(self, encoded_names: Sequence[str]) -> list[str]:
        """Write these names within any transform that the fit chose for their columns."""
        if isinstance(self.estimator, ProjectionPursuitTransformer):
            return list(encoded_names)
        return labels(self.estimator._fitted.encoding, encoded_names)

    def weights(self, directions: Array) -> Array:
        """Return `directions` (..., columns) as they are shown, with levels centred."""
        if isinstance(self.estimator, ProjectionPursuitTransformer):
            return directions
        return centred(self.estimator._fitted.encoding, directions)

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
    steps = list(flatten(wrapper))
    ours = [i for i, step in enumerate(steps) if isinstance(step, Ours)]
    if not ours:
        raise TypeError(
            "estimator must be a projection pursuit estimator, or a Pipeline, refitted "
            "search or TransformedTargetRegressor that holds one, "
            f"got {type(wrapper).__name__}."
        )
    *before, estimator = steps[: ours[-1] + 1]
    check_is_fitted(estimator)
    wrapped = [s for s in before if isinstance(s, TransformedTargetRegressor)]
    transformers = [step for step in before if hasattr(step, "transform")]
    return Unwrapped(estimator, transformers, [s.transformer_ for s in wrapped])


def flatten(wrapper: Any) -> Iterator[Any]:
    """Yield the steps in their order. A transform of the target precedes its regressor."""
    if isinstance(wrapper, Pipeline):
        for _, step in wrapper.steps:
            yield from flatten(step)
    elif isinstance(wrapper, TransformedTargetRegressor):
        check_is_fitted(wrapper)
        yield wrapper
        yield from flatten(wrapper.regressor_)
    elif hasattr(wrapper, "best_estimator_"):
        yield from flatten(wrapper.best_estimator_)
    else:
        yield wrapper
