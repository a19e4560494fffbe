"""Projection pursuit regression."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import MultiOutputMixin, RegressorMixin
from sklearn.utils import check_array
from sklearn.utils.validation import validate_data

from ._base import FLOATS, BaseProjectionPursuit
from ._core.arrays import Array
from ._core.canonical import canonical_blocks
from ._core.losses import SquaredError
from ._core.model import Model
from ._core.rows import column_ranges
from ._encoding import mean_and_deviation
from ._validation import check_option, check_weights


class ProjectionPursuitRegressor(
    MultiOutputMixin, RegressorMixin, BaseProjectionPursuit
):
    """Regression by a sum of smooth curves, each along one direction.

    The model is ``intercept + sum_j loadings_j * f_j(w_j @ x)``, with `x` the
    standardised row. The number of terms, the smoothness of each curve and the
    relevance of each column are learnt, so raw columns need no scaling or tuning.

    Parameters
    ----------
    r : "auto" or int, default="auto"
        Number of terms. "auto" adds terms while they pay, up to 24. An integer, up to
        200, gives exactly that many, and those that the data cannot support are flat.
    fit_type : {"spline", "polyfit"}, default="spline"
        Whether a curve is a penalised spline or one polynomial.
    degree : int, default=3
        Degree of the spline, up to 5, or of the polynomial, up to 12.
    smoothing : "auto" or float, default="auto"
        Weight of a curve's roughness against the summed loss. "auto" learns it for
        each term. 0 turns off all shrinkage, of directions too.
    opt_level : {"high", "medium", "low"}, default="high"
        What is refitted after a new term: the earlier curves and directions, the
        earlier curves only, or nothing.
    stage_maxiter : int, default=20
        Most steps in the search for one new term.
    eps_stage : float, default=0.01
        That search ends when a step removes less than this share of the loss.
    backfit_maxiter : int, default=50
        Most sweeps in the last backfitting. Each new term gets up to four before it.
    eps_backfit : float, default=0.003
        Backfitting ends when a sweep changes the loss by less than this share.
    out_dim_weights : {"inverse-variance", "uniform"} or array-like of shape \
(n_outputs,), default="inverse-variance"
        Weight of each output's squared error, in its own units, in the choice of the
        terms that all outputs share.
    n_jobs : int or None, default=None
        Threads for passes over large data; -1 means all cores. The model is the same.
    random_state : int, RandomState or None, default=None
        Seed of the random starting directions.
    verbose : int, default=0
        1 shows a progress bar.

    Attributes
    ----------
    n_terms_ : int
        Number of terms, at least 1.
    directions_ : ndarray of shape (n_terms_, n_encoded_features)
        Unit directions in standardised units, most important first, each with its
        largest entry positive.
    encoded_feature_names_ : ndarray of shape (n_encoded_features,)
        Names of the columns of `directions_`.
    term_importances_ : ndarray of shape (n_terms_,)
        Each term's share of the terms' summed variance; all 0 for a constant model.
    feature_importances_ : ndarray of shape (n_features_in_,)
        Each column's share of the model's mean squared slope, in standardised units.
    intercept_ : float or ndarray of shape (n_outputs,)
        The constant. Terms have mean 0 on the training rows.
    loss_curve_ : ndarray of shape (n_iter_,)
        The best penalised loss so far, after each sweep: an estimate of the loss on
        new rows, for a target of unit variance. Large data is taken in growing
        samples, and the curve starts afresh with each.
    n_iter_ : int
        Number of backfitting sweeps that led to the model.
    n_features_in_ : int
        Number of columns seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names, if all were strings.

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
        settings = self._begin_fit()
        table, target = validate_data(self, X, y, dtype=FLOATS, multi_output=True)
        target = check_array(target, ensure_2d=False, dtype=np.float64, input_name="y")
        weights = check_weights(sample_weight, "sample_weight", len(table))
        blocks = canonical_blocks(table, target.reshape(len(table), -1), weights)
        mean, deviation = mean_and_deviation(
            blocks, lambda block: block.Y, *column_ranges(block.Y for block in blocks)
        )
        unit = self._output_units(deviation)
        divisor = np.where(unit > 0, unit, np.inf)[:, None]
        blocks = [b._replace(Y=(b.Y - mean[:, None]) / divisor) for b in blocks]

        def restore(model: Model) -> Model:
            intercept = mean + unit * model.intercept
            return replace(model, intercept=intercept, loadings=unit * model.loadings)

        self._fit_blocks(blocks, SquaredError(), settings, restore)
        self._single_output = target.ndim == 1
        return self

    def _output_units(self, deviation: Array) -> Array:
        """Return the unit of each output in which all errors count the same."""
        weights = self.out_dim_weights
        if isinstance(weights, str):
            check_option(weights, "out_dim_weights", ("inverse-variance", "uniform"))
            if weights == "inverse-variance":
                return deviation
            weights = np.ones(len(deviation))
        sizes = (
            deviation * check_weights(weights, "out_dim_weights", len(deviation)) ** 0.5
        )
        # An output of weight 0 has no say in the terms, but still gets its loadings.
        sizes = np.maximum(sizes / (sizes.max() or 1.0), 1e-5)
        return deviation / sizes * np.sqrt(np.mean(sizes**2))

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
        return self._eta(X, self._model)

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
        yield from self._staged_eta(X)
