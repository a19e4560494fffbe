"""Projection pursuit classification."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import log_expit, log_softmax
from sklearn.base import ClassifierMixin
from sklearn.utils import check_array
from sklearn.utils.class_weight import compute_class_weight

from ._base import BaseProjectionPursuit
from ._core.losses.base import Loss
from ._core.losses.classes import Logistic, Softmax
from ._docstrings import shared_docs
from ._utils.arrays import Array
from ._utils.validation import check_labels, check_option, check_weights

MAX_CLASSES = 500
#: The least log probability. Its exponential is not yet 0.
LEAST_LOG = -700.0


@shared_docs
class ProjectionPursuitClassifier(ClassifierMixin, BaseProjectionPursuit):
    """Classification by logits that are sums of smooth curves along directions.

    The fit is by penalised likelihood, so the probabilities are calibrated. Two classes
    have one logit. More classes, up to 500, have one each, and share the terms.

    Parameters
    ----------
    {model_parameters}
    class_weight : dict, "balanced" or None, default=None
        Weight of each class's rows. "balanced" gives every class the same total.
        Weights shift the probabilities; to shift only decisions, give costs.
    pairwise_loss_matrix : array-like of shape (n_classes, n_classes), default=None
        Entry [c, k] is the cost of predicting ``classes_[k]`` when the truth is
        ``classes_[c]``. `predict` then gives the class of least expected cost.
    {run_parameters}

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels, sorted.
    {attributes}

    Examples
    --------
    >>> from projection_pursuit import ProjectionPursuitClassifier
    >>> from projection_pursuit.datasets import make_bearing_sensors
    >>> X, y = make_bearing_sensors(800, target="fault", random_state=0)
    >>> model = ProjectionPursuitClassifier(random_state=0).fit(X[:400], y[:400])
    >>> model.predict_proba(X[400:]).shape
    (400, 2)
    >>> model.score(X[400:], y[400:]) > 0.9
    True
    """

    classes_: Array

    def __init__(
        self,
        r: int | str = "auto",
        *,
        detail: bool | int | str = "auto",
        fit_type: str = "spline",
        degree: int = 3,
        smoothing: float | str = "auto",
        opt_level: str = "high",
        stage_maxiter: int = 20,
        eps_stage: float = 3e-2,
        backfit_maxiter: int = 50,
        eps_backfit: float = 3e-3,
        class_weight: Mapping[Any, float] | str | None = None,
        pairwise_loss_matrix: ArrayLike | None = None,
        categorical_features: ArrayLike | str | None = "from_dtype",
        periodic_features: Mapping[Any, float] | None = None,
        monotonic_cst: ArrayLike | Mapping[Any, int] | None = None,
        interaction_cst: str | Sequence[Collection[Any]] | None = None,
        n_jobs: int | None = None,
        random_state: int | np.random.RandomState | None = None,
        verbose: int = 0,
    ) -> None:
        self.r = r
        self.detail = detail
        self.fit_type = fit_type
        self.degree = degree
        self.smoothing = smoothing
        self.opt_level = opt_level
        self.stage_maxiter = stage_maxiter
        self.eps_stage = eps_stage
        self.backfit_maxiter = backfit_maxiter
        self.eps_backfit = eps_backfit
        self.class_weight = class_weight
        self.pairwise_loss_matrix = pairwise_loss_matrix
        self.categorical_features = categorical_features
        self.periodic_features = periodic_features
        self.monotonic_cst = monotonic_cst
        self.interaction_cst = interaction_cst
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Fit the model.

        Parameters
        ----------
        X : array-like or data frame of shape (n_samples, n_features)
            The rows, in any units, with any categories and missing values.
        y : array-like of shape (n_samples,)
            The class labels.
        sample_weight : array-like of shape (n_samples,), default=None
            How much each row matters. Their scale changes nothing.
        groups : array-like of shape (n_samples,), default=None
            A label for each row's subject, site or batch. Rows of one group are held out
            together, so that the fit is judged on new groups.

        Returns
        -------
        self
            The fitted estimator.
        """
        self._fit(lambda: self._read(X, y, sample_weight, groups=groups), y)
        return self

    def _read_target(self, y: Any, *, reset: bool) -> Array:
        classes, labels = check_labels(self, y)
        if not reset:
            if len(unknown := np.setdiff1d(classes, self.classes_)):
                raise ValueError(f"y has labels that fit did not see: {unknown[:5]}.")
            return np.searchsorted(self.classes_, classes)[labels]
        if not 2 <= len(classes) <= MAX_CLASSES:
            found = "one class" if len(classes) == 1 else f"{len(classes)} classes"
            raise ValueError(f"y has {found}, but must have 2 to {MAX_CLASSES}.")
        self.classes_ = classes
        self._costs()
        return labels

    def _loss(self) -> Loss:
        return Logistic() if len(self.classes_) == 2 else Softmax(len(self.classes_))

    def _weigh(self, target: Array, weights: Array) -> Array:
        if self.class_weight is None:
            return weights
        totals = np.bincount(target, weights, len(self.classes_))
        return weights * self._class_weights(totals)[target]

    def _class_weights(self, totals: Array) -> Array:
        """Return each class's weight, given the summed weights of its rows."""
        if self.class_weight is None or isinstance(self.class_weight, Mapping):
            given = None if self.class_weight is None else dict(self.class_weight)
            weights = compute_class_weight(
                given, classes=self.classes_, y=self.classes_
            )
        else:
            check_option(self.class_weight, "class_weight", ["balanced"])
            weights = totals.mean() / np.where(totals > 0, totals, np.inf)
        check_weights(weights * (totals > 0), "class_weight", len(totals))
        return weights

    def _costs(self) -> Array | None:
        """Return the checked cost matrix, if there is one."""
        if self.pairwise_loss_matrix is None:
            return None
        shape, name = (len(self.classes_),) * 2, "pairwise_loss_matrix"
        given = np.asarray(self.pairwise_loss_matrix, dtype=object).shape
        if given != shape:
            raise ValueError(
                f"{name} must have shape {shape}, a row and a column for each class, "
                f"got {given}."
            )
        return check_array(self.pairwise_loss_matrix, dtype=float, input_name=name)

    def decision_function(self, X: ArrayLike, return_std: bool = False) -> Any:
        """Return the logits.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The rows.
        return_std : bool, default=False
            Whether to return the uncertainty of the logits too.

        Returns
        -------
        logits : ndarray of shape (n_samples,) or (n_samples, n_classes)
            For two classes, the log odds of the second. Costs play no part.
        std : ndarray of the same shape
            The posterior standard deviation of each logit. Only if `return_std`.
        """
        return (
            self._eta_and_std(X) if return_std else self._by_output(X, self._model.eta)
        )

    def predict_log_proba(self, X: ArrayLike) -> Array:
        """Return the logarithms of the classes' probabilities.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The rows.

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
            Columns are in the order of `classes_`.
        """
        return _log_probabilities(self.decision_function(X))

    def predict_proba(self, X: ArrayLike) -> Array:
        """Return the classes' probabilities.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The rows.

        Returns
        -------
        ndarray of shape (n_samples, n_classes)
            Columns are in the order of `classes_`.
        """
        return np.exp(self.predict_log_proba(X))

    def predict(self, X: ArrayLike) -> Array:
        """Predict the likeliest class or, given costs, that of least expected cost.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The rows.

        Returns
        -------
        ndarray of shape (n_samples,)
            The labels.
        """
        return self._decide(self.decision_function(X))

    def staged_predict_proba(self, X: ArrayLike) -> Iterator[Array]:
        """Return probabilities from the model as it stood at 1, 2, ... terms.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The rows.

        Yields
        ------
        ndarray of shape (n_samples, n_classes)
            One array for each number of terms. The last is that of `predict_proba`.
        """
        yield from map(np.exp, map(_log_probabilities, self._staged_eta(X)))

    def staged_predict(self, X: ArrayLike) -> Iterator[Array]:
        """Predict with the model as it stood at 1, 2, ... terms.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The rows.

        Yields
        ------
        ndarray of shape (n_samples,)
            One array for each number of terms. The last is that of `predict`.
        """
        yield from map(self._decide, self._staged_eta(X))

    def _decide(self, eta: Array) -> Array:
        costs = self._costs()
        if costs is not None:
            chosen = (np.exp(_log_probabilities(eta)) @ costs).argmin(axis=1)
        else:
            chosen = (eta > 0).astype(int) if eta.ndim == 1 else eta.argmax(axis=1)
        return self.classes_[chosen]


def _log_probabilities(eta: Array) -> Array:
    if eta.ndim == 1:
        logs = log_expit(np.column_stack([-eta, eta]))
    else:
        logs = log_softmax(eta, axis=1)
    return np.maximum(logs, LEAST_LOG)
