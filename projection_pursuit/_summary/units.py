"""The weights of directions, in the units of the user's columns."""

import numpy as np

from .._model.encoding import GAP, LEVEL, Encoding
from .._utils.arrays import Array
from .text import number


def original_weights(encoding: Encoding, directions: Array) -> Array:
    """Return how far each projection moves for the change that `unit` describes."""
    weights = directions / encoding.scale
    # Only differences between a column's levels have meaning, so their mean is taken out.
    for k in np.flatnonzero(np.diff(encoding.offsets)).tolist():
        if len(levels := _levels(encoding, k)) > 1:
            weights[:, levels] -= weights[:, levels] @ encoding.mean[levels, None]
    return weights


def unit(encoding: Encoding, e: int) -> str:
    """Describe the change in the input that encoded column `e` weighs."""
    if encoding.kind[e] == GAP:
        return "if missing, against average"
    if encoding.kind[e] == LEVEL:
        alone = len(_levels(encoding, encoding.source[e])) == 1
        return f"if so, against {'the rest' if alone else 'average'}"
    text = f"per unit of {_warp(encoding, e)}" if encoding.width[e] > 0 else "per unit"
    low, high = encoding.fence_low[e], encoding.fence_high[e]
    if np.isfinite(low):
        text += f", for x from {_place(low, high - low)} to {_place(high, high - low)}"
    return text


def _levels(encoding: Encoding, k: int) -> Array:
    return np.flatnonzero((encoding.source == k) & (encoding.kind == LEVEL))


def _warp(encoding: Encoding, e: int) -> str:
    """Write the warp, less a constant, on the side of its origin where the rows were."""
    origin, width = encoding.origin[e], encoding.width[e]
    if encoding.high[e] - origin < origin - encoding.low[e]:
        return f"-log({_place(origin + width, width)} - x)"
    sign = "-" if origin > width else "+"
    return f"log(x {sign} {_place(abs(origin - width), width)})"


def _place(value: float, spread: float) -> str:
    """Write `value` with enough digits to place it well within `spread`."""
    return number(value, 4 + int(np.log10(max(abs(value) / spread, 1))))
