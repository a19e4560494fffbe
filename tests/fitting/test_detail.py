import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from problems import fit, simulate
from sklearn.metrics import (
    log_loss,
    mean_pinball_loss,
    mean_poisson_deviance,
    mean_squared_error,
)

from projection_pursuit import ProjectionPursuitClassifier
from projection_pursuit._core.detail import boosting, breeding

RNG = np.random.default_rng(0)
X, X_NEW = RNG.random((2, 1500, 4))
CENTRES, SIGNS = RNG.random((40, 4)), RNG.normal(size=40)


def bumps(X):
    return np.exp(-12 * np.sum((X[:, None] - CENTRES) ** 2, axis=2)) @ SIGNS


y, Y_NEW = (bumps(rows) + RNG.normal(0, 0.05, 1500) for rows in (X, X_NEW))


@pytest.fixture(scope="module")
def model():
    return fit(X, y)


def boxes(X):
    return (np.abs(X[:, None] - CENTRES) < 0.3).all(axis=2) @ SIGNS


def test_local_structure_gets_a_detail_that_pays():
    plain, model = fit(X, boxes(X), detail=False), fit(X, boxes(X))
    assert plain.detail_importance_ == 0.0 < model.detail_importance_ < 1
    without, whole = (1 - m.score(X_NEW, boxes(X_NEW)) for m in (plain, model))
    assert whole < 0.85 * without


def test_the_detail_is_the_last_term_and_its_importance_its_variance(model):
    terms = model.predict_terms(X)
    assert terms.shape == (1500, model.n_terms_ + 1)
    assert_allclose(terms.sum(axis=1) + model.intercept_, model.predict(X), atol=1e-12)
    variances = terms.var(axis=0)
    assert model.detail_importance_ == pytest.approx(
        variances[-1] / variances.sum(), rel=0.01
    )
    assert_array_equal([*model.staged_predict(X)][-1], model.predict(X))


def test_deviations_and_intervals_allow_for_the_detail(model):
    mean, std = model.predict(X_NEW, return_std=True)
    assert 0.8 < np.mean(np.abs(mean - bumps(X_NEW)) < 1.96 * std) < 0.999
    low, high = model.predict_interval(X_NEW).T
    assert 0.87 < np.mean((low < Y_NEW) & (high > Y_NEW)) < 0.96


def test_the_detail_holds_no_training_row(model):
    assert len(pickle.dumps(model._model.parts[1])) < 1024 * 4 * (65 + 20)  # Its terms.
    encoded = model._fitted.encoding.encode(X.T)
    assert not np.isin(model._model.parts[1].knots, encoded).any()


@pytest.mark.parametrize("seed", range(4))
def test_smooth_ridges_get_no_detail_unless_it_is_asked_for(seed):
    table, target, *_ = simulate(noise=0.2, seed=seed)
    assert fit(table, target).detail_importance_ == 0
    assert fit(table, target, r=2, detail=True).detail_importance_ > 0


def test_an_integer_r_has_no_detail_by_default():
    assert fit(X, y, r=2).detail_importance_ == 0


@pytest.mark.parametrize(
    ("params", "target", "error"),
    [
        ({"loss": "huber"}, np.positive, mean_squared_error),
        ({"loss": "quantile", "quantile": 0.5}, np.positive, mean_pinball_loss),
        ({"loss": "poisson"}, np.exp, mean_poisson_deviance),
        ({}, lambda y: np.column_stack([y, 1e3 * y**2]), mean_squared_error),
    ],
)
def test_the_detail_serves_every_loss(params, target, error):
    without, whole = (
        error(
            target(Y_NEW),
            fit(X, target(y), r=2, detail=detail, **params).predict(X_NEW),
        )
        for detail in (False, True)
    )
    assert whole < 0.6 * without


