"""Each term's curve, with its band, partial residuals and rug."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri

from .._core.rows.blocks import by_column
from .._summary.text import outputs
from .._summary.units import MAX_SUMMANDS
from .._utils.arrays import Array
from .._utils.validation import check_share
from .._wrappers import unwrap
from ._axis import term_axis
from ._canvas import Axes, panels, verbatim
from ._choices import check_rows, chosen_output, chosen_terms, sampled
from ._labels import short, term_title, wrapped
from ._residuals import partial_residuals

#: The most marks in a rug.
MAX_MARKS = 100


class Curve(NamedTuple):
    """The contents of one panel."""

    title: str
    summands: list[str]
    ylabel: str
    z: Array
    values: Array
    low: Array
    high: Array
    residuals: Array | None
    rug: Array | None
    ticks: dict[float, str] | None = None


class RidgeFunctionDisplay:
    """Each term's share of the prediction, against its projection.

    A term of one column is drawn in that column's own units, or by its levels. The axis
    of any other sparse term has its formula in original units.

    Make one with :meth:`from_estimator`.

    Parameters
    ----------
    curves : list of named tuples
        One for each panel, with the texts `title`, `summands` (of the projection) and
        `ylabel`; `z`, `values`, `low` and `high` along the curve; `residuals` of shape
        (n_points, 2), or None; `rug`, or None; and `ticks`, a dict from places on the
        axis to their names, or None.

    Attributes
    ----------
    figure_ : matplotlib Figure
        The figure.
    axes_ : ndarray of matplotlib Axes
        One for each term.
    lines_, bands_, scatters_, rugs_ : list of matplotlib artists
        One for each term, or None where there was nothing to draw.
    """

    def __init__(self, curves: list[Curve]) -> None:
        self.curves = curves

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        X: ArrayLike | None = None,
        y: ArrayLike | None = None,
        *,
        terms: int | Sequence[int] | None = None,
        output: Any = None,
        alpha: float = 0.05,
        feature_names: Sequence[str] | None = None,
        subsample: int | None = 10_000,
        random_state: int | np.random.RandomState | None = 0,
        ax: "Axes | Sequence[Axes] | None" = None,
    ) -> Self:
        """Compute the curves, before any link, and draw them.

        Parameters
        ----------
        estimator : estimator
            A fitted regressor or classifier of this package, or a `Pipeline`, fitted
            search or `TransformedTargetRegressor` that holds one.
        X : array-like or data frame of shape (n_samples, n_features), default=None
            Rows, which add a rug of up to 100 of their quantiles.
        y : array-like of shape (n_samples,) or (n_samples, n_outputs), default=None
            Their target, which adds up to 1,000 partial residuals: the term plus
            the error of the whole model, with its detail. For classes and counts,
            each point pools a bin of rows.
        terms : int or sequence of int, default=None
            The terms to show, numbered from 0. By default all that are not flat.
        output : int or class label, default=None
            The output or class to show. By default, the one that each term moves most.
        alpha : float, default=0.05
            The chance that the band misses the curve at a given point.
        feature_names : sequence of str, default=None
            Names for the columns of `X`, in place of those seen in `fit`.
        subsample : int or None, default=10_000
            The most rows to use.
        random_state : int, RandomState instance or None, default=0
            Seeds the choice of rows.
        ax : matplotlib Axes or sequence of them, default=None
            Axes for each term, or one subplot whose place the panels take.

        Returns
        -------
        RidgeFunctionDisplay
            The display, drawn.
        """
        inner = unwrap(estimator)
        ours = inner.supervised(cls.__name__)
        check_share(alpha, "alpha")
        check_rows(X, y)
        main, columns = ours._model.main, inner.column_names(feature_names)
        sizes = np.abs(main.loadings)
        if ours._fitted.link == "identity":  # Each output has its own units.
            sizes /= np.where(sizes.any(axis=0), np.hypot.reduce(sizes, axis=0), 1.0)
        moved = sizes.argmax(axis=1)
        if output is not None:
            moved[:] = chosen_output(output, outputs(ours))
        shown = [(j, int(moved[j])) for j in chosen_terms(inner, terms)]

        axes = [term_axis(inner, j, columns) for j, _ in shown]
        rugs: list[Any] = [None] * len(shown)
        residuals: list[Any] = [None] * len(shown)
        if X is not None:
            X, y = sampled(X, y, subsample, random_state)
            raw = by_column(ours._numbers(inner.prepare(X)))
            encoded = ours._fitted.encoding.encode(raw)
            places = [axis.places(raw, encoded) for axis in axes]
            rugs = list(map(_marks, places))
            if y is not None:
                y = inner.prepare_target(y)
                residuals = partial_residuals(ours, encoded, y, shown, places)

        labels, curves = inner.output_names(), []
        for (j, k), axis, points, rug in zip(shown, axes, residuals, rugs, strict=True):
            Z = np.tile(axis.projections, (ours.n_terms_, 1))
            values = main.loadings[j, k] * main.along(Z)[j]
            margin = ndtri(1 - alpha / 2) * main.term_std(Z)[j, k]
            ylabel = f"Effect on {short(labels[k], 34)}"
            texts = term_title(inner, j), axis.label, ylabel
            line = axis.points, values, values - margin, values + margin
            curves.append(Curve(*texts, *line, points, rug, axis.ticks))
        return cls(curves).plot(ax)

    def plot(self, ax: "Axes | Sequence[Axes] | None" = None) -> Self:
        """Draw the curves. Panels of the same output have the same vertical scale.

        Parameters
        ----------
        ax : matplotlib Axes or sequence of them, default=None
            Axes for each term, or one subplot whose place the panels take.

        Returns
        -------
        self
            The display.
        """
        self.axes_ = panels(ax, len(self.curves))
        self.figure_ = self.axes_[0].figure
        artists = draw_curves(self.axes_, self.curves, ax)
        self.lines_, self.bands_, self.scatters_, self.rugs_ = artists
        return self


def draw_curves(axes: Array, curves: Sequence[Curve], given: Any) -> list[list]:
    """Draw panels on one scale for each output, in `axes` that may have been `given`."""
    artists = list(map(list, zip(*map(_draw, axes, curves), strict=True)))
    extents = np.array([_extent(curve) for curve in curves])
    labels = np.array([curve.ylabel for curve in curves])
    shared = not np.iterable(given) and len(labels) > 1 and len(set(labels)) == 1
    for panel, label in zip(axes, labels, strict=True):
        if shared and not panel.get_subplotspec().is_first_col():
            panel.yaxis.label.set_visible(False)
            panel.tick_params(labelleft=False)
        low, high = extents[labels == label].min(), extents[labels == label].max()
        if high > low:
            panel.set_ylim(low - 0.12 * (high - low), high + 0.08 * (high - low))
    return artists


def _marks(places: Array) -> Array:
    """Return some quantiles of the rows that have a place."""
    ordered = np.sort(places[~np.isnan(places)])
    count = min(len(ordered), MAX_MARKS)
    return ordered[np.linspace(0, len(ordered) - 1, count).round().astype(int)]


def _draw(ax: "Axes", curve: Curve) -> tuple[Any, ...]:
    scatter = rug = None
    ax.axhline(0, color="0.8", linewidth=0.6, zorder=0)
    if curve.residuals is not None:
        size, opacity = (6, 0.35) if len(curve.residuals) > 100 else (14, 0.8)
        z, heights = curve.residuals.T
        scatter = ax.scatter(z, heights, s=size, color="0.4", alpha=opacity, lw=0)
    by_level = list(curve.ticks or ()) == curve.z.tolist()
    if curve.rug is not None and not by_level:
        edge = ax.get_xaxis_transform()
        rug = ax.vlines(curve.rug, 0, 0.035, transform=edge, color="0.3", lw=0.5)
    band: Any
    ends = curve.z, curve.low, curve.high
    if by_level:
        band = ax.vlines(*ends, color="C0", alpha=0.4, lw=8)
        ax.set_xlim(curve.z[0] - 0.5, curve.z[-1] + 0.5)
    else:
        band = ax.fill_between(*ends, color="C0", alpha=0.3, lw=0)
    (line,) = ax.plot(curve.z, curve.values, "o" if by_level else "-", color="C0")
    if curve.ticks:
        names = [short(name, 19) for name in curve.ticks.values()]
        upright = len(names) * max(map(len, names)) > 36
        ax.set_xticks(list(curve.ticks), names, rotation=90 * upright, size="small")
        verbatim(*ax.get_xticklabels())
    ax.set_title(curve.title, fontsize="medium")
    room = 13 * ax.bbox.width / ax.figure.dpi  # Small characters, at 13 an inch.
    n_lines = 3 if len(curve.summands) > MAX_SUMMANDS + 1 else MAX_SUMMANDS + 1
    verbatim(ax.set_xlabel(wrapped(curve.summands, room, n_lines), fontsize="small"))
    verbatim(ax.set_ylabel(curve.ylabel, fontsize="small"))
    return line, band, scatter, rug


def _extent(curve: Curve) -> tuple[float, float]:
    """Return the heights to show, which neither wild rows nor a flaring band stretch."""
    heights = [curve.values, np.quantile([curve.low, curve.high], [0.05, 0.95])]
    if curve.residuals is not None and len(curve.residuals):
        dots = curve.residuals[:, 1]
        errors = np.abs(dots - np.interp(curve.residuals[:, 0], curve.z, curve.values))
        heights.append(dots[errors <= 4 * np.quantile(errors, 0.75)])
    joined = np.concatenate(heights)
    return joined.min(), joined.max()
