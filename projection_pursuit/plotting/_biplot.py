"""The columns' axes, drawn over two projections."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from .._utils.arrays import Array
from ._canvas import Axes, verbatim
from ._labels import short

#: The most columns that are drawn, and the least length as a share of the longest.
MOST_COLUMNS, SHORTEST = 8, 0.15
#: As shares of the axes: the longest arrow, a line of text, and a character.
REACH, LINE, CHARACTER = 0.3, 0.04, 0.016


def draw_columns(
    ax: "Axes", weights: Array, names: Sequence[str]
) -> tuple[list[Any], list[Any]]:
    """Draw the way that a row moves as each column rises, given `weights` (2, columns).

    Return the arrows, which start at the origin, and their labels. The limits must be set.
    """
    low, high = np.transpose([ax.get_xlim(), ax.get_ylim()])
    steps, origin = weights.T / (high - low), -low / (high - low)
    lengths = np.hypot(*steps.T)
    shown = np.argsort(-lengths, kind="stable")[:MOST_COLUMNS]
    shown = shown[lengths[shown] > SHORTEST * lengths.max()]
    # One factor for all, which keeps every arrow inside the axes.
    room = np.where(steps[shown] < 0, origin, 1 - origin) - LINE
    overflow = np.max(np.abs(steps[shown]) / room.clip(LINE), initial=0)
    factor = 1 / max(lengths.max() / REACH, overflow)
    arrows, labels, taken = [], [], list[Array]()
    style = {"arrowstyle": "->", "color": "0.15", "shrinkA": 0, "shrinkB": 0}
    box = {"facecolor": "white", "alpha": 0.75, "linewidth": 0, "pad": 1}
    write = partial(ax.text, ha="center", va="center", size="small", bbox=box, zorder=4)
    for k in shown:
        tip, name = tuple(factor * weights[:, k]), short(names[k], 20)
        arrow = ax.annotate("", tip, (0, 0), arrowprops=style, annotation_clip=False)
        arrows.append(arrow)
        place = _free_place(origin, factor * steps[k], len(name), taken)
        x, y = low + place * (high - low)
        labels.append(write(x, y, name))
    verbatim(*labels)
    return arrows, labels


def _free_place(origin: Array, step: Array, length: int, taken: list[Array]) -> Array:
    """Place a label just past an arrow's tip, clear of those `taken`, and join them."""
    half = np.array([CHARACTER * length + CHARACTER, LINE]) / 2
    best = origin + step + step / np.max(np.abs(step) / half)
    shifts = np.mgrid[-20:21, -20:21].reshape(2, -1).T * (LINE / 4)
    places = (best + shifts).clip(half, 1 - half)
    costs = np.hypot(*(places - best).T)
    for centre, size in taken:
        costs += (np.abs(places - centre) < half + size).all(axis=1)
    place = places[costs.argmin()]
    taken.append(np.array([place, half]))
    return place
