"""What each term is free to fit: its basis, with its knots, and its columns."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise, starmap
from typing import NamedTuple

import numpy as np

from ..._utils.arrays import Array
from .smoothers import Smoother


class Unknowns(NamedTuple):
    """The parameters that one step moves: the intercepts, then these of each term."""

    active: slice  # of the terms
    free: Array  # (active terms, parameters), a mask
    ends: Array  # (active terms, 4), where curve, loadings and weights begin and end


class Layout:
    """The terms' `smoothers`, and the mask `columns` (terms, columns) that they may use.

    A term's parameters are a row: its curve's coefficients, padded to `size`, its loadings
    on the outputs, and its direction's weights. Those that are not `free` stay as they are.
    """

    def __init__(
        self, smoothers: Sequence[Smoother], columns: Array, n_outputs: int
    ) -> None:
        self.smoothers, self.columns = tuple(smoothers), columns
        self.n_outputs = n_outputs
        stacked = _stacked(self.smoothers)
        self.offsets, self.owners, self.basis, self.roughness, coefficients = stacked
        self.size, self.powers = self.basis.shape[2], tuple(range(self.basis.shape[1]))
        self.first_weight = self.size + n_outputs
        loadings = np.full((len(columns), n_outputs), n_outputs > 1)  # A lone one is 1.
        self.free = np.concatenate([coefficients, loadings, columns], axis=1)
        self._unknowns: dict[tuple[int, int, bool], Unknowns] = {}

    def unknowns(self, active: slice, *, turn: bool = True) -> Unknowns:
        """Return the free parameters of some terms, with directions if they `turn`."""
        key = active.start, active.stop, turn
        if key not in self._unknowns:
            free = self.free[active].copy()
            free[:, self.first_weight :] &= turn
            starts = [0, self.size, self.first_weight]
            counts = np.add.reduceat(free, starts, 1, np.int64)
            stops = self.n_outputs + counts.cumsum().reshape(counts.shape)
            ends = np.concatenate([stops[:, :1] - counts[:, :1], stops], axis=1)
            self._unknowns[key] = Unknowns(active, free, ends)
        return self._unknowns[key]

    def batches(self, n_params: int) -> list[slice]:
        """Split the terms evenly into runs of about `n_params` parameters at most."""
        n_terms = len(self.columns)
        count = -(-n_terms // max(1, n_params * n_terms // int(self.free.sum())))
        ends = (b * n_terms // count for b in range(count + 1))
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
    basis = np.zeros((offsets[-1], order, sizes.max(initial=1)))
    for first, last, smoother in zip(offsets, offsets[1:], smoothers, strict=False):
        basis[first:last, :, : smoother.size] = smoother.pieces.transpose(1, 2, 0)
    bends = np.arange(basis.shape[2])
    owners = np.arange(len(sizes)).repeat(np.diff(offsets))
    # A basis function's roughness is the cube of its number of bends.
    real = bends < sizes[:, None]
    return offsets, owners, basis, bends**3.0 * real, real
