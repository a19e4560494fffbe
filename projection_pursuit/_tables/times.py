"""Dates, times of day and durations as seconds, however they are held.

A date counts from 1970, a time of day from midnight, and a period is its start. A date
with a zone counts in UTC, until `on_clock` moves it to the zone of fit.
"""

import re
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np

from .._model.times import DATE, DAY, DURATION, TIME_OF_DAY, ZONED
from .._utils.arrays import Array

YEAR, MONTH = r"(1[6-9]|2[01])\d\d", r"(0[1-9]|1[0-2])"
# Not "20240301" without a time, for that may as well be a number or a label.
ISO_DATE = (
    rf"(\d{{4}}-\d\d-\d\d|{YEAR}-?W[0-5]\d(-?[1-7])?)([T ]\d\d.*)?"
    rf"|{YEAR}(-{MONTH}|{MONTH}[0-3]\dT\d\d.*)"
)
_ISO_DATE = re.compile(ISO_DATE)
_COARSE_FRACTION = re.compile(r"[T ]\d\d(:?\d\d)?[.,]")
_ISO_TIME = re.compile(r"([01]\d|2[0-3]):\d\d(:\d\d([.,]\d+)?)?")
_EPOCH, _MICROSECOND = datetime(1970, 1, 1), timedelta(microseconds=1)
#: The seconds of the first and last dates that Python can hold in any zone.
_FIRST = (datetime(1, 1, 3) - _EPOCH).total_seconds()
_LAST = (datetime(9999, 12, 29) - _EPOCH).total_seconds()


def is_time(cell: Any) -> bool:
    """Say whether a cell is a date, time, period or duration, or ISO 8601 text."""
    if isinstance(cell, str):
        return bool(_ISO_DATE.fullmatch(cell) or _ISO_TIME.fullmatch(cell))
    types = date, time, timedelta, np.datetime64, np.timedelta64
    return isinstance(cell, types) or hasattr(type(cell), "start_time")


def parsed(cell: Any) -> Any:
    """Return the date or time that a cell of text spells, or any other cell as it is."""
    if not isinstance(cell, str):
        return cell
    if _COARSE_FRACTION.search(cell):  # Python would take it for one of a second.
        raise ValueError("it has a fraction of an hour or minute")
    text = f"{cell}-01" if cell[4:-2] == "-" else cell
    return (time if text[2] == ":" else datetime).fromisoformat(text)


def cell_seconds(cell: Any) -> tuple[str, float]:
    """Return what kind of time a cell is, and its seconds. Raise ValueError if none."""
    if not is_time(cell):
        raise ValueError("it is neither a time nor ISO 8601 text")
    if isinstance(cell, np.generic) and not isinstance(cell, str):
        kind, seconds = array_seconds(np.array([cell]))
        return kind, seconds[0]
    if isinstance(cell := parsed(cell), timedelta):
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


def zone_name(zone: Any) -> str:
    """Return the IANA name of a `tzinfo` of any library, or else its fixed offset."""
    name = getattr(zone, "key", None) or getattr(zone, "zone", None)
    if not name and (offset := zone.utcoffset(None)) is not None:
        return time(tzinfo=timezone(offset)).isoformat()[8:] if offset else "UTC"
    # Before version 3, dateutil shows only the path of a zone's file.
    return name or re.sub(r"^tzfile\('(.*zoneinfo/)?|'\)$", "", str(zone))


def named_zone(name: str) -> tzinfo | None:
    """Undo `zone_name`, or return None if there is no such zone."""
    try:
        if name.startswith(("+", "-")):
            return time.fromisoformat(f"00:00{name}").tzinfo
        return ZoneInfo(name)
    except (KeyError, OSError, ValueError):
        return None


def on_clock(seconds: Array, name: str) -> Array:
    """Take instants, in seconds since 1970 in UTC, to what the clock of a zone shows."""
    zone, known = named_zone(name), np.isfinite(seconds)
    epoch = _EPOCH.replace(tzinfo=UTC)

    def offsets(instants: Array) -> Array:
        distinct, places = np.unique(instants, return_inverse=True)
        local = ((epoch + timedelta(0, s)).astimezone(zone) for s in distinct.tolist())
        return np.array([t.utcoffset() for t in local], "m8[s]").astype(int)[places]

    # Only on a day when the clocks change is each second looked up.
    instants = np.floor(seconds[known].clip(_FIRST, _LAST))
    days, places = np.unique(instants // DAY * DAY, return_inverse=True)
    first, last = offsets(days), offsets(days + DAY)
    shifts, changing = first[places], (first != last)[places]
    shifts[changing] = offsets(instants[changing])
    moved = seconds.copy()
    moved[known] += shifts
    return moved


def from_seconds(kind: str, seconds: Array) -> list[Any]:
    """Return the nearest times of a kind that Python can hold. Zoned dates are in UTC."""
    if kind == TIME_OF_DAY:
        seconds = seconds.clip(0, DAY - 1e-6)
    else:
        seconds = seconds.clip(-_LAST if kind == DURATION else _FIRST, _LAST)
    spans = [timedelta(seconds=s) for s in seconds.tolist()]
    if kind == DURATION:
        return spans
    epoch = _EPOCH.replace(tzinfo=UTC) if kind == ZONED else _EPOCH
    dates = [epoch + span for span in spans]
    return [moment.time() for moment in dates] if kind == TIME_OF_DAY else dates
