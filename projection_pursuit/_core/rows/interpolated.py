"""From rows of classes to those that were made up between two others, as SMOTE does.

They hold no evidence of their own, and held-out ones would reward a fit for tracing lines.
"""

import numpy as np
from scipy.spatial import KDTree

from ..._utils.arrays import Array
from .clusters import N_NEIGHBOURS, N_PROBES, probe, standardised_points

#: Rows are in line if the cosine between them is this close to -1.
TOLERANCE = 1e-6


def interpolated_rows(X: Array, labels: Array) -> Array:
    """Mark the rows that lie exactly between two others of their class."""
    marked = np.zeros(len(X), dtype=bool)
    # Columns with ties put rows in line by chance.
    untied = np.mean(np.diff(np.sort(X[:200], axis=0), axis=0) > 0, axis=0) > 0.45
    if untied.sum() < 3 or len(X) <= N_PROBES:
        return marked
    points = standardised_points(X[:, untied])
    near = np.argpartition(probe(points), N_PROBES // 2, axis=1)[:, : N_PROBES // 2]
    found = _between(points[:N_PROBES], points[near])
    for label in np.unique(labels[:N_PROBES][found]) if found.sum() > 2 else ():
        own = np.flatnonzero(labels == label)
        if (
            len(own) < N_NEIGHBOURS
            or np.linalg.matrix_rank(points[own] - points[own[0]], rtol=1e-4) < 3
        ):
            continue
        # Rows far along a line are neighbours once the rest have gone.
        for _ in range(2):
            count = min(2 * N_NEIGHBOURS, len(own))
            _, near = KDTree(points[own]).query(points[own], count)
            for part in np.array_split(np.arange(len(own)), len(own) // 500 + 1):
                marked[own[part]] = _between(points[own[part]], points[own[near[part]]])
            own = own[~marked[own]]
            if len(own) < 3:
                break
    return marked


def _between(points: Array, neighbours: Array) -> Array:
    """Return which points lie between two `neighbours` (points, count, columns)."""
    ways = neighbours - points[:, None]
    ways /= np.linalg.norm(ways, axis=2, keepdims=True) + 1e-12
    return (ways @ ways.swapaxes(1, 2)).min(axis=(1, 2)) < TOLERANCE - 1
