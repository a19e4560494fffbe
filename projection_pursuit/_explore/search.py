"""One search for every index: many starts on few rows, then few starts on all."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from math import ceil

import numpy as np

from .._utils.arrays import Array, Mapper
from .climb import Summits, climb
from .index import Index
from .sample import Sample
from .sphering import Sphering, unit

#: The first round reads at least this many rows, and this many for each dimension.
FIRST_ROWS, FIRST_ROWS_PER_DIMENSION = 2000, 100
#: Each round has this many times the rows of the last, and as many times fewer climbs.
GROWTH = 8
#: Limits of the climbs before the last round, which need only rank the hills.
ROUGH_ITER, ROUGH_TOL = 40, 3e-3
#: Directions with a cosine above this are on the same hill.
SAME_HILL = 0.98
#: Projected cells in one task. Fixed, so that threads never change a result.
TASK_CELLS = 2**15


@dataclass(frozen=True)
class Landscape:
    """An index on a sample, over the weights of the orthonormal rows of `basis`."""

    index: Index
    sample: Sample
    basis: Array
    mapper: Mapper = map

    def best(self, candidates: Array, count: int) -> Array:
        """Return up to `count` of the highest candidates, each on a hill of its own."""
        candidates = unit(candidates[np.vecdot(candidates, candidates) > 1e-20])
        if not self.index.even:
            candidates = np.vstack([candidates, -candidates])
        values = np.concatenate(
            list(self.mapper(self._values, self._tasks(candidates)))
        )
        ranked = candidates[np.argsort(-values, kind="stable")]
        chosen: list[Array] = []
        while len(ranked) and len(chosen) < count:
            chosen.append(ranked[0])
            ranked = ranked[np.abs(ranked @ ranked[0]) < SAME_HILL]
        return np.array(chosen)

    def climb(self, starts: Array, max_iter: int, tol: float) -> Summits:
        """Climb from each start."""
        tasks = self._tasks(starts)
        ends = self.mapper(lambda task: climb(self._slopes, task, max_iter, tol), tasks)
        directions, n_iters, converged = zip(*ends, strict=True)
        return Summits(np.vstack(directions), max(n_iters), all(converged))

    def _tasks(self, points: Array) -> list[Array]:
        size = max(TASK_CELLS // self.sample.n, 2)
        return [points[i : i + size] for i in range(0, len(points), size)]

    def _values(self, points: Array) -> Array:
        return self.index.values(points @ self.basis, self.sample)

    def _slopes(self, points: Array) -> tuple[Array, Array]:
        directions = points @ self.basis
        values, gradients = self.index.values_and_gradients(directions, self.sample)
        return values, gradients @ self.basis.T


@dataclass(frozen=True)
class Search:
    """The search for sphered directions, each orthogonal to those before it."""

    index: Index
    n_init: int
    max_iter: int
    tol: float

    def pursue(
        self,
        sample: Sample,
        sphering: Sphering,
        rng: np.random.RandomState,
        mapper: Mapper,
    ) -> Iterator[Summits]:
        """Yield one direction after another, until the dimensions are used up."""
        samples = _growing(sample)
        candidates = self._candidates(sphering, rng)
        found = np.empty((0, len(sample.Z)))
        for _ in sample.Z:
            landscape = Landscape(self.index, sample, self._free(found, sample), mapper)
            summit = self._highest(landscape, samples, candidates @ landscape.basis.T)
            found = np.vstack([found, summit.directions])
            yield summit

    def follow(self, sample: Sample, directions: Array) -> Array:
        """Climb on `sample` from each of `directions` in turn, with no new starts."""
        found = np.empty((0, len(sample.Z)))
        for direction in directions:
            basis = self._free(found, sample)
            landscape = Landscape(self.index, sample, basis)
            end = landscape.climb(direction[None] @ basis.T, self.max_iter, self.tol)
            found = np.vstack([found, end.directions @ basis])
        return found

    def _highest(
        self, whole: Landscape, samples: list[Sample], candidates: Array
    ) -> Summits:
        """Climb the best candidates in rounds, and return the one highest summit."""
        rough = min(self.max_iter, ROUGH_ITER), max(self.tol, ROUGH_TOL)
        # These come from all rows, and can show what a subsample is too small to.
        suggested = self.index.starts(whole.basis, whole.sample)
        pool = np.vstack([suggested, candidates])
        if self.index.guide:
            guide = replace(whole, index=self.index.guide, sample=samples[0])
            summits = guide.climb(guide.best(pool, self.n_init), *rough)
            pool = np.vstack([summits.directions, pool])
        count = self.n_init
        for sample in samples:
            part = replace(whole, sample=sample)
            summits = part.climb(part.best(pool, count), *rough)
            pool = np.vstack([suggested, summits.directions])
            count = ceil(count / GROWTH)
        if count > 1:
            pool = whole.climb(whole.best(pool, count), *rough).directions
        summit = whole.climb(whole.best(pool, 1), self.max_iter, self.tol)
        return summit._replace(directions=summit.directions @ whole.basis)

    def _candidates(self, sphering: Sphering, rng: np.random.RandomState) -> Array:
        """Return random directions, and those of single columns.

        They are drawn in the columns, as the signs of principal axes are arbitrary.
        """
        count, axes = self.index.candidates_per_start, sphering.axes.T
        drawn = [rng.normal(size=(count, len(axes))) @ axes for _ in range(self.n_init)]
        columns = rng.permutation(axes)[: count * self.n_init]
        return np.vstack([*drawn, columns * np.sqrt(sphering.variances)])

    def _free(self, found: Array, sample: Sample) -> Array:
        """Return an orthonormal basis of the directions that may follow `found`."""
        constraints = self.index.constraints(found, sample)
        return np.linalg.qr(constraints.T, mode="complete")[0].T[len(found) :]


def _growing(sample: Sample) -> list[Sample]:
    """Return the samples of the rough rounds, smallest first."""
    stride = sample.n // max(FIRST_ROWS, FIRST_ROWS_PER_DIMENSION * len(sample.Z))
    samples = []
    while stride > 1:
        samples.append(sample.take(np.arange(0, sample.n, stride)))
        stride //= GROWTH
    return samples or [sample]
