"""The detail: many small ridge terms of the columns' ranks."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from ..._utils.arrays import Array
from ..._utils.fields import OF_Y, Field, Fields, Node, write_arrays
from ..._utils.jit import kernel
from ..encoding import Encoding
from ..plan import Sums, cast
from ..reader import Reader
from .base import Dependence, Part, changes, ratio

#: The `reads`, `weights`, `bias` and `curves` of a detail.
Terms = tuple[Array, Array, Array, Array]


class DetailPlan(NamedTuple):
    """The detail in an export, whose `sums` weigh the ranks of some cells."""

    cell: Array
    knots: Array  # (ranked cells, knots)
    ranks: Array
    sums: Sums
    curves: Array  # (terms, outputs, points), in single precision whatever the type
    gain: Array  # (outputs,)


@dataclass(frozen=True)
class Detail(Part):
    """`gain` times the sum of the small terms' values.

    A column's rank is interpolated linearly between its `knots`, and is flat beyond them.
    A term's position is `bias + weights @ ranks[reads]`, clipped to [0, points - 1]. Its
    values are interpolated linearly there, between the points of `curves`. Some arrays
    are stored in single precision, but all arithmetic is in double.
    """

    columns: Array  # (used,), the encoded columns that it reads
    knots: Array  # (used, knots), not falling
    ranks: Array  # (used, knots)
    reads: Array  # (terms, weights), int32, places in `columns`
    weights: Array  # (terms, weights), float32, padded with 0
    bias: Array  # (terms,), float32
    curves: Array  # (terms, outputs, points), float32
    gain: Array  # (outputs,)
    std: Array  # (outputs,), what the detail adds to the deviation of eta

    KIND = "detail"
    FIELDS: ClassVar[Fields] = {
        "columns": Field("used", "int64"),
        "knots": Field("used rank_knots", packed=True),
        "ranks": Field("used rank_knots", packed=True),
        "reads": Field("small_terms weights", "int32", packed=True),
        "weights": Field("small_terms weights", "float32", packed=True),
        "bias": Field("small_terms", "float32", packed=True),
        "curves": Field("small_terms outputs points", "float32", packed=True),
        "gain": Field("outputs", most=OF_Y),
        "std": Field("outputs", most=OF_Y),
    }

    def with_terms(
        self, weights: Array, bias: Array, curves: Array, std: Array
    ) -> Self:
        """Take these terms, with `weights` (terms, used), and drop the unread columns."""
        used = weights.any(axis=0)
        tables = self.columns[used], self.knots[used], self.ranks[used]
        return type(self)(
            *tables, *sparse(weights[:, used]), bias, curves, self.gain, std
        )

    def rescaled(self, gain: Array | float) -> Self:
        return replace(self, gain=gain * self.gain, std=gain * self.std)

    @property
    def _terms(self) -> Terms:
        return self.reads, self.weights, self.bias, self.curves

    def _ranked(self, X: Array) -> Array:
        out = np.empty((len(self.columns), X.shape[1]))
        _write_ranks(X, self.columns, self.knots, self.ranks, out)
        return out

    def value(self, X: Array) -> Array:
        sums = np.zeros((len(self.gain), X.shape[1]))
        _add_values(self._ranked(X), self._terms, sums)
        return self.gain[:, None] * sums

    def value_std(self, X: Array) -> Array:
        return self.std[:, None]

    def add_reasons(self, X: Array, out: Array) -> None:
        ranks = self._ranked(X)
        secants = self._rank_slopes(ranks, from_first=True)[:, :, 1:]
        out[:, self.columns] += secants * changes(ranks)

    def add_slopes(self, X: Array, out: Array) -> None:
        ramps = ratio(np.diff(self.ranks), np.diff(self.knots))
        ramps = np.pad(ramps, [(0, 0), (1, 1)])
        triples = zip(ramps, self.knots, X[self.columns], strict=True)
        inner = [ramp[knots.searchsorted(x, "right")] for ramp, knots, x in triples]
        slopes = self._rank_slopes(self._ranked(X), from_first=False)
        out[:, self.columns] += slopes * inner

    def _rank_slopes(self, ranks: Array, *, from_first: bool) -> Array:
        """Return the slopes in the ranks, or the secants from the first row."""
        out = np.zeros((len(self.gain), *ranks.shape))
        _add_slopes(ranks, self._terms, from_first, out)
        out *= self.gain[:, None, None]
        return out

    def dense_weights(self) -> Array:
        """Return all weights (terms, used)."""
        weights = np.zeros((len(self.bias), len(self.columns)))
        np.add.at(weights, (np.arange(len(weights))[:, None], self.reads), self.weights)
        return weights

    def dependence(self, X: Array) -> Dependence:
        ranks, weights = self._ranked(X), self.dense_weights()
        # Each term is as unsure as the whole detail, in proportion to its size.
        sizes = np.sqrt(self.curves.var(axis=2).sum(axis=0, dtype=float)) + 1e-300

        def at(columns: Array, cells: Array) -> tuple[Array, Array]:
            moved = X[:, :1].repeat(cells.shape[1], axis=1)
            moved[columns], read = cells, np.isin(self.columns, columns)
            terms = weights[:, read].any(axis=1) | (not len(columns))
            rests = weights[terms] * ~read @ ranks + self.bias[terms, None]
            shifts = weights[terms] * read @ self._ranked(moved)
            means = _mean_values(rests, shifts, self.curves[terms])
            modes = self._modes(means / sizes[:, None, None], moved)
            return self.gain[:, None] * means.sum(axis=2), modes

        return at

    def _modes(self, by_term: Array, points: Array) -> Array:
        return self.std[:, None, None] * by_term

    def mark_inputs(self, encoding: Encoding, used: Array, centres: Array) -> None:
        # A ranked column is measured from as near to 0 as its knots come. Its mean would
        # round away the differences between small cells, which ranks tell apart.
        e = self.columns
        scale = np.where(np.isfinite(encoding.scale[e]), encoding.scale[e], 0)
        ends = encoding.mean[e] + scale * self.knots[:, [0, -1]].T
        used[e], centres[e] = True, np.clip(0, *ends)

    def plan(self, reader: Reader) -> DetailPlan:
        dtype, n_encoded = reader.dtype, len(reader.encoding.source)
        knots, ranks = np.zeros((2, n_encoded, self.knots.shape[1]))
        knots[self.columns], ranks[self.columns] = self.knots, self.ranks
        weights, bias = np.zeros((n_encoded, len(self.bias))), self.bias.astype(float)
        weights[self.columns] = self.dense_weights().T

        def rank(e: int, values: Array) -> Array:
            return np.interp(values, knots[e], ranks[e])

        for e in self.columns[np.isinf(reader.encoding.scale[self.columns])]:
            bias += rank(e, np.zeros(1)) * weights[e]  # A constant column is not read.
        cell = np.flatnonzero(weights[reader.encoded].any(axis=1))
        ranked = reader.encoded[cell]
        return DetailPlan(
            cell,
            cast(reader.as_cells(knots)[cell], dtype),
            cast(ranks[ranked], dtype),
            reader.with_effects(bias, weights[ranked], weights, rank),
            self.curves,
            cast(self.gain, dtype),
        )

    def write(self) -> dict[str, Any]:
        return write_arrays(self, self.FIELDS)

    @classmethod
    def read(cls, node: Node, encoding: Encoding, sizes: dict[str, int]) -> Self:
        detail = cls(**node.arrays(cls.FIELDS, sizes))
        columns, knots, ranks = detail.columns, detail.knots, detail.ranks
        node["columns"].require(
            (columns >= 0) & (columns < sizes["encoded"]), "be encoded columns"
        )
        node["columns"].require(len(set(columns)) == len(columns), "be distinct")
        node["reads"].require(
            (detail.reads >= 0) & (detail.reads < len(columns)), "be places in columns"
        )
        node["knots"].require(knots[:, :-1] <= knots[:, 1:], "not fall")
        node["ranks"].require(
            (knots[:, :-1] < knots[:, 1:]) | (ranks[:, :-1] == ranks[:, 1:]),
            "be equal at equal knots",
        )
        # The kernel finds a position's point in single precision.
        node["curves"].require(2 <= sizes["points"] <= 2**24, "have 2 to 2**24 points")
        node["std"].require(detail.std >= 0, "not be negative")
        return detail


def sparse(weights: Array) -> tuple[Array, Array]:
    """Return the `reads` and `weights` of a detail, given all its weights (terms, used)."""
    width = np.count_nonzero(weights, axis=1).max(initial=1)
    reads = np.argsort(weights == 0, axis=1, kind="stable")[:, :width].astype(np.int32)
    return reads, np.take_along_axis(weights, reads, axis=1)


def to_ranks(X: Array, columns: Array, knots: Array, ranks: Array) -> Array:
    """Return the ranks (used, rows), in single precision, of some `columns` of X."""
    out = np.empty((len(columns), X.shape[1]), np.float32)
    _write_ranks(X, columns, knots, ranks, out)
    return out


@kernel
def _write_ranks(
    X: Array, columns: Array, knots: Array, ranks: Array, out: Array
) -> None:
    for a in range(len(columns)):
        cells, row = X[columns[a]], out[a]
        row[:] = ranks[a, 0]
        for b in range(knots.shape[1] - 1):  # A sum of ramps, which needs no search.
            low, high = knots[a, b], knots[a, b + 1]
            if high > low:
                slope = (ranks[a, b + 1] - ranks[a, b]) / (high - low)
                for i in range(len(cells)):
                    row[i] += slope * (min(max(cells[i], low), high) - low)


@kernel
def _write_positions(ranks: Array, terms: Terms, j: int, out: Array) -> None:
    """Write each row's position in term j, before it is clipped."""
    reads, weights, bias, _ = terms
    out[:] = bias[j]
    for a in range(reads.shape[1]):
        weight, cells = weights[j, a], ranks[reads[j, a]]
        if weight != 0:
            for i in range(len(out)):
                out[i] += weight * cells[i]