@pytest.mark.parametrize("edges", [[0], [-0.3, 0, 0.3]])
def test_the_detail_serves_classes(edges):
    models = (
        ProjectionPursuitClassifier(detail=d, random_state=0) for d in (False, "auto")
    )
    without, whole = (
        log_loss(
            np.digitize(boxes(X_NEW), edges),
            m.fit(X, np.digitize(boxes(X), edges)).predict_proba(X_NEW),
        )
        for m in models
    )
    assert whole < 0.95 * without


def test_threads_do_not_change_the_detail(model):
    assert_array_equal(fit(X, y, n_jobs=2).predict(X_NEW), model.predict(X_NEW))


def test_a_step_is_the_posterior_mean_of_an_ornstein_uhlenbeck_process():
    residual, curvature = RNG.normal(size=20), RNG.random(20)
    prior = boosting.CORRELATION ** np.abs(np.subtract.outer(*[np.arange(20)] * 2)) / 3
    expected = np.linalg.solve(np.diag(curvature) + np.linalg.inv(prior), residual)
    step = np.empty(20, np.float32)
    boosting._smooth(residual.copy(), curvature, 3.0, step)
    assert_allclose(step, expected, atol=1e-6)


def test_a_rising_curve_is_the_nearest_one_in_the_greatest_distance():
    curve, step = RNG.normal(size=(2, 20)).astype(np.float32)
    goal = curve + step
    boosting._keep_rising(curve, step)
    assert np.diff(curve + step).min() > -1e-6
    greatest_fall = np.triu(goal[:, None] - goal).max()
    assert np.abs(curve + step - goal).max() == pytest.approx(greatest_fall / 2)


@pytest.mark.parametrize("value", ["yes", -1, 2.5, None])
def test_a_bad_detail_is_named(value):
    with pytest.raises(ValueError, match=r"^detail must be"):
        fit(X, y, detail=value)


def test_a_detail_does_not_displace_exact_terms_among_thousands_of_columns():
    wide = np.random.default_rng(100).normal(size=(400, 5000))
    target = wide[:, :20] @ (0.8 ** np.arange(20))
    assert fit(wide[:200], target[:200]).score(wide[200:], target[200:]) > 0.99


@pytest.mark.parametrize("most", [5, 64, 200])
def test_an_integer_is_the_most_small_terms(most):
    sized, plain = (fit(X, boxes(X), r=1, detail=detail) for detail in (most, 0))
    assert 0 < len(sized._model.parts[1].curves) <= most
    assert plain.detail_importance_ == 0
    assert sized.score(X_NEW, boxes(X_NEW)) > plain.score(X_NEW, boxes(X_NEW))


def test_a_detail_grows_with_the_table():
    few, many = (fit(X[:n], y[:n], r=1, detail=True) for n in (100, 1500))
    assert len(few._model.parts[1].curves) < len(many._model.parts[1].curves) <= 1024


@pytest.mark.parametrize("slope", [0, 1])
def test_noise_seldom_gets_a_detail(slope):
    tables = np.random.default_rng(0).normal(size=(30, 300, 7))
    kept = [fit(t[:, 1:], t[:, 0] + slope * t[:, 1]).detail_importance_ for t in tables]
    assert np.mean(np.array(kept) > 0) <= 1 / 6  # The chance of one standard error.


def test_bred_directions_beat_random_ones(monkeypatch):
    table = np.random.default_rng(0).random((12_000, 30))
    target = 3 * table[:, 0] + np.sin(4 * (table[:, 3] - table[:, 17] + table[:, 25]))
    errors = []
    for exploration in breeding.EXPLORATION, 1e9:
        monkeypatch.setattr(breeding, "EXPLORATION", exploration)
        line = {"r": 1, "fit_type": "polyfit", "degree": 1}
        model = fit(table[:10_000], target[:10_000], detail=True, **line)
        errors.append(1 - model.score(table[10_000:], target[10_000:]))
    assert errors[0] < errors[1] / 2


def test_no_part_takes_back_another(model):
    terms = model.predict_terms(X)
    assert np.cov(terms[:, :-1].sum(axis=1), terms[:, -1])[0, 1] > -0.01 * y.var()
