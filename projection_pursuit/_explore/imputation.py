"""Fill each missing value with what the rest of its row leads one to expect."""

import numpy as np

from .._utils.arrays import Array
from .sphering import most_dimensions

#: The times that each column is regressed on the others.
SWEEPS = 10


def filled(columns: Array) -> Array:
    """Return (columns, rows) with each NaN estimated by regression on the other columns.

    A mean would contradict the row's other cells where columns are correlated, and make an
    outlier of it once they are sphered. It serves if the rows are too few for a regression.
    """
    missing = np.isnan(columns)
    if not missing.any():
        return columns
    n, counts = missing.shape[1], missing.sum(axis=1)
    n_known = np.maximum(n - counts, 1)[:, None]
    mean = np.nansum(columns / n_known, axis=1, keepdims=True)
    cells = np.where(missing, 0.0, columns - mean)
    if len(cells) > most_dimensions(n):
        return cells + mean
    scale = np.abs(cells).mean(axis=1, keepdims=True)
    cells /= np.where(scale > 0, scale, 1.0)
    rows, doubt = np.ascontiguousarray(cells.T), np.zeros(len(cells))
    del cells
    ridge = (len(mean) / n) ** 2 + 1e-9  # The floor is for copied columns.
    for _ in range(SWEEPS):
        centre = rows.mean(axis=0)
        covariance = rows.T @ rows / n - np.outer(centre, centre)
        precision = np.linalg.inv(covariance + np.diag(ridge + doubt))
        for k in np.flatnonzero(counts):
            weights = precision[k] / precision[k, k]
            rows[missing[k], k] -= rows[missing[k]] @ weights - centre @ weights
        doubt = counts / n / precision.diagonal()  # Filled cells vary too little.
    return np.where(missing, rows.T * scale + mean, columns)
