"""The encoded columns that read a cell as the index of a category: levels and scores.

They have no value for a cell that is no such index.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ..._utils.arrays import Array
from ..._utils.fields import Field, Node
from ..._utils.jit import kernel
from ..plan import Lookup, cast
from ..times import Times
from .base import Arrays, Categories, Kind, Units


@dataclass(frozen=True)
class Levels(Kind):
    """1 if the slot of the cell's category is this encoded column, and 0 if not."""

    slots: Array  # for each category of each input column; -1 is no encoded column
    offsets: Array  # (input columns + 1,), where each one's slots begin

    FIELDS = Kind.FIELDS | {"slots": Field("categories", "int64")}

    def encode(self, raw: Array, units: Units, blank: float, out: Array) -> None:
        arrays = self.place, self.source, self.slots, self.offsets
        _encode(raw, arrays, True, units, blank, out)

    def slots_of(self, k: int) -> Array:
        """Return the slot of each category of input column k."""
        return self.slots[self.offsets[k] : self.offsets[k + 1]]

    def sizes(self, k: int) -> Array:
        """Count, for each category of input column k, those that share its slot."""
        slots = self.slots_of(k) + 1
        return np.bincount(slots)[slots]

    def suffixes(self, categories: Categories, times: Times) -> list[str]:
        found = []
        for e, k in zip(self.place, self.source, strict=True):
            members, names = np.flatnonzero(self.slots_of(k) == e), categories[k] or ()
            found.append(f"={names[members[0]]}" if len(members) == 1 else "=(rare)")
        return found

    def plan(self, kept: Array) -> tuple[Lookup | None, dict[int, Array]]:
        """Return each category's row of effects, and by input column the rows' slots."""
        slots, rows, n_rows = dict[int, Array](), [], 0
        for k in np.unique(self.source[kept]).tolist():
            slots[k], row = np.unique(self.slots_of(k), return_inverse=True)
            rows.append(n_rows + row)
            n_rows += len(slots[k])
        return Lookup.of(np.array(list(slots)), rows) if rows else None, slots

    @classmethod
    def _read(cls, node: Node, source: Array, n_categories: Array) -> Self:
        node["source"].require(n_categories[source], "be columns with categories")
        offsets = np.append(0, n_categories.cumsum())
        sizes = {"count": len(source), "categories": int(offsets[-1])}
        levels = cls(**node.arrays(cls.FIELDS, sizes), offsets=offsets)
        owners = dict(zip(levels.place.tolist(), source.tolist(), strict=True))
        columns = np.arange(len(n_categories)).repeat(n_categories)
        found = np.array([owners.get(e, -1) for e in levels.slots.tolist()])
        node["slots"].require(
            (levels.slots == -1) | (found == columns),
            "be -1 or a level of the category's own column",
        )
        return levels


@dataclass(frozen=True)
class Scores(Kind):
    """The entry of the cell's category in this column's run of `values`."""

    values: Array
    offsets: Array  # (count + 1,), where each run begins

    FIELDS = Kind.FIELDS | {"values": Field("level_scores")}

    def encode(self, raw: Array, units: Units, blank: float, out: Array) -> None:
        arrays = self.place, self.source, self.values, self.offsets
        _encode(raw, arrays, False, units, blank, out)

    def run(self, i: int) -> Array:
        """Return the values of column i of this kind."""
        return self.values[self.offsets[i] : self.offsets[i + 1]]

    def is_rank(self, i: int) -> bool:
        """Say whether column i of this kind holds the ranks of an ordered category."""
        return np.array_equal(np.sort(self.run(i)), np.arange(len(self.run(i))))

    def suffixes(self, categories: Categories, times: Times) -> list[str]:
        ranked = map(self.is_rank, range(len(self.place)))
        found = ["=(rank)" if is_rank else "=(level)" for is_rank in ranked]
        # Stored models of formats 1 and 2 may hold learnt scores.
        learnt = np.flatnonzero([(self.run(i) % 1).any() for i in range(len(found))])
        for k in np.unique(self.source[learnt]):
            siblings = learnt[self.source[learnt] == k]
            for number, i in enumerate(siblings, 1):
                found[i] = f"=(score {number})" if len(siblings) > 1 else "=(score)"
        return found

    def plan(
        self, kept: Array, mean: Array, centre: Array, dtype: np.dtype
    ) -> tuple[Lookup, Array]:
        """Return the table of the `kept` columns, and the means of its cells."""
        tables = [cast(self.run(i) - m, dtype) for i, m in zip(kept, mean, strict=True)]
        return Lookup.of(self.source[kept], tables), np.zeros(len(kept))

    @classmethod
    def _read(cls, node: Node, source: Array, n_categories: Array) -> Self:
        node["source"].require(n_categories[source], "be columns with categories")
        offsets = np.append(0, n_categories[source].cumsum())
        sizes = {"count": len(source), "level_scores": int(offsets[-1])}
        return cls(**node.arrays(cls.FIELDS, sizes), offsets=offsets)


@kernel
def _encode(
    raw: Array, arrays: Arrays, levels: bool, units: Units, blank: float, out: Array
) -> None:
    place, source, entries, offsets = arrays
    for a, e in enumerate(place):
        cells, row, mean, scale = raw[source[a]], out[e], units[0][e], units[1][e]
        owner = source[a] if levels else a  # A column's levels share one run.
        run = entries[offsets[owner] : offsets[owner + 1]]
        for i in range(len(cells)):
            if 0 <= cells[i] < len(run):
                entry = run[int(cells[i])]
                row[i] = ((entry == e if levels else entry) - mean) / scale
            else:
                row[i] = blank
