"""From rows to the clusters of those that belong together, and so are held out together.

Were they held out one by one, a model that recalls each subject or day would look good.
"""

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from ..._model.fitted import GROUPS, REPEATS, STRETCHES
from ..._utils.arrays import Array
from ..._utils.jit import kernel
from .source import Source

#: The most rows among which clusters are sought, and on which a fit is cross-validated.
JUDGED_ROWS = 128_000
#: So many rows are probed for repeats, each among so many of its nearest neighbours.
N_PROBES, N_NEIGHBOURS = 24, 32
#: Repeats differ by less than CLOSE deviations in a column, on average. Any other row is
#: at least APART times as far, and such a leap has a chance below exp(-SURPRISE).
CLOSE, APART, SURPRISE = 0.4, 1.6, 7.0
#: Equal rows are repeats if they are this many times as common as chance would make them.
BEYOND_CHANCE = 30.0
#: Fewer clusters than this are settings that new rows will have too.
LEAST_CLUSTERS = 20
#: Dated rows are cut into so many stretches of about equal size.
N_STRETCHES = 48


def find_clusters(source: Source, rows: Array) -> tuple[str, Array]:
    """Return any kind of cluster among some `rows`, and the labels of the first rows."""
    if source.groups is not None:
        return GROUPS, source.groups[rows]
    X, alone = source.X[rows[:JUDGED_ROWS]], -1 - np.arange(min(len(rows), JUDGED_ROWS))
    if (repeats := _repeats(np.delete(X, source.dates, axis=1))) is not None:
        return REPEATS, repeats
    for cells in X.T[source.dates]:
        if len(np.unique(ordered := np.sort(cells[cells == cells]))) >= LEAST_CLUSTERS:
            stretches = ordered.searchsorted(cells) * N_STRETCHES // len(ordered)
            return STRETCHES, np.where(cells == cells, stretches, alone)
    return "", alone


def design_effect(values: Array, clusters: Array) -> float:
    """Return the variance of the sums of `values` by cluster, over that of their own."""
    clusters = np.unique(clusters, return_inverse=True)[1]
    clustered = sum(np.sum(np.bincount(clusters, row) ** 2) for row in values)
    return max(clustered / (np.sum(values**2) + 1e-300), 1.0)


def chance_of_a_tie(columns: Array, weights: Array, with_itself: bool = True) -> float:
    """Return the chance that two rows are equal, were the columns independent."""
    shares, chance = weights / weights.sum(), 1.0
    own = 0.0 if with_itself else float(shares @ shares)
    for column in columns:
        by_value = np.bincount(np.unique(column, return_inverse=True)[1], shares)
        chance *= float(by_value @ by_value - own) / (1 - own + 1e-12)
        if chance < 1e-14:
            return 0.0
    return chance


def _repeats(X: Array) -> Array | None:
    """Label the rows that repeat one measurement, if such repeats are common."""
    points = _steady_points(X)
    keys = np.sum(points * np.cos(np.arange(points.shape[1])), axis=1)
    _, firsts, clusters = np.unique(keys, return_index=True, return_inverse=True)
    sizes, sample = np.bincount(clusters), points[:1000].T
    ties = float(sizes @ (sizes - 1.0)) / len(X) ** 2
    chance = ties and chance_of_a_tie(sample, np.ones(sample.shape[1]))
    if len(firsts) < LEAST_CLUSTERS or BEYOND_CHANCE * chance > ties:
        return None
    order = np.argsort(firsts)  # Keys depend on rounding, and this order does not.
    clusters = _near_copies(points[firsts[order]])[np.argsort(order)[clusters]]
    return clusters if LEAST_CLUSTERS <= len(np.unique(clusters)) < len(X) else None


def _steady_points(X: Array) -> Array:
    """Standardise X, less the few columns in which even the nearest rows differ much."""
    low = np.nan_to_num(np.fmin.reduce(X[:1000]))
    extent = np.fmax.reduce(X[:1000]) - low
    with np.errstate(over="ignore"):
        points = (X[:, extent > 0] - low[extent > 0]) / extent[extent > 0]
    points = np.nan_to_num(points, copy=False, nan=0.5).clip(-1e6, 1e6).astype(float)
    ordered = np.sort(points[:1000], axis=0)
    # With squares, one outlier would bring all other rows close together.
    points /= np.mean(np.abs(ordered - ordered[len(ordered) // 2]), axis=0)
    fine = np.count_nonzero(np.diff(ordered, axis=0), axis=0) >= LEAST_CLUSTERS - 1
    if not fine.any():
        return points
    nearest = _nearest(points.astype(np.float32, order="C"), min(N_PROBES, len(X)))
    steps = np.median(np.abs(points[: len(nearest)] - points[nearest]), axis=0)
    steady = steps <= 4 * np.median(steps[fine])
    return points[:, steady] if np.sum(~steady) < np.sum(steady & fine) else points


@kernel
def _nearest(points: Array, count: int) -> Array:
    """Find the first rows' neighbours, by a distance that a few columns cannot rule."""
    nearest, least = np.zeros(count, np.int64), np.full(count, np.inf)
    for i in range(len(points)):
        for a in range(count):
            distance = np.float32(0)
            for k in range(points.shape[1]):
                distance += np.sqrt(abs(points[i, k] - points[a, k]))
            if distance < least[a] and i != a:
                nearest[a], least[a] = i, distance
    return nearest


def _near_copies(points: Array) -> Array:
    """Link distinct rows that are far nearer to each other than to any others."""
    alone, lengths = np.arange(len(points)), np.vecdot(points, points)
    count = min(N_NEIGHBOURS, len(points) // 4) + 2
    squares = lengths + (lengths[:N_PROBES, None] - 2 * points[:N_PROBES] @ points.T)
    nearest = np.sort(np.partition(squares, count - 1, axis=1)[:, :count], axis=1)
    logs = np.log(np.maximum(nearest[:, 1:], 1e-12)) / 2
    # Among rows scattered in d dimensions, d * j * (logs[j] - logs[j - 1]) is exponential.
    steps = np.diff(logs)
    surprises = steps * np.arange(1, count - 1)
    surprises /= np.median(surprises[:, count // 2 - 1 :]) / np.log(2) + 1e-3
    close = logs[:, :-1] < np.log(CLOSE**2 * points.shape[1]) / 2
    surprises *= close & (steps > np.log(APART))
    copied = np.flatnonzero(surprises.max(axis=1) > SURPRISE)
    if 2 * len(copied) <= len(logs):
        return alone
    gaps = (logs[:, :-1] + steps / 2)[copied, surprises[copied].argmax(axis=1)]
    radius = np.exp(np.median(gaps))
    _, near = KDTree(points, balanced_tree=False).query(points, count, 0, 2, radius)
    first, place = np.nonzero(near < len(points))
    links = coo_array((place + 1, (first, near[first, place])), (len(near),) * 2)
    clusters = connected_components(links, directed=False)[1]
    # A long chain of neighbours is a dense region, and no repeated measurement.
    chained = np.bincount(clusters)[clusters] > 2 * N_NEIGHBOURS
    return np.where(chained, -1 - alone, clusters)
