"""Axes to draw on, and users' text drawn as it is."""

from functools import cache
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from .._utils.arrays import Array

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.text import Text
else:  # Matplotlib is imported only to draw.
    Axes = Any


class OnePanel:
    """A display on one axes, whose new figure has `_SIZE` inches."""

    _SIZE: ClassVar[tuple[float, float]]

    def _draw(self, ax: "Axes") -> None:
        raise NotImplementedError

    def plot(self, ax: "Axes | None" = None) -> Self:
        """Draw the display.

        Parameters
        ----------
        ax : matplotlib Axes, default=None
            Where to draw. By default a new figure.

        Returns
        -------
        self
            The display.
        """
        self.ax_ = one_axes(ax, self._SIZE)
        self.figure_ = self.ax_.figure
        self._draw(self.ax_)
        return self


def one_axes(ax: "Axes | None", size: tuple[float, float]) -> "Axes":
    """Return `ax`, or else the axes of a new figure of this size in inches."""
    from matplotlib.axes import Axes

    if ax is None:
        import matplotlib.pyplot as plt

        return plt.subplots(figsize=size, layout="constrained")[1]
    if not isinstance(ax, Axes):
        raise TypeError(f"ax must be one matplotlib Axes, got {type(ax).__name__}.")
    return ax


def panels(ax: Any, count: int) -> Array:
    """Return `count` axes: those given, or a grid in the place of one or of none."""
    if np.iterable(ax):
        if (given := np.ravel(list(ax))).size != count:
            raise ValueError(
                f"ax must hold {count} axes, one a panel, got {given.size}."
            )
        return given
    n_rows = -(-count // max(3, int(np.ceil(np.sqrt(count)))))
    n_columns = -(-count // n_rows)
    frame = one_axes(ax, (0.8 + 3.3 * n_columns, 0.4 + 3.3 * n_rows))
    if count == 1:
        return np.array([frame])
    figure, place = frame.figure, frame.get_subplotspec()
    if place is None:
        raise ValueError(
            f"ax must be a subplot, or {count} axes, to show {count} panels."
        )
    frame.remove()
    grid = place.subgridspec(n_rows, n_columns)
    return np.array([figure.add_subplot(grid[i]) for i in range(count)])


def verbatim(*texts: "Text") -> None:
    """Turn off markup in these texts, and add any installed font that they need."""
    for text in texts:
        text.set(parse_math=False, usetex=False)
        if foreign := sorted(c for c in set(text.get_text()) if not c.isascii()):
            families = [*text.get_fontfamily(), *filter(None, map(_family, foreign))]
            text.set_fontfamily(list(dict.fromkeys(families)))


@cache
def _family(character: str) -> str | None:
    """Find an installed family that has the character."""
    from matplotlib.font_manager import fontManager, get_font

    for font in sorted(fontManager.ttflist, key=lambda f: f.name != "DejaVu Sans"):
        # Last Resort has a placeholder for every character.
        if font.style == "normal" and not font.name.startswith("Last"):
            try:
                if get_font(font.fname).get_char_index(ord(character)):
                    return font.name
            except (OSError, RuntimeError):  # Matplotlib's list outlives removed fonts.
                continue
    return None
