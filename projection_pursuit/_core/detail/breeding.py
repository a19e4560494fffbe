"""From the gains of directions to new ones, by mutation of those that gained most."""

import numpy as np

from ..._utils.arrays import Array
from ..rows.constraints import Constraints

#: Directions are bred so many at a time.
GENERATION = 32
#: A fresh direction has up to FRESH_COLUMNS columns, and a bred one twice as many.
FRESH_COLUMNS = 4
#: The share of directions, and of the choices of a column, that is left to chance.
EXPLORATION = 0.2


class Breeder:
    """Proposes generations of directions, and learns from their gains."""

    def __init__(
        self, n_columns: int, constraints: Constraints | None, rng: np.random.Generator
    ) -> None:
        self.constraints, self.rng = constraints, rng
        self.signs = constraints.signs if constraints else np.zeros(n_columns)
        self.merits, self.tries = np.ones((2, n_columns))
        self.parents, self.gains = self._fresh()[0], np.zeros(GENERATION)

    def propose(self) -> Array:
        """Return directions (GENERATION, columns) that keep the constraints."""
        rng, each, (fresh, added) = self.rng, np.arange(GENERATION), self._fresh()
        rivals = rng.integers(len(self.gains), size=(GENERATION, GENERATION // 4))
        bred = self.parents[rivals[each, self.gains[rivals].argmax(axis=1)]]
        used = bred != 0
        counts, (change, size, origin) = used.sum(axis=1), rng.random((3, GENERATION))
        # Half of the children gain a column, a quarter lose one, and all are jittered.
        dropped = (rng.random(bred.shape) * used).argmax(axis=1)
        used[each, added] |= (change < 0.5) & (counts < 2 * FRESH_COLUMNS)
        size = np.exp(-2 * size) * np.sqrt(np.vecdot(bred, bred) / counts)
        bred[used] += size.repeat(used.sum(axis=1)) * rng.standard_normal(used.sum())
        bred[each, dropped] *= (4 * change < 3) | (counts == 1)
        directions = np.where(origin[:, None] < EXPLORATION, fresh, bred)
        if self.constraints:
            directions[directions * self.signs < 0] *= -1
            directions *= self.constraints.companions(directions**2)
        return directions

    def learn(self, directions: Array, gains: Array) -> None:
        """Let a generation join the parents, and credit the columns that it used."""
        gains, used = gains / (gains.mean() + 1e-300), directions != 0
        memory = np.exp((uses := used.sum(axis=0)) / -GENERATION)
        self.merits = memory * self.merits + gains @ used
        self.tries = memory * self.tries + uses
        self.parents = np.concatenate([self.parents[-2 * GENERATION :], directions])
        self.gains = np.concatenate([self.gains[-2 * GENERATION :], gains])

    def _fresh(self) -> tuple[Array, Array]:
        """Return random directions, and one column of each, drawn by their merits."""
        rng, chances = self.rng, (self.merits / self.tries) ** 2
        chances = np.cumsum(chances + EXPLORATION * chances.mean())
        draws = rng.random((FRESH_COLUMNS, GENERATION))
        columns = chances.searchsorted(draws * chances[-1])
        last = rng.integers(FRESH_COLUMNS, size=GENERATION)
        counted = np.arange(FRESH_COLUMNS)[:, None] <= last
        directions = np.zeros((GENERATION, len(chances)))
        weights = rng.normal(size=counted.sum())
        directions[counted.nonzero()[1], columns[counted]] = weights
        return directions, columns[0]
