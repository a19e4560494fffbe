"""Dates, times of day and durations as seconds, however they are held.

A date counts from 1970 in UTC, a time of day from midnight, and a period is its start.
"""

import re
from datetime import UTC, date, datetime, time, timedelta
from typing import Any

import numpy as np

from .._model.times import DATE, DAY, DURATION, TIME_OF_DAY, ZONED
from .._utils.arrays import Array

# The extended forms alone, for "20240301" may as well be a number or a label.
_ISO_DATE = re.compile(
    r"\d{4}-\d\d-\d\d([T ]\d\d.*)?|(1[6-9]|2[01])\d\d-(0[1-9]|1[0-2])"
)
_ISO_TIME = re.compile(r"([01]\d|2[0-3]):\d\d(:\d\d([.,]\d+)?)?")
_EPOCH, _MICROSECOND = datetime(1970, 1, 1), timedelta(microseconds=1)


def is_time(cell: Any) -> bool:
    """Say whether a cell is a date, time, period or duration, or ISO 8601 text."""
    if isinstance(cell, str):
        return bool(_ISO_DATE.fullmatch(cell) or _ISO_TIME.fullmatch(cell))
    types = date, time, timedelta, np.datetime64, np.timedelta64
    return isinstance(cell, types) or hasattr(type(cell), "start_time")


def cell_seconds(cell: Any) -> tuple[str, float]:
    """Return what kind of time a cell is, and its seconds. Raise ValueError if none."""
    if not is_time(cell):
        raise ValueError("it is neither a time nor ISO 8601 text")
    if isinstance(cell, np.generic) and not isinstance(cell, str):
        kind, seconds = array_seconds(np.array([cell]))
        return kind, seconds[0]
    if isinstance(cell, str):
        text = f"{cell}-01" if len(cell) == len("2024-03") else cell
        cell = (time if text[2] == ":" else datetime).fromisoformat(text)
    if isinstance(cell, timedelta):
        return DURATION, cell / timedelta(seconds=1)
    if isinstance(cell, time):
        if cell.tzinfo:
            raise ValueError("a time of day with a time zone needs its date")
        return TIME_OF_DAY, cell_seconds(datetime.combine(_EPOCH, cell))[1]
    cell = getattr(cell, "start_time", cell)
    if not isinstance(cell, datetime):
        cell = datetime.combine(cell, time())
    kind, epoch = (ZONED, _EPOCH.replace(tzinfo=UTC)) if cell.tzinfo else (DATE, _EPOCH)
    return kind, (cell - epoch) // _MICROSECOND / 1e6


def array_seconds(values: Array) -> tuple[str, Array]:
    """Do as `cell_seconds` for an array of datetime64 or timedelta64. NaT becomes NaN."""
    second = np.timedelta64(1, "s")
    if values.dtype.kind == "M":  # One unit for all, so that all round alike.
        return DATE, (values.astype("M8[us]") - np.datetime64(0, "us")) / second
    uneven = np.datetime_data(values.dtype)[0] in ("Y", "M")
    return DURATION, (values.astype("m8[s]") if uneven else values) / second


def from_seconds(kind: str, seconds: Array) -> list[Any]:
    """Return the nearest times of a kind that Python can hold. Zoned dates are in UTC."""
    if kind == TIME_OF_DAY:
        seconds = seconds.clip(0, DAY - 1e-6)
    else:
        ends = datetime(1, 1, 2), datetime(9999, 12, 31)
        low, high = ((end - _EPOCH).total_seconds() for end in ends)
        seconds = seconds.clip(-high if kind == DURATION else low, high)
    spans = [timedelta(seconds=own) for own in seconds.tolist()]
    if kind == DURATION:
        return spans
    epoch = _EPOCH.replace(tzinfo=UTC) if kind == ZONED else _EPOCH
    dates = [epoch + span for span in spans]
    return [own.time() for own in dates] if kind == TIME_OF_DAY else dates
