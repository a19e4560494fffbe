"""Projection pursuit regression."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri
from sklearn.base import MultiOutputMixin, RegressorMixin
from sklearn.utils import Tags, check_array, column_or_1d

from ._base import BaseProjectionPursuit
from ._core.losses.base import Loss, SquaredError
from ._core.losses.scaled import Huber, Quantile
from ._core.losses.tweedie import Tweedie
from ._docstrings import shared_docs
from ._model.links import LINKS
from ._utils.arrays import Array
from ._utils.validation import (
    check_number,
    check_option,
    check_share,
    check_shares,
    check_target,
    check_weights,
)

LOG_LOSSES = "poisson", "gamma", "tweedie"
LOSSES = "squared_error", "huber", "quantile", *LOG_LOSSES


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
    loss : {"squared_error", "huber", "quantile", "poisson", "gamma", "tweedie"}, \
default="squared_error"
        "huber" resists wild targets, and finds its threshold from the data. "quantile"
        fits the `quantile` of the target. The last three fit the mean through a log link:
        "poisson" of counts or rates, "gamma" of positive amounts, and "tweedie" of amounts
        that are often 0. For rates, give the exposure as `sample_weight`.
    quantile : float, default=None
        The level for ``loss="quantile"``, strictly between 0 and 1.
    power : float, default=1.5
        For ``loss="tweedie"``, the power of the mean with which the variance grows, at
        least 1. It is 1 for "poisson" and 2 for "gamma". From 2, `y` must be positive.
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
        detail: bool | int | str = "auto",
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
        power: float = 1.5,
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
        self.out_dim_weights = out_dim_weights
        self.loss = loss
        self.quantile = quantile
        self.power = power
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
        y : array-like of shape (n_samples,) or (n_samples, n_outputs)
            The target.
        sample_weight : array-like of shape (n_samples,), default=None
            How much each row matters. Their scale changes nothing.
        groups : array-like of shape (n_samples,), default=None
            A label for each row's subject, site or batch. Rows of one group are held out
            together, so that the fit, its deviations and its intervals are for new groups.

        Returns
        -------
        self
            The fitted estimator.
        """
        self._loss()
        self._fit(lambda: self._read(X, y, sample_weight, groups=groups), y)
        return self

    def _read_target(self, y: Any, *, reset: bool) -> Array:
        target = check_target(self, y, multi_output=True)
        if self.loss in LOG_LOSSES and target.shape[1:] == (1,):
            column_or_1d(target, warn=True)  # The tags promise this warning.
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
        check_option(weights, name, ("inverse-variance", "uniform"))
        return np.ones(target[0].size) if weights == "uniform" else None

    def _loss(self) -> Loss:
        check_option(self.loss, "loss", LOSSES)
        if self.quantile is not None:
            check_share(self.quantile, "quantile")
        check_number(self.power, "power", min_val=1)
        powers = {"poisson": 1.0, "gamma": 2.0, "tweedie": float(self.power)}
        if self.loss in powers:
            return Tweedie(powers[self.loss])
        if self.loss != "quantile":
            return Huber() if self.loss == "huber" else SquaredError()
        if self.quantile is None:
            raise ValueError("quantile must be given for loss='quantile'.")
        return Quantile(self.quantile)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.positive_only = self.loss in LOG_LOSSES
        # They take many outputs too, but scikit-learn checks that with negative targets.
        tags.target_tags.multi_output = self.loss not in LOG_LOSSES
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
        eta, std = self._eta_and_std(X)
        return self._mean(eta), std * LINKS[fitted.link].slope(eta)

    def predict_interval(self, X: ArrayLike, alpha: float = 0.1) -> Array:
        """Predict an interval for a new observation of the target.

        Its ends are those of `predict_quantiles` at ``alpha / 2`` and ``1 - alpha / 2``.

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
        return self._at_scores(
            X, ndtri(check_share(alpha, "alpha") / 2) * np.array([1, -1])
        )

    def predict_quantiles(self, X: ArrayLike, quantiles: ArrayLike) -> Array:
        """Predict quantiles of a new observation of the target. They never cross.

        They come from the errors on held-out rows, and allow for the uncertainty of the
        fit, for skew and zeros, and for noise that varies with the prediction or the
        columns. A target that was never negative in training gets no negative quantile,
        and counts get whole ones. Every loss but "quantile" supports this.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The rows.
        quantiles : float or array-like of shape (n_quantiles,)
            The levels, strictly between 0 and 1, in any order.

        Returns
        -------
        ndarray of shape (n_samples, n_quantiles) or (n_samples, n_outputs, n_quantiles)
            The quantiles, in the order of the levels.
        """
        return self._at_scores(X, ndtri(check_shares(quantiles, "quantiles")))

    def _at_scores(self, X: ArrayLike, scores: Array) -> Array:
        fitted = self._fitted
        model, errors = fitted.model, fitted.errors
        if errors is None:
            raise ValueError(
                "This model was stored without the distribution of its target: refit it."
                if fitted.link == "log"
                else "A fit with loss='quantile' has no intervals or further quantiles. "
                "Fit any other loss, or this one once for each level."
            )
        link = LINKS[fitted.link]
        return self._by_output(
            X,
            lambda x: errors.at_scores(
                scores, link, model.eta(x), model.deviations(x), x
            ),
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
