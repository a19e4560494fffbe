"""Ridge terms with smooth curves, and their posterior: the main terms of a model."""

from dataclasses import dataclass, replace
from operator import getitem
from typing import Any, NamedTuple, Self

import numpy as np

from ..._utils.arrays import Array
from ..._utils.fields import OF_Y, Field, Node, write_arrays
from ..curves import add_curve_changes, evaluate_curves, locate, subdivision
from ..encoding import Encoding
from ..plan import Sums, cast, cast_limits
from ..reader import Reader
from .base import Dependence, Part, changes, ratio

#: A curve, whose deviation is 1, is straight between two points if its tangent misses by
#: less than this. Its slope then has more correct digits than its secant.
STRAIGHT = 1e-14
#: A mean over many rows is taken over so many slices. Its errors are found from fewer.
N_SLICES, FEW_ROWS, FEW_SLICES = 512, 200, 16

FIELDS = {
    "directions": Field("terms encoded"),
    "grids": Field("terms ends"),
    "bounds": Field("terms ends"),
    "offsets": Field("offsets", "int64"),
    "pieces": Field("segments order"),
    "trends": Field("terms"),
    "reach": Field("terms"),
    "box": Field("encoded ends", null=(-np.inf, np.inf)),
    "loadings": Field("terms outputs", most=OF_Y),
}
POSTERIOR = {
    "intercept": Field("outputs modes", packed=True, most=OF_Y),
    "directions": Field("terms encoded modes", "float32", packed=True),
    "pieces": Field("segments order modes", "float32", packed=True),
    "loadings": Field("terms outputs modes", packed=True, most=OF_Y),
}


class Posterior(NamedTuple):
    """Small changes to the intercept and the terms, along a last axis of modes.

    The posterior is normal, and a draw from it is the model plus the sum of the modes,
    each times a standard normal number. So a quantity's variance is the sum of the squares
    of the changes that the modes make to it.
    """

    intercept: Array  # (outputs, modes)
    directions: Array  # (terms, encoded columns, modes), float32
    pieces: Array  # (all segments, degree + 1, modes), float32
    loadings: Array  # (terms, outputs, modes)


class Trends(NamedTuple):
    """What goes on beyond the data in an export. Curves see cells clipped to the box."""

    box: Array  # (2, cells)
    trend: Array  # for each segment's length
    reach: Array


class RidgePlan(NamedTuple):
    """The terms in an export, whose `sums` are positions on their grids, in segments."""

    sums: Sums
    low: Array
    high: Array
    pieces: list[Array]  # each (segments, order), in double precision whatever the type
    loading: Array  # (terms, outputs)
    trends: Trends | None


