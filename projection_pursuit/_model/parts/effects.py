"""A random effect: a table of effects by level, or by date."""

from dataclasses import replace
from typing import Self

import numpy as np

from ..._utils.arrays import Array
from ..._utils.fields import OF_Y, Field
from .detail import Detail


class RandomEffect(Detail):
    """A detail with a single term, whose position is the rank of its one column.

    Its `std` is (outputs, points), and is interpolated as the curves are.
    """

    KIND = "random effect"
    FIELDS = Detail.FIELDS | {"std": Field("outputs points", packed=True, most=OF_Y)}

    @classmethod
    def of(cls, column: int, knots: Array | None, values: Array, std: Array) -> Self:
        """Tabulate `values` (outputs, points) at `knots`, or else at 0, 1, 2 and so on."""
        ranks = np.arange(values.shape[1], dtype=float)
        if knots is None:  # A power of two keeps every position exact in an export.
            knots = ranks = np.array([0.0, 2 ** len(ranks).bit_length()])
        return cls(
            columns=np.array([column]),
            knots=knots[None],
            ranks=ranks[None],
            reads=np.zeros((1, 1), np.int32),
            weights=np.ones((1, 1), np.float32),
            bias=np.zeros(1, np.float32),
            curves=values[None].astype(np.float32),
            gain=np.ones(len(values)),
            std=std,
        )

    def rescaled(self, gain: Array | float) -> Self:
        std = np.reshape(gain, (-1, 1)) * self.std
        return replace(self, gain=gain * self.gain, std=std)

    def value_std(self, X: Array) -> Array:
        positions, points = self._ranked(X)[0], np.arange(self.std.shape[1])
        return np.array([np.interp(positions, points, std) for std in self.std])

    def _modes(self, by_term: Array, points: Array) -> Array:
        count, read = points.shape[1], by_term.shape[2]
        return self.value_std(points)[..., None] * np.eye(count, count * read)
