"""Permutation tests of the transformer's views."""

from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_random_state

from .._explore.table import in_canonical_order, sphere
from .._explore.views import find_views
from .._utils.arrays import Array
from .._utils.threads import threads
from .._utils.validation import check_number
from .._wrappers import unwrap

#: Once a component has a p-value this low, the next is judged as if it came in its place.
REAL = 0.05


@dataclass(frozen=True)
class ViewSignificance:
    """The result of :func:`view_significance`.

    Attributes
    ----------
    pvalues : ndarray of shape (n_components,)
        The chance of so high an index in shuffled data. The least possible is
        ``1 / (n_permutations + 1)``.
    index_values : ndarray of shape (n_components,)
        The index of each fitted direction on the rows.
    null_values : ndarray of shape (n_permutations, n_components)
        The index values that the search reached on each shuffled table, highest first.
    """

    pvalues: Array
    index_values: Array
    null_values: Array


def view_significance(
    transformer: Any,
    X: ArrayLike,
    y: ArrayLike | None = None,
    *,
    n_permutations: int = 99,
    n_jobs: int | None = None,
    random_state: int | np.random.RandomState | None = None,
) -> ViewSignificance:
    """Test whether each view shows more than the search finds in shuffled data.

    Each column is shuffled on its own, which keeps its distribution, with its skew, ties
    and missing values, and breaks its links to the others. The whole search is then run
    again. So a shape that one column shows alone is not significant. For an index that
    needs labels, only the labels are shuffled.

    A component is compared with the shuffled ones of its own rank, not counting earlier
    components whose p-value is 0.05 or less. The components of a joint search share one
    index, and so one p-value.

    Parameters
    ----------
    transformer : estimator
        A fitted `ProjectionPursuitTransformer`, or a `Pipeline` or fitted search that
        holds one. Columns are shuffled after any earlier steps.
    X : array-like or data frame of shape (n_samples, n_features)
        The training rows, which are taken to be independent.
    y : array-like of shape (n_samples,), default=None
        The class labels, if the index needs them.
    n_permutations : int, default=99
        The number of shuffled tables. Each costs one fit.
    n_jobs : int, default=None
        Threads that share the fits. The result does not depend on it.
    random_state : int, RandomState instance or None, default=None
        Seeds the shuffles and their searches.

    Returns
    -------
    ViewSignificance
        With `pvalues`, one for each component.

    Examples
    --------
    >>> import numpy as np
    >>> from projection_pursuit import ProjectionPursuitTransformer
    >>> from projection_pursuit.inspection import view_significance
    >>> rng = np.random.default_rng(0)
    >>> sources = rng.normal(size=(200, 5))
    >>> sources[:, 0] += rng.choice([-3, 3], size=200)
    >>> X = sources @ np.linalg.qr(rng.normal(size=(5, 5)))[0]
    >>> views = ProjectionPursuitTransformer(random_state=0).fit(X)
    >>> result = view_significance(views, X, n_permutations=19, random_state=0)
    >>> (result.pvalues <= 0.05).tolist()
    [True, False]
    """
    inner = unwrap(transformer)
    model = inner.transformer("view_significance")
    check_number(n_permutations, "n_permutations", Integral, min_val=1)
    # A seed for each shuffle keeps it the same on whichever thread it runs.
    seeds = check_random_state(random_state).randint(2**31 - 1, size=n_permutations)
    with threads(n_jobs) as mapper:
        search, rows = model._revisit(inner.prepare(X), y)
        rows = in_canonical_order(rows)
        table = sphere(rows, search, model._projection.encoding)
        in_turn = table.sphering.from_columns(model._directions_in_turn)
        observed = search.values(in_turn, table.sample)[model._ranking]
        del table

        def null(seed: int) -> Array:
            rng = np.random.default_rng(seed)
            if search.index.supervised:
                shuffled = rows._replace(labels=rng.permutation(rows.labels))
            else:
                shuffled = rows._replace(cells=rng.permuted(rows.cells, axis=1))
            starts = np.random.RandomState(seed)
            return find_views(sphere(shuffled, search), search, starts).values

        nulls = np.array(list(mapper(null, seeds)))
    # What follows real structure is the best that noise can give, not its second best.
    pvalues, rank = [], 0
    for value in observed:
        as_high = nulls[:, rank] >= value - 1e-9 * abs(value)
        pvalues.append((1 + as_high.sum()) / (1 + len(nulls)))
        rank += pvalues[-1] > REAL
    return ViewSignificance(np.array(pvalues), observed, nulls)
