"""Bars of the directions' weights."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri

from .._base import BaseProjectionPursuit
from .._summary.units import centred_std
from .._utils.arrays import Array
from .._utils.validation import check_number, check_option, check_share
from .._wrappers import unwrap
from ..inspection._bootstrap import bootstrap_directions, interval
from ._canvas import Axes, one_axes, verbatim
from ._choices import check_rows, chosen_terms
from ._labels import short, term_title
from ._spectra import draw_lines, is_ordered

#: With more lanes than this, only the first has room for the numbers of its scale.
MAX_SCALES = 8
#: Fewer columns than this are not taken for a spectrum.
LEAST_ORDERED = 30


def plot_projection_directions(
    estimator: Any,
    feature_names: Sequence[str] | None = None,
    ax: "Axes | None" = None,
    alpha: float = 0.05,
    *,
    X: ArrayLike | None = None,
    y: ArrayLike | None = None,
    terms: int | Sequence[int] | None = None,
    max_features: int | None = 30,
    kind: str = "auto",
    n_resamples: int = 100,
    n_jobs: int | None = None,
    random_state: int | np.random.RandomState | None = None,
) -> "Axes":
    """Draw the weights in `directions_`: a row for each column, a lane for each term.

    A bar is pale if its interval includes 0. The intervals are the fit's own or, given
    `X`, the bootstrap's. The transformer has none of its own. A flat term has no bars.
    The weights of a column's levels are drawn against their average.

    Parameters
    ----------
    estimator : estimator
        A fitted regressor, classifier or transformer of this package, or a `Pipeline`,
        fitted search or `TransformedTargetRegressor` that holds one.
    feature_names : sequence of str, default=None
        Names for the columns that `estimator` takes, in place of those seen in `fit`.
    ax : matplotlib Axes, default=None
        Where to draw. By default a new figure is sized to fit.
    alpha : float, default=0.05
        The chance that an interval misses its weight.
    X : array-like or data frame of shape (n_samples, n_features), default=None
        The training rows, for bootstrap intervals.
    y : array-like of shape (n_samples,) or (n_samples, n_outputs), default=None
        The training target, for the same.
    terms : int or sequence of int, default=None
        The terms to show, numbered from 0. By default all that are not flat.
    max_features : int or None, default=30
        The most encoded columns to show. Each term's largest weights come first.
    kind : {"auto", "bar", "line"}, default="auto"
        "line" draws each term's weights for all columns in their order, as suits a
        spectrum. "auto" does so if there are 30 columns or more, and each is much like
        the next.
    n_resamples : int, default=100
        The number of bootstrap refits.
    n_jobs : int, default=None
        Threads that share the refits.
    random_state : int, RandomState instance or None, default=None
        Seeds the resamples.

    Returns
    -------
    matplotlib Axes
        Its `containers` hold each term's bars, and its `collections` their intervals.
        With lines, its `lines` hold the weights.
    """
    inner = unwrap(estimator)
    check_share(alpha, "alpha")
    check_rows(X, y)
    check_option(kind, "kind", ("auto", "bar", "line"))
    if max_features is not None:
        check_number(max_features, "max_features", Integral, min_val=1)
    shown, plain = chosen_terms(inner, terms), inner.encoded_names(feature_names)
    names, directions = inner.labels(plain), inner.weights(inner.estimator.directions_)
    ends, label = np.empty((0, *directions.shape)), "Standardised weight"
    if X is not None:
        found = bootstrap_directions(
            estimator,
            X,
            y,
            n_resamples=n_resamples,
            alpha=alpha,
            n_jobs=n_jobs,
            random_state=random_state,
        )
        ends = interval(inner.weights(found.samples), alpha)
        label += f", with {100 * (1 - alpha):g}% bootstrap interval"
    elif isinstance(inner.estimator, BaseProjectionPursuit):
        margin = ndtri(1 - alpha / 2) * centred_std(inner.estimator._fitted)
        ends = np.clip([directions - margin, directions + margin], -1, 1)
        label += f", with {100 * (1 - alpha):g}% posterior interval"

    active = ~inner.flat[:, None]
    weights, ends = (directions * active)[shown], (ends * active)[:, shown]
    many = len(names) >= LEAST_ORDERED
    if kind == "line" or (kind == "auto" and many and is_ordered(inner.estimator)):
        titles = [term_title(inner, j) for j in shown]
        ax = one_axes(ax, (8.0, 1.6 + 1.2 * min(len(shown), 8)))
        draw_lines(ax, weights, ends, titles, plain)
        ax.set_title(label, fontsize="medium")
        return ax
    rows = _leading_columns(weights, max_features)
    if len(rows) < len(names):
        label += f"\n({len(rows)} of {len(names)} columns)"
    labels = [short(names[k]) for k in rows]
    titles = [term_title(inner, j).replace(" (", "\n(") for j in shown]
    narrow = 0.2 + 0.065 * max(map(len, "\n".join(titles).splitlines()))
    lanes = max(3.8, len(shown) * (1.6 if len(shown) <= MAX_SCALES else narrow))
    ax = one_axes(ax, (0.6 + 0.09 * max(map(len, labels)) + lanes, 1.4 + len(rows) / 4))
    _draw_lanes(ax, weights[:, rows], ends[:, :, rows], titles)
    ax.set_yticks(range(len(rows)), labels)
    ax.set(xlabel=label, ylim=(len(rows) - 0.4, -0.6))
    verbatim(*ax.get_yticklabels())
    return ax


def _leading_columns(weights: Array, count: int | None) -> Array:
    """Let the terms take turns to pick their largest weight, then group by term."""
    sizes = np.abs(weights)
    turns = np.argsort(-sizes[sizes.any(axis=1)], axis=1, kind="stable").T.ravel()
    picked = np.array(list(dict.fromkeys([*turns, *range(sizes.shape[1])])))
    picked = picked[np.argsort(~sizes[:, picked].any(axis=0), kind="stable")][:count]
    sizes = sizes[:, picked]
    largest = sizes.max(axis=0)
    # A near tie goes to the first term.
    owners = (sizes >= 0.7 * largest).argmax(axis=0)
    return picked[np.lexsort((-largest, owners, largest == 0))]


def _draw_lanes(ax: "Axes", weights: Array, ends: Array, titles: list[str]) -> None:
    """Draw weights (terms, columns) and any intervals side by side, on one scale."""
    reach = 1.1 * max(np.abs(weights).max(), np.abs(ends).max(initial=0))
    reach, rows = reach or 1.0, np.arange(weights.shape[1])
    centres, few = 2 * reach * np.arange(len(weights)), len(weights) <= MAX_SCALES
    for j, centre in enumerate(centres):
        colours = np.where(weights[j] < 0, "C1", "C0").tolist()
        bars = ax.barh(rows, weights[j], 0.7, left=centre, color=colours)
        ax.axvline(centre, color="0.4", linewidth=0.6)
        if j % 2:
            ax.axvspan(centre - reach, centre + reach, color="0.5", alpha=0.08, lw=0)
        if len(ends):
            low, high = ends[:, j]
            ax.hlines(rows, centre + low, centre + high, color="0.15", linewidth=1.2)
            for row in np.flatnonzero((low <= 0) & (high >= 0)):
                bars[row].set_alpha(0.35)
    step = float(f"{0.55 * reach:.1g}")
    scale = [f"{-step:g}", "0" if few else "", f"{step:g}"]
    labels = scale * len(centres) if few else scale + [""] * (3 * len(centres) - 3)
    ax.set_xticks(np.add.outer(centres, [-step, 0, step]).ravel(), labels, size="small")
    ax.set_xlim(-reach, centres[-1] + reach)
    ax.grid(axis="y", alpha=0.25, linewidth=0.5)
    ax.set_axisbelow(True)
    top = ax.secondary_xaxis("top")
    top.set_xticks(centres, titles)
    top.tick_params(length=0, labelsize="medium" if few else "x-small")
