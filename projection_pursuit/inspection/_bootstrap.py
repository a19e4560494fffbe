"""Bootstrap intervals for the weights of directions."""

from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import linear_sum_assignment
from sklearn.utils import check_random_state

from .._utils.arrays import Array
from .._utils.threads import threads
from .._utils.validation import check_groups, check_number, check_share, count_rows
from .._wrappers import unwrap

#: A large table is resampled at one row in THINNING, but at no fewer than LEAST_ROWS,
#: nor than ROWS_PER_WEIGHT for each weight of a direction.
THINNING, LEAST_ROWS, ROWS_PER_WEIGHT = 10, 4000, 50
#: Nor is it resampled at fewer groups than this.
LEAST_GROUPS = 200


@dataclass(frozen=True)
class DirectionIntervals:
    """The result of :func:`bootstrap_directions`.

    Attributes
    ----------
    low, high : ndarray of shape (n_terms, n_encoded_features)
        The ends of each weight's interval, in the units of `directions_`. A flat term
        could point anywhere, so its weights have the interval from -1 to 1.
    stability : ndarray of shape (n_terms,)
        The mean cosine between a direction and its refits: 1 if it never moves, and 0
        for a flat term.
    samples : ndarray of shape (n_resamples, n_terms, n_encoded_features)
        The refitted directions, in the order and with the signs of `directions_`.
    feature_names : list of str
        The names of the encoded columns.
    """

    low: Array
    high: Array
    stability: Array
    samples: Array
    feature_names: list[str]


def bootstrap_directions(
    estimator: Any,
    X: ArrayLike,
    y: ArrayLike | None = None,
    *,
    sample_weight: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    n_resamples: int = 100,
    alpha: float = 0.05,
    n_jobs: int | None = None,
    random_state: int | np.random.RandomState | None = None,
) -> DirectionIntervals:
    """Find intervals for the weights in `directions_`, by refitting to resampled rows.

    Each refit starts from the fitted model, and keeps its encoding and its number of
    terms. So the intervals show how far these directions could move, and not whether a
    new search would find others. Refits shrink the weights less than the fit did, so an
    interval need not be centred on its weight. A table of more than 4,000 rows is
    resampled at a smaller size, and the spread is scaled to the full size, except for
    the transformer's default index.

    Parameters
    ----------
    estimator : estimator
        A fitted regressor, classifier or transformer of this package, or a `Pipeline`,
        fitted search or `TransformedTargetRegressor` that holds one. Other steps are not
        refitted.
    X : array-like or data frame of shape (n_samples, n_features)
        The training rows.
    y : array-like of shape (n_samples,) or (n_samples, n_outputs), default=None
        The training target, if the fit needed one.
    sample_weight : array-like of shape (n_samples,), default=None
        The weights of `fit`, for a regressor or classifier.
    groups : array-like of shape (n_samples,), default=None
        A label for each row's subject, site or batch. Whole groups are then resampled.
        By default the rows are taken to be independent.
    n_resamples : int, default=100
        The number of refits. It must be at least ``2 / alpha - 1``.
    alpha : float, default=0.05
        The chance that an interval misses its weight, half on each side.
    n_jobs : int, default=None
        Threads that share the refits. The result does not depend on it.
    random_state : int, RandomState instance or None, default=None
        Seeds the resamples.

    Returns
    -------
    DirectionIntervals
        With `low` and `high`, shaped as `directions_`, and each term's `stability`.

    Examples
    --------
    >>> from projection_pursuit import ProjectionPursuitRegressor
    >>> from projection_pursuit.datasets import make_ridge_regression
    >>> from projection_pursuit.inspection import bootstrap_directions
    >>> X, y = make_ridge_regression(n_features=5, n_terms=1, random_state=0)
    >>> model = ProjectionPursuitRegressor(r=1, random_state=0).fit(X, y)
    >>> intervals = bootstrap_directions(model, X, y, random_state=0)
    >>> intervals.low.shape
    (1, 5)
    >>> bool(intervals.stability[0] > 0.99)
    True
    """
    inner = unwrap(estimator)
    check_share(alpha, "alpha")
    least = int(np.ceil(2 / alpha)) - 1
    if check_number(n_resamples, "n_resamples", Integral) < least:
        raise ValueError(
            f"n_resamples must be at least {least} to reach the tails of alpha={alpha}, "
            f"got {n_resamples}."
        )
    # A seed for each resample keeps it the same on whichever thread it runs.
    seeds = check_random_state(random_state).randint(2**31 - 1, size=n_resamples)
    fitted, flat = inner.estimator.directions_, inner.flat
    with threads(n_jobs) as mapper:
        table = inner.prepare(X)
        if sample_weight is None:
            refit = inner.estimator._refitter(table, inner.prepare_target(y))
        else:
            ours = inner.supervised("sample_weight")
            refit = ours._refitter(table, inner.prepare_target(y), sample_weight)
        n_rows = count_rows(table)
        enough = max(LEAST_ROWS, ROWS_PER_WEIGHT * fitted.shape[1], n_rows // THINNING)
        labels = check_groups(groups, np.ones(n_rows))
        n_units = n_rows if labels is None else int(labels.max()) + 1
        size = min(n_units, max(enough * n_units // n_rows, LEAST_GROUPS))
        # The default index reads neighbours in a fixed number of rows, so its spread does
        # not shrink as their square root.
        if getattr(inner.estimator, "index", None) == "clusters":
            size = n_units

        def directions(rows: Array) -> Array:
            """Refit, and reorder and flip the result to lie nearest to the fit."""
            found = refit(rows)
            cosines = fitted[~flat] @ found[~flat].T
            places, matches = linear_sum_assignment(np.abs(cosines), maximize=True)
            signs = np.copysign(1, cosines[places, matches])
            found[~flat] = found[~flat][matches] * signs[:, None]
            return found

        def resample(seed: int) -> Array:
            drawn = np.random.default_rng(seed).integers(n_units, size=size)
            if labels is not None:
                counts = np.bincount(drawn, minlength=n_units)
                drawn = np.arange(n_rows).repeat(counts[labels])
            return directions(drawn)

        samples = np.array(list(mapper(resample, seeds)))
        if size < n_units:
            centre = directions(np.arange(n_rows))
            samples = centre + (samples - centre) * np.sqrt(size / n_units)
            samples /= np.linalg.norm(samples, axis=2, keepdims=True)
    low, high = interval(samples, alpha)
    stability = np.vecdot(samples, fitted).mean(axis=0).clip(0, 1)
    low[flat], high[flat], stability[flat] = -1.0, 1.0, 0.0
    return DirectionIntervals(low, high, stability, samples, inner.encoded_names())


def interval(samples: Array, alpha: float) -> Array:
    """Return the low and high ends that leave out `alpha` of the `samples`."""
    # NumPy's default quantiles of 100 resamples would cover 93% in place of 95%.
    return np.quantile(samples, [alpha / 2, 1 - alpha / 2], 0, method="weibull")
