import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.stats import multivariate_normal
from states import constant, with_term

from projection_pursuit._core.solver.backfit import backfit
from projection_pursuit._core.solver.gauss_newton import step
from projection_pursuit._core.terms.priors import CURVE_COUNT
from projection_pursuit._model.curves import evaluate_curves

RNG = np.random.default_rng(0)
X = RNG.uniform(-1.7, 1.7, size=(200, 6))
y = np.sin(2 * X[:, 0]) + X[:, 0] + 0.3 * RNG.normal(size=200)


def test_a_curve_learns_the_precisions_of_greatest_marginal_likelihood():
    state = with_term(constant(X[:, :1], y), [1])
    for _ in range(200):
        state, _ = step(state, slice(0, 1), turn=False)
    terms, z = state.terms, state.terms.directions @ X[:, :1].T
    (smoother,), grid = terms.layout.smoothers, (terms.grids, terms.layout.offsets)
    basis = np.vstack(
        [
            evaluate_curves(z, *grid, p.copy())[0]
            for p in np.moveaxis(smoother.pieces, 2, 0)[1:]
        ]
    ).T

    def minus_log_evidence(precision):
        covariance = basis / precision @ basis.T + 1e3 + state.dispersion * np.eye(200)
        return -multivariate_normal.logpdf(y, cov=covariance)

    rough = terms.layout.roughness[0, 1:]

    def cost(logs):  # Pseudo-observations are a gamma prior on each precision.
        flatness, smoothness = np.exp(logs)
        prior = CURVE_COUNT / 2 * np.sum(np.exp(logs) - logs)
        return minus_log_evidence(flatness + smoothness * rough) + prior

    best = minimize(cost, [0, 0], method="Nelder-Mead")
    first, second = state.prior.precision[0, 1:3]
    assert cost(np.log([first, second - first])) == pytest.approx(best.fun, abs=0.01)


def test_columns_of_no_use_lose_their_relevance():
    state = backfit(with_term(constant(X, y), [4, 1, 1, 1, 1, 1]), 30)
    assert state.prior.relevance[0] > 3 * state.prior.relevance[1:].max()
    assert np.abs(state.terms.directions[0, 1:]).max() < 0.02
