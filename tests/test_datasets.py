import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import SplineTransformer

from projection_pursuit.datasets import (
    make_bearing_sensors,
    make_hwang,
    make_ridge_regression,
)


def test_ridge_problem_is_its_formula_plus_noise():
    X, y, directions = make_ridge_regression(
        5000, return_directions=True, random_state=0
    )
    z1, z2, z3 = directions @ X.T
    clean = np.sin(2 * z1) + z2**2 / 2 + np.tanh(3 * z3)
    assert_allclose(np.linalg.norm(directions, axis=1), 1)
    assert_allclose(make_ridge_regression(5000, noise=0, random_state=0)[1], clean)
    assert np.std(y - clean) == pytest.approx(0.2, rel=0.05)


def test_hwang_surfaces_have_their_known_moments():
    def surface(function):
        return make_hwang(function, 10_000, grid=True)

    variance = 10.391**2 * (1 / 144 + 2 * 0.1**2 / 12)
    assert surface("interaction")[1].var() == pytest.approx(variance, rel=1e-3)
    X, harmonic = surface("harmonic")
    point = (X - 0.5) @ [1, 1j]
    assert_allclose(harmonic, 42.659 * (0.1 + 0.05 * point + point**5).real)
    for function in "radial", "additive", "complicated":
        assert surface(function)[1].std() == pytest.approx(1, abs=0.02)


def test_bearings_wear_along_the_planted_directions_alone():
    X, life, directions = make_bearing_sensors(
        2000, noise=0, as_frame=True, return_directions=True, random_state=0
    )
    assert X["shaft_speed_rpm"].mean() == pytest.approx(1480, rel=0.01)
    projections = ((X - X.mean()) / X.std()).to_numpy() @ directions.T
    additive = make_pipeline(SplineTransformer(10), LinearRegression())
    assert (
        additive.fit(projections, np.log(life)).score(projections, np.log(life)) > 0.998
    )
    fault = make_bearing_sensors(2000, target="fault", noise=0, random_state=0)[1]
    assert fault.mean() == pytest.approx(1 / 9, abs=1e-3)
    assert life[fault == 1].max() < life[fault == 0].min()


def test_bad_arguments_are_named():
    with pytest.raises(ValueError, match="function must be one of"):
        make_hwang("spiral")
    with pytest.raises(ValueError, match="square"):
        make_hwang(n_samples=10, grid=True)
    with pytest.raises(ValueError, match="noise"):
        make_ridge_regression(noise=-1)
