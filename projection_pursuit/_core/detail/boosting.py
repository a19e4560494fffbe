"""From ranks and a starting eta to the curves of small terms, by boosting.

A step gives one term a Newton step on what all others have left, under a prior that makes
its curve an Ornstein-Uhlenbeck process. That is a tridiagonal system, so time is linear
in the rows.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..._utils.arrays import Array
from ..._utils.jit import kernel
from ..losses.base import Loss
from ..rows.blocks import BLOCK_ROWS, Block
from .breeding import GENERATION, Breeder

#: The prior correlation of a curve at neighbouring points.
CORRELATION = 0.8
#: A step is looked up at FINE places in each segment. A TILE of rows stays in the cache.
FINE, TILE = 16, 1024


class SmallTerms(NamedTuple):
    """The arrays of a detail's terms, and the mask of those that must never fall."""

    weights: Array
    bias: Array
    curves: Array
    rising: Array

    @classmethod
    def flat(cls, count: int, n_columns: int, shape: tuple[int, ...]) -> "SmallTerms":
        """Return so many terms that are all 0, with curves of this `shape`."""
        weights = np.zeros((count, n_columns), np.float32)
        curves = np.zeros((count, *shape), np.float32)
        return cls(weights, np.zeros(count, np.float32), curves, np.zeros(count, bool))

    def take(self, terms: Array) -> "SmallTerms":
        """Copy the numbered terms."""
        return SmallTerms(*(field[terms] for field in self))


class Booster(NamedTuple):
    """Adds small terms to `eta` (outputs, rows), in place.

    The X of `rows` holds ranks. It and `eta` may have more rows than the targets, and
    those last ones are only predicted.
    """

    rows: Block
    eta: Array
    loss: Loss

    def step(
        self, terms: SmallTerms, ridge: float, least: float = -np.inf, most: int = -1
    ) -> tuple[Array, Array]:
        """Step in turn on up to `most` terms that gain more than `least`.

        Returns the gains of all, and the mask of those that moved.
        """
        ranks, Y, weights, _ = self.rows
        at = self.loss.derivatives(self.eta[:, : len(weights)], Y, weights)
        pairs = np.array([at.residual, self.loss.safe_curvature(at)], np.float32)
        change = np.zeros(self.eta.shape, np.float32)
        found = _step(ranks, tuple(terms), (ridge, least, most), (*pairs, change))
        self.eta[:] += change
        return found

    def revisit(self, terms: SmallTerms, visited: Array, ridge: float) -> None:
        """Step on some of the `terms`, in place."""
        self.step(chosen := terms.take(visited), ridge)
        terms.curves[visited] = chosen.curves

    def grow(
        self, terms: SmallTerms, places: Array, breeder: Breeder, ridges: Array
    ) -> Iterator[Array]:
        """Fill some `places` of `terms` with bred ones that gain, and then revisit them.

        Yields the places that were stepped on under each of the `ridges`.
        """
        count, least = 0, -np.inf
        sample = self.rows.X[:, : min(len(self.rows.weights), 2 * BLOCK_ROWS)]
        for ridge in ridges:
            if count >= len(places):
                visited = np.roll(places, -count)[:GENERATION]
                self.revisit(terms, visited, ridge)
            else:
                directions = breeder.propose()
                bred = _spanning(directions, sample, terms.curves.shape[1:])
                bred.rising[:] = (directions != 0) @ (breeder.signs != 0)
                gains, moved = self.step(bred, ridge, least, len(places) - count)
                visited, least = places[count : count + moved.sum()], gains.mean()
                for field, new in zip(terms, bred, strict=True):
                    field[visited] = new[moved]
                breeder.learn(directions, gains)
            count += len(visited)
            yield visited


def _spanning(directions: Array, sample: Array, shape: tuple[int, ...]) -> SmallTerms:
    """Return flat terms whose curves of this `shape` span the ranks of a sample."""
    terms = SmallTerms.flat(len(directions), len(sample), shape)
    terms.weights[:] = directions / np.abs(directions).max(axis=1, keepdims=True)
    Z = terms.weights @ sample
    density = (shape[-1] - 1) / np.maximum(np.ptp(Z, axis=1), 0.5)
    terms.weights[:] *= density[:, None]
    return terms._replace(bias=-Z.min(axis=1) * density)


