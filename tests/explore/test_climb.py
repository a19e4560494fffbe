import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from projection_pursuit._explore.climb import climb


def rayleigh(matrix):
    """Return the quotient whose one summit is the leading eigenvector."""

    def objective(points):
        images, squares = points @ matrix, np.vecdot(points, points)
        values = np.vecdot(images, points) / squares
        return values, 2 * (images - values[:, None] * points) / squares[:, None]

    return objective


@pytest.mark.parametrize("scale", [1e-12, 1, 1e12])
def test_every_start_reaches_the_leading_eigenvector_at_any_scale(scale):
    rng = np.random.default_rng(0)
    root = rng.normal(size=(12, 12))
    matrix = scale * root @ root.T
    summits = climb(rayleigh(matrix), rng.normal(size=(6, 12)), 200, 1e-8)
    leading = np.linalg.eigh(matrix)[1][:, -1]
    assert summits.converged
    assert_allclose(np.abs(summits.directions @ leading), 1, atol=1e-10)


@given(seed=st.integers(0, 10_000), max_iter=st.integers(1, 6))
def test_a_climb_cut_short_is_on_the_sphere_and_no_lower(seed, max_iter):
    rng = np.random.default_rng(seed)
    objective, starts = rayleigh(np.diag(rng.normal(size=9))), rng.normal(size=(4, 9))
    summits = climb(objective, starts, max_iter, 0)
    assert summits.n_iter == max_iter
    assert not summits.converged
    assert_allclose(np.linalg.norm(summits.directions, axis=1), 1)
    assert np.all(objective(summits.directions)[0] >= objective(starts)[0] - 1e-12)


def test_flat_ground_ends_at_once():
    summits = climb(rayleigh(np.zeros((3, 3))), np.eye(3), 100, 0)
    assert (summits.n_iter, summits.converged) == (1, True)
    assert_allclose(summits.directions, np.eye(3))
