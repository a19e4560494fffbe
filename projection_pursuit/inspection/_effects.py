"""Each column's effect in the whole model, with intervals, as arrays and as a table."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtr, ndtri

from .._model.dependence import deviation
from .._summary.tables import TextTable
from .._summary.text import number
from .._tables.choices import position
from .._utils.arrays import Array
from .._utils.validation import check_share
from .._wrappers import unwrap
from ._columns import Column, Table

#: What the exponential of a contrast is called under each link.
RATIOS = {"log": ["relativity"], "logit": ["odds ratio"]}
#: A table shows a column of many numbers near these quantiles.
SHOWN = 0.05, 0.25, 0.5, 0.75, 0.95


class Contrast(NamedTuple):
    """A change of eta, with an entry for each output if there are several."""

    value: Any
    std: Any
    low: Any
    high: Any
    pvalue: Any


@dataclass(frozen=True)
class Effect:
    """The effect of one column, whose mean over the rows is 0.

    Attributes
    ----------
    grid : ndarray of shape (n_points,)
        Up to 30 of the column's own cells, or up to 1,000 of its levels.
    values, std, low, high : ndarray of shape (n_points,) or (n_points, n_outputs)
        The effect on eta at each point, its standard error, and its interval. A shrunk
        effect lies off the middle of its interval, and its error includes that bias.
    pvalue : float
        The p-value of the hypothesis that the effect is 0 at every point.
    shares : ndarray of shape (n_points,)
        The share of the rows that are nearest to each point.
    interaction : float
        From 0, where the effect is the same in every row, to 1, where it depends so
        much on other columns that its average shows none of it.
    """

    grid: Array
    values: Array
    std: Array
    low: Array
    high: Array
    pvalue: float
    shares: Array
    interaction: float


class Effects(Mapping[str, Effect]):
    """The result of :func:`effects`: an :class:`Effect` for each column's name.

    It prints as a table of contrasts. A number is compared with its median, a level with
    the commonest one, and the second of two values with the first.
    """

    def __init__(self, table: Table, chosen: list[int], alpha: float) -> None:
        self._table, self._alpha = table, alpha
        self._ratio = RATIOS.get(table.fitted.link, [])
        self._columns = {table.names[k]: table.column(k) for k in chosen}
        effects = [column.effect for column in self._columns.values()]
        sizes = np.array([deviation(e.values * e.shares**0.5) for e in effects])
        sizes /= sizes.max(axis=0) + 1e-300 if table.fitted.link == "identity" else 1
        order = np.argsort(-deviation(sizes), kind="stable")
        self._names = [table.names[chosen[i]] for i in order]

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)

    def __getitem__(self, name: str | int) -> Effect:
        name = self._table.names[name] if isinstance(name, int) else name
        grid, _, effect, interaction = self._columns[name]
        figures = self._figures(*(a[:, : len(grid)] for a in effect[:3]))[:4]
        shares = effect.shares[: len(grid)]
        return Effect(grid, *figures, effect.pvalue, shares, interaction)

    def contrast(self, name: str | int, a: Any, b: Any) -> Contrast:
        """Return the mean change of eta when a column goes from `a` to `b`.

        Parameters
        ----------
        name : str or int
            The column.
        a, b : object
            Two cells, as X would hold them. They need not be on the grid.

        Returns
        -------
        named tuple
            With `value`, `std`, `low`, `high` and `pvalue`. Under a log or logit link,
            the exponential of `value` is the relativity or the odds ratio.
        """
        k = position(name, self._table.names, "name")
        effect = self._table.column(k, a, b).effect
        return self._figures(*(array[:, -1] - array[:, -2] for array in effect[:3]))

    def _figures(self, values: Array, unshrunk: Array, modes: Array) -> Contrast:
        margin = ndtri(1 - self._alpha / 2) * (std := deviation(modes))
        low = np.fmin(unshrunk - margin, values)
        high = np.fmax(unshrunk + margin, values)
        pvalue = 2 * ndtr(-np.abs(unshrunk) / np.where(std, std, np.inf))
        figures = values, np.hypot(std, unshrunk - values), low, high, pvalue
        single = self._table.fitted.single_output
        return Contrast(*(f[0] if single else f.T for f in figures))

    def _records(self) -> Iterator[dict[str, Any]]:
        outputs = self._table.inner.output_names()
        for name in self:
            grid, _, effect, _ = column = self._columns[name]
            (shown, base), pvalue = _shown(column), effect.pvalue
            changes = (array[:, shown] - array[:, [base]] for array in effect[:3])
            figures = np.reshape(self._figures(*changes), (5, len(shown), -1))
            for k, i in np.ndindex(len(outputs), len(shown)):
                cell = grid[shown[i]] if shown[i] < len(grid) else None
                row = {"output": outputs[k], "feature": name, "at": cell}
                row |= dict(zip(Contrast._fields, figures[:, i, k], strict=True))
                keys = zip(("ratio", "ratio_low", "ratio_high"), (0, 2, 3), strict=True)
                row |= {key: np.exp(figures[j, i, k]) for key, j in keys if self._ratio}
                yield row | {"reference": shown[i] == base, "feature_pvalue": pvalue}

    def to_frame(self) -> Any:
        """Return the table, with all its digits.

        Returns
        -------
        pandas.DataFrame
            Each row has an `output`, a `feature`, the cell `at` which it is compared
            with the `reference`, the figures of that contrast, and the `feature_pvalue`.
            Log and logit links add `ratio`, `ratio_low` and `ratio_high`.
        """
        import pandas as pd

        return pd.DataFrame(self._records())

    def _tables(self) -> Iterator[TextTable]:
        interval, ratio = f"{100 - 100 * self._alpha:g}% interval", self._ratio
        header = ["column", "p", "at", "effect", "std error", *ratio, interval]
        ends = ["ratio_low", "ratio_high"] if ratio else ["low", "high"]
        tables, named = dict[str, list](), set()
        for r in self._records():
            figures = [number(r[k], 3) for k in ("value", "std", "ratio") if k in r]
            figures.append(" to ".join(number(r[end], 3) for end in ends))
            if r["reference"]:
                figures = ["0", "", *["1"] * len(ratio), "reference"]
            start = [r["feature"], p_text(r["feature_pvalue"])]
            start = ["", ""] if (key := (r["output"], r["feature"])) in named else start
            tables.setdefault(key[0], []).append([*start, label(r["at"]), *figures])
            named.add(key)
        sides = "<><".ljust(len(header), ">")
        for output, rows in tables.items():
            yield TextTable(f"Effects on {output}", sides, header, rows)

    def __repr__(self) -> str:
        return "\n\n".join(table.text() for table in self._tables())

    def _repr_html_(self) -> str:
        return "\n".join(table.html() for table in self._tables())


def p_text(pvalue: float) -> str:
    """Write a p-value as papers do."""
    return "<0.001" if pvalue < 0.001 else f"{pvalue:.3f}"


def label(cell: Any) -> str:
    """Write a cell briefly."""
    if isinstance(cell, float | np.floating):
        return number(float(cell), 6 if cell == round(cell, 3) else 4)
    return "(missing)" if cell is None else str(cell).removesuffix(" 00:00:00")


def _shown(column: Column) -> tuple[Array, int]:
    """Return the points that a table shows, and the reference among them."""
    count, shares = len(column.grid), column.effect.shares
    shown, base = np.arange(len(shares)), int(shares[: count or 1].argmax())
    if column.places is not None and count:
        sums = shares[:count].cumsum()
        near = sums.searchsorted(sums[-1] * np.array(SHOWN))
        base = near[2]
        shown = np.union1d(near, shown[count:]) if count > 2 * len(SHOWN) else shown
    return shown, base * (count > 2)


def effects(
    estimator: Any,
    X: ArrayLike,
    *,
    features: Sequence[str | int] | None = None,
    alpha: float = 0.05,
) -> Effects:
    """Measure what the whole model does with each column, with intervals.

    A column's effect is the partial dependence of eta, the prediction before any link:
    its mean over the rows of `X`, with that column set to each of some values in turn.
    The main terms, the detail and any random effects all count.

    Parameters
    ----------
    estimator : estimator
        A fitted regressor or classifier of this package, or a `Pipeline`, fitted search
        or `TransformedTargetRegressor` that holds one.
    X : array-like or data frame of shape (n_samples, n_features)
        The rows, such as those of the fit. Up to 10,000 of them are averaged over.
    features : sequence of str or int, default=None
        The names or positions of some columns of `X`. By default all are measured.
    alpha : float, default=0.05
        The chance that an interval misses the effect at a given point.

    Returns
    -------
    Effects
        A mapping from names to effects, largest first. It prints as a table.

    Examples
    --------
    >>> import numpy as np
    >>> from projection_pursuit import ProjectionPursuitRegressor
    >>> from projection_pursuit.inspection import effects
    >>> rng = np.random.default_rng(0)
    >>> X = rng.normal(size=(500, 3))
    >>> y = 2 * X[:, 0] + np.sin(X[:, 1]) + rng.normal(0, 0.1, 500)
    >>> found = effects(ProjectionPursuitRegressor(random_state=0).fit(X, y), X)
    >>> print(round(found.contrast("x0", 0, 1).value, 1))
    2.0
    """
    check_share(alpha, "alpha")
    table = Table(unwrap(estimator), X)
    chosen = [features] if isinstance(features, str | int) else features
    names = table.names if chosen is None else chosen
    places = [position(name, table.names, "features") for name in names]
    if not places:
        raise ValueError("features must name at least one column.")
    return Effects(table, list(dict.fromkeys(places)), alpha)
