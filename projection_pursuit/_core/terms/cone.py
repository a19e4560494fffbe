"""From parameters to the nearest ones that keep monotone constraints.

Those are a cone: the points at which some linear `limits` are not negative.
"""

import numpy as np
from scipy.linalg import block_diag
from scipy.optimize import nnls

from ..._utils.arrays import Array
from .layout import Layout, Unknowns


def nearest(point: Array, limits: Array, root: Array) -> Array:
    """Project on the cone, in the metric that `root @ root.T` inverts."""
    if (limits @ point >= 0).all():
        return point
    whitened = (limits @ root).T
    lengths = np.linalg.norm(whitened, axis=0) + 1e-300
    target = -np.linalg.solve(root, point)
    multipliers = nnls(whitened / lengths, target, maxiter=50 * len(limits))[0]
    return point + root @ (whitened @ (multipliers / lengths))


def limits_of(layout: Layout, unknowns: Unknowns, signs: Array) -> Array:
    """Return the limits (limits, unknowns) on the terms that use columns with `signs`."""
    parts = []
    for j, free in enumerate(unknowns.free, unknowns.active.start):
        rising = layout.columns[j] @ (signs != 0)
        parts.append(rising * layout.smoothers[j].rises)
        parts.append(np.diag(signs[free[layout.size :]]))
    limits = block_diag(*parts)
    return limits[limits.any(axis=1)]
