"""From encoded rows to the ranks and random directions of the detail's terms."""

import numpy as np

from ..._model.detail import Detail, to_ranks
from ..._utils.arrays import Array

N_TERMS, N_POINTS, N_KNOTS = 256, 33, 17
#: The number of input columns of a term is drawn from these.
SIZES = (1, 2, 2, 3, 3, 4, 5, 6)


def flat_detail(
    X: Array, source: Array, chances: Array, n_outputs: int, rng: np.random.RandomState
) -> Detail:
    """Draw terms whose curves are 0, on a sample X (columns, rows).

    `source` is each column's input column, and those are drawn by their `chances`.
    """
    with np.errstate(divide="ignore"):
        keys = np.log(chances) + rng.gumbel(size=(N_TERMS, len(chances)))
    # The largest keys are a draw without replacement.
    sizes = np.minimum(rng.choice(SIZES, N_TERMS), len(chances))
    least = np.sort(keys, axis=1)[np.arange(N_TERMS), -sizes]
    drawn = ((keys >= least[:, None]) & (chances > 0))[:, source] & (
        np.ptp(X, axis=1) > 0
    )
    columns = np.flatnonzero(drawn.any(axis=0))
    drawn = drawn[drawn.any(axis=1)][:, columns]
    weights = rng.standard_normal(drawn.shape) * drawn

    knots, ranks = np.zeros((2, len(columns), N_KNOTS))
    for a, ordered in enumerate(np.sort(X[columns], axis=1)):
        knots[a], ranks[a] = _rank_table(ordered)
    Z = weights.astype(np.float32) @ to_ranks(X, columns, knots, ranks)
    low, high = Z.min(axis=1), Z.max(axis=1)
    density = (N_POINTS - 1) / np.maximum(high - low, 1e-3)
    return Detail(
        columns=columns,
        knots=knots,
        ranks=ranks,
        weights=(weights * density[:, None]).astype(np.float32, order="C"),
        bias=-low * density,
        curves=np.zeros((len(Z), n_outputs, N_POINTS), np.float32),
        gain=np.ones(n_outputs),
        intercept=np.zeros(n_outputs),
        share=0.0,
        std=np.zeros(n_outputs),
    )


def _rank_table(ordered: Array) -> tuple[Array, Array]:
    """Return knots among sorted cells, and their mid-ranks, scaled to run from 0 to 1."""
    knots = ordered[np.append(True, np.diff(ordered) > 0)]
    if (
        len(knots) > N_KNOTS
    ):  # Quantiles lie between the cells, which so are not stored.
        places = np.linspace(0.25, len(ordered) - 1.25, N_KNOTS)
        knots = np.interp(places, np.arange(len(ordered)), ordered)
    else:
        knots = knots[np.minimum(np.arange(N_KNOTS), len(knots) - 1)]
    ranks = ordered.searchsorted(knots, "left") + ordered.searchsorted(knots, "right")
    return knots, (ranks - ranks[0]) / max(ranks[-1] - ranks[0], 1)
