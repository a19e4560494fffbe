"""From a sample to an additive mixed model, whose random effects the terms can rely on.

Fitted in turn with its random effects, a column that is constant within the levels, or slow
in time, would keep whatever it was given first. So each step of the fixed effects lets the
random ones follow (generalised least squares).
"""

from collections.abc import Callable
from operator import matmul

import numpy as np
from scipy.sparse import csr_array

from ..._utils.arrays import Array
from ..columns.working import Columns
from ..rows.blocks import Block, Rows
from ..rows.clusters import design_effect
from ..solver.linear import MAX_STEPS
from .mixed import Mixed, curvatures, step_size

#: The numbers share up to so many hinges, which take up their bends.
N_HINGES = 60
#: A pool of weights fades unless its Wald statistic exceeds PRICE for each of them. A wave
#: needs more, as a level that wanders can pass for one.
PRICE, WAVE_PRICE = 2, 10


def pilot(
    mixed: Mixed, columns: Columns, sample: Block, curves: Callable[[Array], Array]
) -> Mixed:
    """Fit the working columns, hinges of the numbers and any `curves` of those columns."""
    encoding, random = columns.encoding, [e.factor.column for e in mixed.effects]
    dated = np.isin(encoding.numbers.source, random)
    numbers, times = encoding.numbers.place[~dated], encoding.numbers.place[dated]
    count = min(N_HINGES, len(sample.weights) // 4) // max(len(numbers), N_HINGES // 5)
    knots = np.linspace(-2, 2, count + 2)[1:-1]

    def features(X: Array) -> list[Array]:
        (timeless := X.copy())[times] = 0  # Curves may grow with time, but not bend.
        values = curves(columns.restrict(timeless))
        hinges = (np.abs(X[numbers] - knot) for knot in knots)
        return [columns.restrict(X), *hinges, values, *(X[times, None] * values)]

    design = np.vstack(parts := features(encoding.encode(sample.X)))
    centre, ends = design.mean(axis=1), np.cumsum(list(map(len, parts)))
    design = np.vstack([design - centre[:, None], np.ones(len(design.T))])
    # Harmonics are judged one by one, or a wandering level could stand for a plain wave.
    orders = 0 * encoding.source
    orders[encoding.waves.place] = np.abs(encoding.waves.harmonic)
    pools = columns.pools + 1j * ((columns.basis != 0) @ orders)
    pools = np.r_[pools, -1 - np.tile(numbers, count), 1e9 + np.arange(len(design))]
    kinds, pools = np.unique(pools[: len(design)], return_inverse=True)
    fixed = design, pools, np.where(kinds.imag, WAVE_PRICE, PRICE)
    # The fixed effects go first, or the level would keep a true season.
    eta, loss = mixed.rest(mixed.encoding.encode(sample.X)), mixed.loss
    at = loss.derivatives(*mixed.enter(sample)[:3])
    goal = design @ (eta + at.residual / loss.safe_curvature(at).mean()).T
    weights = np.linalg.solve(design @ design.T + np.eye(len(design)), goal).T

    def rest(X: Array) -> Array:
        constant = weights @ np.append(-centre, 1)[:, None]
        return sum(map(matmul, np.hsplit(weights, ends), features(X)), constant)

    rows = (mixed := mixed._replace(encoding=encoding, rest=rest)).enter(sample)
    for count in range(MAX_STEPS):
        mixed, swept, settled = mixed.swept(Rows([rows]))
        if settled and count:
            break
        (rows,), loss = swept.blocks, mixed.loss
        at = loss.derivatives(rows.X, rows.Y, rows.weights)
        for k, pair in enumerate(np.stack([at.residual, curvatures(at, loss)], axis=1)):
            rows.X[k] += _step(mixed, k, (*fixed, weights), rows.clusters, pair)
        for effect, codes in zip(mixed.effects, rows.clusters, strict=False):
            sums = np.array([np.bincount(codes, row) for row in at.residual])
            within = at.residual - sums[:, codes] / np.bincount(codes)[codes]
            cells = rows.clusters[-1] * effect.factor.size + codes
            effect.design_effect = design_effect(within, cells)
    return mixed


def _step(mixed: Mixed, k: int, fixed: tuple, labels: Array, at: Array) -> Array:
    """Move the weights of output k in place, with the effects. Return eta's change."""
    (design, pools, prices, weights), (residual, bends) = fixed, at
    free, weights, follows = design.T.copy(), weights[k], []
    gram, descent = np.zeros((len(design),) * 2), np.zeros(len(design))
    # Take from the design what each random effect would follow, at the cost of its prior.
    for effect, codes in zip(mixed.effects, labels, strict=False):
        seen, codes = np.unique(codes, return_inverse=True)
        # The covariance is that of the curvatures at the last sweep.
        scaled = bends * (effect.bends[k, seen] / np.bincount(codes, bends))[codes]
        sums = csr_array((scaled, (codes, np.arange(len(codes))))) @ free
        moves = effect.covariances[k][np.ix_(seen, seen)] @ sums
        pulls = sums - effect.bends[k, seen, None] * moves
        free -= moves[codes]
        gram, descent = gram + moves.T @ pulls, descent + effect.pulls[k, seen] @ moves
        follows.append((effect, seen, sums, pulls))
    gram += (free.T * bends) @ free
    descent += residual @ free + gram @ weights
    # Each pool has its own ridge, which is learnt as Fellner and Schall do.
    noise = max(effect.noise[k, 0] for effect in mixed.effects)
    ridges, least = np.full(len(pools), noise), 1e-9 * gram.max()
    for _ in range(MAX_STEPS // 3):
        inverse = np.linalg.inv(gram + np.diag(ridges := ridges + least))
        goal, dof = inverse @ descent, (1 - ridges * inverse.diagonal()).clip(1e-9)
        squares = np.bincount(pools, goal**2) + 1e-30
        ridges = (prices * noise * np.bincount(pools, dof) / squares)[pools]
    step = (goal - weights) * step_size(free @ (goal - weights), mixed.loss)
    weights += step
    for effect, seen, sums, pulls in follows:
        effect.values[k] -= effect.covariances[k][:, seen] @ (sums @ step)
        effect.pulls[k, seen] -= pulls @ step
    return free @ step
