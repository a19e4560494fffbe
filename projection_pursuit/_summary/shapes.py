"""The shape of a curve, in a word or two."""

import numpy as np

from .._model.fitted import Fitted
from .._utils.arrays import Array

#: Shares of a curve's height: a straight one strays less than STRAIGHT from a line, and
#: a turn goes back by more than TURN. A step climbs STEP in a thirtieth of the curve.
STRAIGHT, TURN, STEP = 0.04, 0.08, 0.5


def shapes(fitted: Fitted) -> list[str]:
    """Describe each curve over its grid, which spans the bulk of the training rows."""
    main = fitted.model.main
    Z = main.grids[:, :1] + main.grids[:, 1:] * np.linspace(0, 1, 61)
    values, std = main.along(Z), main.term_std(Z)
    found = ["flat"] * len(values)
    for j, k in enumerate(np.abs(main.loadings).argmax(axis=1)):
        if fitted.term_importances[j] and main.loadings[j, k]:
            found[j] = shape(values[j], std[j, k] / abs(main.loadings[j, k]))
    return found


def shape(values: Array, std: Array) -> str:
    """Describe a curve at evenly spaced points, less what its errors could explain."""
    height, position = np.ptp(values), np.linspace(0, 1, len(values))
    moves = _moves(values, std + TURN * height / 2)
    if not moves:
        return "unclear"
    if len(moves) > 2:
        return f"wavy, {len(moves) - 1} turns"
    if len(moves) == 2:
        return "peak" if moves[0] > 0 else "valley"
    trend = "rising" if moves[0] > 0 else "falling"
    if np.abs(values[2:] - values[:-2]).max() > STEP * height:
        return f"{trend}, step"
    slack = std + STRAIGHT * height
    line = np.polyval(np.polyfit(position, values, 1, w=1 / slack), position)
    if np.all(np.abs(values - line) < slack):
        return f"{trend}, straight"
    thirds = np.interp(np.linspace(0, 1, 4), position, values)
    first, middle, last = moves[0] * np.diff(thirds)
    if middle > 1.5 * max(first, last):
        return f"{trend}, S-shaped"
    if last > 2 * max(first, 0) and middle > first:
        return f"{trend}, steepening"
    if first > 2 * max(last, 0) and middle > last:
        return f"{trend}, levelling off"
    return trend


def _moves(values: Array, slack: Array) -> list[int]:
    """Return the fewest rises (1) and falls (-1) of a path within `slack` of the curve."""
    moves: list[int] = []
    floor, ceiling = -np.inf, np.inf
    for low, high in zip(values - slack, values + slack, strict=True):
        move = 1 if low > ceiling else -1 if high < floor else 0
        if move:
            floor, ceiling = low, high
            if moves[-1:] != [move]:
                moves.append(move)
        floor, ceiling = max(floor, low), min(ceiling, high)
    return moves
