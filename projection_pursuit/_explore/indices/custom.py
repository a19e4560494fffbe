"""A user's function as an index."""

from collections.abc import Callable

import numpy as np

from ..._utils.arrays import Array
from ..sample import Sample
from .base import Index, orthonormal
from .moments import Negentropy

#: The step of the forward differences, along unit directions.
STEP = 1e-7


class Custom(Index):
    """A function of one standardised projection, differentiated numerically."""

    even = False
    guide = Negentropy()

    def __init__(self, function: Callable[[Array], float]) -> None:
        self.function = function

    def values(self, views: Array, sample: Sample) -> Array:
        """Score `views`, holding one projection at a time."""
        frames = orthonormal(views, sample)[0]
        return np.array([self._score(frame[0] @ sample.Z) for frame in frames])

    def values_and_gradients(self, views: Array, sample: Sample) -> tuple[Array, Array]:
        """Score `views`, and differentiate the scores by them."""
        values = self.values(views, sample)
        steps = STEP * np.eye(views.shape[1])
        moved = np.array([self.values(row + steps, sample) for row in views])
        return values, (moved - values[:, None]) / STEP

    def _score(self, z: Array) -> float:
        result = self.function(z)
        value = np.asarray(result)
        if value.size != 1 or value.dtype.kind not in "fiub":
            got = f"an array of shape {value.shape}" if value.size > 1 else repr(result)
            raise ValueError(f"The index callable must return one number, got {got}.")
        if not np.isfinite(value):
            raise ValueError(
                f"The index callable returned {value.item()}. It must return a finite "
                "number, never NaN or infinity, for every projection."
            )
        return float(value.item())
