"""Projection pursuit regression."""

from collections.abc import Iterator
from numbers import Real
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import MultiOutputMixin, RegressorMixin
from sklearn.utils import Tags, check_array
from sklearn.utils.validation import validate_data

from ._base import FLOATS, BaseProjectionPursuit
from ._core.arrays import Array
from ._core.canonical import canonical_blocks
from ._core.losses import Huber, Loss, Poisson, Quantile, SquaredError
from ._docstrings import shared_docs
from ._targets import target_scale
from ._validation import check_number, check_option, check_weights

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
        link; for rates, give the exposure as `sample_weight`.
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
        fit_type: str = "spline",
        degree: int = 3,
        smoothing: float | str = "auto",
        opt_level: str = "high",
        stage_maxiter: int = 20,
        eps_stage: float = 1e-2,
        backfit_maxiter: int = 50,
        eps_backfit: float = 3e-3,
        out_dim_weights: str | ArrayLike = "inverse-variance",
        loss: str = "squared_error",
        quantile: float | None = None,
        n_jobs: int | None = None,
        random_state: int | np.random.RandomState | None = None,
        verbose: int = 0,
    ) -> None:
        self.r = r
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
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def fit(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Fit the model.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The rows, in any units.
        y : array-like of shape (n_samples,) or (n_samples, n_outputs)
            The target.
        sample_weight : array-like of shape (n_samples,), default=None
            Weights of the rows. A weight of 2 is the same as a repeated row.

        Returns
        -------
        self
            The fitted estimator.
        """
        settings, loss = self._begin_fit(), self._loss()
        table, target = validate_data(self, X, y, dtype=FLOATS, multi_output=True)
        target = check_array(target, ensure_2d=False, dtype=np.float64, input_name="y")
        weights = check_weights(sample_weight, "sample_weight", len(table))
        if loss.link == "log" and (least := target[weights > 0].min()) < 0:
            raise ValueError(
                f"loss='poisson' needs y that is not negative, got {least}."
            )
        blocks = canonical_blocks(table, target.reshape(len(table), -1), weights)
        scale = target_scale(blocks, loss, self.out_dim_weights)
        blocks = [block._replace(Y=scale.apply(block.Y)) for block in blocks]
        self._fit_blocks(blocks, loss, settings, scale.restore)
        self._single_output = target.ndim == 1
        return self

    def _loss(self) -> Loss:
        check_option(self.loss, "loss", LOSSES)
        if self.quantile is not None:
            limits = {"min_val": 0, "max_val": 1, "include_boundaries": "neither"}
            check_number(self.quantile, "quantile", Real, **limits)
        if self.loss != "quantile":
            return LOSSES[self.loss]()
        if self.quantile is None:
            raise ValueError("quantile must be given for loss='quantile'.")
        return Quantile(self.quantile)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.positive_only = self.loss == "poisson"
        return tags

    def _mean(self, eta: Array) -> Array:
        return np.exp(eta) if self._link == "log" else eta

    def predict(self, X: ArrayLike) -> Array:
        """Predict the target.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The rows.

        Returns
        -------
        ndarray of shape (n_samples,) or (n_samples, n_outputs)
            The predictions, shaped as `y` was.
        """
        return self._mean(self._eta(X, self._model))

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
