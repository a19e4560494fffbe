"""What the user knows of the columns: their effects' signs, and which may interact."""

from typing import NamedTuple

import numpy as np

from ..._model.encoding import Encoding
from ..._utils.arrays import Array


class Constraints(NamedTuple):
    """Constraints on some columns, each of which reads the input column `source`.

    A term that may use a column with a sign is a rising one: its curve never falls, and
    its weights on such columns have their signs. The sum of such terms is monotone.
    """

    signs: Array  # (columns,), 1 or -1 for a monotone effect, and else 0
    source: Array
    most: int | None = None  # the most input columns in a term
    sets: Array | None = None  # (sets, input columns), a mask: a term keeps to one set

    def on(self, encoding: Encoding) -> "Constraints":
        """Restate constraints on input columns for the encoded ones."""
        signs = self.signs[encoding.source] * encoding.mask(encoding.numbers)
        return self._replace(signs=signs, source=encoding.source)

    def take(self, columns: Array) -> "Constraints":
        """Return the constraints on some of the columns."""
        return self._replace(signs=self.signs[columns], source=self.source[columns])

    def companions(self, sizes: Array) -> Array:
        """Return masks of the columns that may interact and hold most of `sizes`."""
        totals = np.zeros((self.source.max() + 1, len(sizes)))
        np.add.at(totals, self.source, sizes.T)
        if self.sets is not None:
            best = (self.sets[:, : len(totals)] @ totals).argmax(axis=0)
            return self.sets[best][:, self.source]
        places = np.argsort(np.argsort(-totals, axis=0, kind="stable"), axis=0)
        return (places < (self.most or np.inf)).T[:, self.source]

    def allowed(self, directions: Array) -> Array:
        """Return the nearest directions that terms may have. Each gives up to three."""
        both = np.vstack([directions, -directions])
        signed = both * (both * self.signs >= 0)
        rising = signed[(signed * self.signs).any(axis=1)]
        directions = np.vstack([directions * (self.signs == 0), rising])
        return directions * self.companions(directions**2)

    def columns_of(self, direction: Array) -> Array:
        """Return the mask of the columns that a term with an allowed direction may use."""
        mask = self.companions(direction[None] ** 2)[0]
        return mask & ((direction * self.signs).any() | (self.signs == 0))
