import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import minimize_scalar
from scipy.special import expit
from scipy.stats import ttest_1samp
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import LeaveOneOut, cross_val_predict
from states import constant, with_term

from projection_pursuit._core.fit.stagewise import grow
from projection_pursuit._core.losses.base import SquaredError
from projection_pursuit._core.losses.classes import Logistic
from projection_pursuit._core.rows.blocks import Block
from projection_pursuit._core.solver.backfit import backfit
from projection_pursuit._core.solver.judge import Judge

RNG = np.random.default_rng(0)


def judge(y, loss=None):
    rows = Block(np.zeros((1, len(y))), 1.0 * y[None], np.ones(len(y)), 0 * y)
    return Judge(rows, loss or SquaredError())


def test_the_score_of_a_line_is_its_leave_one_out_error_with_twice_the_optimism():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(400, 10))
    y = X.sum(axis=1) + rng.normal(size=400)
    state = constant(X, y, fit_type="polyfit", degree=1, smoothing=0)
    state = backfit(with_term(state, np.ones(10)), 20)
    left_out = cross_val_predict(LinearRegression(), X, y, cv=LeaveOneOut())
    expected = np.mean((left_out - y) ** 2) ** 2 / (state.deviance / 400)
    assert state.score() == pytest.approx(expected, rel=0.015)


@pytest.mark.parametrize(("size", "fewest", "most"), [(0, 0, 2), (0.4, 20, 20)])
def test_a_second_term_stays_if_it_is_real(size, fewest, most):
    kept = 0
    for seed in range(20):
        rng = np.random.default_rng(seed)
        X = rng.normal(size=(400, 6))
        y = X[:, 0] + size * np.cos(2 * X[:, 1]) + 0.3 * rng.normal(size=400)
        state = backfit(with_term(constant(X, y, detail=False), np.eye(6)[0]), 20)
        kept += grow(state, 2).n_terms - 1
    assert fewest <= kept <= most


def test_a_gain_is_beyond_chance_if_its_paired_t_statistic_passes_one():
    verdicts = []
    for _ in range(60):
        y, first, second = RNG.normal(size=(3, 2000))
        t = ttest_1samp((y - second) ** 2 - (y - first) ** 2, 0).statistic
        verdicts.append(judge(y).beyond_chance(first[None], second[None]))
        assert verdicts[-1] == (t > 1) or abs(t - 1) < 0.01
    assert any(verdicts) and not all(verdicts)


def test_a_gain_that_rests_on_one_row_is_not_beyond_chance():
    y = np.r_[1e3, RNG.normal(size=99)]
    assert not judge(y).beyond_chance((y * (y > 100))[None], np.zeros((1, 100)))


def test_shares_are_those_of_least_squares_and_a_useless_model_goes():
    first, second, useless, noise = RNG.normal(size=(4, 1, 5000))
    mixed = judge((0.3 * first + 0.7 * second + 0.1 * noise)[0])
    assert_allclose(mixed.mix(np.array([first, second])), [0.3, 0.7], atol=5e-3)
    alone = judge((second + 0.1 * noise)[0])
    assert_array_equal(alone.mix(np.array([useless, second])), [0, 1])
    assert_array_equal(alone.mix(np.array([second, useless])), [1, 0])


def test_the_share_of_a_lone_logit_is_its_temperature():
    logit = RNG.normal(size=20_000)
    y = RNG.random(20_000) < expit(2 * logit)
    best = minimize_scalar(lambda t: np.logaddexp(0, -(2 * y - 1) * t * logit).sum()).x
    shares = judge(y, Logistic()).mix(np.array([logit, 0 * logit])[:, None])
    assert_allclose(shares, [best, 0], rtol=0.02)
