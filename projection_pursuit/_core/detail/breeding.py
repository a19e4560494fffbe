"""From the gains of directions to new ones, by mutation of those that gained most."""

import numpy as np

from ..._utils.arrays import Array
from ..._utils.jit import kernel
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
        self.parents, self.gains = np.empty((0, n_columns)), np.empty(0)

    def propose(self) -> Array:
        """Return directions (GENERATION, columns) that keep the constraints."""
        chances = (self.merits / self.tries) ** 2
        chances = np.cumsum(chances + EXPLORATION * chances.sum() / len(chances))
        uniform = self.rng.random((GENERATION, 4, FRESH_COLUMNS))
        columns = chances.searchsorted(uniform[:, 0] * chances[-1])
        normal = self.rng.standard_normal((GENERATION, 2 * FRESH_COLUMNS))
        directions = np.zeros((GENERATION, len(chances)))
        fresh = (uniform[:, 1, 0] < EXPLORATION) | (not len(self.parents))
        draws = fresh, columns, uniform[:, 1:], normal
        _mutate(self.parents, self.gains, draws, directions)
        if self.constraints:
            directions[directions * self.signs < 0] *= -1
            directions *= self.constraints.companions(directions**2)
        return directions

    def learn(self, directions: Array, gains: Array) -> None:
        """Let a generation join the parents, and credit the columns that it used."""
        gains, used = gains / (gains.sum() / GENERATION + 1e-300), directions != 0
        memory = np.exp((uses := used.sum(axis=0)) / -GENERATION)
        self.merits = memory * self.merits + gains @ used
        self.tries = memory * self.tries + uses
        self.parents = np.concatenate([self.parents[-2 * GENERATION :], directions])
        self.gains = np.concatenate([self.gains[-2 * GENERATION :], gains])


@kernel
def _mutate(parents: Array, gains: Array, draws: tuple, out: Array) -> None:
    """Write fresh directions, and children of the parents that win a tournament."""
    for g, child in enumerate(out):
        columns, uniform, normal = draws[1][g], draws[2][g], draws[3][g]
        _, change, size, dropped = uniform[0]
        if draws[0][g]:
            for a in range(1 + int(change * FRESH_COLUMNS)):
                child[columns[a]] = normal[a]
            continue
        best, square = int(uniform[1, 0] * len(gains)), 0.0
        for a in range(2 * FRESH_COLUMNS):
            rival = int(uniform[1 + a % 2, a // 2] * len(gains))
            best = rival if gains[rival] > gains[best] else best
        used = np.nonzero(parents[best])[0]
        for k in used:
            square += parents[best, k] ** 2 / len(used)
        # Half of the children gain a column, a quarter lose one, and all are jittered.
        size, room = np.exp(-2 * size) * np.sqrt(square), len(used) < len(normal)
        child[columns[0]] = size * normal[-1] * (change < 0.5 and room)
        for a, k in enumerate(used):
            lost = 4 * change > 3 and len(used) > 1 and a == int(dropped * len(used))
            child[k] = (parents[best, k] + size * normal[a]) * (not lost)
