import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.interpolate import BSpline, PPoly

from projection_pursuit._core.terms.smoothers import Smoother
from projection_pursuit._model.curves import evaluate_curves


def evaluate(pieces, z, start=0.0, span=1.0):
    Z = np.tile(z, (len(pieces), 1))
    offsets = pieces.shape[1] * np.arange(len(Z) + 1)
    grids = np.tile([start, span], (len(Z), 1))
    return evaluate_curves(Z, grids, offsets, np.vstack(pieces))[:2]


def test_pieces_agree_with_scipy_and_go_on_straight():
    pieces = np.random.default_rng(0).normal(size=(1, 4, 4))
    reference = PPoly(pieces[0].T[::-1], np.arange(5))
    z = np.linspace(-2.01, 6, 50)
    inside = z.clip(0, 4)
    values, slopes = evaluate(pieces, 3 + 2 * z, start=3.0, span=8.0)
    assert_allclose(values[0], reference(inside) + reference(inside, 1) * (z - inside))
    assert_allclose(slopes[0], reference(inside, 1) / 2)


@pytest.mark.parametrize("degree", [1, 2, 3, 5])
def test_splines_are_b_splines(degree):
    smoother, z = Smoother(degree, 7), np.linspace(0, 1, 40)
    knots = np.arange(-degree, 8 + degree) / 7
    theirs = BSpline.design_matrix(z, knots, degree).toarray()
    ours = evaluate(np.moveaxis(smoother.pieces, 2, 0), z)[0].T
    mirrored = evaluate(np.moveaxis(smoother.mirrored, 2, 0), 1 - z)[0].T
    assert_allclose(mirrored, ours, atol=1e-10)
    assert ours.shape == theirs.shape
    assert_allclose(ours @ np.linalg.lstsq(ours, theirs)[0], theirs, atol=1e-10)


@pytest.mark.parametrize("smoother", [Smoother(3, 10), Smoother(1, 10), Smoother(6, 1)])
def test_slopes_are_orthonormal_and_the_first_is_constant(smoother):
    slopes = evaluate(
        np.moveaxis(smoother.pieces, 2, 0)[1:], (np.arange(20_000) + 0.5) / 20_000
    )[1]
    assert_allclose(slopes @ slopes.T / 20_000, np.eye(smoother.size - 1), atol=1e-4)
    assert_allclose(np.abs(slopes[0]), 1)
