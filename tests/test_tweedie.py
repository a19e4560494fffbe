"""The Poisson, gamma and Tweedie losses."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from problems import fit, simulate
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.exceptions import DataConversionWarning
from sklearn.linear_model import TweedieRegressor
from sklearn.metrics import mean_gamma_deviance, mean_poisson_deviance

X, MEAN, X_NEW, NEW_MEAN, _ = simulate(
    lambda z: np.exp(np.sin(2 * z[0]) + np.tanh(z[1])), n=1000, p=5, noise=0
)
RNG = np.random.default_rng(0)
AMOUNTS = MEAN * RNG.gamma(4, 1 / 4, 1000)


@pytest.mark.parametrize("power", [1, 1.3, 2, 3])
def test_a_straight_unshrunk_term_is_the_generalised_linear_model(power):
    y, weights = np.exp(X[:, 0] / 2) * AMOUNTS / MEAN, 1.5 + np.sin(X[:, 1])
    straight = {"r": 1, "fit_type": "polyfit", "degree": 1, "smoothing": 0}
    ours = fit(X, y, weights, loss="tweedie", power=power, eps_backfit=1e-9, **straight)
    peer = TweedieRegressor(power=power, alpha=0, tol=1e-9).fit(X, y, weights)
    assert_allclose(ours.predict(X), peer.predict(X), rtol=2e-3)


def test_gamma_is_nearer_the_true_mean_than_a_line_and_boosting():
    ours = mean_gamma_deviance(NEW_MEAN, fit(X, AMOUNTS, loss="gamma").predict(X_NEW))
    for peer in TweedieRegressor(power=2), HistGradientBoostingRegressor(loss="gamma"):
        theirs = peer.fit(X, AMOUNTS).predict(X_NEW)
        assert ours < mean_gamma_deviance(NEW_MEAN, theirs) / 3


def test_tweedie_finds_the_mean_of_amounts_that_are_often_zero():
    rng = np.random.default_rng(0)
    y = rng.gamma(rng.poisson(MEAN**0.5), MEAN**0.5)
    assert fit(X, y, loss="tweedie").score(X_NEW, NEW_MEAN) > 0.8


@pytest.mark.parametrize("loss", ["poisson", "tweedie", "gamma"])
@pytest.mark.parametrize("unit", [1e-100, 1e100])
def test_the_units_of_an_output_change_nothing(loss, unit):
    Y = np.column_stack([AMOUNTS, AMOUNTS**0.5])[:300]
    plain, scaled = (fit(X[:300], Y * [1, u], r=2, loss=loss) for u in (1, unit))
    assert_allclose(scaled.predict(X) / [1, unit], plain.predict(X), rtol=1e-5)
    assert_allclose(
        scaled.predict_interval(X)[:, 0], plain.predict_interval(X)[:, 0], atol=1e-4
    )


def test_rare_counts_borrow_from_a_common_output():
    rng = np.random.default_rng(0)
    Y = rng.poisson(np.outer(MEAN, [0.1, 20]))
    joint = fit(X, Y, loss="poisson", detail=False).predict(X_NEW)
    alone = fit(X, Y[:, 0], loss="poisson", detail=False).predict(X_NEW)
    deviances = [
        mean_poisson_deviance(NEW_MEAN / 10, own) for own in (joint[:, 0], alone)
    ]
    assert deviances[0] < deviances[1] / 2
    assert_allclose(joint.mean(axis=0), NEW_MEAN.mean() * np.array([0.1, 20]), rtol=0.2)


@pytest.mark.parametrize("loss", ["poisson", "gamma"])
@pytest.mark.parametrize("favoured", [0, 1])
def test_the_outputs_weights_choose_the_term(loss, favoured):
    Y = np.exp(X[:, :2] / 2) * (AMOUNTS / MEAN)[:, None]
    model = fit(X, Y, r=1, loss=loss, out_dim_weights=0.1 + np.eye(2)[favoured])
    assert model.directions_[0, favoured] > 0.95


@pytest.mark.parametrize("power", [0, 0.5, -1, np.inf, np.nan, "2", None, True])
def test_a_bad_power_is_named(power):
    with pytest.raises((ValueError, TypeError), match="power"):
        fit(X, AMOUNTS, loss="tweedie", power=power)


@pytest.mark.parametrize(
    ("params", "value", "message"),
    [
        ({"loss": "poisson"}, -1, "Poisson loss needs y that is not negative, got -1"),
        ({"loss": "tweedie"}, -1, "power=1.5 needs y that is not negative"),
        ({"loss": "gamma"}, 0, "gamma loss needs y that is positive.*loss='tweedie'"),
        ({"loss": "tweedie", "power": 3}, 0, "power=3.0 needs y that is positive"),
    ],
)
def test_a_target_out_of_range_is_named(params, value, message):
    with pytest.raises(ValueError, match=message):
        fit(X, np.append(value, AMOUNTS[1:]), **params)


@pytest.mark.parametrize("loss", ["poisson", "gamma", "tweedie"])
def test_a_column_of_targets_is_predicted_as_a_column(loss):
    X = np.random.default_rng(0).normal(size=(100, 2))
    y = np.exp(X[:, :1]).round() + 1
    with pytest.warns(DataConversionWarning):
        model = fit(X, y, r=1, loss=loss)
    flat = fit(X, y[:, 0], r=1, loss=loss)
    assert model.predict(X).shape == (100, 1)
    assert model.predict_interval(X).shape == (100, 1, 2)
    assert (model.predict(X)[:, 0] == flat.predict(X)).all()


@pytest.mark.parametrize("params", [{"loss": "tweedie"}, {"loss": "poisson", "r": 2}])
@pytest.mark.parametrize("seed", range(3))
def test_the_fitted_total_of_rare_heavy_costs_is_the_training_total(seed, params):
    rng = np.random.default_rng(seed)
    table = np.column_stack([rng.integers(150, size=3000), rng.normal(size=3000)])
    risk = np.exp(rng.normal(0, 0.5, 150)[table[:, 0].astype(int)] + table[:, 1] / 2)
    costs = (rng.random((2, 3000)) < 0.02 * risk).T * rng.lognormal(9, 2, (3000, 2))
    exposure = rng.uniform(0.1, 1, 3000)
    model = fit(table, costs, exposure, categorical_features=[0], **params)
    assert_allclose(exposure @ model.predict(table), exposure @ costs, rtol=1e-9)
