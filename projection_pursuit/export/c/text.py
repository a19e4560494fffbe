"""C's spelling of numbers, text, tables and functions."""

import re
import textwrap
from collections.abc import Iterable
from math import prod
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
_BYTES = {
    "double": 8,
    "float": 4,
    "signed char": 1,
    "unsigned char": 1,
    "short": 2,
    "long": 4,
}
_TABLE = re.compile(rf"static const ({'|'.join(_BYTES)}) \w+((?:\[\d+\])+)")
#: The largest number that every compiler's int holds.
_INT_MAX = 2**15 - 1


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
            kind = _cell_type(array)
            shape = "".join(f"[{length}]" for length in array.shape)
            declaration = f"static const {kind} {name}{shape} = {_braces(array)};"
            lines += textwrap.wrap(
                declaration, 80, subsequent_indent="    ", break_on_hyphens=False
            )
    return lines


def table_bytes(array: Array) -> int:
    """Return the room that a table takes, where a long has 32 bits."""
    return _BYTES[_cell_type(array)] * array.size


def declared_bytes(lines: Iterable[str]) -> int:
    """Return the room of all the tables that these lines declare."""
    return sum(
        _BYTES[kind] * prod(map(int, re.findall(r"\d+", shape)))
        for kind, shape in _TABLE.findall("\n".join(lines))
    )


def _cell_type(array: Array) -> str:
    if array.dtype.name in C_TYPES:
        return C_TYPES[array.dtype.name]
    if array.dtype == np.int8:
        return "signed char"
    most = array.max()  # Other integers are indices, and so not negative.
    return "unsigned char" if most < 256 else "short" if most <= _INT_MAX else "long"


def index_type(most: int) -> str:
    """Return a type that counts up to `most`, even where an int has 16 bits."""
    return "int" if most <= _INT_MAX else "long"


def _braces(array: Array) -> str:
    return "{" + ", ".join(map(_braces if array.ndim > 1 else number, array)) + "}"


def block(head: str, body: Iterable[str], tail: str = "") -> list[str]:
    """Put lines in braces."""
    return [f"{head} {{".lstrip(), *(f"    {line}" for line in body), "}" + tail]


def loop(index: str, count: int | str, *body: str) -> list[str]:
    """Repeat lines for `index` from 0 to below `count`."""
    kind = "int" if isinstance(count, str) else index_type(count)
    return block(f"for ({kind} {index} = 0; {index} < {count}; ++{index})", body)


def function(comment: str, signature: str, body: Iterable[str]) -> list[str]:
    """Define a function that any number of source files may include."""
    lines = textwrap.wrap(f"/* {comment} */", 84, subsequent_indent="   ")
    return ["", *lines, *block(f"static inline {signature}", body)]
