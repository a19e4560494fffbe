"""The reasons for one row as a waterfall, and for many as a swarm."""

from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.stats import rankdata

from .._summary.text import number, outputs
from .._tables.levels import plain
from .._utils.arrays import Array
from .._utils.validation import check_number
from .._wrappers import unwrap
from ..inspection import Explanation, explain
from ._canvas import Axes, one_axes, verbatim
from ._choices import chosen_output, sampled
from ._labels import short

#: A swarm's dots are stacked within this many bins of its width.
N_BINS = 100


class ExplanationDisplay:
    """Each column's part in the prediction: a waterfall for one row, a swarm for many.

    Make one with :meth:`from_estimator`, or from the result of
    :func:`~projection_pursuit.inspection.explain`.

    Parameters
    ----------
    explanation : Explanation
        The reasons.
    output : int, default=0
        The position of the output to show.

    Attributes
    ----------
    figure_ : matplotlib Figure
        The figure.
    ax_ : matplotlib Axes
        The axes.
    bars_ : matplotlib BarContainer or None
        The steps of a waterfall, from the top.
    scatter_ : matplotlib PathCollection or None
        The dots of a swarm, column after column.
    """

    def __init__(self, explanation: Explanation, output: int = 0) -> None:
        self.explanation = explanation
        self.output = output

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        X: ArrayLike,
        *,
        output: Any = None,
        baseline: ArrayLike | None = None,
        max_features: int | None = 12,
        subsample: int | None = 1000,
        random_state: int | np.random.RandomState | None = 0,
        ax: "Axes | None" = None,
    ) -> Self:
        """Explain the rows, before any link, and draw the reasons.

        Parameters
        ----------
        estimator : estimator
            A fitted regressor or classifier of this package, or a `Pipeline`, fitted
            search or `TransformedTargetRegressor` that holds one.
        X : array-like or data frame of shape (n_samples, n_features)
            One row, such as ``X[:1]``, or many.
        output : int or class label, default=None
            The output or class to show. By default the first output, or the class with
            the highest mean logit.
        baseline : array-like or data frame of shape (1, n_features), default=None
            The base row. By default the training mean of the encoded columns.
        max_features : int or None, default=12
            The most lines. The last then sums the remaining columns.
        subsample : int or None, default=1000
            The most rows to use.
        random_state : int, RandomState instance or None, default=0
            Seeds the choice of rows.
        ax : matplotlib Axes, default=None
            Where to draw. By default a new figure is sized to fit.

        Returns
        -------
        ExplanationDisplay
            The display, drawn.
        """
        ours, place = unwrap(estimator).supervised(cls.__name__), 0
        X, _ = sampled(X, None, subsample, random_state)
        found = explain(estimator, X, baseline=baseline)
        if output is not None:
            place = chosen_output(output, outputs(ours))
        elif ours._fitted.link == "softmax":
            place = int((found.base_values + found.values.sum(1)).mean(0).argmax())
        return cls(found, place).plot(ax, max_features=max_features)

    def plot(self, ax: "Axes | None" = None, *, max_features: int | None = 12) -> Self:
        """Draw the reasons, largest first. Columns that have no part are left out.

        Parameters
        ----------
        ax : matplotlib Axes, default=None
            Where to draw. By default a new figure is sized to fit.
        max_features : int or None, default=12
            The most lines. The last then sums the remaining columns.

        Returns
        -------
        self
            The display.
        """
        if max_features is not None:
            check_number(max_features, "max_features", Integral, min_val=1)
        found, output = self.explanation, self.explanation.output_names[self.output]
        values = np.atleast_3d(found.values)[:, :, self.output]
        sizes = np.abs(values).mean(axis=0)
        order = np.argsort(-sizes, kind="stable")[: max(np.count_nonzero(sizes), 1)]
        shown = order
        if max_features and len(order) > max_features:
            shown = order[: max_features - 1]
        parts, cells = list(values.T[shown]), list(found.display_data.T[shown])
        labels = list(map(_label, [found.feature_names[k] for k in shown], cells))
        if len(rest := order[len(shown) :]):
            labels.append(f"{len(rest)} other columns")
            parts.append(values[:, rest].sum(axis=1))
            cells.append(np.full(len(values), np.nan))

        width = 5.5 + 0.08 * max(map(len, labels))
        self.ax_ = ax = one_axes(ax, (width, 1.6 + 0.36 * len(labels)))
        self.figure_, self.bars_, self.scatter_ = ax.figure, None, None
        if len(values) == 1:
            base = np.ravel(found.base_values)[self.output]
            self.bars_ = _waterfall(ax, np.ravel(parts), base)
        else:
            self.scatter_, output = _swarm(ax, parts, cells), f"Effect on {output}"
        ax.set_yticks(range(len(labels)), labels)
        room = 1.2 if self.bars_ else 0.6
        ax.set_ylim(len(labels) - 1 + room, -room)
        ax.spines[["top", "right"]].set_visible(False)
        verbatim(ax.set_xlabel(short(output, 60)), *ax.get_yticklabels())
        return self


