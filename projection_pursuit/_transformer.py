"""Exploratory projection pursuit."""

import warnings
from collections.abc import Callable
from itertools import islice
from numbers import Integral
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import (
    BaseEstimator,
    ClassNamePrefixFeaturesOutMixin,
    TransformerMixin,
)
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import Tags, check_array, check_random_state, check_scalar
from sklearn.utils.validation import (
    check_consistent_length,
    check_is_fitted,
)
from tqdm.auto import tqdm

from ._core.rows.blocks import by_column, join, split
from ._core.rows.deduplicate import distinct_rows
from ._core.rows.moments import column_moments
from ._explore.custom import Custom
from ._explore.index import Index
from ._explore.indices import INDICES
from ._explore.projection import Projection
from ._explore.sample import Sample
from ._explore.search import Search
from ._explore.views import loadings, signed, sphere
from ._tables.names import column_names, named_table
from ._utils.arrays import Array
from ._utils.threads import threads
from ._utils.validation import FLOATS, check_labels, check_number, check_option


class ProjectionPursuitTransformer(
    ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator
):
    """Find the linear views of a table that an index scores as most interesting.

    Directions are orthogonal once the data is sphered, so that the projections are
    uncorrelated. The one exception is `"fisher"` with as many components as classes or
    more: each further direction is orthogonal to the others in the standardised columns.

    Parameters
    ----------
    n_components : int, default=2
        The number of directions, at most the rank of the centred table.
    index : str or callable, default="negentropy"
        What makes a projection interesting.

        - `"negentropy"`, `"legendre"`: any broad departure from a normal shape.
        - `"entropy"`: any departure, including narrow stripes.
        - `"min_kurtosis"`, `"holes"`: clusters.
        - `"kurtosis"`, `"central_mass"`: heavy tails and outliers.
        - `"skewness"`: one long tail.
        - `"fisher"`: classes with different means. It needs labels.
        - `"kl"`: classes that differ in any way. It needs labels.
        - A function from one projection, of shape (n_rows,) with mean 0 and variance 1,
          to a number that is larger for better. Rows may be a subsample, in any order.
    n_init : int, default=32
        The number of starts that are climbed for each direction.
    max_iter : int, default=500
        The most trial steps in one climb.
    tol : float, default=1e-6
        A climb ends once its next step would turn the sphered direction by no more
        than this many radians.
    n_jobs : int, default=None
        Threads that share the starts. The result does not depend on it.
    random_state : int, RandomState instance or None, default=None
        Seeds the random starts.
    verbose : int, default=0
        1 shows a progress bar.

    Attributes
    ----------
    directions_ : ndarray of shape (n_components, n_features_in_)
        Unit directions in standardised units, highest index first. The largest entry of
        each is positive, unless a callable index scores that sign lower.
    index_values_ : ndarray of shape (n_components,)
        The index of each projection of the training rows.
    encoded_feature_names_ : ndarray of shape (n_features_in_,)
        The names of the columns of `directions_`.
    n_iter_ : int
        The most trial steps that a direction's last climb took.
    n_features_in_ : int
        The number of columns seen in `fit`.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Their names, if they were all strings.

    Examples
    --------
    >>> import numpy as np
    >>> from projection_pursuit import ProjectionPursuitTransformer
    >>> rng = np.random.default_rng(0)
    >>> X = rng.normal(size=(500, 5))
    >>> X[:, 3] += rng.choice([-3, 3], size=500)
    >>> views = ProjectionPursuitTransformer(n_components=1, random_state=0).fit(X)
    >>> int(views.directions_[0].argmax())
    3
    """

    def __init__(
        self,
        n_components: int = 2,
        index: str | Callable[[Array], float] = "negentropy",
        *,
        n_init: int = 32,
        max_iter: int = 500,
        tol: float = 1e-6,
        n_jobs: int | None = None,
        random_state: int | np.random.RandomState | None = None,
        verbose: int = 0,
    ) -> None:
        self.n_components = n_components
        self.index = index
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def fit(self, X: ArrayLike, y: ArrayLike | None = None) -> Self:
        """Find the directions.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The rows, in any units.
        y : array-like of shape (n_samples,), default=None
            Class labels for `"fisher"` and `"kl"`. Other indices ignore it.

        Returns
        -------
        self
            The fitted estimator.
        """
        self.__dict__.pop("_projection", None)
        search = self._search()
        index, rng = search.index, check_random_state(self.random_state)
        table, labels = self._training_rows(X, y, index, reset=True)
        with threads(self.n_jobs) as mapper:
            columns, labels, mean, scale = _standardise(table, labels)
            sphering = sphere(columns, index, self.n_components)
            sample = Sample(sphering.matrix @ columns, labels, sphering.variances)
            del columns
            pursuit = islice(
                search.pursue(sample, sphering, rng, mapper), self.n_components
            )
            bar = tqdm(
                pursuit,
                desc="Fitting",
                total=self.n_components,
                unit=" directions",
                disable=not self.verbose,
            )
            ends, n_iters, converged = zip(*bar, strict=True)
            found = signed(np.vstack(ends), sphering, index, sample)
            values = index.values(found, sample)
            self._ranking = np.argsort(-values, kind="stable")
            directions = sphering.to_columns(found[self._ranking])
            self._projection = Projection(
                mean, scale, directions, loadings(directions, sphering)
            )
        self.index_values_ = values[self._ranking]
        self.n_iter_ = max(n_iters)
        if not all(converged):
            warnings.warn(
                f"A direction was still turning after max_iter={self.max_iter} steps. "
                "Raise max_iter or tol.",
                ConvergenceWarning,
                stacklevel=2,
            )
        return self

    def transform(self, X: ArrayLike) -> Array:
        """Project the standardised rows on the directions.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
            The rows.

        Returns
        -------
        ndarray of shape (n_samples, n_components)
            The projections, highest index first.
        """
        check_is_fitted(self)
        return self._projection.transform(self._table(X, reset=False))

    def inverse_transform(self, X: ArrayLike) -> Array:
        """Estimate rows from their projections, by least squares on the training rows.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_components)
            The projections.

        Returns
        -------
        ndarray of shape (n_samples, n_features_in_)
            Rows in the original units that have these projections. Training rows come
            back exactly when `n_components` is their rank.
        """
        check_is_fitted(self)
        projections = check_array(X, dtype=FLOATS, input_name="X")
        if projections.shape[1] != self._n_features_out:
            raise ValueError(
                f"X has {projections.shape[1]} columns, but the transformer was fitted "
                f"with n_components={self._n_features_out}."
            )
        return self._projection.inverse_transform(projections)

    @property
    def directions_(self) -> Array:
        """The unit directions, of shape (n_components, n_features_in_)."""
        check_is_fitted(self)
        return self._projection.directions

    @property
    def encoded_feature_names_(self) -> Array:
        """The names of the columns of `directions_`, which are the input columns."""
        check_is_fitted(self)
        return np.array(column_names(self), dtype=object)

    @property
    def _n_features_out(self) -> int:
        return len(self.directions_)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_projection")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        known = isinstance(self.index, str) and self.index in INDICES
        tags.target_tags.required = known and INDICES[str(self.index)].supervised
        return tags

    def _search(self) -> Search:
        """Check the parameters, and return the search that they describe."""
        for name in "n_components", "n_init", "max_iter":
            check_number(getattr(self, name), name, Integral, min_val=1)
        check_number(self.tol, "tol", min_val=0)
        check_scalar(self.verbose, "verbose", Integral, min_val=0)
        index = (
            Custom(self.index)
            if callable(self.index)
            else INDICES[check_option(self.index, "index", INDICES)]()
        )
        return Search(index, self.n_init, self.max_iter, self.tol)

    def _table(self, X: ArrayLike, reset: bool) -> Array:
        """Return X as floats, or name a column that is not finite numbers."""
        given = named_table(self, X, reset=reset, mixed=False)
        if reset and given.shape[0] < 2:
            raise ValueError("X has 1 sample, but a projection needs at least 2.")
        table = given.numbers((None,) * given.shape[1])
        if not np.isfinite(table).all():
            column = int(np.isfinite(table).all(axis=0).argmin())
            name = getattr(self, "feature_names_in_", range(table.shape[1]))[column]
            cause = "NaN" if np.isnan(table[:, column]).any() else "infinity"
            raise ValueError(
                f"X contains {cause} in column {name!r}. Impute or drop it."
            )
        return table

    def _training_rows(
        self, X: ArrayLike, y: ArrayLike | None, index: Index, reset: bool
    ) -> tuple[Array, Array]:
        """Return the table and its rows' class numbers, all 0 if they are not needed."""
        table = self._table(X, reset)
        if not index.supervised:
            return table, np.zeros(len(table), dtype=np.intp)
        if y is None:
            raise ValueError(
                f"index={self.index!r} needs class labels: it requires y to be passed, "
                "but the target y is None."
            )
        classes, labels = check_labels(self, y)
        check_consistent_length(table, labels)
        if len(classes) < 2:
            raise ValueError(
                f"index={self.index!r} needs at least two classes, but y has one class."
            )
        return table, labels

    def _refitter(
        self, X: ArrayLike, y: ArrayLike | None = None
    ) -> Callable[[Array], Array]:
        """Return a thread-safe function from row numbers to refitted `directions_`.

        Each direction climbs from its fitted value, so it keeps its place and its sign,
        and is in the fitted standardised units.
        """
        check_is_fitted(self)
        search, fitted, ranking = self._search(), self._projection, self._ranking
        table, labels = self._training_rows(X, y, search.index, reset=False)
        columns = by_column((table - fitted.mean) / fitted.scale)
        columns -= columns.mean(axis=1, keepdims=True)
        columns[~fitted.loadings.any(axis=0)] = 0  # Constant but for rounding.
        sphering = sphere(columns, search.index, len(ranking))
        sample = Sample(sphering.matrix @ columns, labels, sphering.variances)
        # Each direction was constrained by those found before it, not by those above it.
        starts = sphering.from_columns(fitted.directions[np.argsort(ranking)])

        def refit(rows: Array) -> Array:
            followed = search.follow(sample.take(rows), starts)
            return sphering.to_columns(followed)[ranking]

        return refit


def _standardise(table: Array, labels: Array) -> tuple[Array, Array, Array, Array]:
    """Return standardised (columns, rows) and labels in canonical order, mean and scale."""
    rows, weights, _ = distinct_rows(table, [labels[:, None]], np.ones(len(table)))
    blocks = split(table, labels[:, None], rows, weights)
    _, _, mean, deviation, *_ = column_moments(blocks, lambda block: block.X)
    columns, classes, weights, _ = join(blocks)
    del blocks
    # Equal rows were merged, but a user's index knows nothing of weights.
    repeats = np.rint(weights * (len(table) / weights.sum())).astype(np.intp)
    if len(repeats) < len(table):
        columns = columns.repeat(repeats, axis=1)
    columns -= mean[:, None]
    columns /= np.where(deviation > 0, deviation, np.inf)[:, None]
    scale = np.where(deviation > 0, deviation, 1.0)
    return columns, classes[0].repeat(repeats).astype(np.intp), mean, scale
