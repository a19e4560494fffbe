"""The directions along which rows stay close to their neighbours.

Within a group, neighbours differ little along the directions that part the groups, however
many groups there are. Comparing local with total variance is contiguity analysis.
"""

import numpy as np

from .._utils.arrays import Array

#: Each of at most so many rows is compared with so many neighbours.
ROWS, NEIGHBOURS = 1000, 10
#: In noise, the local variance falls short of its mean by up to about this times
#: `sqrt(dimensions / rows)`. What is due to reading only some of the rows is taken off, or
#: it would drown the finer evidence of a large table.
CHANCE = 0.7
#: Every row matches its neighbours in a flag, so this much discreteness is added back.
TIES = 3.0
#: Neighbours mean less as dimensions outgrow the rows. This times `dimensions^3 / rows`
#: is then added to each column's local variance, which favours the principal axes.
RIDGE = 0.003


def contiguity(Z: Array, variances: Array, discreteness: Array) -> Array:
    """Return a quadratic form, from 0 to 1, of directions of Z (dimensions, rows)."""
    d, n = Z.shape
    rows = np.unique(Z[:, np.linspace(0, n - 1, min(n, ROWS)).astype(int)].T, axis=0)
    if d == 1 or len(rows) <= 2 * NEIGHBOURS:
        return np.zeros((d, d))
    distances = rows @ (-2 * rows.T)
    distances += np.vecdot(rows, rows)
    np.fill_diagonal(distances, np.inf)
    nearest = np.argpartition(distances, NEIGHBOURS)[:, :NEIGHBOURS]
    steps = (rows[nearest] - rows[:, None]).reshape(-1, rows.shape[1])
    # Half the mean square of the differences between neighbours.
    local = steps.T @ steps / (2 * len(steps))
    mean = np.trace(local) / d
    local += TIES * mean * discreteness
    ridge = RIDGE * d**3 / len(rows) / variances
    spreads, axes = np.linalg.eigh(local + np.diag(ridge))
    shortfalls = 1 - np.vecdot(axes.T @ local, axes.T) / mean
    chance = CHANCE * np.sqrt(d / min(n, ROWS) - d / n)
    beyond_chance = np.maximum(shortfalls - chance, 0)
    # A long tail also leaves most rows close together, and yet parts no groups.
    squares = (rows @ axes) ** 2
    kurtoses = np.mean(squares**2, axis=0) / (np.mean(squares, axis=0) ** 2 + 1e-300)
    weights = (beyond_chance * 3 / np.maximum(kurtoses, 3)) ** 2
    # Measured by the second axis, so that one very tight direction does not mute the rest.
    return (axes * weights / (1 + spreads / spreads[1])) @ axes.T
