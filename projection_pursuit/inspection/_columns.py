"""A model's dependence on the columns that the user passes, through any pipeline."""

from datetime import date, time, timedelta
from typing import Any, NamedTuple

import narwhals.stable.v2 as nw
import numpy as np

from .._core.rows.blocks import by_column
from .._model.dependence import Centred, Dependence, centred, deviation, points
from .._utils.arrays import Array
from .._wrappers import Unwrapped
from ._explanation import cells_of

#: The most rows that are averaged over, and that show how much an effect varies by row.
MAX_ROWS, FEW_ROWS = 10_000, 128
NULLS = "nan", "NaT", "<NA>"


class Column(NamedTuple):
    """An effect at the cells `grid`. Its arrays have one more point for missing values."""

    grid: Array
    places: Array | None  # on an axis, unless the cells are levels
    effect: Centred
    interaction: float


class Table:
    """The rows over which effects are averaged."""

    def __init__(self, inner: Unwrapped, X: Any) -> None:
        self.inner, self.ours = inner, inner.supervised("effects")
        self.fitted = self.ours._fitted
        self.numbers = self.ours._numbers(inner.prepare(X))
        self.given, self.frame = cells_of(X), nw.from_native(X, pass_through=True)
        numbered = [f"x{k}" for k in range(self.given.shape[1])]
        self.names = inner.given_names() or numbered
        self.rows = np.random.default_rng(0).permutation(len(self.numbers))[:MAX_ROWS]
        self.X = self._encoded(self.numbers[self.rows])
        self.dependence = Dependence(self.fitted, self.X)

    def column(self, k: int, *more: Any) -> Column:
        """Return the effect of column k, at its own cells and then at some `more`."""
        keys, by_level = self._keys(k)
        rows, shares = points(keys, by_level)
        grid, shares = self.given[rows, k], np.append(shares, [0.0] * len(more))
        before, probes = self._encoded(self.numbers[rows]), []
        moved = self.fitted.encoding.source == k
        if self.inner.steps:  # They may spread a column over several, or mix columns.
            probes = [self._with(k, c, np.append(self.rows, rows)) for c in grid[:2]]
            same = np.isclose(probes, np.hstack([self.X, before]), 1e-6, 1e-6)
            moved = ~same.all(axis=(0, 2))
        extra = [self._with(k, cell, self.rows[:FEW_ROWS]) for cell in more]
        cells = np.hstack([before, *(X[:, :1] for X in extra)])
        for X in extra:  # A new level may light a column that no row has.
            moved |= ~np.isclose(X, self.X[:, :FEW_ROWS], 1e-6, 1e-6).all(axis=1)
        cells = cells[columns := np.flatnonzero(moved)]
        typical = shares.cumsum().searchsorted([0.1, 0.5, 0.9])
        samples = np.array([self.X[:, :FEW_ROWS]] * len(typical))
        if all(np.allclose(X[columns], X[columns, :1], 1e-6, 1e-6) for X in probes):
            found = tuple(a * moved.any() for a in self.dependence(columns, cells))
            samples[:, columns] = cells.T[typical, :, None]
        else:
            each = [self._mixed(k, cell) for cell in (*grid, *more)]
            values, modes, means, few = zip(*each, strict=True)
            found = np.hstack(values), np.hstack(modes)
            cells, samples = np.array(means).T[columns], np.array(few)[typical]
        effect = centred(self.fitted, found, columns, cells, shares)
        known = keys[rows] == keys[rows]
        places = None if by_level else keys[rows][known]
        return Column(grid[known], places, effect, self._interaction(samples))

    def _encoded(self, numbers: Array) -> Array:
        return self.fitted.encoding.encode(by_column(numbers))

    def _with(self, k: int, cell: Any, rows: Array) -> Array:
        """Encode some rows, with one `cell` throughout column k."""
        if isinstance(self.frame, nw.DataFrame):
            name, backend = self.frame.columns[k], self.frame.implementation
            column = nw.new_series(name, [cell] * len(rows), backend=backend)
            table = self.frame[rows].with_columns(column).to_native()
        else:
            table = self.given[rows].astype(np.result_type(self.given, np.array(cell)))
            table[:, k] = cell
        return self._encoded(self.ours._numbers(self.inner.prepare(table)))

    def _mixed(self, k: int, cell: Any) -> tuple[Array, ...]:
        """Average anew, for a cell whose encoding differs from row to row."""
        X = self._with(k, cell, self.rows)
        found = Dependence(self.fitted, X)(np.empty(0, int), np.empty((0, 1)))
        return *found, X.mean(axis=1), X[:, :FEW_ROWS].copy()

    def _keys(self, k: int) -> tuple[Array, bool]:
        """Return numbers in the order of a column's cells, and whether those are levels."""
        if self.inner.steps:
            cells = self.given[:, k]
            known = np.array([c is not None and str(c) not in NULLS for c in cells])
            keys, first = np.full(len(cells), np.nan), [*cells[known], 0.0][0]
            if isinstance(first, str | bool | np.bool_ | date | time | timedelta):
                keys[known] = np.unique(cells[known], return_inverse=True)[1]
                return keys, isinstance(first, str | bool | np.bool_)
            keys[known] = cells[known]
            return keys, False
        keys, scores = self.numbers[:, k].astype(float), self.fitted.encoding.scores
        for i in filter(scores.is_rank, np.flatnonzero(scores.source == k).tolist()):
            keys[keys >= 0] = scores.run(i)[keys[keys >= 0].astype(int)]
        by_level = self.fitted.categories[k] is not None
        return np.where(by_level & (keys < 0), np.nan, keys), by_level

    def _interaction(self, samples: Array) -> float:
        """Return the share of the rows' own squared effects that their mean lacks."""
        eta = np.stack(list(map(self.fitted.model.eta, samples)), axis=1)
        eta -= eta[:, :1]
        eta -= eta.mean(axis=1, keepdims=True)
        whole = deviation(eta.reshape(len(eta), -1))
        rest = deviation((eta - eta.mean(axis=2, keepdims=True)).reshape(len(eta), -1))
        return float(np.mean((rest / np.where(whole, whole, 1)) ** 2))
