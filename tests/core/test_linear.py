import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import BayesianRidge, LogisticRegression, TweedieRegressor
from states import constant

from projection_pursuit._core.losses.base import SquaredError
from projection_pursuit._core.losses.classes import Logistic, Softmax
from projection_pursuit._core.losses.tweedie import Tweedie
from projection_pursuit._core.solver import linear

RNG = np.random.default_rng(0)
X = RNG.normal(size=(200, 10))
SIGNAL = X @ RNG.normal(0, 0.3, 10)


def fitted(y, loss):
    return linear.fit_linear(constant(X, 1.0 * y, loss).objective.rows, loss)


def test_the_ridge_is_that_of_greatest_evidence():
    y = SIGNAL + 2 * RNG.normal(size=200)
    # Half a count of the usual ridge, 4 for each column, is a gamma prior. The noise is 4.
    peer = BayesianRidge(lambda_1=0.25, lambda_2=0.25 * 4 / 40).fit(X, y)
    ours = fitted(y, SquaredError())
    # It is on a grid.
    assert ours.ridge == pytest.approx(peer.lambda_ / peer.alpha_, rel=0.2)
    assert_allclose(ours.weights[0], peer.coef_, atol=0.02)


@pytest.mark.parametrize("edges", [[0], [-0.7, 0.7]])
def test_logits_are_those_of_logistic_regression(edges, monkeypatch):
    monkeypatch.setattr(linear, "TOLERANCE", 1e-9)
    y = np.digitize(SIGNAL + RNG.logistic(size=200), edges)
    ours = fitted(y, Softmax(3) if edges[1:] else Logistic())
    peer = LogisticRegression(C=1 / ours.ridge, tol=1e-9).fit(X, y)
    assert_allclose(ours.weights, peer.coef_, atol=5e-3)


@pytest.mark.parametrize("power", [1, 2])
def test_a_log_link_is_scikit_learns(power, monkeypatch):
    monkeypatch.setattr(linear, "TOLERANCE", 1e-12)
    y = RNG.gamma(3, np.exp(SIGNAL) / 3)
    ours = fitted(y, Tweedie(power))
    peer = TweedieRegressor(power=power, alpha=ours.ridge / 200, tol=1e-10).fit(X, y)
    assert_allclose(ours.weights[0], peer.coef_, atol=1e-4)
