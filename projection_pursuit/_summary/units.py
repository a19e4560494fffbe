"""The weights of directions, in the units of the user's columns."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial

import numpy as np

from .._core.columns.scaling import REACH
from .._model.encoding import Encoding
from .._model.fitted import Fitted
from .._model.kinds.categorical import Levels, Scores
from .._model.kinds.fenced import Numbers, Waves
from .._utils.arrays import Array
from .text import number

#: A projection of more encoded columns than this has no formula.
MAX_SUMMANDS = 6


def centred(encoding: Encoding, directions: Array) -> Array:
    """Return the `directions` (..., columns) in which the average level has weight 0.

    Only differences between a column's levels move a projection, so this changes none.
    """
    directions = directions.astype(float)
    for levels in encoding.level_sets():
        scale, weights = encoding.scale[levels], directions[..., levels]
        average = weights @ (encoding.mean[levels] / scale)
        directions[..., levels] = weights - average[..., None] * scale
    return directions


def centred_std(fitted: Fitted) -> Array:
    """Return the posterior deviation of each `centred` weight (terms, columns)."""
    turns = fitted.model.main.turns()
    return np.linalg.norm(centred(fitted.encoding, turns), axis=1)


def labels(encoding: Encoding, names: Sequence[str] | Array) -> list[str]:
    """Write the name of each encoded column within its warp, if it has one."""
    numbers, written = encoding.numbers, list(names)
    for i in np.flatnonzero(numbers.width).tolist():
        written[numbers.place[i]] = _warp(numbers, i, names[numbers.place[i]])[0]
    return written


def formula(encoding: Encoding, direction: Array, labels: Sequence[str]) -> list[str]:
    """Write a sparse, `centred` projection as summands in original units, largest first.

    A flag is written in brackets. A number that is missing counts as its mean.
    """
    used = np.argsort(-np.abs(direction), kind="stable")[: np.count_nonzero(direction)]
    if not 0 < len(used) <= MAX_SUMMANDS:
        return []
    weights, means, texts = direction / encoding.scale, encoding.mean.copy(), []
    for e in used.tolist():
        kind, i = encoding.locate(e)
        if isinstance(kind, Numbers) and kind.width[i] > 0:
            means[e] += _warp(kind, i)[1]
        flag = kind is encoding.levels or kind is encoding.missing
        texts.append(f"[{labels[e]}]" if flag else labels[e])
    # Far from 0, a column's product and the constant cancel, and so need more digits.
    digits = 3 + int(np.ceil(np.log10(max(np.abs(weights * means).max() / 5, 1))))
    pairs = [*zip(weights[used].tolist(), texts, strict=True)]
    if abs(constant := -weights @ means) > 1e-3:
        pairs.append((constant, ""))
    return summed(pairs, partial(number, digits=digits))


def summed(
    pairs: Iterable[tuple[float, str]], write: Callable[[float], str]
) -> list[str]:
    """Write each weight times its label, as the parts of a sum."""
    parts: list[str] = []
    for weight, label in pairs:
        negated = label.startswith("-log(")  # That sign joins the weight's.
        signs = ("+ ", "- ") if parts else ("", "-")
        product = f"{write(abs(weight))} {label[negated:]}".rstrip()
        parts.append(signs[bool(weight < 0) != negated] + product)
    return parts


def unit(encoding: Encoding, e: int, *, timed: bool = False) -> str:
    """Describe the change in the input, seconds if `timed`, that column `e` weighs."""
    kind, i = encoding.locate(e)
    if isinstance(kind, Levels):
        alone = np.sum(kind.source == kind.source[i]) == 1
        return f"if so, against {'the rest' if alone else 'average'}"
    if isinstance(kind, Scores):
        return "per level up" if kind.is_rank(i) else "per unit of the level's score"
    if isinstance(kind, Waves):
        harmonic, period = kind.harmonic[i], kind.period[i]
        name = "cos" if harmonic > 0 else "sin"
        return f"per unit of {name}({2 * abs(harmonic)} pi x / {period:.10g})"
    low, high = kind.fence_low[i], kind.fence_high[i]
    fenced = np.isfinite([low, high]).any()
    if not isinstance(kind, Numbers):
        return f"if missing{' or out of range' if fenced else ''}, against average"
    text = "per second" if timed else "per unit"
    if kind.width[i] > 0:
        text = f"per unit of {_warp(kind, i)[0]}"
    if fenced:
        spread = min(high, kind.high[i]) - max(low, kind.low[i])
        ends = ("from", low), ("to" if np.isfinite(low) else "up to", high)
        said = [f"{word} {_place(x, spread)}" for word, x in ends if np.isfinite(x)]
        text += f", for x {' '.join(said)}"
    return text


def _warp(numbers: Numbers, i: int, x: str = "x") -> tuple[str, float]:
    """Write the warp for the training rows, and return what that exceeds it by."""
    origin, width = numbers.origin[i], numbers.width[i]
    # The clipping range is the training range, widened by REACH times on each side.
    u = (np.array([numbers.low[i], numbers.high[i]]) - origin) / width
    low, high = np.copysign(np.log1p(np.abs(u)), u)
    if low < 0 < high and abs(low + high) < 0.98 * (high - low) / (1 + 2 * REACH):
        inside = f"{x} {'+' if origin < 0 else '-'} {_place(abs(origin), width)}"
        return f"symlog(({inside}) / {number(width)})", 0.0
    if low + high < 0:
        return f"-log({_place(origin + width, width)} - {x})", -np.log(width)
    sign = "-" if origin > width else "+"
    return f"log({x} {sign} {_place(abs(origin - width), width)})", np.log(width)


def _place(value: float, spread: float) -> str:
    """Write `value` with enough digits to place it well within `spread`."""
    return number(value, 4 + int(np.log10(max(abs(value) / spread, 1))))
