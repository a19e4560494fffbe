"""From an encoding to the tables by which C and ONNX read the columns that are used."""

from collections.abc import Callable

import numpy as np

from .._utils.arrays import Array
from .encoding import Encoding
from .plan import Inputs, Sums, cast, unless_zero


class Reader:
    """Reads the `used` columns of an encoding, and restates what is computed from them.

    A number that is not warped is measured from its entry of `centres`, or else its mean.

    Attributes
    ----------
    inputs : Inputs
    encoded : (cells,)
        The encoded column of each cell, which is `(cell - shift) / scale`.
    """

    def __init__(
        self,
        encoding: Encoding,
        used: Array,
        dtype: np.dtype,
        centres: Array | None = None,
    ) -> None:
        self.encoding, self.dtype = encoding, dtype
        used = used & np.isfinite(encoding.scale)
        centres = encoding.mean if centres is None else centres
        cells, self.encoded, self.shift = [], np.empty(0, int), np.empty(0)
        for kind in encoding.kinds[:-1]:
            kept = np.flatnonzero(used[kind.place])
            if len(e := kind.place[kept]):
                table, shift = kind.plan(kept, encoding.mean[e], centres[e], dtype)
                cells.append(table)
                self.encoded = np.append(self.encoded, e)
                self.shift = np.append(self.shift, shift)
        self.scale = encoding.scale[self.encoded]
        self._levels = encoding.levels.place[used[encoding.levels.place]]
        lookup, self._slots = encoding.levels.plan(used[encoding.levels.place])
        self.inputs = Inputs(cells, lookup)

    def as_cells(self, values: Array) -> Array:
        """Restate values (encoded columns, k) as those (cells, k) of the cells."""
        return values[self.encoded] * self.scale[:, None] + self.shift[:, None]

    def sums(self, weights: Array, bias: Array) -> Sums:
        """Restate `bias + encoded @ weights` in terms of what is read."""
        weight = weights[self.encoded] / self.scale[:, None]
        return self.with_effects(bias - self.shift @ weight, weight, weights)

    def with_effects(
        self,
        bias: Array,
        weight: Array,
        weights: Array,
        through: Callable[[int, Array], Array] = lambda e, values: values,
    ) -> Sums:
        """Join a sum of cells with that of the levels, which have some of the `weights`.

        The values of encoded column e pass `through` a function before they are weighed.
        """
        encoding, effects = self.encoding, []
        for k, slots in self._slots.items():
            effects.append(np.zeros((len(slots), len(bias))))
            for e in self._levels[encoding.source[self._levels] == k]:
                flags = ((slots == e) - encoding.mean[e]) / encoding.scale[e]
                unlisted = through(e, np.zeros(1))
                effects[-1] += np.outer(through(e, flags) - unlisted, weights[e])
                bias = bias + unlisted * weights[e]
        return Sums(
            cast(bias, self.dtype),
            unless_zero(weight, self.dtype),
            unless_zero(np.vstack(effects), self.dtype) if effects else None,
        )
