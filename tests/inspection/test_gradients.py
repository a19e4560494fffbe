import numpy as np
import pytest
from fitted_models import detailed, mixed_rows, searched, two_terms
from numpy.testing import assert_allclose
from problems import fit
from scipy.optimize import minimize
from sklearn.compose import TransformedTargetRegressor
from sklearn.decomposition import PCA
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from projection_pursuit import ProjectionPursuitRegressor
from projection_pursuit.inspection import gradients


def differences(predict, X, name, step=1e-7):
    above, below = (predict(X.assign(**{name: X[name] + s})) for s in (step, -step))
    return (above - below) / (2 * step)


@pytest.mark.parametrize(
    "kind", ["one output", "two outputs", "counts", "two classes", "three classes"]
)
def test_gradients_are_the_finite_differences(kind):
    model, X = detailed(kind)[0], mixed_rows(300, seed=1)[0]
    X.loc[::3, "a"] = 50 + 8 * (X["a"] - 50)  # Out to the trend, and past its reach.
    found, predict = (
        gradients(model, X),
        getattr(model, "decision_function", model.predict),
    )
    for k, name in enumerate(X):
        if name in ("site", "shop"):
            assert not found[:, k].any()
        else:
            expected = differences(predict, X, name)
            # A difference may straddle one of the detail's many kinks.
            assert np.isclose(found[:, k], expected, rtol=1e-4, atol=1e-5).mean() > 0.99


def test_an_optimiser_finds_the_best_input_of_a_surrogate():
    X = np.random.default_rng(0).uniform([0, 100], [4, 300], size=(500, 2))
    model = fit(X, (X[:, 0] - 1) ** 2 + ((X[:, 1] - 220) / 50) ** 2, r=2)
    best = minimize(
        lambda x: model.predict([x])[0],
        [3, 150],
        jac=lambda x: gradients(model, [x])[0],
    )
    assert_allclose(best.x, [1, 220], rtol=0.02)


def test_gradients_are_per_unit_of_a_pipelines_own_columns():
    search, X, _ = searched()
    found = gradients(search, X)
    assert_allclose(found[:, 2], differences(search.predict, X, "load"), rtol=1e-5)
    assert found.shape == X.shape
    assert not found[:, 1].any()


@pytest.mark.parametrize("n_outputs", [1, 2])
def test_gradients_pass_through_mixed_columns_and_a_transformed_target(n_outputs):
    _, X, y, _ = two_terms()
    steps = StandardScaler(), PCA(4), ProjectionPursuitRegressor(2, random_state=0)
    model = TransformedTargetRegressor(
        make_pipeline(*steps), func=np.log, inverse_func=np.exp
    )
    model.fit(X + 1, np.exp(np.outer(y, [0.5, -0.2][:n_outputs]).squeeze()))
    rows = np.vstack([X[:20], np.zeros(6), np.full(6, 1e-14)])
    moved = [
        model.predict(rows + h) - model.predict(rows - h) for h in 1e-6 * np.eye(6)
    ]
    assert_allclose(
        gradients(model, rows), np.stack(moved, 1) / 2e-6, rtol=1e-4, atol=1e-7
    )
