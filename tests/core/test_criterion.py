import numpy as np
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import LeaveOneOut, cross_val_predict
from states import constant, with_term

from projection_pursuit._core.fit import criterion
from projection_pursuit._core.search.new_term import new_term
from projection_pursuit._core.solver.backfit import backfit


def test_the_score_of_a_line_is_its_leave_one_out_error():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(400, 10))
    y = X.sum(axis=1) + rng.normal(size=400)
    state = constant(X, y, fit_type="polyfit", degree=1, smoothing=0)
    state = backfit(with_term(state, np.ones(10)), 20)
    left_out = cross_val_predict(LinearRegression(), X, y, cv=LeaveOneOut())
    assert state.score() == pytest.approx(np.mean((left_out - y) ** 2), rel=0.015)


@pytest.mark.parametrize(("size", "fewest", "most"), [(0, 0, 2), (0.4, 20, 20)])
def test_a_second_term_stays_if_it_is_real(size, fewest, most):
    kept = 0
    for seed in range(20):
        rng = np.random.default_rng(seed)
        X = rng.normal(size=(400, 6))
        y = X[:, 0] + size * np.cos(2 * X[:, 1]) + 0.3 * rng.normal(size=400)
        state = backfit(with_term(constant(X, y, detail=False), np.eye(6)[0]), 20)
        larger = new_term(state, again=True)
        kept += bool(
            criterion.attempt(
                larger,
                criterion.goal_for_term(state, larger, constant(X, y, detail=False)),
            )
        )
    assert fewest <= kept <= most
