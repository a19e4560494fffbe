"""What the regressor and the classifier share."""

import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import (
    BaseEstimator,
    ClassNamePrefixFeaturesOutMixin,
    TransformerMixin,
)
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import (
    Tags,
    check_consistent_length,
    check_random_state,
    check_scalar,
)
from sklearn.utils.validation import check_is_fitted
from tqdm.auto import tqdm

from ._core.columns.working import MAX_WIDTH, check_room
from ._core.fit import driver
from ._core.fit.resampling import refitter
from ._core.losses.base import Loss
from ._core.rows.blocks import in_blocks
from ._core.rows.source import Source
from ._core.solver.settings import MAX_SMALL_TERMS, MAX_TERMS, Settings
from ._core.terms.smoothers import LEAST_SEGMENTS, MAX_DEGREE, smoother_of
from ._model.fitted import Fitted, Sweep
from ._model.predictor import Model
from ._model.times import Times
from ._summary.summary import Summary, summarise
from ._summary.text import output_names
from ._tables.choices import periods_of
from ._tables.constraints import read_constraints, read_signs
from ._tables.names import column_names, known_numbers, named_table, target_names
from ._tables.reading import Categories, refuse_infinity
from ._utils.arrays import Array
from ._utils.threads import threads
from ._utils.validation import (
    check_auto_or_number,
    check_groups,
    check_number,
    check_option,
    check_weights,
)

MAX_R = 200


