"""From ranks and a starting eta to the detail's curves, by cyclic boosting.

A sweep gives each term in turn a Newton step on what the others have left, under a prior
that makes its curve an Ornstein-Uhlenbeck process. The prior weakens with each sweep, so
the number of sweeps sets the shrinkage. Time is linear in the rows.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from ..._model.detail import Detail, place, to_ranks
from ..._utils.arrays import Array
from ..._utils.jit import kernel
from ..losses import Loss
from ..rows.blocks import Block, join

#: The correlation of a curve at neighbouring points.
CORRELATION = np.exp(-1 / 4)
#: The ridge on the sum of all terms: in the first sweep, as a share of the rows' summed
#: curvature, and the factor by which it falls in each later one.
FIRST_RIDGE, DECAY = 0.1, 3.0
MAX_SWEEPS = 12
#: In rows, the first ridge is at most this. Sweeps under a larger one hardly move.
MOST_RIDGE = 100.0
#: Terms that have found more take longer steps, by the root of their share plus this.
EVEN_SHARE = 0.3


class Booster:
    """Fits the curves of a `flat` detail. Those that are `rising` never fall.

    The X of `judged` is the constant eta, at which the first ridge is set.
    """

    def __init__(self, flat: Detail, rising: Array, loss: Loss, judged: Block) -> None:
        self.flat, self.rising, self.loss = flat, rising, loss
        at = loss.derivatives(judged.X, judged.Y, judged.weights)
        curvature = loss.safe_curvature(at).sum() / len(judged.X)
        self.ridge = curvature * min(FIRST_RIDGE, MOST_RIDGE / judged.weights.sum())

    def ranked(self, encoded: Sequence[Block]) -> Block:
        """Join encoded blocks, with the ranks that the detail reads as their X."""
        tables = self.flat.columns, self.flat.knots, self.flat.ranks
        return join(
            [b._replace(X=to_ranks(np.asarray(b.X, float), *tables)) for b in encoded]
        )

    def sweeps(self, rows: Block, eta: Array) -> Iterator[Array]:
        """Yield the curves after each sweep over `ranked` rows.

        `eta` (outputs, rows) is the start, and is kept up to date. It and X may have more
        rows than the targets, and the last are then only predicted.
        """
        flat, n_rows = self.flat, len(rows.weights)
        curves, found = flat.curves.copy(), np.ones(len(flat.curves))
        for count in range(MAX_SWEEPS):
            at = self.loss.derivatives(eta[:, :n_rows], rows.Y, rows.weights)
            pairs = np.array([at.residual, self.loss.safe_curvature(at)], np.float32)
            steps = np.sqrt(found / (found.mean() + 1e-300) + EVEN_SHARE)
            ridges = self.ridge / DECAY**count * steps.sum() / steps
            change, terms = np.zeros(eta.shape, np.float32), (flat.weights, flat.bias)
            _sweep(rows.X, *terms, self.rising, ridges, pairs, curves, change, found)
            eta += change
            yield curves


@kernel
def _sweep(
    ranks: Array,
    weights: Array,
    bias: Array,
    rising: Array,
    ridges: Array,
    pairs: Array,
    curves: Array,
    change: Array,
    found: Array,
) -> None:
    """Step on each term. `pairs` (2, outputs, rows) are the residuals and curvatures.

    `found` receives each curve's sum of squares over the rows.
    """
    n_terms, n_outputs, n_points = curves.shape
    n_rows, one = pairs.shape[2], np.uint32(1)
    lower, beyond = (
        np.empty(ranks.shape[1], np.uint32),
        np.empty(ranks.shape[1], np.float32),
    )
    cells, sums = np.empty(4 * n_points, np.float32), np.empty((2, n_points))
    step, moves = np.empty(n_points, np.float32), np.empty(len(lower), np.float32)
    for j in range(n_terms):
        place(ranks, weights[j], bias[j], n_points, lower, beyond)
        found[j] = 0.0
        for k in range(n_outputs):
            residual, curvature, moved = pairs[0, k], pairs[1, k], change[k]
            cells[:] = 0
            for i in range(n_rows):
                first, r, h, t = (
                    np.uint64(4 * lower[i]),
                    residual[i],
                    curvature[i],
                    beyond[i],
                )
                cells[first] += r
                cells[first + np.uint64(1)] += h
                cells[first + np.uint64(2)] += r * t
                cells[first + np.uint64(3)] += h * t
            # A row counts for its two points, by its nearness.
            for b in range(n_points):
                for c in range(2):
                    sums[c, b] = cells[4 * b + c] - cells[4 * b + 2 + c]
                    sums[c, b] += cells[4 * b - 2 + c] if b else 0.0
            _smooth(sums[0], sums[1], ridges[j], step)
            if rising[j]:
                _keep_rising(curves[j, k], sums[1], step)
            for b in range(n_points):
                curves[j, k, b] += step[b]
                found[j] += curves[j, k, b] ** 2 * sums[1, b]
            for i in range(len(lower)):
                start = step[lower[i]]
                moves[i] = start + beyond[i] * (step[lower[i] + one] - start)
            for i in range(len(lower)):
                moved[i] += moves[i]
            for i in range(n_rows):
                residual[i] -= curvature[i] * moves[i]


@kernel
def _smooth(residual: Array, curvature: Array, ridge: float, out: Array) -> None:
    """Solve the tridiagonal equations of one curve's step. This overwrites `residual`."""
    size, scale = len(out), ridge / (1 - CORRELATION**2)
    beside, ratio, carried = -CORRELATION * scale, 0.0, 0.0
    for b in range(size):
        prior = scale * (1 + CORRELATION**2 * (0 < b < size - 1))
        pivot = 1 / (curvature[b] + prior - beside * ratio)
        ratio, carried = beside * pivot, (residual[b] - beside * carried) * pivot
        residual[b], out[b] = ratio, carried
    for b in range(size - 2, -1, -1):
        out[b] -= residual[b] * out[b + 1]


@kernel
def _keep_rising(curve: Array, weights: Array, step: Array) -> None:
    """Change a `step` so that `curve + step` never falls, by pooling adjacent violators."""
    size, count, least = len(step), 0, 1e-3 * weights.sum() / len(step) + 1e-30
    means, totals, ends = np.empty(size), np.empty(size), np.empty(size, np.int64)
    for b in range(size):
        mean, total = np.float64(curve[b] + step[b]), weights[b] + least
        while count and means[count - 1] > mean:
            count -= 1
            mean = (mean * total + means[count] * totals[count]) / (
                total + totals[count]
            )
            total += totals[count]
        means[count], totals[count], ends[count] = mean, total, b
        count += 1
    count = 0
    for b in range(size):
        step[b] = means[count] - curve[b]
        count += b == ends[count]
