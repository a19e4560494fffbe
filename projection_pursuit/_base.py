"""What the regressor and the classifier share."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from numbers import Integral, Real

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import (
    BaseEstimator,
    ClassNamePrefixFeaturesOutMixin,
    TransformerMixin,
)
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state, check_scalar
from sklearn.utils.validation import check_is_fitted, validate_data
from tqdm.auto import tqdm

from ._core.arrays import Array
from ._core.losses import Loss
from ._core.model import Model
from ._core.problem import Settings
from ._core.rows import BLOCK_ROWS, Block, by_column
from ._core.smoothers import MAX_DEGREE, SMOOTHERS
from ._core.terms import Sweep
from ._threads import threads
from ._training import train
from ._validation import check_auto_or_number, check_number, check_option

FLOATS = [np.float64, np.float32]
MAX_R = 200


class BaseProjectionPursuit(
    ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator
):
    """A sum of curves along directions, fitted under any loss."""

    r: int | str
    fit_type: str
    degree: int
    smoothing: float | str
    opt_level: str
    stage_maxiter: int
    eps_stage: float
    backfit_maxiter: int
    eps_backfit: float
    n_jobs: int | None
    random_state: int | np.random.RandomState | None
    verbose: int
    _single_output: bool

    def _begin_fit(self) -> Settings:
        """Forget any earlier fit, and check the shared parameters."""
        self._stages: list[Model] = []
        family = SMOOTHERS[check_option(self.fit_type, "fit_type", SMOOTHERS)]
        most = MAX_DEGREE[self.fit_type]
        check_number(self.degree, "degree", Integral, min_val=1, max_val=most)
        for name in "stage_maxiter", "backfit_maxiter":
            check_number(getattr(self, name), name, Integral, min_val=1)
        check_scalar(self.verbose, "verbose", Integral, min_val=0)
        for name in "eps_stage", "eps_backfit":
            check_number(getattr(self, name), name, min_val=0)
        return Settings(
            r=check_auto_or_number(self.r, "r", Integral, min_val=1, max_val=MAX_R),
            smoother=family(int(self.degree)),
            smoothing=check_auto_or_number(
                self.smoothing, "smoothing", Real, min_val=0
            ),
            opt_level=check_option(
                self.opt_level, "opt_level", ("low", "medium", "high")
            ),
            stage_maxiter=self.stage_maxiter,
            eps_stage=self.eps_stage,
            backfit_maxiter=self.backfit_maxiter,
            eps_backfit=self.eps_backfit,
            rng=check_random_state(self.random_state),
        )

    def _fit_blocks(
        self,
        blocks: list[Block],
        loss: Loss,
        settings: Settings,
        restore: Callable[[Model], Model] = lambda model: model,
    ) -> None:
        """Fit, and set the attributes. `restore` takes a model to the target's units."""
        with threads(self.n_jobs) as mapper, _progress(self.verbose) as report:
            trained = train(blocks, loss, replace(settings, report=report), mapper)
        final = trained.stages[-1]
        self._encoding = trained.encoding
        self._stages = [restore(stage.model) for stage in trained.stages]
        self._link = loss.link
        self._dof = trained.dof
        self._history = trained.history
        self.term_importances_ = _shares(final.term_variances)
        self.feature_importances_ = _shares(final.column_sensitivities)
        if trained.progress >= self.eps_backfit:
            self._warn_if_still_improving()

    def _warn_if_still_improving(self) -> None:
        before, last = self._history[-2:][0], self._history[-1]
        gain = 1 - last.best_score / before.best_score
        # A fit that is all but exact can halve its loss for ever, to no one's benefit.
        if gain > 0.02 and last.best_score > 1e-3:
            warnings.warn(
                f"Backfitting stopped at backfit_maxiter={self.backfit_maxiter} while a "
                f"sweep still lowered the loss by {gain:.0%}. Raise backfit_maxiter.",
                ConvergenceWarning,
                stacklevel=4,
            )

    @property
    def _model(self) -> Model:
        check_is_fitted(self)
        return self._stages[-1]

    def __sklearn_is_fitted__(self) -> bool:
        return bool(getattr(self, "_stages", None))

    @property
    def n_terms_(self) -> int:
        """The number of terms."""
        return len(self._model.directions)

    @property
    def _n_features_out(self) -> int:
        return self.n_terms_

    @property
    def directions_(self) -> Array:
        """The terms' unit directions, of shape (n_terms_, n_encoded_features)."""
        return self._model.directions

    @property
    def encoded_feature_names_(self) -> Array:
        """The names of the columns of `directions_`."""
        check_is_fitted(self)
        numbered = [f"x{k}" for k in range(self.n_features_in_)]
        return np.array(getattr(self, "feature_names_in_", numbered), dtype=object)

    @property
    def intercept_(self) -> float | Array:
        """The mean of eta over the training rows."""
        intercept = self._model.intercept
        return float(intercept[0]) if self._single_output else intercept

    @property
    def loss_curve_(self) -> Array:
        """The best penalised loss so far, after each backfitting sweep."""
        check_is_fitted(self)
        return np.array([sweep.best_score for sweep in self._history])

    @property
    def n_iter_(self) -> int:
        """The number of backfitting sweeps that led to the model."""
        return len(self.loss_curve_)

    def _by_block(self, X: ArrayLike, measure: Callable[[Array], Array]) -> Array:
        """Join `measure` of each encoded block (columns, rows), with the rows first."""
        check_is_fitted(self)
        table = validate_data(self, X, reset=False, dtype=FLOATS)
        parts = [
            measure(self._encoding.encode(by_column(table[i : i + BLOCK_ROWS]))).T
            for i in range(0, len(table), BLOCK_ROWS)
        ]
        return np.concatenate(parts)

    def _eta(self, X: ArrayLike, model: Model) -> Array:
        eta = self._by_block(X, model.eta)
        return eta[:, 0] if self._single_output else eta

    def _staged_eta(self, X: ArrayLike) -> Iterator[Array]:
        check_is_fitted(self)
        return (self._eta(X, model) for model in self._stages)

    def transform(self, X: ArrayLike) -> Array:
        """Project the standardised rows on the directions.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The rows.

        Returns
        -------
        ndarray of shape (n_samples, n_terms_)
            The projections, most important first.
        """
        return self._by_block(X, lambda encoded: self._model.directions @ encoded)

    def predict_terms(self, X: ArrayLike) -> Array:
        """Return each term's share of eta, the prediction before any link.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The rows.

        Returns
        -------
        ndarray of shape (n_samples, n_terms_) or (n_samples, n_terms_, n_outputs)
            Summed over the terms and added to `intercept_`, these give eta.
        """
        model = self._model
        values = self._by_block(X, lambda x: model.curves(model.directions @ x)[0])
        shares = values[:, :, None] * model.loadings
        return shares[:, :, 0] if self._single_output else shares


def _shares(amounts: Array) -> Array:
    return amounts / (amounts.sum() or 1.0)


@contextmanager
def _progress(verbose: int) -> Iterator[Callable[[Sweep], None]]:
    """Yield a function that counts a sweep on a progress bar."""
    with tqdm(desc="Fitting", unit=" sweeps", disable=not verbose) as bar:

        def report(sweep: Sweep) -> None:
            status = f"terms={sweep.n_terms}, loss={sweep.best_score:.4g}"
            bar.set_postfix_str(status, refresh=False)
            bar.update()

        yield report
