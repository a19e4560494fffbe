"""Numbers that JSON parsers would round or refuse, spelt as text."""

import re
from math import isinf
from typing import Any

from ..._model.encoding import Categories
from ..._utils.fields import Node

#: Beyond this, a parser that has only 64-bit floats merges neighbouring integers.
MAX_EXACT = 2**53 - 1


def write_scalar(value: Any) -> Any:
    """Return None, a boolean, a number or text in a form that every parser keeps."""
    if isinstance(value, int) and abs(value) > MAX_EXACT:
        return {"integer": str(value)}
    if isinstance(value, float) and isinf(value):
        return {"float": "inf" if value > 0 else "-inf"}
    return value


def write_categories(categories: Categories) -> list[list[Any] | None]:
    """Return each column's categories, or None for a column of numbers."""
    return [
        None if levels is None else list(map(write_scalar, levels))
        for levels in categories
    ]


def read_scalar(node: Node, *types: type) -> Any:
    """Undo `write_scalar`, for a value of one of these types."""
    keys = list(node.value) if isinstance(node.value, dict) else None
    if keys == ["integer"] and int in types:
        digits = node["integer"].of(str)
        node["integer"].require(bool(re.fullmatch("-?[0-9]+", digits)), "be digits")
        return int(digits)
    if keys == ["float"] and float in types:
        return float(node["float"].option("inf", "-inf"))
    return node.of(*types)
