"""The fitted map from a table of numbers to encoded columns, as plain data."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from .._utils.arrays import Array
from .._utils.fields import OF_X, Field, Node, write_arrays
from .kinds.base import Categories, Kind
from .kinds.categorical import Levels, Scores
from .kinds.fenced import MissingFlags, Numbers, Waves
from .times import Times

AnyKind = Numbers | Waves | MissingFlags | Scores | Levels
KINDS: dict[str, Any] = {
    "numbers": Numbers,
    "waves": Waves,
    "missing": MissingFlags,
    "scores": Scores,
    "levels": Levels,
}
FIELDS = {
    "mean": Field("encoded", most=OF_X),
    "scale": Field("encoded", null=np.inf, most=OF_X),
}


@dataclass(frozen=True)
class Encoding:
    """The steps from raw cells to encoded ones.

    A raw cell is a number, the seconds of a time, the index of a category, or NaN for a
    missing value. Each encoded column is of one of the `kinds`, which gives it a value or
    none. The result is `(value - mean) / scale`, or 0 without a value.
    """

    numbers: Numbers
    waves: Waves
    missing: MissingFlags
    scores: Scores
    levels: Levels
    mean: Array  # (encoded columns,)
    scale: Array  # (encoded columns,), infinite for a constant
    source: Array = field(init=False)  # the input column that each one reads

    def __post_init__(self) -> None:
        source = np.empty(len(self.mean), np.int64)
        for kind in self.kinds:
            source[kind.place] = kind.source
        object.__setattr__(self, "source", source)

    @property
    def kinds(self) -> tuple[Numbers, Waves, MissingFlags, Scores, Levels]:
        """The columns of each kind. Exports read all but the last as cells."""
        return self.numbers, self.waves, self.missing, self.scores, self.levels

    @property
    def n_categories(self) -> Array:
        """The number of categories of each input column."""
        return np.diff(self.levels.offsets)

    def mask(self, *kinds: Kind) -> Array:
        """Return the mask of the encoded columns of these kinds."""
        mask = np.zeros(len(self.mean), bool)
        mask[np.concatenate([kind.place for kind in kinds])] = True
        return mask

    def locate(self, e: int) -> tuple[AnyKind, int]:
        """Return the kind of encoded column e, and its number among that kind."""
        kind = next(kind for kind in self.kinds if e in kind.place)
        return kind, int(np.argmax(kind.place == e))

    def encode(self, raw: Array, blank: float = 0.0) -> Array:
        """Encode raw cells (input columns, rows), with `blank` where there is no value."""
        raw = np.asarray(raw, dtype=float)
        out = np.empty((len(self.mean), raw.shape[1]))
        for kind in self.kinds:
            if len(kind.place):
                kind.encode(raw, (self.mean, self.scale), blank, out)
        return out

    def derivatives(self, raw: Array) -> Array:
        """Return the derivative of each encoded cell in its raw cell."""
        slopes = np.empty((len(self.mean), raw.shape[1]))
        for kind in self.kinds:
            if len(kind.place):
                slopes[kind.place] = kind.derivatives(raw[kind.source])
        return slopes / self.scale[:, None]

    def names(
        self, inputs: Sequence[str], categories: Categories, times: Times
    ) -> Array:
        """Name the encoded columns, given the names of the input columns."""
        names = np.array(inputs, dtype=object)[self.source]
        for kind in self.kinds:
            names[kind.place] += np.array(kind.suffixes(categories, times), object)
        return names

    def groups(self) -> Array:
        """Number each encoded column's group: its cycle, or the rest of its input."""
        pairs = self.source.astype(complex)  # These sort far sooner than rows of two.
        pairs.imag[self.waves.place] = self.waves.period
        return np.unique(pairs, return_inverse=True)[1]

    def level_sets(self) -> list[Array]:
        """Return the varying levels of each input column that has more than one."""
        place = self.levels.place[np.isfinite(self.scale[self.levels.place])]
        columns = np.flatnonzero(np.bincount(self.source[place]) > 1)
        return [place[self.source[place] == k] for k in columns]

    def between_levels(self, changes: Array) -> Array:
        """Strip `changes` of weights (terms, columns, k) of what all levels have in common.

        That part moves no projection, and would pass for doubt about every level.
        """
        changes = changes.copy()
        for levels in self.level_sets():
            scales = self.scale[levels, None]
            common = np.mean(changes[:, levels] / scales, axis=1, keepdims=True)
            changes[:, levels] -= scales * common
        return changes

    def variances(self, directions: Array) -> Array:
        """Return the variance of each input column's part in each projection."""
        starts = np.searchsorted(self.source, np.arange(len(self.n_categories)))
        # A column's levels exclude each other, and so are negatively correlated.
        shares = np.where(self.mask(self.levels), self.mean, 0.0).clip(0, 1 - 1e-12)
        roots = np.sqrt(shares / (1 - shares))
        squares = np.add.reduceat(directions**2 * (1 + roots**2), starts, axis=1)
        sums = np.add.reduceat(directions * roots, starts, axis=1)
        return np.maximum(squares - sums**2, 0)

    def write(self) -> dict[str, Any]:
        """Return the encoding in JSON's own types."""
        kinds = {k: write_arrays(getattr(self, k), v.FIELDS) for k, v in KINDS.items()}
        return kinds | write_arrays(self, FIELDS)

    @classmethod
    def read(cls, node: Node, categories: Categories, sizes: dict[str, int]) -> Self:
        """Undo `write`, and check it."""
        counts = np.array([len(levels or ()) for levels in categories], dtype=np.int64)
        units = node.arrays(FIELDS, sizes)
        kinds = {key: kind.read(node[key], counts) for key, kind in KINDS.items()}
        places = np.sort(np.concatenate([kind.place for kind in kinds.values()]))
        node.require(
            np.array_equal(places, np.arange(sizes["encoded"])),
            "have each encoded column in one place",
        )
        encoding = cls(**kinds, **units)
        node.require(
            len(set(encoding.source)) == len(counts)
            and all(np.diff(encoding.source) >= 0),
            "go through the input columns in order",
        )
        node["scale"].require(encoding.scale > 0, "be positive")
        return encoding
