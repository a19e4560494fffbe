"""From parameters to the nearest ones that keep monotone constraints.

Those are a cone: the points at which some linear `limits` are not negative.
"""

from functools import lru_cache
from math import comb

import numpy as np
from scipy.optimize import nnls

from ..._utils.arrays import Array
from .layout import Layout, Unknowns
from .smoothers import Smoother


def nearest(point: Array, limits: Array, root: Array) -> Array:
    """Project on the cone, in the metric that `root @ root.T` inverts."""
    if (limits @ point >= 0).all():
        return point
    whitened = (limits @ root).T
    lengths = np.linalg.norm(whitened, axis=0) + 1e-300
    target = -np.linalg.solve(root, point)
    multipliers = nnls(whitened / lengths, target, maxiter=50 * len(limits))[0]
    return point + root @ (whitened @ (multipliers / lengths))


@lru_cache
def slope_limits(smoother: Smoother) -> Array:
    """Return the Bernstein coefficients (limits, size) of the basis functions' slopes.

    A polynomial whose coefficients of this kind are not negative is nowhere negative.
    """
    degree = smoother.degree - 1
    powers = range(degree + 1)
    slopes = smoother.pieces[:, :, 1:] * np.arange(1, degree + 2)
    bernstein = [[comb(k, a) / comb(degree, a) for k in powers] for a in powers]
    limits = slopes @ np.array(bernstein)
    # Each segment begins as the one before it ends, unless the slopes are constant.
    later = limits[:, :, min(degree, 1) :].reshape(smoother.size, -1)
    return np.hstack([limits[:, 0, :1], later]).T.copy()


def limits_of(layout: Layout, unknowns: Unknowns, signs: Array) -> Array:
    """Return the limits (limits, unknowns) on the terms that use columns with `signs`."""
    unit, first = np.eye(unknowns.ends[-1, 3]), unknowns.active.start
    parts = [unit[:0]]
    for j in np.flatnonzero(layout.columns[unknowns.active] @ (signs != 0)):
        start, stop, first_weight, last = unknowns.ends[j]
        used = signs[layout.columns[first + j]][: last - first_weight]
        parts.append(slope_limits(layout.smoothers[first + j]) @ unit[start:stop])
        parts.append((used[:, None] * unit[first_weight:last])[used != 0])
    return np.vstack(parts)


def keep_monotone(params: Array, layout: Layout, signs: Array) -> None:
    """Move terms, in place, to the nearest that keep the `signs`."""
    if signs.any() and np.isfinite(params).all():  # A wild trial step is refused later.
        directions = params[:, layout.first_weight :]
        directions[directions * signs < 0] = 0.0
        for j in np.flatnonzero(layout.columns @ (signs != 0)):
            curve = params[j, : layout.smoothers[j].size]
            limits = slope_limits(layout.smoothers[j])
            curve[:] = nearest(curve, limits, np.eye(len(curve)))
