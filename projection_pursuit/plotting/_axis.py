"""The horizontal axis of a term's curve: its one column, or else its projection."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .._model.encoding import CYCLE, NUMBER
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
    model, encoding = fitted.model, fitted.encoding
    direction, n_segments = model.directions[term], np.diff(model.offsets)[term]
    along = np.linspace(0, 1, max(N_POINTS, POINTS_PER_SEGMENT * n_segments))
    names, flat = list(fitted.encoded_names(columns)), inner.flat[term]
    k, *others = np.unique(encoding.source[direction != 0]).tolist() or [0]
    if not (others or flat) and (own := _of_column(fitted, term, k, along)):
        seconds = ", in seconds" if k in fitted.times and not own.ticks else ""
        return own._replace(label=[short(columns[k]) + seconds])
    labels = [short(label) for label in inner.labels(names)]
    written = formula(encoding, centred(encoding, direction * ~flat), labels)
    label = written or summands(inner, term, names)
    if not (written or flat):
        label[0] = f"Standardised: {label[0]}"
    # The bounds lie a margin beyond the training rows, on each side.
    points = model.bounds[term, 0] + np.diff(model.bounds[term]) * along
    return Axis(label, points, points, lambda _, encoded: direction @ encoded)


def _of_column(fitted: Fitted, term: int, k: int, along: Array) -> Axis | None:
    """Return the axis of input column k, if its cells can be laid along one."""
    model, encoding, levels = fitted.model, fitted.encoding, fitted.categories[k]
    direction = model.directions[term]

    def project(cells: Array) -> Array:
        raw = np.full((len(fitted.categories), len(cells)), np.nan)
        raw[k] = cells
        return direction @ encoding.encode(raw)

    own = (encoding.source == k) & (direction != 0)
    numbers = np.flatnonzero(own & (encoding.kind == NUMBER))
    periods = np.unique(encoding.period[own & (encoding.kind == CYCLE)])
    if levels is not None:
        return _of_levels(fitted, k, project) if 0 < len(levels) <= MAX_TICKS else None
    if len(numbers) + len(periods) != 1:
        return None
    if len(periods):
        # One turn, which is counted from the training rows, for a date may have fences.
        period, e = periods[0], np.flatnonzero(own)[0]
        cells = period * (along + (encoding.low[e] + encoding.high[e]) // (2 * period))
        named = _calendar_ticks(period) if k in fitted.times else None
        return Axis(
            [], period * along, project(cells), lambda raw, _: raw[k] % period, named
        )
    e = numbers[0]
    # The flag of a gap adds a constant to the projection of every number.
    constant = project(encoding.decode(e, np.zeros(1)))
    ends = np.sort((model.bounds[term] - constant) / direction[e]).clip(*model.box[e])
    fences = encoding.fence_low[e], encoding.fence_high[e]
    cells = encoding.decode(e, ends[0] + np.diff(ends) * along).clip(*fences)
    named = _date_ticks(cells[0], cells[-1]) if fitted.times.get(k) in DATES else None
    return Axis(
        [], cells, project(cells), lambda raw, _: _within(raw[k], *fences), named
    )


def _of_levels(fitted: Fitted, k: int, project: Callable[[Array], Array]) -> Axis:
    """Lay out the levels of input column k, in their own order if they have one."""
    encoding, levels = fitted.encoding, fitted.categories[k] or ()
    places = points = np.arange(len(levels), dtype=float)
    for e, run in encoding.score_runs().items():
        if encoding.source[e] == k and encoding.is_rank(e):
            places = encoding.scores[run]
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


def _within(cells: Array, low: float, high: float) -> Array:
    return np.where((cells >= low) & (cells <= high), cells, np.nan)
