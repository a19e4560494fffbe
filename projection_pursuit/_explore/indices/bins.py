"""Binned densities, in time linear in the rows.

Each row is shared among four bins of every axis by a cubic B-spline. That is a kernel
estimate with bandwidth `width / sqrt(3)`, smooth in the rows, so its gradient is exact.
"""

import numpy as np

from ..._utils.arrays import Array
from ..._utils.jit import kernel

#: With several axes, rows beyond this many standard deviations count as lying there,
#: since one outlier would otherwise call for a vast grid.
EDGE = 5.0


class Bins:
    """Projections (views, rows) or (views, axes, rows), on a grid centred at 0.

    `masses` is the share of all rows in each (view, class, cell), and `centres` are
    the middles of the bins along an axis.
    """

    def __init__(self, z: Array, width: float, labels: Array | None = None) -> None:
        self.z, self.width = z if z.ndim == 2 else z.clip(-EDGE, EDGE), width
        self.labels = np.zeros(z.shape[-1], np.intp) if labels is None else labels
        self.reach = int(max(self.z.max(), -self.z.min()) / width) + 3
        self.centres = width * np.arange(-self.reach, self.reach + 1)
        n_cells = len(self.centres) ** (1 if z.ndim == 2 else z.shape[1])
        self.masses = np.zeros((len(z), self.labels.max() + 1, n_cells))
        count = _count if z.ndim == 2 else _count_jointly
        count(self.z, 1 / width, self.reach, self.labels, self.masses)
        self.masses /= len(self.labels)

    def slopes(self, by_mass: Array) -> Array:
        """Turn derivatives by the masses into the rows times derivatives by the rows."""
        slopes = np.empty_like(self.z)
        differentiate = _slopes if self.z.ndim == 2 else _slopes_jointly
        differentiate(self.z, 1 / self.width, self.reach, self.labels, by_mass, slopes)
        return slopes


@kernel
def _locate(position: float) -> tuple[np.uint64, float]:
    """Return the first of the four bins, and the distance past the second."""
    below = int(position)
    return np.uint64(below - 1), position - below  # Unsigned indices need no wrapping.


@kernel
def _shares(t: float) -> tuple[float, float, float, float]:
    s = 1 - t
    return (
        s * s * s * (1 / 6),
        2 / 3 - t * t * (1 - t / 2),
        2 / 3 - s * s * (1 - s / 2),
        t * t * t * (1 / 6),
    )


@kernel
def _rises(t: float) -> tuple[float, float, float, float]:
    """Return the derivatives of the shares."""
    s = 1 - t
    return -s * s / 2, -t * (2 - 1.5 * t), s * (2 - 1.5 * s), t * t / 2


@kernel
def _count(z: Array, gain: float, reach: int, labels: Array, counts: Array) -> None:
    for j in range(len(z)):
        for i in range(z.shape[1]):
            first, t = _locate(z[j, i] * gain + reach)
            shares, c = _shares(t), np.uint64(labels[i])
            for b in range(4):
                counts[j, c, first + np.uint64(b)] += shares[b]


@kernel
def _slopes(
    z: Array, gain: float, reach: int, labels: Array, by_mass: Array, slopes: Array
) -> None:
    for j in range(len(z)):
        for i in range(z.shape[1]):
            first, t = _locate(z[j, i] * gain + reach)
            rises, c, slope = _rises(t), np.uint64(labels[i]), 0.0
            for b in range(4):
                slope += by_mass[j, c, first + np.uint64(b)] * rises[b]
            slopes[j, i] = gain * slope


@kernel
def _stencil(
    point: Array, gain: float, reach: int, along: int, cells: Array, weights: Array
) -> None:
    """Fill in a point's cells, and its shares or their derivatives `along` an axis."""
    cells[0], weights[0], size = 0, 1.0, 1
    for axis in range(len(point)):
        first, t = _locate(point[axis] * gain + reach)
        factors = _rises(t) if axis == along else _shares(t)
        for b in range(3, -1, -1):
            for k in range(size):
                cells[b * size + k] = cells[k] * (2 * reach + 1) + np.intp(first) + b
                weights[b * size + k] = weights[k] * factors[b]
        size *= 4


@kernel
def _count_jointly(
    z: Array, gain: float, reach: int, labels: Array, counts: Array
) -> None:
    cells, weights = np.empty(4 ** z.shape[1], np.intp), np.empty(4 ** z.shape[1])
    for j in range(len(z)):
        for i in range(z.shape[2]):
            _stencil(z[j, :, i], gain, reach, -1, cells, weights)
            for k in range(len(cells)):
                counts[j, labels[i], cells[k]] += weights[k]


@kernel
def _slopes_jointly(
    z: Array, gain: float, reach: int, labels: Array, by_mass: Array, slopes: Array
) -> None:
    cells, weights = np.empty(4 ** z.shape[1], np.intp), np.empty(4 ** z.shape[1])
    for j, axis, i in np.ndindex(z.shape):
        slopes[j, axis, i] = 0.0
        if abs(z[j, axis, i]) < EDGE:
            _stencil(z[j, :, i], gain, reach, axis, cells, weights)
            for k in range(len(cells)):
                rise = by_mass[j, labels[i], cells[k]]
                slopes[j, axis, i] += gain * weights[k] * rise
