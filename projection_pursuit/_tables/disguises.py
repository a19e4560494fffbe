"""Text that is no label, but a number, a date or a time."""

import re
from collections.abc import Sequence

from .times import ISO_DATE, MONTH, YEAR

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
_OFFSET = r"(Z|[+\-\u2212]\d\d(:?\d\d)?)"
_DATE_FORMS = (
    rf"\d{{4}}[-/]{_DAY}[-/]{_DAY}",
    r"\d{4}\.(0[1-9]|1[0-2])\.(0[1-9]|[12]\d|3[01])",
    rf"\d\d[-/]{_DAY}[-/]{_DAY}",
    rf"{_DAY}[-/.]{_DAY}[-/.]{_YEAR}",
    rf"{_DAY}[- ]{_MONTH}[- ]{_YEAR}",
    rf"{_MONTH} {_DAY},? \d{{4}}",
    ISO_DATE,
    rf"([+-]\d{{4,6}}|-)-{MONTH}-\d\d|\d{{4}}-\d\d-\d\d{_OFFSET}",
    rf"[+-]?\d{{4,6}}(-?\d{{3}}|{MONTH}\d\d)T\d\d.*",
)
_DATE = re.compile(rf"\s*({'|'.join(_DATE_FORMS)})([T ].*)?", re.IGNORECASE)
_TIME = re.compile(
    rf"\s*T?\d\d?:\d\d(:\d\d)?([.,]\d+)?\s*([ap]m|{_OFFSET})?", re.IGNORECASE
)
_DURATION = re.compile(
    r"[+-]?P(?=T?-?\d)(-?[\d.,]+[YMWD])*(T(-?[\d.,]+[HMS])+)?"
    r"|P\d{4}-\d\d-?\d\d?(T[\d:]+)?|P\d{7,8}T\d+"
    r"|-?\d+ days?,? \+?\d\d?:\d\d:[\d.]+"
)
_END = rf"({_DATE.pattern}|{_DURATION.pattern}|{YEAR}{MONTH}[0-3]\d)"
_INTERVAL = re.compile(rf"(R\d*/)?{_END}(/|--)[\dP].*|R\d*/{_END}")
# Serial numbers can look like these, but then some of them are no valid day or time.
_ORDINAL = re.compile(rf"{YEAR}-(?!000)([0-2]\d\d|3[0-5]\d|36[0-6])")
_CLOCK = r"([01]\d|2[0-4])[0-5]\d([0-5]\d)?([.,]\d+)?"
_BASIC_TIME = re.compile(
    rf"T{_CLOCK}{_OFFSET}?|{_CLOCK}(Z|[+-](0\d|1[0-4]):?([03]0|45)?)"
)
_ISO = "or write it as ISO 8601 text, such as"
_DISGUISES = {
    "dates": (_DATE, f"pandas.to_datetime and its format, {_ISO} '2024-03-01'"),
    "times": (_TIME, f"pandas.to_timedelta for durations, {_ISO} '09:30'"),
    "durations": (_DURATION, "pandas.to_timedelta"),
    "intervals": (_INTERVAL, "str.split, into a start and an end"),
    "ordinal dates": (_ORDINAL, "pandas.to_datetime and the format '%Y-%j'"),
    "basic times": (_BASIC_TIME, f"pandas.to_datetime and its format, {_ISO} '09:30'"),
    "numbers": (_NUMBER, "pandas.to_numeric"),
}


def disguise(texts: Sequence[str]) -> tuple[str, str] | None:
    """Say what a column's distinct texts really are, and the remedy. Labels give None."""
    for what, (pattern, remedy) in _DISGUISES.items():
        found = list(filter(pattern.fullmatch, texts))
        # A few stray words, such as "n/a", do not make a measurement a category.
        if found and (len(found) == len(texts) or len(found) > max(len(texts) / 2, 10)):
            strays = [text for text in texts if not pattern.fullmatch(text)]
            if pattern in (_ORDINAL, _BASIC_TIME) and re.search(r"\d", "".join(strays)):
                continue
            shown = " beside ".join(map(repr, found[:1] + strays[:1]))
            return (
                f"{what} as text ({shown})",
                f"Convert it with {remedy}. For labels, use a categorical dtype",
            )
    return None
