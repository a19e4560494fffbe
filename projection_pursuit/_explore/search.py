"""One search for every index: many starts on few rows, then few starts on all."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from math import ceil

import numpy as np

from .._utils.arrays import Array, Mapper
from .climb import Maxima, climb
from .indices import Index
from .indices.base import eigenvectors, orthonormal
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
#: A refit on rough hills also starts this many radians each way along so many axes.
NUDGE, NUDGES = 0.4, 3
#: Projected cells in one task. Fixed, so that threads never change a result.
TASK_CELLS = 2**15


@dataclass(frozen=True)
class Landscape:
    """An index on a sample, over the weights of the orthonormal rows of `basis`.

    A point holds the weights of one direction, or of a joint view's, end to end.
    """

    index: Index
    sample: Sample
    basis: Array
    mapper: Mapper = map

    def best(self, candidates: Array, count: int) -> Array:
        """Return up to `count` of the highest candidates, each on a hill of its own."""
        candidates = unit(candidates[np.vecdot(candidates, candidates) > 1e-20])
        if not self.index.even:
            candidates = np.vstack([candidates, -candidates])
        values = np.concatenate(list(self.mapper(self.values, self._tasks(candidates))))
        ranked = candidates[np.argsort(-values, kind="stable")]
        chosen: list[Array] = []
        while len(ranked) and len(chosen) < count:
            chosen.append(ranked[0])
            ranked = ranked[np.abs(ranked @ ranked[0]) < SAME_HILL]
        return np.array(chosen)

    def climb(self, starts: Array, max_iter: int, tol: float) -> Maxima:
        """Climb from each start."""
        tasks = self._tasks(starts)
        ends = self.mapper(lambda task: climb(self._slopes, task, max_iter, tol), tasks)
        directions, n_iters, converged = zip(*ends, strict=True)
        return Maxima(np.vstack(directions), max(n_iters), all(converged))

    def _tasks(self, points: Array) -> list[Array]:
        n_axes = points.shape[1] // len(self.basis)
        size = max(TASK_CELLS // (self.sample.n * n_axes), 2)
        return [points[i : i + size] for i in range(0, len(points), size)]

    def values(self, points: Array) -> Array:
        """Score each point."""
        return self.index.values(_times(points, self.basis), self.sample)

    def _slopes(self, points: Array) -> tuple[Array, Array]:
        views = _times(points, self.basis)
        values, gradients = self.index.values_and_gradients(views, self.sample)
        return values, _times(gradients, self.basis.T)


@dataclass(frozen=True)
class Search:
    """The search for sphered directions: one after another, or `joint`ly."""

    index: Index
    n_components: int
    joint: bool
    n_init: int
    max_iter: int
    tol: float

    def pursue(
        self,
        sample: Sample,
        sphering: Sphering,
        rng: np.random.RandomState,
        mapper: Mapper,
    ) -> Iterator[Maxima]:
        """Yield each direction as it is found, and then any joint view of all."""
        samples, count = _growing(sample), self.index.candidates_per_start * self.n_init
        drawn = _random(sphering, count, rng)
        columns = rng.permutation(sphering.axes.T)[:count] * np.sqrt(sphering.variances)
        candidates = self.index.steered(np.vstack([drawn, columns]), sample)
        found = np.empty((0, len(sample.Z)))
        scored = sample
        for turn in range(self.n_components):
            if turn == 1:
                scored = self.index.after(found[0], sample)
                samples = _growing(scored)
            basis = self._free(found, sample)
            whole = Landscape(self.index, scored, basis, mapper)
            # These come from all rows, and can show what a subsample is too small to.
            suggested = self.index.starts(basis, sample)
            maximum = self._highest(whole, samples, suggested, candidates @ basis.T)
            found = np.vstack([found, maximum.directions])
            yield maximum
        if self.joint:
            whole = Landscape(self.index, sample, np.eye(len(sample.Z)), mapper)
            drawn = _random(sphering, count * len(found), rng)
            frames = self.index.steered(drawn, sample).reshape(count, *found.shape)
            # Suggest the view that was found in sequence, and those of the oddest tails.
            tails, k = eigenvectors(sample.fourth_moments, whole.basis), len(found)
            suggested = _flat(np.array([found, tails[:k], tails[-k:]]))
            maximum = self._highest(whole, samples, suggested, _flat(frames))
            yield maximum._replace(directions=self._axes(maximum.directions, sample))

    def follow(self, sample: Sample, directions: Array) -> Array:
        """Climb on `sample` from `directions`, with no new starts."""
        if self.joint:
            whole = Landscape(self.index, sample, np.eye(len(sample.Z)))
            end = whole.climb(_flat(directions[None]), self.max_iter, self.tol)
            axes = self._axes(end.directions, sample, directions)
            return np.copysign(1, np.vecdot(axes, directions))[:, None] * axes
        found = np.empty((0, len(sample.Z)))
        for turn, direction in enumerate(directions):
            if turn == 1:
                sample = self.index.after(found[0], sample)
            basis = self._free(found, sample)
            landscape = Landscape(self.index, sample, basis)
            starts = unit(direction[None] @ basis.T)
            if self.index.rough:
                nudges = NUDGE * np.eye(len(basis))[:NUDGES]
                starts = np.vstack([starts, starts + nudges, starts - nudges])
            ends = landscape.climb(starts, self.max_iter, self.tol).directions
            highest = ends[landscape.values(ends).argmax()]
            found = np.vstack([found, highest @ basis])
        return found

    def values(self, directions: Array, sample: Sample) -> Array:
        """Score `directions`, given in their turns. In a joint search all score as one."""
        if self.joint:
            whole = self.index.values(directions.reshape(1, -1), sample)
            return whole.repeat(len(directions))
        values = self.index.values(directions[:1], sample)
        if len(directions) == 1:
            return values
        later = self.index.after(directions[0], sample)
        return np.append(values, self.index.values(directions[1:], later))

    def _highest(
        self,
        whole: Landscape,
        samples: list[Sample],
        suggested: Array,
        candidates: Array,
    ) -> Maxima:
        """Climb the best candidates in rounds, and return the one highest maximum."""
        rough = min(self.max_iter, ROUGH_ITER), max(self.tol, ROUGH_TOL)
        pool = np.vstack([suggested, candidates])
        alone = pool.shape[1] == len(whole.basis)
        if guide := self.index.guide if alone else self.index.joint_guide:
            smooth = replace(whole, index=guide, sample=samples[0])
            maxima = smooth.climb(smooth.best(pool, self.n_init), *rough)
            pool = np.vstack([maxima.directions, pool])
        count = self.n_init
        for sample in samples:
            part = replace(whole, sample=sample)
            maxima = part.climb(part.best(pool, count), *rough)
            pool = np.vstack([suggested, maxima.directions])
            count = ceil(count / GROWTH)
        if count > 1:
            pool = whole.climb(whole.best(pool, count), *rough).directions
        maximum = whole.climb(whole.best(pool, 1), self.max_iter, self.tol)
        return maximum._replace(directions=_times(maximum.directions, whole.basis))

    def _axes(self, view: Array, sample: Sample, near: Array | None = None) -> Array:
        """Return a joint view's axes.

        If the index leaves them open, they are its best, or its maxima `near` these.
        """
        frame = orthonormal(view, sample)[0][0]
        if not self.index.rotates:
            return unit(frame)
        found = np.empty((0, len(sample.Z)))
        for turn in range(len(frame)):
            basis = self._free(found, sample, np.linalg.qr(frame.T)[0].T)
            within = Landscape(self.index, sample, basis)
            if near is None:
                starts = np.vstack([self.index.starts(basis, sample), frame @ basis.T])
            else:
                starts = near[turn, None] @ basis.T
            starts = within.best(starts, len(starts))
            ends = within.climb(starts, self.max_iter, self.tol)
            found = np.vstack([found, within.best(ends.directions, 1) @ basis])
        return found

    def _free(self, found: Array, sample: Sample, span: Array | None = None) -> Array:
        """Return an orthonormal basis of what may follow `found`, within `span`."""
        span = np.eye(len(sample.Z)) if span is None else span
        constraints = span @ self.index.constraints(found, sample).T
        return np.linalg.qr(constraints, mode="complete")[0].T[len(found) :] @ span


def _random(sphering: Sphering, count: int, rng: np.random.RandomState) -> Array:
    """Draw directions in the columns, as the signs of principal axes are arbitrary."""
    return rng.normal(size=(count, sphering.axes.shape[1])) @ sphering.axes.T


def _flat(frames: Array) -> Array:
    """Make frames (views, axes, dimensions) orthonormal, and each of them one row."""
    return np.linalg.qr(frames.mT)[0].mT.reshape(len(frames), np.prod(frames.shape[1:]))


def _times(points: Array, matrix: Array) -> Array:
    """Multiply each of the directions in each point by `matrix`."""
    return (points.reshape(-1, len(matrix)) @ matrix).reshape(len(points), -1)


def _growing(sample: Sample) -> list[Sample]:
    """Return the samples of the rough rounds, smallest first."""
    stride = sample.n // max(FIRST_ROWS, FIRST_ROWS_PER_DIMENSION * len(sample.Z))
    samples = []
    while stride > 1:
        samples.append(sample.thinned(stride))
        stride //= GROWTH
    return samples or [sample]
