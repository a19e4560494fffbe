"""From encoded rows to a detail without terms, which reads the ranks of the columns."""

import numpy as np

from ..._model.encoding import Encoding
from ..._model.parts.detail import Detail
from ..._utils.arrays import Array

N_POINTS, N_KNOTS = 65, 17


def empty_detail(X: Array, encoding: Encoding, n_outputs: int) -> Detail:
    """Learn the mid-ranks, from 0 to 1, of the columns that vary in an encoded sample."""
    # The first harmonic alone says where in a cycle a row is.
    higher = encoding.waves.place[np.abs(encoding.waves.harmonic) > 1]
    columns = np.setdiff1d(np.flatnonzero(np.ptp(X, axis=1)), higher)
    knots, ranks = np.zeros((2, len(columns), N_KNOTS))
    # Quantiles lie between the cells, which so are not stored.
    places = np.linspace(0, X.shape[1] - 2, N_KNOTS).round() + 0.5
    for a, cells in enumerate(np.sort(X[columns], axis=1)):
        values = cells[np.append(True, np.diff(cells) > 0)]
        if len(values) > N_KNOTS:
            values = np.interp(places, np.arange(len(cells)), cells)
        knots[a] = values.take(np.arange(N_KNOTS), mode="clip")
        ranks[a] = cells.searchsorted(knots[a]) + cells.searchsorted(knots[a], "right")
    return Detail(
        columns=columns,
        knots=knots,
        ranks=(ranks - ranks[:, :1]) / np.ptp(ranks, axis=1, keepdims=True).clip(1),
        reads=np.empty((0, len(columns)), np.int32),
        weights=np.empty((0, len(columns)), np.float32),
        bias=np.empty(0, np.float32),
        curves=np.empty((0, n_outputs, N_POINTS), np.float32),
        gain=np.ones(n_outputs),
        std=np.zeros(n_outputs),
    )
