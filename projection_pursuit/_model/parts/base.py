"""What every part of a model does."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, ClassVar, Self

import numpy as np

from ..._utils.arrays import Array
from ..._utils.fields import Node
from ..encoding import Encoding
from ..reader import Reader

#: From some encoded columns, and cells (those columns, points) for them, to the mean value
#: (outputs, points), but for a constant, and its errors' modes along a further axis. With
#: no columns there is one point, and no constant is left out.
Dependence = Callable[[Array, Array], tuple[Array, Array]]


class Part(ABC):
    """One summand of eta. X always holds encoded rows (columns, rows)."""

    KIND: ClassVar[str]  # its name in JSON

    @abstractmethod
    def value(self, X: Array) -> Array:
        """Return what it adds to eta (outputs, rows)."""

    @abstractmethod
    def add_reasons(self, X: Array, out: Array) -> None:
        """Split its change from the first row into `out` (outputs, columns, other rows)."""

    @abstractmethod
    def add_slopes(self, X: Array, out: Array) -> None:
        """Add its derivatives into `out` (outputs, columns, rows)."""

    @abstractmethod
    def value_std(self, X: Array) -> Array:
        """Return the deviation of its value, which broadcasts to (outputs, rows)."""

    @abstractmethod
    def dependence(self, X: Array) -> Dependence:
        """Return its partial dependence, as a mean over rows in a random order."""

    @abstractmethod
    def rescaled(self, gain: Array | float) -> Self:
        """Return the same part of `gain * eta`."""

    @abstractmethod
    def mark_inputs(self, encoding: Encoding, used: Array, centres: Array) -> None:
        """Mark the encoded columns that an export must read, and perhaps their centres."""

    @abstractmethod
    def plan(self, reader: Reader) -> Any:
        """Return its tables, for whose type the C and ONNX writers have an emitter."""

    @abstractmethod
    def write(self) -> dict[str, Any]:
        """Return it in JSON's own types."""

    @classmethod
    @abstractmethod
    def read(cls, node: Node, encoding: Encoding, sizes: dict[str, int]) -> Self:
        """Undo `write`. Kernels do not check indices, so this must check them all."""


def changes(values: Array) -> Array:
    """Return the changes from the first row to each of the others."""
    return values[:, 1:] - values[:, :1]


def ratio(rise: Array, run: Array) -> Array:
    """Return slopes, which are 0 without a run."""
    return rise / np.where(run, run, np.inf)
