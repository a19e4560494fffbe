"""Arrays as JSON, and the checked reading of a parsed file."""

import base64
from math import prod
from typing import Any, NamedTuple

import numpy as np

from .arrays import Array

#: The limit on numbers without a unit, so that a product of a few cannot overflow.
UNITLESS = 1e50
#: The limits on numbers in the units of a column, and of the target.
OF_X, OF_Y = float(np.finfo(float).max), 1e300


class Field(NamedTuple):
    """How one array is stored."""

    axes: str  # Axes of one name have one length throughout a file.
    dtype: str = "float64"
    #: The infinity that null stands for, or one for each place on the last axis.
    null: float | tuple[float, ...] | None = None
    packed: bool = False  # as base64, for arrays that are large and not for reading
    most: float = UNITLESS  # the greatest magnitude


Fields = dict[str, Field]


def _within(array: Array, field: Field) -> Array:
    return np.abs(array) <= np.float64(field.most)


def _range(field: Field) -> str:
    return f"finite and at most {field.most:g} in magnitude"


def write_arrays(record: Any, fields: Fields) -> dict[str, Any]:
    """Return these attributes of `record` in JSON's own types."""
    written: dict[str, Any] = {}
    for key, field in fields.items():
        array = np.asarray(getattr(record, key), dtype=field.dtype)
        if not (_within(array, field) | (array == field.null)).all():
            raise ValueError(
                f"The model's {key} is not {_range(field)}, so it cannot be stored."
            )
        if field.packed:
            raw = array.astype(array.dtype.newbyteorder("<")).tobytes()
            text = base64.b64encode(raw).decode()
            written[key] = {"shape": list(array.shape), "base64": text}
        else:
            cells = array.astype(object)
            cells[np.isinf(array)] = None
            written[key] = cells.tolist()
    return written


class Node:
    """A piece of a parsed file, which knows its place there for error messages."""

    def __init__(self, value: Any, path: str = "$") -> None:
        self.value, self.path = value, path

    def error(self, demand: str) -> ValueError:
        """Return the error for a demand that this piece does not meet."""
        return ValueError(f"The JSON is not a valid model: {self.path} must {demand}.")

    def require(self, met: Any, demand: str) -> None:
        """Raise unless `met` is true throughout."""
        if not np.all(met):
            raise self.error(demand)

    def of(self, *types: type) -> Any:
        """Return the value, if it is of one of these types and finite."""
        if type(self.value) not in types:
            raise self.error(f"be of type {' or '.join(t.__name__ for t in types)}")
        if isinstance(self.value, float):
            self.require(np.isfinite(self.value), "be finite")
        return self.value

    def option(self, *options: str) -> str:
        """Return the value, if it is one of `options`."""
        self.require(self.value in options, f"be {' or '.join(map(repr, options))}")
        return self.value

    def __getitem__(self, key: str) -> "Node":
        self.require(key in self.of(dict), f"have {key!r}")
        return Node(self.value[key], f"{self.path}.{key}")

    def entries(self, count: int | None = None) -> list["Node"]:
        """Return the entries of a list, which may have to number `count`."""
        values = self.of(list)
        self.require(count in (None, len(values)), f"have {count} entries")
        return [Node(value, f"{self.path}[{i}]") for i, value in enumerate(values)]

    def arrays(self, fields: Fields, sizes: dict[str, int]) -> dict[str, Any]:
        """Read the arrays of an object."""
        return {key: self[key].array(field, sizes) for key, field in fields.items()}

    def array(self, field: Field, sizes: dict[str, int]) -> Array:
        """Read a finite array in C order. Axes that are new join `sizes`."""
        if field.packed:
            return self._unpack(field, sizes)
        cells = np.array(self.value, dtype=object)
        self._match(cells.shape, field, sizes)
        nulls = np.equal(cells, np.array(None)) & (field.null is not None)
        cells[nulls] = 0
        whole = field.dtype != "float64"
        types, kind = ({int}, "integers") if whole else ({int, float}, "numbers")
        self.require(set(map(type, cells.flat)) <= types, f"hold {kind}")
        try:
            array = cells.astype(field.dtype)
        except OverflowError as error:
            raise self.error(f"fit in {field.dtype}") from error
        self.require(_within(array, field), f"be {_range(field)}")
        return array if field.null is None else np.where(nulls, field.null, array)

    def _unpack(self, field: Field, sizes: dict[str, int]) -> Array:
        shape = tuple(length.of(int) for length in self["shape"].entries())
        self._match(shape, field, sizes)
        text, dtype = self["base64"].of(str), np.dtype(field.dtype)
        try:
            raw = base64.b64decode(text, validate=True)
        except ValueError as error:
            raise self.error("be in base64") from error
        self.require(len(raw) == prod(shape) * dtype.itemsize, f"fill shape {shape}")
        array = np.frombuffer(raw, dtype.newbyteorder("<")).reshape(shape).astype(dtype)
        self.require(_within(array, field), f"be {_range(field)}")
        return array

    def _match(
        self, shape: tuple[int, ...], field: Field, sizes: dict[str, int]
    ) -> None:
        axes = field.axes.split()
        for axis, length in zip(axes, shape, strict=False):
            if length > 0:
                sizes.setdefault(axis, length)
        wanted = ", ".join(f"{axis}={sizes.get(axis, '1 or more')}" for axis in axes)
        expected = tuple(map(sizes.get, axes))
        self.require(shape == expected, f"have shape ({wanted}), not {shape}")
