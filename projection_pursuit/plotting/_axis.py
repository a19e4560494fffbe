"""The horizontal axis of a term's curve: its one column, or else its projection."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .._model.fitted import Fitted
from .._model.times import CALENDAR, DATES, DAY
from .._summary.units import centred, formula
from .._utils.arrays import Array
from .._wrappers import Unwrapped
from ._labels import short, summands

#: A curve has at least N_POINTS points, and enough for each segment to show a step.
N_POINTS, POINTS_PER_SEGMENT = 200, 5
#: The most levels that are named on an axis.
MAX_TICKS = 24


class Axis(NamedTuple):
    """`points` along an axis, with their `projections`, and the parts of its `label`."""

    label: list[str]
    points: Array
    projections: Array
    places: Callable[[Array, Array], Array]  # of raw and encoded rows, or NaN
    ticks: dict[float, str] | None = None


def term_axis(inner: Unwrapped, term: int, columns: list[str]) -> Axis:
    """Choose the axis of a term, given the names of the input columns."""
    fitted = inner.supervised("A curve")._fitted
    main, encoding = fitted.model.main, fitted.encoding
    direction, n_segments = main.directions[term], np.diff(main.offsets)[term]
    along = np.linspace(0, 1, max(N_POINTS, POINTS_PER_SEGMENT * n_segments))
    names, flat = list(fitted.encoded_names(columns)), inner.flat[term]
    k, *others = np.unique(encoding.source[direction != 0]).tolist() or [0]
    if not (others or flat) and (axis := _of_column(fitted, term, k, along)):
        seconds = ", in seconds" if k in fitted.times and not axis.ticks else ""
        return axis._replace(label=[short(columns[k]) + seconds])
    labels = [short(label) for label in inner.labels(names)]
    written = formula(encoding, centred(encoding, direction * ~flat), labels)
    label = written or summands(inner, term, names)
    if not (written or flat):
        label[0] = f"Standardised: {label[0]}"
    # The bounds lie a margin beyond the training rows, on each side.
    points = main.bounds[term, 0] + np.diff(main.bounds[term]) * along
    return Axis(label, points, points, lambda _, encoded: direction @ encoded)


def _of_column(fitted: Fitted, term: int, k: int, along: Array) -> Axis | None:
    """Return the axis of input column k, if its cells can be laid along one."""
    main, encoding, levels = fitted.model.main, fitted.encoding, fitted.categories[k]
    direction = main.directions[term]

    def project(cells: Array) -> Array:
        raw = np.full((len(fitted.categories), len(cells)), np.nan)
        raw[k] = cells
        return direction @ encoding.encode(raw)

    numbers, waves = encoding.numbers, encoding.waves
    number, cycle = (
        np.flatnonzero((kind.source == k) & (direction[kind.place] != 0))
        for kind in (numbers, waves)
    )
    periods = np.unique(waves.period[cycle])
    if levels is not None:
        return _of_levels(fitted, k, project) if 0 < len(levels) <= MAX_TICKS else None
    if len(number) + len(periods) != 1:
        return None
    if len(periods):
        # One turn, which is counted from the training rows, for a date may have fences.
        period = periods[0]
        cells = period * (along + waves.middle[cycle[0]] // period)
        named = _calendar_ticks(period) if k in fitted.times else None
        points = period * along
        return Axis([], points, project(cells), lambda raw, _: raw[k] % period, named)
    i, e = number[0], numbers.place[number[0]]

    def decode(encoded: Array) -> Array:
        return numbers.unwarp(i, encoding.mean[e] + encoding.scale[e] * encoded)

    # A missing-value flag adds a constant to the projection of every number.
    constant = project(decode(np.zeros(1)))
    ends = np.sort((main.bounds[term] - constant) / direction[e]).clip(*main.box[e])
    low, high = numbers.fence_low[i], numbers.fence_high[i]
    cells = decode(ends[0] + np.diff(ends) * along).clip(low, high)
    named = _date_ticks(cells[0], cells[-1]) if fitted.times.get(k) in DATES else None

    def placed(raw: Array, _: Array) -> Array:
        return np.where((raw[k] >= low) & (raw[k] <= high), raw[k], np.nan)

    return Axis([], cells, project(cells), placed, named)


def _of_levels(fitted: Fitted, k: int, project: Callable[[Array], Array]) -> Axis:
    """Lay out the levels of input column k, in their own order if they have one."""
    scores, levels = fitted.encoding.scores, fitted.categories[k] or ()
    places = points = np.arange(len(levels), dtype=float)
    for i in np.flatnonzero(scores.source == k).tolist():
        if scores.is_rank(i):
            places = scores.run(i)
    order = np.argsort(places)
    ticks = {float(place): str(levels[code]) for place, code in enumerate(order)}

    def placed(raw: Array, _: Array) -> Array:
        return np.append(places, np.nan)[np.nan_to_num(raw[k], nan=-1).astype(np.intp)]

    return Axis([], points, project(order), placed, ticks)


def _date_ticks(first: float, last: float) -> dict[float, str]:
    """Name three whole days between these seconds, or three seconds in a short time."""
    step, unit = (DAY, "D") if last - first > 10 * DAY else (1.0, "s")
    counts = np.round((first + (last - first) * np.array([0.15, 0.5, 0.85])) / step)
    names = counts.astype(np.int64).astype(f"M8[{unit}]").astype(str)
    return dict(zip((counts * step).tolist(), names.tolist(), strict=True))


def _calendar_ticks(period: float) -> dict[float, str] | None:
    """Name some places in a cycle of the calendar. 1970 began on a Thursday."""
    names = {
        "day": "00:00 06:00 12:00 18:00",
        "week": "Thu Fri Sat Sun Mon Tue Wed",
        "year": "Jan Apr Jul Oct",
    }.get(CALENDAR.get(period, ""), "").split()
    return {period * i / len(names): name for i, name in enumerate(names)} or None