@dataclass(frozen=True)
class RidgeTerms(Part):
    """The sum over terms of loadings * curve(direction @ x).

    A curve is made of polynomial pieces on its grid, and is straight from there out to its
    bounds. On the training rows it has mean 0 and variance 1, unless it is flat throughout.

    Only its trend goes on beyond the training rows. The curve sees the row clipped to the
    `box`, and that projection clipped to the bounds. What this takes off the projection,
    the excess, counts with the slope `trends`, up to a size of `reach`.
    """

    directions: Array  # (terms, encoded columns), unit rows
    grids: Array  # (terms, 2), start and length
    offsets: Array  # (terms + 1,), where each term's pieces begin
    pieces: Array  # (all segments, degree + 1)
    bounds: Array  # (terms, 2), low and high
    trends: Array  # (terms,)
    reach: Array  # (terms,)
    box: Array  # (encoded columns, 2), low and high
    loadings: Array  # (terms, outputs)
    posterior: Posterior | None = None  # the main terms of a fit's last stage have one

    KIND = "ridge terms"

    def take(self, terms: Array) -> Self:
        """Return the terms of a mask."""
        by_term = "directions", "grids", "bounds", "trends", "reach", "loadings"
        pieces = terms.repeat(counts := np.diff(self.offsets))
        masks: Any = slice(None), terms, pieces, terms
        return replace(
            self,
            posterior=self.posterior and Posterior(*map(getitem, self.modes, masks)),
            offsets=np.append(0, counts[terms].cumsum()),
            pieces=self.pieces[pieces],
            **{name: getattr(self, name)[terms] for name in by_term},
        )

    def rescaled(self, gain: Array | float) -> Self:
        column = np.reshape(gain, (-1, 1))
        modes = self.posterior and self.posterior._replace(
            intercept=column * self.modes.intercept,
            loadings=column * self.modes.loadings,
        )
        return replace(self, loadings=gain * self.loadings, posterior=modes)

    def _project(self, X: Array) -> tuple[Array, Array, Array]:
        """Return the projections of X, those of X within the box, and the latter rows."""
        boxed = _clip(X, self.box[:, :1], self.box[:, 1:])
        return self.directions @ X, self.directions @ boxed, boxed

    def _split(self, whole: Array, inner: Array) -> tuple[Array, Array]:
        """Split projections (terms, rows) into what the curves see, and the excess."""
        held = _clip(inner, self.bounds[:, :1], self.bounds[:, 1:])
        return held, _clip(whole - held, -self.reach[:, None], self.reach[:, None])

    def _curves(self, held: Array, excess: Array) -> tuple[Array, Array]:
        """Return each term's value, and its curve's slope, at split projections."""
        values, slopes, _ = evaluate_curves(held, self.grids, self.offsets, self.pieces)
        values += self.trends[:, None] * excess
        return values, slopes

    def along(self, Z: Array) -> Array:
        """Return each term's value at projections Z (terms, rows) of rows in the box."""
        return self._curves(*self._split(Z, Z))[0]

    def term_values(self, X: Array) -> Array:
        """Return each term's value (terms, rows), before its loadings."""
        return self._curves(*self._split(*self._project(X)[:2]))[0]

    def value(self, X: Array) -> Array:
        return np.dot(self.loadings.T, self.term_values(X))

    def add_reasons(self, X: Array, out: Array) -> None:
        whole, inner, boxed = self._project(X)
        held, excess = self._split(whole, inner)
        values, slopes = self._curves(held, 0 * excess)
        run, rise = changes(inner), changes(values)
        tangent = slopes[:, 1:] * (held == inner)[:, 1:]
        straight = np.abs(tangent * run - rise) < STRAIGHT
        secant = np.where(straight, tangent, ratio(rise, run))
        trend = self.trends[:, None] * ratio(changes(excess), changes(whole - held))
        # What the curve sees is taken off the trend's excess.
        reasons = self._by_column(secant - trend * ratio(changes(held), run))
        reasons *= changes(boxed)
        out += reasons
        far = np.flatnonzero(trend.any(axis=0))
        out[:, :, far] += self._by_column(trend[:, far]) * (X[:, far + 1] - X[:, :1])

    def add_slopes(self, X: Array, out: Array) -> None:
        whole, inner, boxed = self._project(X)
        held, excess = self._split(whole, inner)
        trend = self.trends[:, None] * (np.abs(excess) < self.reach[:, None])
        of_boxed = (self._curves(held, excess)[1] - trend) * (held == inner)
        out += self._by_column(of_boxed) * (boxed == X) + self._by_column(trend)

    def _by_column(self, by_term: Array) -> Array:
        """Take slopes in the projections (terms, rows) to (outputs, columns, rows)."""
        weights = self.loadings[:, :, None] * self.directions[:, None]
        return np.tensordot(weights, by_term, (0, 0))

    @property
    def modes(self) -> Posterior:
        """The posterior of terms that are known to have one."""
        assert self.posterior
        return self.posterior

    def _term_modes(self, X: Array) -> tuple[Array, Array]:
        """Return the terms' values (terms, rows) and changes (terms, rows, modes) at X."""
        whole, inner, _ = self._project(X)
        held, excess = self._split(whole, inner)
        values, slopes = self._curves(held, excess)
        # Beyond the rows, a curve might as well go on as it ends: the deviation grows so.
        # One without a reach stops just past its bounds.
        slopes *= (self.reach > 0)[:, None] | (held == whole)
        moves = X.T.astype(np.float32) @ self.modes.directions
        located = locate(held + excess, self.grids, self.offsets)
        add_curve_changes(located, slopes, self.modes.pieces, moves)
        return values, moves

    def value_std(self, X: Array) -> Array:
        std = np.zeros((self.loadings.shape[1], X.shape[1]))
        if not (modes := self.posterior):
            return std
        values, moves = self._term_modes(X)
        for k, loadings in enumerate(self.loadings.T):
            # In the output's own unit, the squares cannot overflow.
            unit = max(np.abs(loadings).max(), np.abs(modes.intercept[k]).max(), 1e-300)
            moved = np.tensordot((loadings / unit).astype(np.float32), moves, 1)
            moved += (modes.intercept[k] / unit).astype(np.float32)
            if len(std) > 1:
                moved += values.T @ (modes.loadings[:, k] / unit)
            std[k] = np.sqrt(np.vecdot(moved, moved))
            std[k] *= unit
        return std

    def curve_modes(self, Z: Array) -> Array:
        """Return the changes (terms, rows, modes) of the curves at fixed projections Z."""
        Z, pieces = np.add(*self._split(Z, Z)), self.modes.pieces
        moves = np.zeros((*Z.shape, pieces.shape[-1]), dtype=np.float32)
        add_curve_changes(locate(Z, self.grids, self.offsets), 0 * Z, pieces, moves)
        return moves

    def term_std(self, Z: Array) -> Array:
        """Return the deviation of each term's share (terms, outputs, rows) at Z."""
        values, moves = self.along(Z)[:, None], self.curve_modes(Z)
        loadings, modes = self.loadings[:, :, None], self.modes.loadings
        variance = loadings**2 * np.vecdot(moves, moves)[:, None]
        variance += 2 * loadings * values * (modes @ moves.swapaxes(1, 2))
        variance += values**2 * np.vecdot(modes, modes)[:, :, None]
        return np.sqrt(np.maximum(variance, 0))

    def dependence(self, X: Array) -> Dependence:
        *projections, boxed = self._project(X)

        def at(columns: Array, cells: Array) -> tuple[Array, Array]:
            terms: Any = self.directions[:, columns].any(axis=1) | (not len(columns))
            weights, box = self.directions[terms][:, columns], self.box[columns]
            rests = np.array(projections)[:, terms]
            rests -= weights @ np.array([X[columns], boxed[columns]])
            shifts = weights @ np.array([cells, _clip(cells, box[:, :1], box[:, 1:])])
            return self.take(terms)._shifted(rests, shifts, X, columns, cells)

        return at

    def _shifted(
        self, rests: Array, shifts: Array, X: Array, columns: Array, cells: Array
    ) -> tuple[Array, Array]:
        """Do as a `Dependence`, where the `cells` shift both kinds of projection."""
        _, n_terms, n_points = shifts.shape

        def split(rests: Array) -> tuple[tuple[Array, Array], tuple[int, ...]]:
            Z = shifts[..., None] + rests[:, :, None]
            flat = Z.reshape(2, n_terms, n_points * Z.shape[3])
            return self._split(*flat), Z.shape[1:]

        ordered = np.take_along_axis(rests, rests[1:].argsort(), axis=2)
        Z, shape = split(_slices(ordered))
        values = self._curves(*Z)[0].reshape(shape).mean(axis=2)
        modes = np.zeros((self.loadings.shape[1], n_points, 0))
        if self.posterior:
            Z, shape = split(rests[..., :FEW_ROWS])
            slopes = self._curves(*Z)[1].reshape(shape) / shape[2]
            pulls = slopes @ X[:, :FEW_ROWS].T
            pulls[..., columns] = slopes.sum(axis=2, keepdims=True) * cells.T
            Z, shape = split(_slices(ordered, FEW_SLICES))
            moves = self.curve_modes(np.add(*Z))
            moves = moves.reshape(*shape, moves.shape[2]).mean(axis=2)
            moves = moves + pulls @ self.modes.directions
            modes = np.tensordot(self.loadings.T, moves, 1)
            modes += values.T @ self.modes.loadings.swapaxes(0, 1)
        return self.loadings.T @ values, modes

    def turns(self) -> Array:
        """Return the changes (terms, modes, columns) of the unit directions."""
        along = self.directions[:, None] @ self.modes.directions
        return (self.modes.directions - self.directions[:, :, None] * along).mT

    def mark_inputs(self, encoding: Encoding, used: Array, centres: Array) -> None:
        used |= self.directions[self.loadings.any(axis=1)].any(axis=0)

    def plan(self, reader: Reader) -> RidgePlan:
        dtype, start, trends = reader.dtype, self.grids[:, 0], None
        pieces = [_stable(p, dtype) for p in np.split(self.pieces, self.offsets[1:-1])]
        density = np.array(list(map(len, pieces))) / self.grids[:, 1]
        box = reader.as_cells(self.box).T
        if np.isfinite(box).any() or self.reach.any():
            trends = Trends(
                cast_limits(box, dtype),
                cast(self.trends / density, dtype),
                cast_limits(self.reach * density, dtype),
            )
        weights = self.directions.T * self.loadings.any(1)  # Flat terms read nothing.
        sums = reader.sums(weights * density, -start * density)
        low, high = cast((self.bounds.T - start) * density, dtype)
        return RidgePlan(sums, low, high, pieces, cast(self.loadings, dtype), trends)

    def write(self) -> dict[str, Any]:
        posterior = self.posterior and write_arrays(self.posterior, POSTERIOR)
        return write_arrays(self, FIELDS) | {"posterior": posterior}

    @classmethod
    def read(cls, node: Node, encoding: Encoding, sizes: dict[str, int]) -> Self:
        terms = cls(**node.arrays(FIELDS, sizes))
        offsets, box = terms.offsets, terms.box
        node["offsets"].require(
            len(offsets) == sizes["terms"] + 1
            and (offsets[0], offsets[-1]) == (0, sizes["segments"])
            and (offsets[:-1] < offsets[1:]).all(),
            "rise from 0 to the number of segments, in a step for each term",
        )
        node["reach"].require(terms.reach >= 0, "not be negative")
        node["box"].require(box[:, 0] <= box[:, 1], "be in order")
        others = ~encoding.mask(encoding.numbers, encoding.waves)
        node["box"].require(np.isinf(box[others]), "limit numbers only")
        node["grids"].require(terms.grids[:, 1] > 0, "have positive spans")
        node["bounds"].require(terms.bounds[:, 0] <= terms.bounds[:, 1], "be in order")
        if node["posterior"].value is None:
            return terms
        posterior = Posterior(**node["posterior"].arrays(POSTERIOR, sizes))
        return replace(terms, posterior=posterior)


def _slices(ordered: Array, count: int = N_SLICES) -> Array:
    """Return the means of up to `count` equal slices of the last axis."""
    if (n := ordered.shape[-1]) <= count:
        return ordered
    ends = np.linspace(0, n, count + 1)
    last = np.minimum(ends.astype(int), n - 1)
    sums = ordered.cumsum(axis=-1)[..., last] - (last + 1 - ends) * ordered[..., last]
    return np.diff(sums) * (count / n)


def _clip(values: Array, low: Array, high: Array) -> Array:
    clipped = np.maximum(values, low, order="C")
    return np.minimum(clipped, high, out=clipped)


def _stable(pieces: Array, dtype: np.dtype) -> Array:
    """Cut up a long polynomial, whose large powers would cancel in single precision."""
    n_segments, order = pieces.shape
    if dtype == np.float64 or n_segments > 1 or not pieces[:, 4:].any():
        return pieces
    return pieces[0] @ subdivision(order, order)
