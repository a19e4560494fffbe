"""From rows to clusters of those that repeat, or nearly repeat, one measurement."""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from ..._utils.arrays import Array

#: So many rows are probed for copies, each among so many of its nearest neighbours.
N_PROBES, N_NEIGHBOURS = 24, 32
#: Near copies differ by less than CLOSE deviations in a column, on average, and any other
#: row is at least APART times as far.
CLOSE, APART = 0.15, 3.0
#: Equal rows are copies if they are this many times as common as chance would make them.
BEYOND_CHANCE = 30.0
#: Fewer clusters than this are settings that new rows will have too.
LEAST_CLUSTERS = 20


def chance_of_a_tie(columns: Array, weights: Array, negligible: float) -> float:
    """Return the chance that two rows are equal, were the columns independent."""
    shares, chance = weights / weights.sum(), 1.0
    for column in columns:
        chance *= np.sum(
            np.bincount(np.unique(column, return_inverse=True)[1], shares) ** 2
        )
        if chance < negligible:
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
    sample = X[:1000]
    low = np.nan_to_num(np.fmin.reduce(sample))
    extent = np.fmax.reduce(sample) - low
    unit = np.where(extent > 0, extent, np.inf)
    scaled = np.nan_to_num((sample - low) / unit, nan=0.5)
    # The bulk sets the scale, or one outlier would bring all other rows close together.
    spread = np.mean(np.abs(scaled - np.sort(scaled, axis=0)[len(scaled) // 2]), axis=0)
    with np.errstate(over="ignore"):
        points = np.nan_to_num((X - low) / unit, nan=0.5) / np.where(
            spread, spread, np.inf
        )
    points = points.clip(-1e6, 1e6)
    lengths = np.vecdot(points, points)
    squares = lengths + (lengths[:N_PROBES, None] - 2 * points[:N_PROBES] @ points.T)
    count = min(N_NEIGHBOURS, len(X) // 4) + 2
    nearest = np.sort(np.partition(squares, count - 1, axis=1)[:, :count], axis=1)[
        :, 1:
    ]
    nearest = np.sqrt(np.maximum(nearest, 1e-12))
    inner, outer = nearest[:, :-1], nearest[:, 1:]
    ratios = outer / inner * (inner < CLOSE * np.sqrt(np.count_nonzero(spread)))
    copied = np.flatnonzero(ratios.max(axis=1) > APART)
    if 2 * len(copied) <= len(ratios):
        return np.arange(len(X))
    radius = np.median(np.sqrt(inner * outer)[copied, ratios[copied].argmax(axis=1)])
    _, near = KDTree(points).query(points, count, distance_upper_bound=radius)
    first, place = np.nonzero(near < len(X))
    links = coo_array((np.ones(len(first)), (first, near[first, place])), (len(X),) * 2)
    return connected_components(links, directed=False)[1]
