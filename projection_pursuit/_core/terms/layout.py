"""What each term is free to fit: its basis, with its knots, and its columns."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise, starmap
from typing import NamedTuple

import numpy as np

from ..._utils.arrays import Array
from .smoothers import Smoother


class Unknowns(NamedTuple):
    """The parameters that one step moves."""

    active: slice  # of the terms
    free: Array  # (active terms, parameters), a mask
    ends: Array  # (active terms, 3), where the curve and the weights begin and end


class Layout:
    """The terms' `smoothers`, and the mask `columns` (terms, columns) that they may use.

    A term's parameters are a row: its curve's coefficients, padded to `size`, and its
    direction's weights. Those that are not `free` stay as they are.
    """

    def __init__(self, smoothers: Sequence[Smoother], columns: Array) -> None:
        self.smoothers, self.columns = tuple(smoothers), columns
        stacked = _stacked(self.smoothers)
        self.offsets, self.owners, self.basis, self.roughness, coefficients = stacked
        self.size, self.powers = self.basis.shape[2], tuple(range(self.basis.shape[1]))
        self.free = np.concatenate([coefficients, columns], axis=1)

    def unknowns(self, active: slice, *, turn: bool = True) -> Unknowns:
        """Return the free parameters of some terms, with directions if they `turn`."""
        free = self.free[active].copy()
        free[:, self.size :] &= turn
        counts = np.add.reduceat(free, [0, self.size], 1, np.int64)
        stops = counts.cumsum().reshape(counts.shape)
        ends = np.concatenate([stops[:, :1] - counts[:, :1], stops], axis=1)
        return Unknowns(active, free, ends)

    def batches(self, n_params: int) -> list[slice]:
        """Split the terms evenly into runs of about `n_params` parameters at most."""
        n_terms = len(self.columns)
        count = -(-n_terms // max(1, n_params * n_terms // int(self.free.sum() or 1)))
        ends = [b * n_terms // max(count, 1) for b in range(count + 1)]
        return list(starmap(slice, pairwise(ends)))

    def pad(self, array: Array, size: int) -> Array:
        """Copy rows shaped as the parameters, with room for `size` coefficients."""
        width = array.shape[1] + size - self.size
        padded = np.zeros((len(array), width, *array.shape[2:]))
        kept = min(size, self.size)
        padded[:, :kept], padded[:, size:] = array[:, :kept], array[:, self.size :]
        return padded


@lru_cache
def _stacked(smoothers: tuple[Smoother, ...]) -> tuple[Array, ...]:
    """Return offsets, each piece's term, the padded basis and roughness, and their mask."""
    offsets = np.cumsum([0, *(s.n_segments for s in smoothers)], dtype=np.int64)
    sizes = np.array([s.size for s in smoothers], dtype=int)
    order = max((s.degree + 1 for s in smoothers), default=4)
    basis = np.zeros((offsets[-1], order, sizes.max(initial=3)))
    for first, last, smoother in zip(offsets, offsets[1:], smoothers, strict=False):
        basis[first:last, :, : smoother.size] = smoother.pieces
    owners = np.arange(len(sizes)).repeat(np.diff(offsets))
    real = (numbers := np.arange(basis.shape[2])) < sizes[:, None]
    # A basis function's roughness is the cube of its number of bends.
    return offsets, owners, basis, (numbers - 1).clip(0) ** 3.0 * real, real
