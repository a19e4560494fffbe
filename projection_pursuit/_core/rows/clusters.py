"""From rows to clusters of those that repeat, or nearly repeat, one measurement."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from ..._utils.arrays import Array

#: So many rows are probed for copies, each among so many of its nearest neighbours.
N_PROBES, N_NEIGHBOURS = 24, 32
#: Near copies differ by less than CLOSE deviations in a column, on average. Any other row
#: is at least APART times as far, and such a leap has a chance below exp(-SURPRISE).
CLOSE, APART, SURPRISE = 0.4, 1.6, 7.0
#: Equal rows are copies if they are this many times as common as chance would make them.
BEYOND_CHANCE = 30.0
#: Fewer clusters than this are settings that new rows will have too.
LEAST_CLUSTERS = 20


def chance_of_a_tie(
    columns: Array, weights: Array, negligible: float, *, with_itself: bool = True
) -> float:
    """Return the chance that two rows are equal, were the columns independent."""
    shares, chance = weights / weights.sum(), 1.0
    own = 0.0 if with_itself else float(shares @ shares)
    for column in columns:
        by_value = np.bincount(np.unique(column, return_inverse=True)[1], shares)
        chance *= float(by_value @ by_value - own) / (1 - own + 1e-12)
        if chance < max(negligible, 1e-14):
            return 0.0
    return chance


def find_clusters(X: Array, rows: Array, keys: Array) -> Array | None:
    """Number the clusters of some `rows` of X, if copies are common among them.

    `keys` are equal for equal rows.
    """
    _, firsts, clusters = np.unique(keys, return_index=True, return_inverse=True)
    n_rows, sizes = len(rows), np.bincount(clusters)
    ties = float(sizes @ (sizes - 1.0)) / n_rows**2
    if ties:
        sample = X[rows[:1000]].T
        if chance_of_a_tie(sample, np.ones(sample.shape[1]), ties / BEYOND_CHANCE):
            return None
    if len(firsts) >= LEAST_CLUSTERS:
        order = np.argsort(firsts)  # Keys depend on the units, and this order does not.
        clusters = _near_copies(X[rows[firsts[order]]])[np.argsort(order)[clusters]]
    return clusters if LEAST_CLUSTERS <= clusters.max() + 1 < n_rows else None


def _near_copies(X: Array) -> Array:
    """Link distinct rows that are far nearer to each other than to any others."""
    points, alone = standardised_points(X), np.arange(len(X))
    count = min(N_NEIGHBOURS, len(X) // 4) + 2
    nearest = np.sort(np.partition(probe(points), count - 1, axis=1)[:, :count], axis=1)
    logs = np.log(np.maximum(nearest[:, 1:], 1e-12)) / 2
    # Among rows scattered in d dimensions, d * j * (logs[j] - logs[j - 1]) is exponential.
    steps = np.diff(logs)
    surprises = steps * np.arange(1, count - 1)
    surprises /= np.median(surprises[:, count // 2 - 1 :]) / np.log(2) + 1e-3
    close = logs[:, :-1] < np.log(CLOSE**2 * max(points.shape[1], 1)) / 2
    surprises *= close & (steps > np.log(APART))
    copied = np.flatnonzero(surprises.max(axis=1) > SURPRISE)
    if 2 * len(copied) <= len(logs):
        return alone
    gaps = (logs[:, :-1] + steps / 2)[copied, surprises[copied].argmax(axis=1)]
    radius = np.exp(np.median(gaps))
    _, near = KDTree(points).query(points, count, distance_upper_bound=radius)
    first, place = np.nonzero(near < len(X))
    links = coo_array((np.ones(len(first)), (first, near[first, place])), (len(X),) * 2)
    clusters = connected_components(links, directed=False)[1]
    # A long chain of neighbours is a dense region, and no repeated measurement.
    chained = np.bincount(clusters)[clusters] > 2 * N_NEIGHBOURS
    return np.unique(np.where(chained, -1 - alone, clusters), return_inverse=True)[1]


def standardised_points(X: Array) -> Array:
    """Scale the columns that vary by their mean deviation, with gaps at mid-range."""
    low = np.nan_to_num(np.fmin.reduce(X[:1000]))
    extent = np.fmax.reduce(X[:1000]) - low
    kept = extent > 0
    with np.errstate(over="ignore"):
        points = np.nan_to_num((X[:, kept] - low[kept]) / extent[kept], nan=0.5)
    sample = points[:1000].astype(float)
    centre = np.sort(sample, axis=0)[len(sample) // 2]
    # With squares, one outlier would bring all other rows close together.
    return (points.clip(-1e6, 1e6) - centre) / np.mean(np.abs(sample - centre), axis=0)


def probe(points: Array) -> Array:
    """Return the squared distances (probes, rows) from the first few points to all."""
    lengths = np.vecdot(points, points)
    return lengths + (lengths[:N_PROBES, None] - 2 * points[:N_PROBES] @ points.T)
