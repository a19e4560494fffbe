import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import minimize_scalar
from scipy.special import expit
from sklearn.linear_model import BayesianRidge, LogisticRegression
from states import constant

from projection_pursuit._core.losses import Logistic, Softmax, SquaredError
from projection_pursuit._core.rows.blocks import Block
from projection_pursuit._core.solver import linear, stacking

RNG = np.random.default_rng(0)
X = RNG.normal(size=(200, 10))
SIGNAL = X @ RNG.normal(0, 0.3, 10)


def floor(y, loss):
    return linear.fit_linear(constant(X, 1.0 * y, loss).objective.rows, loss)


def test_the_ridge_is_that_of_greatest_evidence():
    y = SIGNAL + 2 * RNG.normal(size=200)
    ours, peer = floor(y, SquaredError()), BayesianRidge().fit(X, y)
    # It is on a grid.
    assert ours.ridge == pytest.approx(peer.lambda_ / peer.alpha_, rel=0.2)
    assert_allclose(ours.weights[0], peer.coef_, atol=0.02)


@pytest.mark.parametrize("edges", [[0], [-0.7, 0.7]])
def test_logits_are_those_of_logistic_regression(edges, monkeypatch):
    monkeypatch.setattr(linear, "TOLERANCE", 1e-9)
    y = np.digitize(SIGNAL + RNG.logistic(size=200), edges)
    ours = floor(y, Softmax(3) if edges[1:] else Logistic())
    peer = LogisticRegression(C=1 / ours.ridge, tol=1e-9).fit(X, y)
    assert_allclose(ours.weights, peer.coef_, atol=5e-3)


def held(y):
    return Block(
        np.zeros((1, len(y))), 1.0 * y[None], np.ones(len(y)), np.zeros(len(y))
    )


def test_shares_are_those_of_least_squares_and_a_useless_member_goes():
    first, second, useless, noise = RNG.normal(size=(4, 5000))
    rows = held(0.3 * first + 0.7 * second + 0.1 * noise)
    members = np.array([first, second, useless])[:, None]
    shares = stacking.stack(members, rows, SquaredError(), [10, 10, 10])
    assert_allclose(shares, [0.3, 0.7, 0], atol=5e-3)
    assert shares[2] == 0


def test_the_share_of_a_lone_logit_is_its_temperature():
    logit = RNG.normal(size=20_000)
    y = RNG.random(20_000) < expit(2 * logit)
    best = minimize_scalar(lambda t: np.logaddexp(0, -(2 * y - 1) * t * logit).sum()).x
    (share,) = stacking.stack(logit[None, None], held(y), Logistic(), [0])
    assert share == pytest.approx(best, rel=0.02)
