from dataclasses import replace

import numpy as np
import pytest
from numpy.polynomial.polynomial import polyval
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import least_squares
from sklearn.linear_model import LogisticRegression
from states import constant, with_term

from projection_pursuit._core.losses.classes import Logistic
from projection_pursuit._core.solver.gauss_newton import step
from projection_pursuit._core.solver.loadings import step_loadings

RNG = np.random.default_rng(0)
X = RNG.normal(size=(300, 3))
y = np.sin(X[:, 0] + X[:, 1] / 2) + X[:, 2] ** 2 + 0.1 * RNG.normal(size=300)
BOTH, EACH = slice(0, 2), [slice(0, 1), slice(1, 2)]


def two_cubics():
    state = constant(X, y, fit_type="polyfit", smoothing=0, eps_backfit=0)
    return with_term(with_term(state, [1, 0.2, 0]), [0.1, 0, 1], np.square)


@pytest.mark.parametrize("batches", [[BOTH], EACH])
def test_joint_and_separate_steps_reach_the_minimum_that_scipy_finds(batches):
    def errors(p):
        first, second = X @ [1, p[0], p[1]], X @ [p[2], p[3], 1]
        return polyval(first, p[4:8]) + polyval(second, [0, *p[8:]]) - y

    best = least_squares(errors, [0.2, 0, 0.1, 0, 0, 1, 0, 0, 0, 1, 0])
    state = two_cubics()
    for batch in 30 * batches:
        state, _ = step(state.redrawn(), batch)
    assert state.deviance == pytest.approx(2 * best.cost, rel=1e-5)
    assert_allclose(state.terms.predict(X.T)[0], y + best.fun, atol=2e-3)


def test_a_straight_logit_is_logistic_regression():
    labels = X[:, 0] - X[:, 1] + RNG.logistic(size=300) > 0
    state = constant(
        X, 1.0 * labels, Logistic(), fit_type="polyfit", degree=1, smoothing=0
    )
    state = with_term(state, [1, 0, 1])
    for _ in range(30):
        state, _ = step(state, slice(0, 1))
    peer = LogisticRegression(C=1e9, tol=1e-10).fit(X, labels)
    assert_allclose(state.terms.predict(X.T)[0], peer.decision_function(X), atol=1e-3)
    assert state.dof == pytest.approx(4, abs=0.01)


def test_degrees_of_freedom_are_the_trace_of_the_hat_matrix():
    state = with_term(constant(X[:, :1], y), [1])
    state = state._replace(
        prior=state.prior._replace(precision=1e3 * state.prior.precision)
    )
    terms, ridge = state.terms, state.noise() * state.prior.precision[0, :-1]
    units = (
        np.eye(terms.layout.size, terms.layout.size + 1)
        + np.eye(terms.layout.size + 1)[-1] * terms.directions
    )
    design = np.vstack(
        [replace(terms, params=p[None]).values(X[:, :1].T) for p in units]
    ).T
    hat = design @ np.linalg.solve(design.T @ design + np.diag(ridge), design.T)
    assert step(state, slice(0, 1), turn=False)[0].dof == pytest.approx(
        hat.trace(), abs=1e-3
    )


def test_loadings_of_given_curves_are_those_of_least_squares():
    Y = np.column_stack([X[:, 0] + X[:, 2] ** 2, 3 - X[:, 0], y]) + RNG.normal(
        size=(300, 3)
    )
    state = constant(X, Y, fit_type="polyfit", smoothing=0)
    state = with_term(with_term(state, [1, 0, 0]), [0, 0, 1], np.square)
    for _ in range(2):
        state, _ = step_loadings(state, 0)
    design = np.column_stack([np.ones(300), X[:, 0], X[:, 2] ** 2])
    assert_allclose(
        state.terms.predict(X.T).T, design @ np.linalg.lstsq(design, Y)[0], atol=1e-4
    )
    assert_allclose(np.linalg.norm(state.terms.loadings, axis=1), 1)


def test_a_step_moves_only_what_is_free_and_leaves_its_input():
    state = two_cubics()
    before = state.terms.params.copy()
    moved, gain = step(state, slice(1, 2), turn=False)
    assert gain > 0
    assert_array_equal(state.terms.params, before)
    assert_array_equal(moved.terms.params[0], before[0])
    assert_allclose(moved.terms.directions, state.terms.directions)
