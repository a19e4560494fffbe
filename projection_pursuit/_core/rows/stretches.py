"""From dated rows to the stretches of time that are held out as wholes.

Rows that are close in time share shocks, such as a day's weather. Were they held out one by
one, a model that recalls each day would look good, and forecast badly.
"""

import numpy as np

from ..._utils.arrays import Array
from .clusters import LEAST_CLUSTERS

#: The rows are cut into so many stretches of about equal size.
N_STRETCHES = 48


def stretches(dates: list[Array], target: Array, keys: Array) -> Array | None:
    """Number the stretches of the column of `dates` that matters most.

    `keys` are equal for equal rows, which so stay together where they have no date.
    """
    best, most = None, -1.0
    for cells in dates:
        known = cells == cells
        ordered = np.sort(cells[known])
        if np.count_nonzero(np.diff(ordered)) + 1 < LEAST_CLUSTERS:
            continue
        numbers = np.unique(keys, return_inverse=True)[1] + N_STRETCHES
        ranks = ordered.searchsorted(cells[known])
        numbers[known] = ranks * N_STRETCHES // len(ordered)
        sums = np.bincount(numbers[known], target[known] - target[known].mean())
        between = np.sum(sums**2 / np.bincount(numbers[known]).clip(1))
        if between > most:
            best, most = np.unique(numbers, return_inverse=True)[1], between
    return best