@kernel
def _step(ranks: Array, terms: tuple, limits: tuple, rows: tuple) -> tuple:
    """Do as `Booster.step`, given the `rows`' residuals, curvatures and change of eta."""
    (weights, bias, curves, rising), (ridge, least, most) = terms, limits
    (n_terms, n_outputs, n_points), n_rows = curves.shape, ranks.shape[1]
    gains, moved = np.zeros(n_terms), np.zeros(n_terms, np.bool_)
    cells, slots = places = np.empty(n_rows, np.uint16), np.empty(n_rows, np.uint16)
    lanes, sums = np.empty(8 * n_points, np.float32), np.empty((2, n_points))
    steps, four = np.zeros((n_outputs, n_points + 1), np.float32), lanes.reshape(-1, 4)
    table, spread = np.empty(FINE * n_points, np.float32), 2 / ridge / (1 - CORRELATION)
    for j in range(n_terms):
        _place(ranks, weights[j], bias[j], n_points, places)
        by_chance = 1e-300  # The gain that noise would bring, times the ridge.
        for k in range(n_outputs):
            residual, curvature, eta = rows[0][k], rows[1][k], rows[2][k]
            lanes[:], step = 0, steps[k, :-1]
            for i in range(len(residual)):
                slot, bend = np.uint64(slots[i]), curvature[i]
                lanes[slot] += residual[i] - bend * eta[i]
                lanes[slot + np.uint64(4)] += bend
            for b in range(2 * n_points):
                sums[b & 1, b >> 1] = four[b, 0] + four[b, 1] + four[b, 2] + four[b, 3]
            _smooth(sums[0], sums[1], ridge, step)
            if rising[j]:
                _keep_rising(curves[j, k], step)
            for b in range(n_points):
                gains[j] += sums[0, b] * step[b]
                by_chance += sums[1, b] / np.sqrt(1 + sums[1, b] * spread)
        gains[j] = max(gains[j], 0.0) * ridge / by_chance
        moved[j] = gains[j] > least and most != 0
        most -= moved[j]
        for k in range(n_outputs * moved[j]):
            step, eta = steps[k], rows[2][k]
            for b in range(n_points):
                curves[j, k, b] += step[b]
                start, slope = step[b], (step[b + 1] - step[b]) / np.float32(FINE)
                for c in range(FINE):
                    table[np.uint64(FINE * b + c)] = start + np.float32(c) * slope
            for i in range(n_rows):
                eta[i] += table[cells[i]]
    return gains, moved


@kernel
def _place(ranks: Array, weights: Array, bias: float, size: int, out: tuple) -> None:
    """Write each row's cell in a fine table, and its slot among the nearest point's sums.

    Rows take turns among four slots, so that an addition need not wait for the last one.
    """
    Z, last = np.empty(TILE, np.float32), np.float32(FINE * (size - 1))
    for start in range(0, ranks.shape[1], len(Z)):
        cells, slots = out[0][start : start + TILE], out[1][start : start + TILE]
        for i in range(TILE):
            Z[i] = FINE * bias + 0.5
        for a in np.nonzero(weights)[0]:
            weight, column = np.float32(FINE) * weights[a], ranks[a, start:]
            for i in range(len(cells)):
                Z[i] += weight * column[i]
        for i in range(len(cells)):
            cells[i] = cell = np.int32(min(max(Z[i], np.float32(0)), last))
            slots[i] = np.uint16(cell + FINE // 2) // FINE * 8 + (i & 3)


@kernel
def _smooth(residual: Array, curvature: Array, ridge: float, out: Array) -> None:
    """Solve the tridiagonal equations of one curve's step."""
    size, scale, ratios = len(out), ridge / (1 - CORRELATION**2), np.empty(len(out))
    beside, ratio, carried = -CORRELATION * scale, 0.0, 0.0
    for b in range(size):
        prior = scale * (1 + CORRELATION**2 * (0 < b < size - 1))
        pivot = 1 / (curvature[b] + prior - beside * ratio)
        ratio, carried = beside * pivot, (residual[b] - beside * carried) * pivot
        ratios[b], out[b] = ratio, carried
    for b in range(size - 2, -1, -1):
        out[b] -= ratios[b] * out[b + 1]


@kernel
def _keep_rising(curve: Array, step: Array) -> None:
    """Change a `step`, so that `curve + step` lies midway between its rising envelopes."""
    upper, lower = curve + step, curve + step
    for b in range(1, len(step)):
        upper[b], lower[~b] = max(upper[b], upper[b - 1]), min(lower[~b], lower[-b])
    for b in range(len(step)):
        step[b] = (upper[b] + lower[b]) / 2 - curve[b]
