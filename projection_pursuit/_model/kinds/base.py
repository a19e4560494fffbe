"""What every kind of encoded column does."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, Self

from ..._utils.arrays import Array
from ..._utils.fields import Field, Fields, Node
from ..times import Times

Category = str | float
#: For each input column its categories, or None if it holds numbers.
Categories = tuple[tuple[Category, ...] | None, ...]
#: The mean and the scale of every encoded column.
Units = tuple[Array, Array]
Arrays = tuple[Array, ...]
INDEX = Field("count", "int64")


@dataclass(frozen=True)
class Kind(ABC):
    """The encoded columns numbered `place`, which read the input columns `source`."""

    place: Array
    source: Array

    FIELDS: ClassVar[Fields] = {"place": INDEX, "source": INDEX}

    @abstractmethod
    def encode(self, raw: Array, units: Units, blank: float, out: Array) -> None:
        """Write `(value - mean) / scale` into `out`, or `blank` if there is no value."""

    def derivatives(self, cells: Array) -> Array | float:
        """Return the derivatives of the values in their raw `cells` (count, rows)."""
        return 0.0

    @abstractmethod
    def suffixes(self, categories: Categories, times: Times) -> list[str]:
        """Return what each column's name adds to that of its input column."""

    @classmethod
    def read(cls, node: Node, n_categories: Array) -> Self:
        """Read and check the FIELDS, given each input column's number of categories."""
        sizes = {"count": len(node["place"].entries())}
        source = node.arrays(Kind.FIELDS, sizes)["source"]
        known = (source >= 0) & (source < len(n_categories))
        node["source"].require(known, "be input columns")
        return cls._read(node, source, n_categories)

    @classmethod
    @abstractmethod
    def _read(cls, node: Node, source: Array, n_categories: Array) -> Self:
        """Go on with `read`, once the `source` is known to be valid."""
