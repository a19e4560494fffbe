"""Limited-memory BFGS ascent on the unit sphere, from many starts at once."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .._utils.arrays import Array
from .._utils.jit import kernel
from .sphering import unit

#: Past steps from which the curvature is estimated.
MEMORY = 8
#: Lengths, in about radians, of a step that knows no curvature and of any step.
FIRST_STEP, LONGEST_STEP = 0.1, 0.7
#: A step must gain this share of what its slope promises, or shrink by BACKTRACK.
ARMIJO, BACKTRACK = 1e-4, 0.3


class Maxima(NamedTuple):
    """Where climbs ended, the trial steps they took, and whether all had converged."""

    directions: Array
    n_iter: int
    converged: bool


def climb(
    objective: Callable[[Array], tuple[Array, Array]],
    starts: Array,
    max_iter: int,
    tol: float,
) -> Maxima:
    """Climb from each row of `starts` until its next step is no longer than `tol`.

    `objective` gives the values and gradients of rows, whose length it must ignore. Each
    call serves every climb, whether that is backtracking or trying a new step.
    """
    points = unit(starts)
    values, gradients = objective(points)
    moves, bends = np.zeros((2, len(points), MEMORY, points.shape[1]))
    steps = np.zeros_like(points)
    moved, n_iter = np.arange(len(points)), 0
    while True:
        _propose(moved, points, gradients, moves, bends, steps)
        active = np.flatnonzero(np.vecdot(steps, steps) > max(tol, 1e-14) ** 2)
        if not len(active) or n_iter == max_iter:
            return Maxima(points, max(n_iter, 1), not len(active))
        n_iter += 1
        proposals = unit(points[active] + steps[active])
        new_values, new_gradients = objective(proposals)
        promised = np.vecdot(steps[active], gradients[active])
        better = new_values > values[active] + ARMIJO * promised
        steps[active[~better]] *= BACKTRACK
        moved = active[better]
        moves[moved, 0] = proposals[better] - points[moved]
        bends[moved, 0] = gradients[moved] - new_gradients[better]
        points[moved], values[moved] = proposals[better], new_values[better]
        gradients[moved] = new_gradients[better]


@kernel
def _propose(
    climbs: Array,
    points: Array,
    gradients: Array,
    moves: Array,
    bends: Array,
    steps: Array,
) -> None:
    """Set the next step of `climbs` by the two-loop recursion, and age their memory.

    `moves` and `bends` hold past changes of point and falls of gradient, newest first.
    """
    shares, curvatures = np.zeros(MEMORY), np.zeros(MEMORY)
    for j in climbs:
        step, move, bend = steps[j], moves[j], bends[j]
        _combine(0.0, step, 1.0, gradients[j])
        for k in range(MEMORY):
            curvatures[k] = _dot(move[k], bend[k])
            if curvatures[k] > 0:
                shares[k] = _dot(move[k], step) / curvatures[k]
                _combine(1.0, step, -shares[k], bend[k])
        if curvatures[0] > 0:
            scale = curvatures[0] / _dot(bend[0], bend[0])
        else:  # The slope is still steepening, so lengthen the stride.
            stride = 2 * np.sqrt(_dot(move[0], move[0])) or FIRST_STEP
            scale = stride / (np.sqrt(_dot(gradients[j], gradients[j])) + 1e-300)
        _combine(scale, step, 0.0, step)
        for k in range(MEMORY - 1, -1, -1):
            if curvatures[k] > 0:
                weight = shares[k] - _dot(bend[k], step) / curvatures[k]
                _combine(1.0, step, weight, move[k])
            if k < MEMORY - 1:
                _combine(0.0, move[k + 1], 1.0, move[k])
                _combine(0.0, bend[k + 1], 1.0, bend[k])
        _combine(1.0, step, -_dot(step, points[j]), points[j])
        length = np.sqrt(_dot(step, step))
        _combine(LONGEST_STEP / max(length, LONGEST_STEP), step, 0.0, step)


@kernel
def _dot(a: Array, b: Array) -> float:
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


@kernel
def _combine(keep: float, target: Array, gain: float, source: Array) -> None:
    """Overwrite `target` with `keep * target + gain * source`."""
    for i in range(len(target)):
        target[i] = keep * target[i] + gain * source[i]
