"""The kinds of column that are read as seconds, and the cycles of the calendar."""

from collections.abc import Mapping

DATE, ZONED, TIME_OF_DAY, DURATION = "date", "zoned date", "time of day", "duration"
#: Each kind, as messages speak of it.
KINDS = {
    DATE: "dates",
    ZONED: "dates with a time zone",
    TIME_OF_DAY: "times of day",
    DURATION: "durations",
}
DATES = DATE, ZONED

#: The kind of each input column that is read as seconds.
Times = Mapping[int, str]


class Zoned(str):
    """The kind ZONED, with the `zone` on whose clock the column's seconds are counted.

    That is an IANA name or an offset, such as "+05:30". A plain ZONED is in UTC.
    """

    zone: str

    @classmethod
    def at(cls, zone: str) -> "Zoned":
        """Return the kind of dates in this zone."""
        kind = cls(ZONED)
        kind.zone = zone
        return kind


def zone_of(kind: str | None) -> str | None:
    """Return the zone of a kind of column, if it has one."""
    return getattr(kind, "zone", "UTC") if kind == ZONED else None


DAY = 86_400.0
#: The name of each period, in seconds. The year is the mean Gregorian one.
CALENDAR = {DAY: "day", 7 * DAY: "week", 31_556_952.0: "year"}
