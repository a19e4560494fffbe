import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.stats import multivariate_normal
from states import constant, with_term

from projection_pursuit._core.losses import SquaredError
from projection_pursuit._core.solver.backfit import backfit
from projection_pursuit._core.solver.equations import Expansion
from projection_pursuit._core.solver.gauss_newton import step

RNG = np.random.default_rng(0)
X = RNG.uniform(-1.7, 1.7, size=(200, 6))
y = np.sin(2 * X[:, 0]) + X[:, 0] + 0.3 * RNG.normal(size=200)


def test_a_curve_learns_the_precisions_of_greatest_marginal_likelihood():
    class WithoutPseudoObservations(SquaredError):
        curve_prior = (0.0, 1.0, 0.0, 1.0)

    state = with_term(constant(X[:, :1], y, WithoutPseudoObservations()), [1])
    for _ in range(200):
        state, _ = step(state, slice(0, 1), turn=False)
    terms, (rows, loss, *_) = state.terms, state.objective
    unknowns = terms.layout.unknowns(slice(0, 1), turn=False)
    basis = Expansion(rows.sample, terms, terms.directions, loss).jacobian(unknowns)[
        :, 1:
    ]

    def minus_log_evidence(precision):
        covariance = basis / precision @ basis.T + 1e3 + state.dispersion * np.eye(200)
        return -multivariate_normal.logpdf(y, cov=covariance)

    rough = terms.layout.roughness[0]
    best = minimize(
        lambda p: minus_log_evidence(np.exp(p[0]) + np.exp(p[1]) * rough),
        [0, 0],
        method="Nelder-Mead",
    )
    learnt = state.prior.precision[0, : len(rough)]
    assert minus_log_evidence(learnt) == pytest.approx(best.fun, abs=0.01)


def test_columns_of_no_use_lose_their_relevance():
    state = backfit(with_term(constant(X, y), [4, 1, 1, 1, 1, 1]), 30)
    assert state.prior.relevance[0] > 3 * state.prior.relevance[1:].max()
    assert np.abs(state.terms.directions[0, 1:]).max() < 0.02