@kernel
def _split_positions(n_points: int, lower: Array, beyond: Array) -> None:
    """Split the positions in `beyond` into the point `lower`, and the way beyond that."""
    last, zero = np.float32(n_points - 1), np.float32(0)
    for i in range(len(beyond)):
        # Written so that NaN lands on the curve too: no input can index out of bounds.
        position = beyond[i] if beyond[i] > zero else zero
        position = position if position < last else last
        point = min(np.int32(position), np.int32(n_points - 2))
        lower[i], beyond[i] = point, position - np.float32(point)


@kernel
def _add_values(ranks: Array, terms: Terms, out: Array) -> None:
    """Add the terms' values at `ranks` (used, rows) into `out` (outputs, rows)."""
    curves = terms[3]
    n_terms, n_outputs, n_points = curves.shape
    lower, beyond = np.empty(ranks.shape[1], np.uint32), np.empty(ranks.shape[1])
    for j in range(n_terms):
        _write_positions(ranks, terms, j, beyond)
        _split_positions(n_points, lower, beyond)
        for k in range(n_outputs):
            curve, sums = curves[j, k], out[k]
            for i in range(len(lower)):
                first = np.float64(curve[lower[i]])
                sums[i] += first + beyond[i] * (curve[lower[i] + np.uint32(1)] - first)


