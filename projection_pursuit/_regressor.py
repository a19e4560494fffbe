"""Projection pursuit regression."""

from collections.abc import Iterator, Mapping
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import MultiOutputMixin, RegressorMixin
from sklearn.utils import Tags, check_array

from ._base import BaseProjectionPursuit
from ._core.losses import Huber, Loss, Poisson, Quantile, SquaredError
from ._docstrings import shared_docs
from ._model.links import LINKS
from ._utils.arrays import Array
from ._utils.validation import check_option, check_share, check_target, check_weights

LOSSES: dict[str, type[Loss]] = {
    "squared_error": SquaredError,
    "huber": Huber,
    "quantile": Quantile,
    "poisson": Poisson,
}


@shared_docs
class ProjectionPursuitRegressor(
    MultiOutputMixin, RegressorMixin, BaseProjectionPursuit
):
    """Regression by a sum of smooth curves, each along one direction.

    The model is ``intercept + sum_j loadings_j * f_j(w_j @ x)``, with `x` the
    standardised row. The number of terms, the smoothness of each curve and the
    relevance of each column are learnt, so raw columns need no scaling or tuning.

    Parameters
    ----------
    {model_parameters}
    out_dim_weights : {"inverse-variance", "uniform"} or array-like of shape \
(n_outputs,), default="inverse-variance"
        Weight of each output's squared error, in its own units, in the choice of the
        terms that all outputs share.
    loss : {"squared_error", "huber", "quantile", "poisson"}, default="squared_error"
        "huber" resists wild targets, and finds its threshold from the data. "quantile"
        fits the `quantile` of the target. "poisson" fits counts or rates through a log
        link, for one output; for rates, give the exposure as `sample_weight`.
    quantile : float, default=None
        The level for ``loss="quantile"``, strictly between 0 and 1.
    {run_parameters}

    Attributes
    ----------
    {attributes}

    Examples
    --------
    >>> from projection_pursuit import ProjectionPursuitRegressor
    >>> from projection_pursuit.datasets import make_ridge_regression
    >>> X, y = make_ridge_regression(1000, random_state=0)
    >>> model = ProjectionPursuitRegressor(random_state=0).fit(X[:500], y[:500])
    >>> model.n_terms_
    3
    >>> model.score(X[500:], y[500:]) > 0.95
    True
    """

    def __init__(
        self,
        r: int | str = "auto",
        *,
        detail: bool | str = "auto",
        fit_type: str = "spline",
        degree: int = 3,
        smoothing: float | str = "auto",
        opt_level: str = "high",
        stage_maxiter: int = 20,
        eps_stage: float = 3e-2,
        backfit_maxiter: int = 50,
        eps_backfit: float = 3e-3,
        out_dim_weights: str | ArrayLike = "inverse-variance",
        loss: str = "squared_error",
        quantile: float | None = None,
        categorical_features: ArrayLike | str | None = "from_dtype",
        periodic_features: Mapping[Any, float] | None = None,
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
        self.out_dim_weights = out_dim_weights
        self.loss = loss
        self.quantile = quantile
        self.categorical_features = categorical_features
        self.periodic_features = periodic_features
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
            The rows, in any units, with any categories and gaps.
        y : array-like of shape (n_samples,) or (n_samples, n_outputs)
            The target.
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
        self._loss()
        self._fit(lambda: self._read(X, y, sample_weight, groups=groups), y)
        return self

    def _read_target(self, y: Any, *, reset: bool) -> Array:
        target = check_target(self, y, multi_output=self.loss != "poisson")
        if target.dtype.kind in "biuf":
            return np.asarray(target, dtype=float)
        try:
            numbers = target.astype(float)
        except ValueError as error:
            raise ValueError(
                f"y must hold numbers ({error}). For labels, use "
                "ProjectionPursuitClassifier."
            ) from error
        return check_array(numbers, ensure_2d=False, input_name="y")

    def _output_weights(self, target: Array) -> Array | None:
        weights, name = self.out_dim_weights, "out_dim_weights"
        if not isinstance(weights, str):
            return check_weights(weights, name, target[0].size)
        uniform = (
            check_option(weights, name, ("inverse-variance", "uniform")) == "uniform"
        )
        return np.ones(target[0].size) if uniform else None

    def _loss(self) -> Loss:
        check_option(self.loss, "loss", LOSSES)
        if self.quantile is not None:
            check_share(self.quantile, "quantile")
        if self.loss != "quantile":
            return LOSSES[self.loss]()
        if self.quantile is None:
            raise ValueError("quantile must be given for loss='quantile'.")
        return Quantile(self.quantile)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.positive_only = self.loss == "poisson"
        tags.target_tags.multi_output = self.loss != "poisson"
        return tags

    def _mean(self, eta: Array) -> Array:
        return LINKS[self._fitted.link].mean(eta)

    def predict(
        self, X: ArrayLike, return_std: bool = False
    ) -> Array | tuple[Array, Array]:
        """Predict the target.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The rows.
        return_std : bool, default=False
            Whether to return the uncertainty of the predictions too.

        Returns
        -------
        y : ndarray of shape (n_samples,) or (n_samples, n_outputs)
            The predictions, shaped as `y` was.
        std : ndarray of the same shape
            The posterior standard deviation of the fitted mean or quantile, with the
            doubt about the directions and without the noise. Only if `return_std`.
        """
        fitted, model = self._fitted, self._model
        if not return_std:
            return self._mean(self._by_output(X, model.eta))
        both = self._by_output(
            X, lambda x: np.array([model.eta(x), fitted.posterior.eta_std(model, x)])
        )
        eta, std = both[..., 0].copy(), both[..., 1]
        return self._mean(eta), std * LINKS[fitted.link].slope(eta)

    def predict_interval(self, X: ArrayLike, alpha: float = 0.1) -> Array:
        """Predict an interval for a new observation of the target.

        It allows for the uncertainty of the fit, for the optimism of training errors,
        and for noise that is skewed or varies with the prediction. It needs
        ``loss="squared_error"`` or ``"huber"``.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The rows.
        alpha : float, default=0.1
            The share of observations that may fall outside, half on each side.

        Returns
        -------
        ndarray of shape (n_samples, 2) or (n_samples, n_outputs, 2)
            The lower and upper ends.
        """
        fitted = self._fitted
        model, posterior, errors = fitted.model, fitted.posterior, fitted.errors
        check_share(alpha, "alpha")
        if errors is None:
            raise ValueError(
                "predict_interval needs a fit with loss='squared_error' or 'huber'. For "
                "other targets, fit loss='quantile' once for each end of the interval."
            )
        return self._by_output(
            X,
            lambda x: errors.interval(model.eta(x), posterior.eta_std(model, x), alpha),
        )

    def staged_predict(self, X: ArrayLike) -> Iterator[Array]:
        """Predict with the model as it stood at 1, 2, ... terms.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The rows.

        Yields
        ------
        ndarray of shape (n_samples,) or (n_samples, n_outputs)
            One array for each number of terms. The last is that of `predict`.
        """
        yield from map(self._mean, self._staged_eta(X))
