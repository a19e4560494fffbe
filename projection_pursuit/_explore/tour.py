"""The shortest path between two planes, for a tour."""

import numpy as np
from scipy.linalg import polar

from .._utils.arrays import Array
from .sphering import Sphering


def from_principal_plane(sphering: Sphering, directions: Array, times: Array) -> Array:
    """Return unit directions (times, 2, columns) on the way to these two `directions`.

    Time 0 gives the first two principal axes, and 1 the directions themselves. The plane
    turns evenly in the sphered space, so the projections stay as uncorrelated as the ends.
    """
    start = np.eye(2, len(sphering.axes))
    end, shear = polar(sphering.from_columns(directions), side="left")
    # Turning each principal vector of one plane towards its partner is a geodesic.
    left, cosines, right = np.linalg.svd(start @ end.T)
    # The signs of principal axes are free. These need no mirroring, and the least spin.
    signs = np.array([1.0, np.sign(np.linalg.det(left @ right))])
    signs *= np.copysign(1, np.diag(left @ right) @ signs)
    start, left = signs[:, None] * start, signs[:, None] * left
    near, far = left.T @ start, right @ end

    angles, t = np.arccos(cosines.clip(0, 1))[:, None], times[:, None, None]
    # sin(t a) / sin(a), which must hold where the planes share a direction and a is 0.
    s = np.array([1 - t, t])
    shares = s * np.sinc(s * angles / np.pi) / np.sinc(angles / np.pi)
    planes = shares[0] * near + shares[1] * far

    whole_spin = left.T @ right.T
    spins = times * np.arctan2(whole_spin[1, 0], whole_spin[0, 0])
    cos, sin = np.cos(spins), np.sin(spins)
    rotations = np.array([[cos, -sin], [sin, cos]]).transpose(2, 0, 1)
    frames = ((1 - t) * np.eye(2) + t * shear) @ left @ rotations @ planes
    return np.array([sphering.to_columns(frame) for frame in frames])
