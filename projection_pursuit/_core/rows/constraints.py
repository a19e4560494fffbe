"""What the user knows of the columns: their effects' signs, and which may interact."""

from typing import NamedTuple

import numpy as np

from ..._model.encoding import NUMBER, Encoding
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

    @property
    def separates(self) -> bool:
        """Whether any columns must not interact."""
        return self.most is not None or self.sets is not None

    def on(self, encoding: Encoding, columns: Array | slice) -> "Constraints":
        """Restate constraints on input columns for some encoded `columns`."""
        source, numbers = encoding.source[columns], encoding.kind[columns] == NUMBER
        return self._replace(signs=self.signs[source] * numbers, source=source)

    def rising(self, columns: Array) -> Array:
        """Return which terms must rise, given masks (terms, columns) of what they use."""
        return (columns & (self.signs != 0)).any(axis=-1)

    def companions(self, sizes: Array) -> Array:
        """Return masks of the columns that may interact and hold most of `sizes`."""
        if not self.separates:
            return np.ones(sizes.shape, dtype=bool)
        totals = np.zeros((self.source.max() + 1, len(sizes)))
        np.add.at(totals, self.source, sizes.T)
        if self.sets is not None:
            return self.sets[(self.sets[:, : len(totals)] @ totals).argmax(axis=0)][
                :, self.source
            ]
        places = np.argsort(np.argsort(-totals, axis=0, kind="stable"), axis=0)
        return (places < (self.most or 0)).T[:, self.source]

    def allowed(self, directions: Array) -> Array:
        """Return the nearest directions that terms may have. Each gives up to three."""
        if self.signs.any():
            both = np.vstack([directions, -directions])
            signed = both * (both * self.signs >= 0)
            directions = np.vstack(
                [directions * (self.signs == 0), signed[self.rising(signed != 0)]]
            )
        return directions * self.companions(directions**2)

    def columns_of(self, direction: Array) -> Array:
        """Return the mask of the columns that a term with an allowed direction may use."""
        mask = self.companions(direction[None] ** 2)[0]
        return mask if self.rising(direction != 0) else mask & (self.signs == 0)