class BaseProjectionPursuit(
    ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator
):
    """A sum of curves along directions, fitted under any loss."""

    r: int | str
    detail: bool | int | str
    fit_type: str
    degree: int
    smoothing: float | str
    opt_level: str
    stage_maxiter: int
    eps_stage: float
    backfit_maxiter: int
    eps_backfit: float
    categorical_features: ArrayLike | str | None
    periodic_features: Mapping[Any, float] | None
    monotonic_cst: Any
    interaction_cst: Any
    n_jobs: int | None
    random_state: int | np.random.RandomState | None
    verbose: int
    n_features_in_: int
    _state: Fitted | None = None

    def _loss(self) -> Loss:
        """Return the loss, once the target has been read."""
        raise NotImplementedError

    def _read_target(self, y: Any, *, reset: bool) -> Array:
        """Check the target, and return it as numbers."""
        raise NotImplementedError

    def _weigh(self, target: Array, weights: Array) -> Array:
        """Return the rows' weights in the fit, given the user's."""
        return weights

    def _settings(self) -> Settings:
        """Check the shared parameters."""
        most = MAX_DEGREE[check_option(self.fit_type, "fit_type", MAX_DEGREE)]
        n_segments = LEAST_SEGMENTS if self.fit_type == "spline" else 1
        check_number(self.degree, "degree", Integral, min_val=1, max_val=most)
        for name in "stage_maxiter", "backfit_maxiter":
            check_number(getattr(self, name), name, Integral, min_val=1)
        check_scalar(self.verbose, "verbose", Integral, min_val=0)
        for name in "eps_stage", "eps_backfit":
            check_number(getattr(self, name), name, min_val=0)
        r = check_auto_or_number(self.r, "r", Integral, min_val=1, max_val=MAX_R)
        additive = r is None and str(self.interaction_cst) == "no_interactions"
        return Settings(
            r=r,
            additive=additive,
            detail=self.detail is True or self.detail is np.True_,
            most_small_terms=self._most_small_terms(not (r or additive)),
            most_terms=r or MAX_TERMS,
            smoother=smoother_of(int(self.degree), n_segments),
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

    def _most_small_terms(self, by_default: bool) -> int:
        """Check `detail`, and return the most terms that it may have."""
        if isinstance(self.detail, bool | np.bool_):
            return MAX_SMALL_TERMS * bool(self.detail)
        if isinstance(self.detail, Integral) and self.detail >= 0:
            return int(self.detail)
        if not (isinstance(self.detail, str) and self.detail == "auto"):
            raise ValueError(
                "detail must be 'auto', True, False or the most small terms, got "
                f"{self.detail!r}."
            )
        return MAX_SMALL_TERMS * by_default

    def _output_weights(self, target: Array) -> Array | None:
        """Return the weights of the outputs' errors, or None for inverse variances."""
        return None

    def _read(
        self,
        X: Any,
        y: Any,
        sample_weight: Any,
        categories: Categories | None = None,
        times: Times | None = None,
        *,
        groups: Any = None,
        weighed: bool = False,
    ) -> Source:
        """Return the table, target and weights as numbers.

        Without `categories`, they and the `times` are learnt. If `weighed`, the weights
        already hold any class weights.
        """
        reset, chosen = categories is None, self.categorical_features
        target = self._read_target(y, reset=reset)
        table = named_table(
            self, X, reset=reset, mixed=not isinstance(chosen, str | None)
        )
        check_consistent_length(table.native, target)
        weights = check_weights(sample_weight, "sample_weight", len(target))
        weights = weights if weighed else self._weigh(target, weights)
        self._loss().check(target if weights.all() else target[weights > 0])
        size = int(np.count_nonzero(weights)), table.shape[1]
        if min(size) > MAX_WIDTH:  # Encoding only adds columns, so spare the copy.
            check_room(*size, 1)
        categories = categories or table.categories(chosen, weights > 0)
        times, periods, ranks = times or {}, {}, {}
        if reset:
            times, ranks = table.times(categories), table.ranks(categories)
            signs = read_signs(self.monotonic_cst, table.names)
            times = table.with_zones(times, weights > 0, signs != 0)
            periods = periods_of(self.periodic_features, table.names, categories, times)
        numbers = table.numbers(categories, times)
        refuse_infinity(numbers, table.names)
        source = Source(
            numbers, target, weights, categories, check_groups(groups, weights)
        )
        source = source._replace(times=times, periods=periods, ranks=ranks)
        n_outputs = self._loss().n_outputs(target[0].size)
        constraints = read_constraints(
            self.monotonic_cst, self.interaction_cst, table.names, source, n_outputs
        )
        return source._replace(constraints=constraints)

    def _fit(self, read: Callable[[], Source], y: Any) -> None:
        """Check the parameters, and then `read` the rows and fit them. `y` lends names."""
        self._state, settings = None, self._settings()
        source = read()
        settings = replace(settings, output_weights=self._output_weights(source.y))
        with threads(self.n_jobs) as mapper, _progress(self.verbose) as report:
            source = source._replace(mapper=mapper)
            settings = replace(settings, report=report)
            fitted, converged = driver.fit(source, self._loss(), settings)
        self._state = replace(fitted, target_names=target_names(y))
        if not converged:
            self._warn_if_still_improving(self._state.history)

    def _warn_if_still_improving(self, history: tuple[Sweep, ...]) -> None:
        before, last = history[-2:][0], history[-1]
        gain = 1 - last.best_score / before.best_score
        # A fit that is all but exact can halve its loss for ever, to no one's benefit.
        if gain > 0.02 and last.best_score > 1e-3:
            warnings.warn(
                f"Backfitting stopped at backfit_maxiter={self.backfit_maxiter} while a "
                f"sweep still lowered the loss by {gain:.0%}. Raise backfit_maxiter.",
                ConvergenceWarning,
                stacklevel=4,
            )

    def _refitter(
        self, X: Any, y: Any, sample_weight: Any = None
    ) -> Callable[[Array], Array]:
        """Return a thread-safe function from row numbers to refitted `directions_`.

        Each term starts from its fitted value, and so keeps its place.
        """
        fitted = self._fitted
        source = self._read(X, y, sample_weight, fitted.categories, fitted.times)
        loss = self._loss()
        n_outputs = source.y[0].size
        if not loss.of_classes and n_outputs != len(fitted.model.intercept):
            raise ValueError(f"y has {n_outputs} outputs, unlike the y of fit.")
        settings = replace(
            self._settings(), output_weights=self._output_weights(source.y)
        )
        return refitter(fitted, source, loss, settings)

    @property
    def _fitted(self) -> Fitted:
        if self._state is None:
            check_is_fitted(self)
        assert self._state is not None
        return self._state

    @property
    def _model(self) -> Model:
        return self._fitted.model

    def __sklearn_is_fitted__(self) -> bool:
        return self._state is not None

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    @property
    def n_terms_(self) -> int:
        """The number of terms."""
        return len(self._model.main.directions)

    @property
    def _n_features_out(self) -> int:
        return self.n_terms_

    @property
    def directions_(self) -> Array:
        """The terms' unit directions, of shape (n_terms_, n_encoded_features)."""
        return self._model.main.directions

    @property
    def encoded_feature_names_(self) -> Array:
        """The names of the columns of `directions_`."""
        return self._fitted.encoded_names(column_names(self))

    @property
    def term_importances_(self) -> Array:
        """Each term's share of the terms' summed variance."""
        return self._fitted.term_importances

    @property
    def detail_importance_(self) -> float:
        """The detail's share of the summed variance of the main terms and the detail."""
        return self._fitted.detail_importance

    @property
    def feature_importances_(self) -> Array:
        """Each input column's share of the variance of the reasons."""
        return self._fitted.feature_importances

    @property
    def intercept_(self) -> float | Array:
        """The mean of eta over the training rows, less any random effects."""
        intercept = self._model.intercept
        return float(intercept[0]) if self._fitted.single_output else intercept

    @property
    def loss_curve_(self) -> Array:
        """The best penalised loss so far, after each backfitting sweep."""
        return np.array([sweep.best_score for sweep in self._fitted.history])

    @property
    def n_iter_(self) -> int:
        """The number of backfitting sweeps that led to the model."""
        return len(self.loss_curve_)

    def _numbers(self, X: Any) -> Array:
        """Return new rows as floats (rows, input columns), with categories as indices."""
        return known_numbers(self, X, self._fitted.categories, self._fitted.times)

    def _by_block(self, X: Any, measure: Callable[[Array], Array]) -> Array:
        """Join `measure` of each encoded block (columns, rows), with the rows first."""
        table, encoding = self._numbers(X), self._fitted.encoding
        parts = [measure(encoding.encode(raw)).T for raw in in_blocks(table)]
        return np.concatenate(parts)

    def _by_output(self, X: Any, measure: Callable[[Array], Array]) -> Array:
        """Do as `_by_block`, and drop the axis of outputs if there is only one."""
        joined = self._by_block(X, measure)
        return joined[:, 0] if self._fitted.single_output else joined

    def _eta_and_std(self, X: Any) -> tuple[Array, Array]:
        model = self._model
        both = self._by_output(X, lambda x: np.array([model.eta(x), model.eta_std(x)]))
        return both[..., 0].copy(), both[..., 1].copy()

    def _staged_eta(self, X: Any) -> Iterator[Array]:
        return (self._by_output(X, model.eta) for model in self._fitted.stages)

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
        return self._by_block(X, lambda encoded: self._model.main.directions @ encoded)

    def predict_terms(self, X: ArrayLike) -> Array:
        """Return each term's share of eta, the prediction before any link.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The rows.

        Returns
        -------
        ndarray of shape (n_samples, n_terms_) or (n_samples, n_terms_, n_outputs)
            A model with a detail or random effects has one more term, the last, for
            those. Summed over the terms and added to `intercept_`, these give eta.
        """
        joined = self._by_block(X, self._model.shares)
        return joined[:, :, 0] if self._fitted.single_output else joined

    def summary(
        self,
        feature_names: Sequence[str] | None = None,
        *,
        max_features: int | None = 5,
    ) -> Summary:
        """Describe the fit, and each term's importance, shape and leading columns.

        Parameters
        ----------
        feature_names : sequence of str, default=None
            Names for the columns of X, in place of those seen in `fit`.
        max_features : int or None, default=5
            The most input columns listed for a term. None lists every column and level.

        Returns
        -------
        Summary
            It prints as text, shows as HTML in a notebook, and holds the figures.
        """
        return summarise(self, feature_names, max_features, output_names(self))


@contextmanager
def _progress(verbose: int) -> Iterator[Callable[[Sweep], None]]:
    """Yield a function that counts a sweep on a progress bar."""
    with tqdm(desc="Fitting", unit=" sweeps", disable=not verbose) as bar:

        def report(sweep: Sweep) -> None:
            status = f"terms={sweep.n_terms}, loss={sweep.best_score:.4g}"
            bar.set_postfix_str(status, refresh=False)
            bar.update()

        yield report