def _label(name: str, cells: Array) -> str:
    """Name a column, with its cell if there is only one."""
    if len(cells) != 1:
        return short(name, 30)
    value = plain(cells[0])
    text = number(value) if isinstance(value, float) else short(cells[0], 22)
    return f"{short(name, 30)} = {'missing' if value is None else text}"


def _waterfall(ax: "Axes", parts: Array, base: float) -> Any:
    """Step from the `base` at the top to the prediction at the bottom."""
    ends, rows = base + np.append(0, parts.cumsum()), np.arange(len(parts) + 1)
    colours = np.where(parts < 0, "C0", "C3").tolist()
    bars = ax.barh(rows[:-1], parts, 0.6, left=ends[:-1], color=colours)
    ax.vlines(ends, rows - 0.7, rows - 0.3, color="0.4", linewidth=0.8)
    ax.bar_label(bars, [f"{part:+.3g}" for part in parts], padding=3, size="small")
    style: dict[str, Any] = {"ha": "center", "size": "small"}
    ax.text(base, -0.75, f"base {number(base)}", va="bottom", **style)
    last = f"this row {number(ends[-1])}"
    ax.text(ends[-1], len(parts) - 0.2, last, va="top", weight="bold", **style)
    margin = 0.17 * np.ptp(ends) or 1.0
    ax.set_xlim(ends.min() - margin, ends.max() + margin)
    return bars


def _swarm(ax: "Axes", parts: list[Array], cells: list[Array]) -> Any:
    """Draw a line of dots for each column, stacked where they crowd."""
    heights, step = [], np.ptp(parts) / N_BINS or 1.0
    for row, part in enumerate(parts):
        bins = np.floor(part / step)
        turns = rankdata(bins, "ordinal") - rankdata(bins, "min")
        offsets = np.ceil(turns / 2) * (-1) ** turns
        heights.append(row + 0.4 * offsets / max(np.abs(offsets).max(), 8))
    ax.axvline(0, color="0.6", linewidth=0.6, zorder=0)
    scatter = ax.scatter(
        np.ravel(parts),
        np.ravel(heights),
        c=np.concatenate(list(map(_ranks, cells))),
        s=9,
        cmap="coolwarm",
        vmin=0,
        vmax=1,
        plotnonfinite=True,
        linewidths=0,
    )
    scatter.set_cmap(scatter.get_cmap().with_extremes(bad="0.35"))
    bar = ax.figure.colorbar(scatter, ax=ax, aspect=40)
    bar.set_ticks([0, 1], labels=["low", "high"])
    bar.set_label("Value (dark: level or missing)", size="small", labelpad=-14)
    return scatter


def _ranks(cells: Array) -> Array:
    """Place each number among its column's, from 0 to 1. Anything else is NaN."""
    numbers = [c if isinstance(c, Real) else np.nan for c in map(plain, cells)]
    ranks = rankdata(np.array(numbers, dtype=float), nan_policy="omit")
    return (ranks - 0.5) / max(np.sum(~np.isnan(ranks)), 1)
