"""The doubt beyond the posterior: about unseen levels and groups, and about shrinkage."""

from typing import NamedTuple, Self

import numpy as np

from .._utils.arrays import Array
from .._utils.fields import OF_Y, Field, Node

FIELDS = {
    "columns": Field("count", "int64"),
    "flags": Field("count", "int64"),
    "levels": Field("outputs count", most=OF_Y),
    "groups": Field("outputs", most=OF_Y),
}


class Doubt(NamedTuple):
    """The deviations of the effects of unseen `levels`, and of new `groups`.

    A level is unseen if its entry of `columns` is 0 in the encoded row, unless its entry
    of `flags` is positive there: a missing value with a flag has its own effect.
    """

    columns: Array  # (categorical columns,), encoded columns
    flags: Array  # encoded columns, or -1 for none
    levels: Array  # (outputs, categorical columns)
    groups: Array  # (outputs,)

    def std(self, X: Array) -> Array:
        """Return the deviation (outputs, rows) for encoded rows X."""
        flagged = (X[self.flags] > 0) & (self.flags >= 0)[:, None]
        unseen = (X[self.columns] == 0) & ~flagged
        unit = self.levels.max(initial=1e-300)  # In which squares cannot overflow.
        levels = unit * np.sqrt((self.levels / unit) ** 2 @ unseen)
        return np.hypot(levels, self.groups[:, None])

    def rescaled(self, gain: Array | float) -> Self:
        """Return the doubt about `gain * eta`."""
        levels = np.reshape(gain, (-1, 1)) * self.levels
        return self._replace(levels=levels, groups=gain * self.groups)

    @classmethod
    def read(cls, node: Node, sizes: dict[str, int]) -> Self:
        """Read and check the FIELDS."""
        sizes = sizes | {"count": len(node["columns"].entries())}
        doubt = cls(**node.arrays(FIELDS, sizes))
        for key, least in ("columns", 0), ("flags", -1):
            places = getattr(doubt, key)
            node[key].require(
                (places >= least) & (places < sizes["encoded"]), "be encoded columns"
            )
        node["levels"].require(doubt.levels >= 0, "not be negative")
        return doubt


class Slopes(NamedTuple):
    """A linear model of the residuals, which is not shrunk as the fit is.

    Its `weights` estimate the bias of the fit. Its errors, `modes` times an output's `std`,
    are what each column's slope would have if no column had been shrunk or dropped.
    """

    weights: Array  # (outputs, encoded columns)
    std: Array  # (outputs,)
    modes: Array  # (encoded columns, modes), float32

    def rescaled(self, gain: Array) -> Self:
        """Return the same for `gain * eta`."""
        return self._replace(weights=gain[:, None] * self.weights, std=gain * self.std)
