"""C's spelling of numbers, text, tables and functions."""

import re
import textwrap
from collections.abc import Iterable
from typing import Any

import numpy as np

from ..._utils.arrays import Array

_KEYWORDS = (
    "auto|break|case|char|const|continue|default|do|double|else|enum|extern|float|for|"
    "goto|if|inline|int|long|register|restrict|return|short|signed|sizeof|static|struct|"
    "switch|typedef|union|unsigned|void|volatile|while"
)
# Names with a leading or a double underscore are reserved, and a suffix will follow.
_NAME = re.compile(rf"(?!({_KEYWORDS})$)[A-Za-z][A-Za-z0-9]*(_[A-Za-z0-9]+)*")
# Left out are the makings of escapes, trigraphs and comments, and our own placeholder.
_UNSAFE = re.compile(rb"[^A-Za-z0-9 !#%&'()+,\-./:;<=>\[\]^_{|}~]")
C_TYPES = {"float64": "double", "float32": "float"}


def check_name(name: Any) -> None:
    """Raise unless `name` can begin the identifiers of a header."""
    if not isinstance(name, str) or not _NAME.fullmatch(name):
        raise ValueError(
            "name must be a C identifier that is no keyword: an ASCII letter, then "
            f"letters, digits and single underscores between them. Got {name!r}."
        )


def number(value: Any) -> str:
    """Return the shortest literal that reads back as this NumPy scalar, in its type."""
    if isinstance(value, np.integer):
        return str(value)
    if abs(value) == np.finfo(np.float64).max:
        # It stands for no limit, and would overflow where double has 32 bits.
        return "-" * int(value < 0) + "(double)INFINITY"
    usual = value == 0 or 1e-4 <= abs(value) < 1e9
    spell = np.format_float_positional if usual else np.format_float_scientific
    return spell(value, trim="0") + "f" * (value.dtype == np.float32)


def string(text: str) -> str:
    """Return a string literal of any text, as UTF-8."""
    raw = text.encode(errors="backslashreplace")
    return '"' + _UNSAFE.sub(lambda m: b"\\%03o" % m[0][0], raw).decode() + '"'


def tables(**arrays: Array | None) -> list[str]:
    """Declare each array that is not None as a constant table of its name."""
    lines = []
    for name, array in arrays.items():
        if array is not None:
            kind = C_TYPES.get(array.dtype.name, "int")
            shape = "".join(f"[{length}]" for length in array.shape)
            declaration = f"static const {kind} {name}{shape} = {_braces(array)};"
            lines += textwrap.wrap(
                declaration, 80, subsequent_indent="    ", break_on_hyphens=False
            )
    return lines


def _braces(array: Array) -> str:
    return "{" + ", ".join(map(_braces if array.ndim > 1 else number, array)) + "}"


def block(head: str, body: Iterable[str], tail: str = "") -> list[str]:
    """Put lines in braces."""
    return [f"{head} {{".lstrip(), *(f"    {line}" for line in body), "}" + tail]


def loop(index: str, count: int | str, *body: str) -> list[str]:
    """Repeat lines for `index` from 0 to below `count`."""
    return block(f"for (int {index} = 0; {index} < {count}; ++{index})", body)


def function(comment: str, signature: str, body: Iterable[str]) -> list[str]:
    """Define a function that any number of source files may include."""
    lines = textwrap.wrap(f"/* {comment} */", 84, subsequent_indent="   ")
    return ["", *lines, *block(f"static inline {signature}", body)]
