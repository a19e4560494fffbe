"""Parameters and labels as JSON, so that they come back in their own types."""

from collections.abc import Mapping, Sequence, Set, ValuesView
from typing import Any

import numpy as np

from ..._utils.arrays import Array
from ..._utils.fields import Field, Node
from .scalars import read_scalar, write_scalar

PLAIN = type(None), bool, int, float, str
#: The type of the cells of each dtype that can be stored, but for "object".
CELLS: dict[str, tuple[type, ...]] = {
    "bool": (bool,),
    "str": (str,),
    **{f"{sign}int{bits}": (int,) for sign in ("", "u") for bits in (8, 16, 32, 64)},
    **{f"float{bits}": (float, int) for bits in (16, 32, 64)},
}
#: NumPy pads text to the longest, so a small file could otherwise fill the memory.
MAX_PADDED = 2**24
#: The number of words in the state of a Mersenne Twister.
WORDS = 624


def write_value(value: Any, name: str) -> Any:
    """Return the value of the parameter `name` in JSON's own types."""
    if type(value) in PLAIN:
        return write_scalar(value)
    if isinstance(value, np.generic):
        return {"scalar": write_cells(np.array([value]), name)}
    if isinstance(value, Mapping):
        return {"dict": [write_value(list(pair), name) for pair in value.items()]}
    if isinstance(value, Set):  # Sorted, or the text would change with the hash seed.
        entries = [write_value(entry, name) for entry in value]
        entries.sort(key=repr)
        # A set of sets, which interaction_cst may be, comes back as a list.
        return {"set": entries} if all(map(np.isscalar, value)) else entries
    if isinstance(value, Sequence | ValuesView) and not isinstance(value, str | bytes):
        entries = [write_value(entry, name) for entry in value]
        return {"tuple": entries} if isinstance(value, tuple) else entries
    if hasattr(value, "__array__"):
        return {"array": write_cells(np.asarray(value), name)}
    if isinstance(value, np.random.RandomState):
        state: Any = value.get_state(legacy=False)
        if state["bit_generator"] == "MT19937":
            key, position = state["state"]["key"].tolist(), state["state"]["pos"]
            normal = state["gauss"] if state["has_gauss"] else None
            return {"random_state": dict(key=key, position=position, normal=normal)}
    what = "a callable" if callable(value) else f"this {type(value).__name__}"
    raise ValueError(
        f"{name} is {what}, which cannot be stored as JSON. Give it a plain value with "
        "set_params, which leaves the fit as it is, and then export."
    )


def write_cells(array: Array, name: str) -> dict[str, Any]:
    """Return an array of numbers or text with its dtype."""
    dtype = "str" if array.dtype.kind == "U" else array.dtype.name
    if dtype not in (*CELLS, "object"):
        raise ValueError(f"{name} has dtype {dtype}, which cannot be stored as JSON.")
    cells = [write_value(cell, name) for cell in array.ravel().tolist()]
    return {"dtype": dtype, "shape": array.shape, "cells": cells}


def read_value(node: Node) -> Any:
    """Undo `write_value`."""
    value = node.of(*PLAIN, list, dict)
    if isinstance(value, list):
        return [read_value(entry) for entry in node.entries()]
    if not isinstance(value, dict):
        return value
    match list(value):
        case ["integer" | "float"]:
            return read_scalar(node, int, float)
        case ["scalar"]:
            node["scalar"]["cells"].entries(1)
            return read_cells(node["scalar"]).ravel()[0]
        case ["array"]:
            return read_cells(node["array"])
        case ["tuple"]:
            return tuple(map(read_value, node["tuple"].entries()))
        case ["set"]:
            members = list(map(read_value, node["set"].entries()))
            node.require(list(map(np.isscalar, members)), "have plain members")
            return set(members)
        case ["dict"]:
            pairs = [[*map(read_value, e.entries(2))] for e in node["dict"].entries()]
            node.require([np.isscalar(key) for key, _ in pairs], "have plain keys")
            return dict(pairs)
        case ["random_state"]:
            return _read_random_state(node["random_state"])
    raise node.error(
        "have one key: integer, float, scalar, array, tuple, set, dict or random_state"
    )


def read_cells(node: Node) -> Array:
    """Undo `write_cells`."""
    dtype, entries = node["dtype"].option(*CELLS, "object"), node["cells"].entries()
    shape = [length.of(int) for length in node["shape"].entries()]
    cells = [
        read_value(e) if dtype == "object" else read_scalar(e, *CELLS[dtype])
        for e in entries
    ]
    if dtype == "str":
        padded = len(cells) * max(map(len, cells), default=0)
        node.require(padded <= MAX_PADDED, f"pad to at most {MAX_PADDED:,} characters")
    try:
        with np.errstate(over="raise"):
            return np.array(cells, dtype=dtype).reshape(shape)
    except (ArithmeticError, ValueError) as error:
        raise node.error(
            f"have cells that fit its dtype and shape ({error})"
        ) from error


def _read_random_state(node: Node) -> np.random.RandomState:
    key = node["key"].array(Field("words", "uint32"), {"words": WORDS})
    position = node["position"].of(int)
    # NumPy checks neither: it would read past the key, or draw zeros for ever.
    node["position"].require(0 <= position <= WORDS, f"be from 0 to {WORDS}")
    node["key"].require(key[1:].any(), "not be all zero")
    spare = node["normal"].value is not None
    normal = float(node["normal"].array(Field(""), {})) if spare else 0.0
    generator = np.random.RandomState(0)
    generator.set_state(("MT19937", key, position, int(spare), normal))
    return generator
