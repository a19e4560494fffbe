"""A fitted model, as a sum of parts: from encoded rows X (columns, rows) to eta."""

from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np

from .._utils.arrays import Array
from .._utils.fields import OF_Y, Field, Node, write_arrays
from . import doubt
from .doubt import Doubt
from .encoding import Encoding
from .parts.base import Part
from .parts.detail import Detail
from .parts.effects import RandomEffect
from .parts.ridges import RidgeTerms

PARTS: dict[str, Any] = {part.KIND: part for part in (RidgeTerms, Detail, RandomEffect)}
FIELDS = {"intercept": Field("outputs", most=OF_Y)}


@dataclass(frozen=True)
class Model:
    """eta = intercept + the sum of the parts, of which the main terms come first."""

    intercept: Array  # (outputs,)
    parts: tuple[Part, ...]
    doubt: Doubt | None = None

    @property
    def main(self) -> RidgeTerms:
        """The main terms."""
        return cast(RidgeTerms, self.parts[0])

    def plus(self, *parts: Part) -> "Model":
        """Return the model with more parts."""
        return replace(self, parts=(*self.parts, *parts))

    def rescaled(self, shift: Array | float, gain: Array | float) -> "Model":
        """Return the model of `shift + gain * eta`."""
        parts = tuple(part.rescaled(gain) for part in self.parts)
        unseen = self.doubt and self.doubt.rescaled(gain)
        return Model(shift + gain * self.intercept, parts, unseen)

    def eta(self, X: Array) -> Array:
        """Predict (outputs, rows)."""
        values = (part.value(X) for part in reversed(self.parts))
        return sum(values, self.intercept[:, None])

    def eta_std(self, X: Array) -> Array:
        """Return the deviation of eta (outputs, rows), as if the parts were independent."""
        return np.hypot(*self.deviations(X))

    def deviations(self, X: Array) -> tuple[Array, Array]:
        """Split `eta_std` into that of the fixed parts, and that of all random effects."""
        fixed, random = np.zeros((2, len(self.intercept), X.shape[1]))
        for part in self.parts:
            total = random if isinstance(part, RandomEffect) else fixed
            np.hypot(total, part.value_std(X), out=total)
        return fixed, np.hypot(random, self.doubt.std(X)) if self.doubt else random

    def shares(self, X: Array) -> Array:
        """Split eta less the intercept into (outputs, main terms, rows).

        Any further parts together make one more term.
        """
        main = self.main.loadings.T[:, :, None] * self.main.term_values(X)
        rest = [part.value(X)[:, None] for part in self.parts[1:]]
        return np.hstack([main, sum(rest)]) if rest else main

    def reasons(self, X: Array, base: Array) -> Array:
        """Split eta(X) - eta(base) into (outputs, columns, rows). `base` is (columns, 1).

        A ridge term changes by its secant times the change of its projection, which is a
        sum over columns. These are the Aumann-Shapley values of the straight path.
        """
        out, X = np.zeros((len(self.intercept), *X.shape)), np.hstack([base, X])
        for part in self.parts:
            part.add_reasons(X, out)
        return out

    def slopes(self, X: Array) -> Array:
        """Return the derivatives of eta (outputs, columns, rows)."""
        out = np.zeros((len(self.intercept), *X.shape))
        for part in self.parts:
            part.add_slopes(X, out)
        return out

    def write(self) -> dict[str, Any]:
        """Return the model in JSON's own types."""
        parts = [{"kind": part.KIND} | part.write() for part in self.parts]
        unseen = self.doubt and write_arrays(self.doubt, doubt.FIELDS)
        return write_arrays(self, FIELDS) | {"parts": parts, "doubt": unseen}

    @classmethod
    def read(cls, node: Node, encoding: Encoding, sizes: dict[str, int]) -> "Model":
        """Undo `write`, and check it. Parts share only the axes that `sizes` has."""
        intercept = node.arrays(FIELDS, sizes)["intercept"]
        parts = tuple(
            PARTS[part["kind"].option(*PARTS)].read(part, encoding, dict(sizes))
            for part in node["parts"].entries()
        )
        node["parts"].require(
            len(parts) and isinstance(parts[0], RidgeTerms), "begin with ridge terms"
        )
        if node["doubt"].value is None:
            return cls(intercept, parts)
        return cls(intercept, parts, Doubt.read(node["doubt"], sizes))
