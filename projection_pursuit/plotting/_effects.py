"""Each column's effect, with its band and the density of its rows."""

from collections.abc import Sequence
from numbers import Real
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import ArrayLike

from .._summary.text import outputs
from ..inspection._effects import Effects, effects, label, p_text
from ._axis import MAX_TICKS
from ._canvas import panels
from ._choices import chosen_output
from ._labels import short
from ._ridges import Curve, draw_curves

if TYPE_CHECKING:
    from matplotlib.axes import Axes

#: The most panels unless columns are chosen, and the interaction that a panel points out.
MAX_PANELS, NOTABLE = 9, 0.2


class EffectDisplay:
    """The effect of each column in the whole model, largest first and on one scale.

    The grey bars show where the rows lie. A title says when a fifth or more of an effect
    depends on other columns, so that single rows differ from the average that is drawn.

    Parameters
    ----------
    effects : Effects
        The result of :func:`~projection_pursuit.inspection.effects`.
    output : int or class label, default=None
        The output or class to show. By default, the first.
    max_features : int or None, default=9
        The most columns to show. Each shows up to 24 of its commonest levels.

    Attributes
    ----------
    figure_ : matplotlib Figure
        The figure.
    axes_ : ndarray of matplotlib Axes
        One for each column.
    lines_, bands_, densities_ : list of matplotlib artists
        One for each column.
    """

    def __init__(
        self,
        effects: Effects,
        *,
        output: Any = None,
        max_features: int | None = MAX_PANELS,
    ) -> None:
        self.effects, self.output, self.max_features = effects, output, max_features

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        X: ArrayLike,
        *,
        features: Sequence[str | int] | None = None,
        output: Any = None,
        alpha: float = 0.05,
        ax: "Axes | Sequence[Axes] | None" = None,
    ) -> Self:
        """Compute the effects, before any link, and draw them.

        Parameters
        ----------
        estimator : estimator
            A fitted regressor or classifier of this package, or a wrapper of one.
        X : array-like or data frame of shape (n_samples, n_features)
            The rows to average over.
        features : sequence of str or int, default=None
            The columns to show. By default, the nine with the largest effects.
        output : int or class label, default=None
            The output or class to show. By default, the first.
        alpha : float, default=0.05
            The chance that the band misses the effect at a given point.
        ax : matplotlib Axes or sequence of them, default=None
            Axes for each column, or one subplot whose place the panels take.

        Returns
        -------
        EffectDisplay
            The display, drawn.
        """
        found = effects(estimator, X, features=features, alpha=alpha)
        most = MAX_PANELS if features is None else None
        return cls(found, output=output, max_features=most).plot(ax)

    def plot(self, ax: "Axes | Sequence[Axes] | None" = None) -> Self:
        """Draw the effects.

        Parameters
        ----------
        ax : matplotlib Axes or sequence of them, default=None
            Axes for each column, or one subplot whose place the panels take.

        Returns
        -------
        self
            The display.
        """
        known = outputs(self.effects._table.ours)
        k = 0 if self.output is None else chosen_output(self.output, known)
        names = [name for name in self.effects if len(self.effects._columns[name].grid)]
        pairs = (self._curve(name, k) for name in names[: self.max_features])
        curves, shares = zip(*pairs, strict=True)
        self.axes_ = panels(ax, len(curves))
        self.figure_ = self.axes_[0].figure
        self.lines_, self.bands_, *_ = draw_curves(self.axes_, curves, ax)
        self.densities_ = list(map(_density, self.axes_, curves, shares))
        return self

    def _curve(self, name: str, k: int) -> tuple[Curve, Any]:
        effect, z = self.effects[name], self.effects._columns[name].places
        kept, named = np.arange(len(effect.grid)), []
        if z is None or len(z) < 3:
            kept = np.sort(np.argsort(-effect.shares, kind="stable")[:MAX_TICKS])
            z, named = np.arange(len(kept)), list(range(len(kept)))
        elif not isinstance(effect.grid[0], Real):  # Dates and times.
            named = z.searchsorted(z[0] + np.ptp(z) * np.array([0.2, 0.8])).tolist()
        ticks = {z[i]: label(effect.grid[kept[i]]) for i in named}
        arrays = effect.values, effect.low, effect.high
        values, low, high = (a.reshape(len(a), -1)[kept, k] for a in arrays)
        title = f"p = {p_text(effect.pvalue)}".replace("= <", "< ")
        if effect.interaction >= NOTABLE:
            title += f"\n{effect.interaction:.0%} depends on other columns"
        ylabel = f"Effect on {short(self.effects._table.inner.output_names()[k], 34)}"
        texts, shares = (title, [short(name)], ylabel), effect.shares[kept]
        return Curve(*texts, z, values, low, high, None, None, ticks), shares


def _density(ax: "Axes", curve: Curve, shares: Any) -> Any:
    """Draw the rows' density along the foot of a panel."""
    z = np.pad(curve.z, 1, "reflect", reflect_type="odd")
    edges = (z[1:] + z[:-1]) / 2 if len(shares) > 1 else np.array([-0.5, 0.5])
    heights = np.append(shares / np.diff(edges), 0)
    style: Any = {"transform": ax.get_xaxis_transform(), "color": "0.8", "zorder": 0}
    return ax.fill_between(edges, heights / heights.max() / 10, step="post", **style)
