"""The default index, of how well a view splits the rows into groups."""

import numpy as np

from ..._utils.arrays import Array
from ..._utils.jit import kernel
from ..sample import Sample
from .base import Scores, eigenvectors, orthonormal
from .bins import Bins
from .moments import Holes

#: The least share of the rows that counts as a group.
SMALLEST = 0.03


class Clusters(Holes):
    """Otsu's share of the variance that lies between the two sides of the best cut.

    After the first direction, the cut may instead be of the rows on one side of the
    first cut. Several axes have no one cut, and take the holes index. Either form is
    discounted for leaning on discrete columns. It then gains for keeping neighbours
    together, which shows many groups at once, and for explaining the table's variance.
    """

    #: Bin width in standard deviations.
    WIDTH = 0.2
    #: The search gains about this times `sqrt(dimensions / rows)` in noise. So a side is
    #: charged for having fewer rows, and the first principal axis is given as much.
    CHANCE = 0.5
    #: The weights of discreteness and of contiguity.
    DISCOUNT, CONTIGUITY = 5.0, 10.0
    #: A normal shape has this share. A smaller one means heavy tails, which score TAILS
    #: times the shortfall above it: less than clear groups, more than noise in many rows.
    NORMAL, TAILS = 2 / np.pi, 0.3

    robust = True
    rough = True

    def measure(self, z: Array, sample: Sample) -> Scores:
        """Return the values and slopes."""
        if z.ndim == 3:
            return super().measure(z, sample)
        bins = Bins(z, self.WIDTH, sample.labels)
        sides = np.eye(bins.masses.shape[1])[sample.class_sizes > 0]
        parts = np.vstack([sides.sum(axis=0), sides]) if len(sides) > 1 else sides
        shares, by_mass, _ = _best_cuts(parts @ bins.masses, bins.centres)
        gains = np.where(shares < self.NORMAL, -self.TAILS, 1.0)
        chances = self.CHANCE * np.sqrt(len(sample.Z) / (parts @ sample.class_sizes))
        values = self.NORMAL + gains * (shares - self.NORMAL) - (chances - chances[0])
        best = np.arange(len(z)), values.argmax(axis=1)
        weights = gains[best][:, None] * parts[best[1]]
        return values[best], lambda: bins.slopes(
            weights[:, :, None] * by_mass[best][:, None]
        )

    def after(self, first: Array, sample: Sample) -> Sample:
        """Label the rows by their side of the first direction's cut."""
        z = orthonormal(first[None], sample)[0][0] @ sample.Z
        bins = Bins(z, self.WIDTH)
        last_below = _best_cuts(bins.masses, bins.centres)[2].item()
        above = z[0] > bins.centres[last_below] + self.WIDTH / 2
        return sample.labelled(above.astype(np.intp))

    def score(self, frames: Array, sample: Sample) -> Scores:
        """Score orthonormal frames."""
        shapes, differentiate = super().score(frames, sample)
        k = frames.shape[1]
        normal = self.NORMAL if k == 1 else (1 - 2 ** (-k / 2)) / (1 - np.exp(-k / 2))
        pulls = frames @ sample.discreteness * (self.DISCOUNT / k)
        divisors = 1 + np.vecdot(pulls, frames).sum(axis=1)
        excess = (shapes - normal) / divisors
        covariances = frames @ sample.covariance
        weighted = covariances @ self._gains(sample) / k

        def gradients() -> Array:
            rises = differentiate() - 2 * excess[:, None, None] * pulls
            return rises / divisors[:, None, None] + 2 * weighted @ sample.covariance

        return normal + excess + np.vecdot(weighted, covariances).sum(axis=1), gradients

    def starts(self, basis: Array, sample: Sample) -> Array:
        """Suggest those that gain most, and odd shapes that discrete columns would mask."""
        gainful = eigenvectors(self._gains(sample), basis)[:3]
        penalties = self.DISCOUNT**2 * sample.discreteness
        lightest = eigenvectors(-sample.fourth_moments - penalties, basis)[:3]
        heaviest = eigenvectors(sample.fourth_moments - penalties, basis)[:2]
        return np.vstack([gainful, lightest, heaviest, sample.third_moments @ basis.T])

    def steered(self, candidates: Array, sample: Sample) -> Array:
        """Turn them away from discrete columns, whose discount flattens the hills."""
        divisors = np.eye(len(sample.Z)) + self.DISCOUNT * sample.discreteness
        return np.linalg.solve(divisors, candidates.T).T

    def _gains(self, sample: Sample) -> Array:
        """Return the quadratic form of what a direction gains, whatever its shape."""
        chance = self.CHANCE * np.sqrt(len(sample.Z) / sample.n)
        explained = np.diag(sample.variances * (chance / sample.variances.max()))
        return self.CONTIGUITY * sample.contiguity + explained


@kernel
def _best_cuts(masses: Array, centres: Array) -> tuple[Array, Array, Array]:
    """Cut each density of (views, parts, bins) where most variance lies between the sides.

    Return that share, its derivatives by the masses, and the last bin below the cut.
    """
    shares, by_mass = np.zeros(masses.shape[:2]), np.zeros_like(masses)
    cuts = np.zeros(masses.shape[:2], np.intp)
    for j, k in np.ndindex(shares.shape):
        total, mean, variance = 0.0, 0.0, 0.0
        for b, centre in enumerate(centres):
            total += masses[j, k, b]
            mean += masses[j, k, b] * centre
        mean /= total
        below, moment, most, means = 0.0, 0.0, 0.0, (0.0, 0.0)
        for b, centre in enumerate(centres):
            mass = masses[j, k, b] / total
            below += mass
            moment += mass * (centre - mean)
            variance += mass * (centre - mean) ** 2
            if not SMALLEST < below < 1 - SMALLEST:
                continue
            between = moment * moment / (below * (1 - below))
            if between > most:
                most, cuts[j, k] = between, b
                means = moment / below, moment / (below - 1)
        shares[j, k] = most / variance
        for b, centre in enumerate(centres):
            offset, side = centre - mean, means[0] if b <= cuts[j, k] else means[1]
            rise = side * (2 * offset - side) - shares[j, k] * offset * offset
            by_mass[j, k, b] = rise / (variance * total)
    return shares, by_mass, cuts
