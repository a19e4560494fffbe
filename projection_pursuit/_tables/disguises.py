"""Text that is no label, but a number, a date or a time."""

import re
from collections.abc import Sequence

# A mark between groups of digits is one throughout, and is not the decimal mark. Groups
# have three digits, or two before the last as in India.
_GROUPED = (
    r"\d{1,3}(?P<mark>[.,'\u2019\s])(?:\d{2,3}(?P=mark))*\d{3}"
    r"(?:(?!(?P=mark))[.,]\d*)?"
)
_NUMBER = re.compile(
    rf"[\s$€£+\-\u2212(]*(?:{_GROUPED}|\d+(?:[.,]\d*)?|[.,]\d+)"
    r"(?:[eE][+\-\u2212]?\d+)?[\s$€£%)\-]*"
)
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DAY, _YEAR = r"(0?[1-9]|[12]\d|3[01])", r"(\d\d|\d{4})"
_DATE_FORMS = (
    rf"\d{{4}}[-/]{_DAY}[-/]{_DAY}",
    r"\d{4}\.(0[1-9]|1[0-2])\.(0[1-9]|[12]\d|3[01])",
    rf"\d\d[-/]{_DAY}[-/]{_DAY}",
    rf"{_DAY}[-/.]{_DAY}[-/.]{_YEAR}",
    rf"{_DAY}[- ]{_MONTH}[- ]{_YEAR}",
    rf"{_MONTH} {_DAY},? \d{{4}}",
)
_DATE = re.compile(rf"\s*({'|'.join(_DATE_FORMS)})([T ].*)?", re.IGNORECASE)
_TIME = re.compile(r"\s*\d\d?:\d\d(:\d\d(\.\d+)?)?\s*([ap]m)?", re.IGNORECASE)
_DURATION = re.compile(
    r"-?P(\d+[YMWD])*T([\d.]+[HMS])+|-?\d+ days?,? \+?\d\d?:\d\d:[\d.]+"
)
_ISO = "or write it as ISO 8601 text, such as"
_DISGUISES = {
    "dates": (_DATE, f"pandas.to_datetime and its format, {_ISO} '2024-03-01'"),
    "times": (_TIME, f"pandas.to_timedelta for durations, {_ISO} '09:30'"),
    "durations": (_DURATION, "pandas.to_timedelta"),
    "numbers": (_NUMBER, "pandas.to_numeric"),
}


def disguise(texts: Sequence[str]) -> tuple[str, str] | None:
    """Say what a column's distinct texts really are, and the remedy. Labels give None."""
    for what, (pattern, remedy) in _DISGUISES.items():
        found = list(filter(pattern.fullmatch, texts))
        # A few stray words, such as "n/a", do not make a measurement a category.
        if found and (len(found) == len(texts) or len(found) > max(len(texts) / 2, 10)):
            strays = [text for text in texts if not pattern.fullmatch(text)]
            shown = " beside ".join(map(repr, found[:1] + strays[:1]))
            return (
                f"{what} as text ({shown})",
                f"Convert it with {remedy}. For labels, use a categorical dtype",
            )
    return None
