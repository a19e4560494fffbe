"""From encoded rows to the ranks and random directions of the detail's terms."""

import numpy as np

from ..._model.detail import Detail, to_ranks
from ..._model.encoding import Encoding
from ..._utils.arrays import Array
from ..rows.constraints import Constraints

N_TERMS, N_POINTS, N_KNOTS = 256, 33, 17
#: The number of input columns of a term is drawn from these.
SIZES = (1, 2, 2, 3, 3, 4, 5, 6)


def column_chances(
    encoding: Encoding, importances: Array, X: Array, residual: Array
) -> Array:
    """Favour input columns that the main terms use, or that go with the target alone.

    Held-out rows have had a say in both, so only what is beyond chance may count. The
    main terms' `importances` sum to the trust that they have earned.
    """
    X = X.clip(-2, 2)
    scores = (X @ residual.T) ** 2 / (X**2 @ (residual**2).T + 1e-300)
    beyond = np.maximum(scores - 2 * np.log(scores.size + 1), 0).sum(axis=1)
    alone = np.sqrt(np.bincount(encoding.source, beyond))
    used = np.sqrt(importances) / (np.sqrt(importances).sum() + 1e-300)
    return importances.sum() ** 0.5 * used + alone / (alone.sum() + 1) + 1 / len(used)


def flat_detail(
    X: Array,
    encoding: Encoding,
    chances: Array,
    constraints: Constraints | None,
    n_outputs: int,
    rng: np.random.RandomState,
) -> tuple[Detail, Array]:
    """Draw terms whose curves are 0, on an encoded sample X, and say which must rise.

    Input columns are drawn by their `chances`. A cycle is drawn as a column of its own,
    and by its first harmonic alone, which says where in the cycle a row is.
    """
    source, first = encoding.parts(), np.abs(encoding.harmonic) <= 1
    chances = np.bincount(source, chances[encoding.source]) / np.bincount(source).clip(
        1
    )
    with np.errstate(divide="ignore"):
        keys = np.log(chances) + rng.gumbel(size=(N_TERMS, len(chances)))
    # The largest keys are a draw without replacement.
    sizes = np.minimum(rng.choice(SIZES, N_TERMS), len(chances))
    least = np.sort(keys, axis=1)[np.arange(N_TERMS), -sizes]
    drawn = ((keys >= least[:, None]) & (chances > 0))[:, source] & (
        np.ptp(X, axis=1) > 0
    )
    if constraints:  # The earlier a column was drawn, the more say it has in the set.
        order = np.argsort(np.argsort(-keys, axis=1), axis=1)[:, source]
        drawn &= constraints.companions(
            drawn * 0.5**order / np.bincount(source)[source]
        )
    drawn &= first
    columns = np.flatnonzero(drawn.any(axis=0))
    drawn = drawn[drawn.any(axis=1)][:, columns]
    weights = rng.standard_normal(drawn.shape) * drawn
    signs = constraints.signs[columns] if constraints else np.zeros(len(columns))
    weights = np.where(signs, signs * np.abs(weights), weights)

    knots, ranks = np.zeros((2, len(columns), N_KNOTS))
    for a, ordered in enumerate(np.sort(X[columns], axis=1)):
        knots[a], ranks[a] = _rank_table(ordered)
    Z = weights.astype(np.float32) @ to_ranks(X, columns, knots, ranks)
    low, high = Z.min(axis=1), Z.max(axis=1)
    density = (N_POINTS - 1) / np.maximum(high - low, 1e-3)
    flat = Detail(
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
    return flat, (drawn & (signs != 0)).any(axis=1)


def _rank_table(ordered: Array) -> tuple[Array, Array]:
    """Return knots among sorted cells, and their mid-ranks, scaled to run from 0 to 1."""
    knots = ordered[np.append(True, np.diff(ordered) > 0)]
    if len(knots) > N_KNOTS:
        # Quantiles lie between the cells, which so are not stored.
        places = np.linspace(0.25, len(ordered) - 1.25, N_KNOTS)
        knots = np.interp(places, np.arange(len(ordered)), ordered)
    else:
        knots = knots[np.minimum(np.arange(N_KNOTS), len(knots) - 1)]
    ranks = ordered.searchsorted(knots, "left") + ordered.searchsorted(knots, "right")
    return knots, (ranks - ranks[0]) / max(ranks[-1] - ranks[0], 1)
