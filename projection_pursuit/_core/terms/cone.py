"""From parameters to the nearest ones that keep monotone constraints.

Those are a cone: the points at which some linear `limits` are not negative.
"""

from functools import lru_cache
from math import comb

import numpy as np
from scipy.optimize import nnls

from ..._utils.arrays import Array
from ..rows.constraints import Constraints
from .layout import Layout, Unknowns
from .smoothers import Smoother


def nearest(point: Array, limits: Array, root: Array) -> Array:
    """Project on the cone, in the metric that `root @ root.T` inverts."""
    if (limits @ point >= 0).all():
        return point
    whitened = (limits @ root).T
    lengths = np.linalg.norm(whitened, axis=0) + 1e-300
    target = -np.linalg.solve(root, point)
    multipliers = (
        nnls(whitened / lengths, target, maxiter=50 * len(limits))[0] / lengths
    )
    return point + root @ (whitened @ multipliers)


@lru_cache(64)
def slope_limits(smoother: Smoother) -> Array:
    """Return the Bernstein coefficients (limits, size) of the basis functions' slopes.

    A polynomial whose coefficients of this kind are not negative is nowhere negative.
    """
    degree = smoother.degree - 1
    powers = range(degree + 1)
    slopes = smoother.pieces[:, :, 1:] * np.arange(1, degree + 2)
    own = slopes @ np.array(
        [[comb(k, a) / comb(degree, a) for k in powers] for a in powers]
    )
    if degree:  # Each segment begins as the one before it ends.
        own = np.hstack([own[:, 0, :1], own[:, :, 1:].reshape(smoother.size, -1)])
    return own.reshape(smoother.size, -1).T.copy()


def limits_of(layout: Layout, unknowns: Unknowns, constraints: Constraints) -> Array:
    """Return the limits (limits, unknowns) on the rising terms among the unknowns."""
    size, active = unknowns.ends[-1, 3], unknowns.active
    parts = [np.zeros((0, size))]
    for smoother, columns, ends in zip(
        layout.smoothers[active], layout.columns[active], unknowns.ends, strict=True
    ):
        if constraints.rising(columns):
            parts.append(
                np.pad(slope_limits(smoother), [(0, 0), (ends[0], size - ends[1])])
            )
            if ends[3] > ends[2]:
                signs = constraints.signs[columns]
                padding = [(0, 0), (ends[2], size - ends[3])]
                parts.append(np.pad(np.diag(signs)[signs != 0], padding))
    return np.vstack(parts)


def keep_rising(curves: Array, layout: Layout, constraints: Constraints | None) -> None:
    """Move the `curves` of rising terms, in place, to the nearest that never fall."""
    for j in np.flatnonzero(constraints.rising(layout.columns)) if constraints else ():
        smoother = layout.smoothers[j]
        own = curves[j, : smoother.size]
        if np.isfinite(own).all():  # A wild trial step is refused later.
            own[:] = nearest(own, slope_limits(smoother), np.eye(len(own)))


def keep_signs(directions: Array, constraints: Constraints | None) -> None:
    """Set to 0, in place, the weights that have the wrong sign."""
    if constraints:
        directions[directions * constraints.signs < 0] = 0.0
