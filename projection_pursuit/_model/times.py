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

DAY = 86_400.0
#: The name of each period, in seconds. The year is the mean Gregorian one.
CALENDAR = {DAY: "day", 7 * DAY: "week", 31_556_952.0: "year"}
