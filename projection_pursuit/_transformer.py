"""Exploratory projection pursuit."""

import warnings
from collections.abc import Callable
from dataclasses import replace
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
from sklearn.utils.validation import check_consistent_length, check_is_fitted

from ._core.rows.blocks import by_column
from ._explore.indices import INDICES, Index
from ._explore.indices.custom import Custom
from ._explore.projection import Projection
from ._explore.search import Search
from ._explore.table import Rows, in_canonical_order, sphere
from ._explore.views import find_views, loadings
from ._tables.names import column_names, known_numbers, named_table
from ._tables.reading import refuse_infinity
from ._utils.arrays import Array
from ._utils.threads import threads
from ._utils.validation import FLOATS, check_labels, check_number, check_option


class ProjectionPursuitTransformer(
    ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator
):
    """Find the linear views of a table that an index scores as most interesting.

    Directions are orthogonal once the data is sphered, so that the projections of the
    rows that were fitted are uncorrelated, or nearly so if the default index met missing
    values. The exception is `"fisher"` with as many components as classes or more: each
    further direction is orthogonal to the others in the standardised columns.

    Parameters
    ----------
    n_components : int, default=2
        The number of directions, at most the rank of the centred table.
    index : str or callable, default="clusters"
        What makes a projection interesting.

        - `"clusters"`: groups of rows. It leaves outliers out of the fit, is not drawn
          to columns with few values, and leans to the principal components where
          groups are faint.
        - `"negentropy"`, `"legendre"`: any broad departure from a normal shape.
        - `"entropy"`: any departure, including narrow stripes.
        - `"min_kurtosis"`, `"holes"`: clusters of similar size.
        - `"kurtosis"`, `"central_mass"`: heavy tails and outliers.
        - `"skewness"`: one long tail.
        - `"fisher"`: classes with different means. It needs labels.
        - `"kl"`: classes that differ in any way. It needs labels.
        - A function from one projection, of shape (n_rows,) with mean 0 and variance 1,
          to a number that is larger for better. Rows may be a subsample, in any order.
    search : {"sequential", "joint"}, default="sequential"
        Whether to find one direction after another, or all at once under one index of
        the whole projection. `"clusters"`, `"holes"`, `"central_mass"`, `"legendre"`,
        `"entropy"`, `"fisher"` and `"kl"` have such a joint form.
    categorical_features : "from_dtype", None or array-like, default="from_dtype"
        The columns that hold categories: positions, names or a boolean mask.
        "from_dtype" takes a data frame's categorical and text columns, and None takes
        none. Any column may have missing values.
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
    directions_ : ndarray of shape (n_components, n_encoded_features)
        Unit directions in standardised units, highest index first. The largest entry of
        each is positive, unless a callable index scores that sign lower.
    index_values_ : ndarray of shape (n_components,)
        The index of each projection of the training rows, which the default index takes
        without outliers and with missing values filled. After a joint search, each entry
        is the index of the whole view.
    encoded_feature_names_ : ndarray of shape (n_encoded_features,)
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
        index: str | Callable[[Array], float] = "clusters",
        *,
        search: str = "sequential",
        categorical_features: ArrayLike | str | None = "from_dtype",
        n_init: int = 32,
        max_iter: int = 500,
        tol: float = 1e-6,
        n_jobs: int | None = None,
        random_state: int | np.random.RandomState | None = None,
        verbose: int = 0,
    ) -> None:
        self.n_components = n_components
        self.index = index
        self.search = search
        self.categorical_features = categorical_features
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
        X : array-like or data frame of shape (n_samples, n_features)
            The rows, in any units, perhaps with categories, times and missing values.
        y : array-like of shape (n_samples,), default=None
            Class labels for `"fisher"` and `"kl"`. Other indices ignore it.

        Returns
        -------
        self
            The fitted estimator.
        """
        self.__dict__.pop("_projection", None)
        search, rng = self._search(), check_random_state(self.random_state)
        rows = self._rows(X, y, search.index.supervised, None)
        categories, times = rows.categories, rows.times
        with threads(self.n_jobs) as mapper:
            table = sphere(in_canonical_order(rows), search)
            del rows
            views = find_views(table, search, rng, mapper, bool(self.verbose))
            maps = views.directions, loadings(views.directions, table.plain)
        self._projection = Projection(categories, times, table.encoding, *maps)
        self.index_values_, self._ranking = views.values, views.ranking
        self.n_iter_ = views.n_iter
        if not views.converged:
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
        return self._projection.transform(self._read(X, self._projection).cells.T)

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
            back exactly when `n_components` is their rank. A categorical column gets
            its likeliest category, and a column of times gets `datetime`, `time` or
            `timedelta` objects. The array then holds objects.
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
        """The unit directions, of shape (n_components, n_encoded_features)."""
        check_is_fitted(self)
        return self._projection.directions

    @property
    def encoded_feature_names_(self) -> Array:
        """The names of the columns of `directions_`."""
        check_is_fitted(self)
        return self._projection.encoded_names(column_names(self))

    @property
    def _n_features_out(self) -> int:
        return len(self.directions_)

    @property
    def _directions_in_turn(self) -> Array:
        """Each depends on those that were found before it, not on those above it."""
        return self.directions_[np.argsort(self._ranking)]

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_projection")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        known = isinstance(self.index, str) and self.index in INDICES
        tags.target_tags.required = known and INDICES[str(self.index)].supervised
        return tags

    def _search(self) -> Search:
        """Check the parameters, and return the search that they describe."""
        for name in "n_components", "n_init", "max_iter":
            check_number(getattr(self, name), name, Integral, min_val=1)
        check_number(self.tol, "tol", min_val=0)
        check_scalar(self.verbose, "verbose", Integral, min_val=0)
        if callable(self.index):
            index: Index = Custom(self.index)
            given = "A callable index"
        else:
            index = INDICES[check_option(self.index, "index", INDICES)]()
            given = f"index={self.index!r}"
        joint = check_option(self.search, "search", ("sequential", "joint")) == "joint"
        if joint and index.most_axes == 1:
            names = (name for name, known in INDICES.items() if known.most_axes != 1)
            raise ValueError(
                f"{given} scores one direction at a time, and has no joint form. With "
                f"search='joint', index must be one of {', '.join(map(repr, names))}."
            )
        joint = joint and self.n_components > 1
        return Search(
            index, self.n_components, joint, self.n_init, self.max_iter, self.tol
        )

    def _read(self, X: ArrayLike, fitted: Projection | None) -> Rows:
        """Read X as the `fitted` projection does, or learn how. All rows are of class 0."""
        chosen = self.categorical_features
        if fitted:
            categories, times, ranks = fitted.categories, fitted.times, fitted.ranks
            numbers = known_numbers(self, X, categories, times)
        else:
            mixed = not isinstance(chosen, str | None)
            table = named_table(self, X, reset=True, mixed=mixed)
            categories = table.categories(chosen, np.ones(table.shape[0], bool))
            times, ranks = table.times(categories), table.ranks(categories)
            numbers = table.numbers(categories, times)
            refuse_infinity(numbers, table.names)
        labels = np.zeros(len(numbers), np.intp)
        return Rows(numbers.T, labels, categories, times, ranks)

    def _rows(
        self,
        X: ArrayLike,
        y: ArrayLike | None,
        labelled: bool,
        fitted: Projection | None,
    ) -> Rows:
        """Return the rows to search, with their class numbers if they are needed."""
        rows = self._read(X, fitted)
        if len(rows.labels) < 2:
            raise ValueError("X has 1 sample, but a projection needs at least 2.")
        if not labelled:
            return rows
        if y is None:
            raise ValueError(
                f"index={self.index!r} needs class labels: it requires y to be passed, "
                "but the target y is None."
            )
        classes, labels = check_labels(self, y)
        check_consistent_length(rows.labels, labels)
        if len(classes) < 2:
            raise ValueError(
                f"index={self.index!r} needs at least two classes, but y has one class."
            )
        return rows._replace(labels=labels)

    def _revisit(
        self, X: ArrayLike, y: ArrayLike | None, labelled: bool = True
    ) -> tuple[Search, Rows]:
        """Return the fit's search, and these rows as the fit would read them."""
        check_is_fitted(self)
        search = replace(self._search(), n_components=self._n_features_out)
        rows = self._rows(X, y, labelled and search.index.supervised, self._projection)
        return search, rows._replace(cells=by_column(rows.cells.T))

    def _refitter(
        self, X: ArrayLike, y: ArrayLike | None = None
    ) -> Callable[[Array], Array]:
        """Return a thread-safe function from row numbers to refitted `directions_`.

        Each direction climbs from its fitted value, so it keeps its place and its sign,
        and is in the fitted standardised units.
        """
        search, given = self._revisit(X, y)
        table = sphere(given, search, self._projection.encoding)
        sphering, ranking = table.sphering, self._ranking
        starts = sphering.from_columns(self._directions_in_turn)
        places = np.full(len(given.labels), -1)
        places[table.kept] = np.arange(len(table.kept))

        def refit(rows: Array) -> Array:
            sample = table.sample.take(places[rows][places[rows] >= 0])
            return sphering.to_columns(search.follow(sample, starts))[ranking]

        return refit