@kernel
def _mean_values(rests: Array, shifts: Array, curves: Array) -> Array:
    """Average each term over its `rests` plus each shift (outputs, shifts, terms).

    A broken line is a sum of ramps. A ramp's mean needs the sums over the cells beyond its
    foot, and the few rows in that foot's own cell, which are kept as a chain.
    """
    (n_terms, n_outputs, n_points), n = curves.shape, rests.shape[1]
    out, ramps = np.empty((n_outputs, shifts.shape[1], n_terms)), np.empty(n_points)
    for j, rest in enumerate(rests):
        low, density = rest.min(), n / (rest.max() - rest.min() + 1)
        beyond, last, chain = np.zeros((n + 1, 2)), np.full(n + 1, -1), np.full(n, -1)
        for i in range(n):
            cell = int((rest[i] - low) * density)
            chain[i], last[cell] = last[cell], i
            beyond[cell, 0] += 1
            beyond[cell, 1] += rest[i]
        for cell in range(n - 1, -1, -1):
            beyond[cell, 0] += beyond[cell + 1, 0]
            beyond[cell, 1] += beyond[cell + 1, 1]
        for g, shift in enumerate(shifts[j]):
            for b in range(n_points):
                foot = b - shift
                cell = int(min(max((foot - low) * density + 1, 0.0), n))
                ramps[b], i = beyond[cell, 1] - foot * beyond[cell, 0], last[cell - 1]
                while i >= 0:
                    ramps[b], i = ramps[b] + max(rest[i] - foot, 0), chain[i]
            for k in range(n_outputs):
                curve, total = curves[j, k], 0.0
                for b in range(n_points - 1):
                    rise = np.float64(curve[b + 1]) - curve[b]
                    total += rise * (ramps[b] - ramps[b + 1])
                out[k, g, j] = curve[0] + total / n
    return out


@kernel
def _add_slopes(ranks: Array, terms: Terms, from_first: bool, out: Array) -> None:
    """Add the terms' slopes in the ranks, or secants from the first row, into `out`."""
    reads, weights, _, curves = terms
    (n_terms, n_outputs, n_points), n_rows = curves.shape, ranks.shape[1]
    lower, beyond = np.empty(n_rows, np.uint32), np.empty(n_rows)
    factors, slopes = np.empty(n_rows), np.empty(n_rows)
    for j in range(n_terms):
        _write_positions(ranks, terms, j, beyond)
        start = beyond[0]
        for i in range(n_rows):
            if from_first:
                factors[i] = 1 / (beyond[i] - start) if beyond[i] != start else 0.0
            else:
                factors[i] = (beyond[i] > 0) & (beyond[i] < n_points - 1)
        _split_positions(n_points, lower, beyond)
        for k in range(n_outputs):
            curve = curves[j, k]
            for i in range(n_rows):
                first = np.float64(curve[lower[i]])
                rise = curve[lower[i] + np.uint32(1)] - first
                slopes[i] = first + beyond[i] * rise if from_first else rise
            start = slopes[0] if from_first else 0.0
            for i in range(n_rows):
                slopes[i] = (slopes[i] - start) * factors[i]
            for a in range(reads.shape[1]):
                weight, sums = weights[j, a], out[k, reads[j, a]]
                if weight != 0:
                    for i in range(n_rows):
                        sums[i] += weight * slopes[i]
