"""Rows that share a store, a subject or a day."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from problems import fit
from scipy.optimize import minimize_scalar
from scipy.special import expit
from scipy.stats import multivariate_normal, norm
from sklearn import config_context
from sklearn.metrics import log_loss, mean_pinball_loss, r2_score
from sklearn.model_selection import GridSearchCV, GroupKFold

from projection_pursuit import ProjectionPursuitClassifier, ProjectionPursuitRegressor
from projection_pursuit.export import from_json, to_json
from projection_pursuit.inspection import bootstrap_directions, explain

pytestmark = pytest.mark.filterwarnings("ignore:X has none of the levels")


def stores(n_levels, n_rows, seed=0):
    """Return a generator, a table, and the standard normal effect of each row's store."""
    rng = np.random.default_rng(seed)
    store = rng.integers(n_levels, size=n_rows)
    X = pd.DataFrame({"store": pd.Categorical(store), "x": rng.normal(size=n_rows)})
    return rng, X, rng.normal(size=n_levels)[store]


def days(n_rows):
    return pd.DataFrame({"day": pd.date_range("2020", periods=n_rows)})


def cover(model, X, y):
    low, high = model.predict_interval(X, alpha=0.1).T
    return (low <= y) & (y <= high)


def found(model):
    return {finding.kind: finding for finding in model.summary().found}


def test_effects_are_the_best_linear_unbiased_predictions():
    rng, X, effect = stores(200, 600)
    y, Z = effect + rng.normal(size=600), pd.get_dummies(X.store).to_numpy(float)

    def covariance(ratio):
        return np.eye(600) + ratio * Z @ Z.T

    def cost(ratio):
        noise = (y - y.mean()) @ np.linalg.solve(covariance(ratio), y - y.mean()) / 600
        return -multivariate_normal.logpdf(y - y.mean(), cov=noise * covariance(ratio))

    ratio = minimize_scalar(cost, bounds=(0.3, 3), options={"xatol": 0.01}).x
    best = y - np.linalg.solve(covariance(ratio), y - y.mean())
    assert np.std(fit(X[["store"]], y).predict(X[["store"]]) - best) < 0.1


@pytest.mark.parametrize("n_levels", [90, 110, 400])
@pytest.mark.parametrize("loss", ["squared_error", "huber", "poisson", "gamma"])
def test_any_number_of_levels_is_known_as_well_as_its_rows_allow(loss, n_levels):
    rng, X, effect = stores(n_levels, 20 * n_levels)
    eta = 2 + 0.7 * effect + np.sin(X.x.to_numpy())
    y, noise, link = eta + rng.normal(size=len(X)), 1, np.positive
    if loss == "poisson":
        y, noise, link = rng.poisson(np.exp(eta)), np.mean(np.exp(-eta)), np.log
    elif loss == "gamma":
        y, noise, link = rng.gamma(4, np.exp(eta) / 4), 1 / 4, np.log
    # The mean of a level's twenty rows has a twentieth of the noise's variance.
    assert np.mean((link(fit(X, y, loss=loss).predict(X)) - eta) ** 2) < 2 * noise / 20


def test_a_quantile_of_many_levels():
    rng, X, effect = stores(300, 9000)
    y = X.x.to_numpy() + 2 * effect + 0.3 * rng.normal(size=9000)
    predicted = fit(X[:4500], y[:4500], loss="quantile", quantile=0.9).predict(X[4500:])
    least = 0.3 * norm.pdf(norm.ppf(0.9))
    assert mean_pinball_loss(y[4500:], predicted, alpha=0.9) < 1.25 * least


def test_each_class_and_each_output_has_its_own_effects():
    rng, X, first = stores(200, 8000)
    eta = np.column_stack([first, rng.normal(size=200)[X.store], X.x])
    model = fit(X[:4000], (eta + rng.normal(size=eta.shape))[:4000])
    assert (
        r2_score(eta[4000:], model.predict(X[4000:]), multioutput="raw_values").min()
        > 0.9
    )
    y = np.argmax(eta + rng.gumbel(size=eta.shape), axis=1)
    model = ProjectionPursuitClassifier(random_state=0).fit(X[:4000], y[:4000])
    least = log_loss(y[4000:], np.exp(eta[4000:]) / np.exp(eta[4000:]).sum(1)[:, None])
    # Two free logits from twenty rows cost about 2 / (2 * 20).
    assert log_loss(y[4000:], model.predict_proba(X[4000:])) < least + 0.06


@pytest.mark.parametrize("grouped", [False, True])
def test_a_column_that_is_constant_in_each_level_takes_only_its_own_effect(grouped):
    rng, X, effect = stores(500, 6000)
    X = X[["store"]].assign(size=rng.normal(size=500)[X.store])
    y, old = X["size"] + effect + 0.5 * rng.normal(size=6000), X.store.astype(int) < 400
    model = ProjectionPursuitRegressor(random_state=0)
    model.fit(X[old], y[old], groups=X.store[old] if grouped else None)
    assert np.std(model.predict(X[old]) - (X["size"] + effect)[old]) < 0.2
    assert np.std(model.predict(X[~old]) - X["size"][~old]) < 0.2


@pytest.mark.parametrize("n_levels", [40, 300])
def test_an_unseen_level_has_the_whole_variance(n_levels):
    rng, X, effect = stores(n_levels + 400, 10 * (n_levels + 400))
    y = X.x.to_numpy() + 2 * effect + 0.3 * rng.normal(size=len(X))
    old = X.store.astype(int).to_numpy() < n_levels
    model = from_json(to_json(fit(X[old], y[old])))
    seen, unseen = (model.predict(X[rows], return_std=True)[1] for rows in (old, ~old))
    assert_allclose(unseen, 2 * effect[old].std(), rtol=0.15)
    assert np.median(seen) == pytest.approx(0.3 / 10**0.5, rel=0.3)
    assert 0.83 < cover(model, X[~old], y[~old]).mean() < 0.97


def test_few_groups_are_the_evidence_and_a_new_one_is_covered():
    def sites(rng, count, rows):
        site = np.arange(count).repeat(rows)
        X = np.column_stack([rng.normal(size=count)[site], rng.normal(size=len(site))])
        y = X.sum(axis=1) + rng.normal(size=count)[site] + 0.3 * rng.normal(size=len(X))
        return X, y, site

    covers = []
    for rng in map(np.random.default_rng, range(20)):
        X, y, site = sites(rng, 10, 40)
        model = ProjectionPursuitRegressor(random_state=0).fit(X, y, groups=site)
        covers.append(cover(model, *sites(rng, 500, 1)[:2]))
    assert 0.85 < np.mean(covers) < 0.97
    assert found(model)["groups"].size == 10


@pytest.mark.parametrize("jitter", [0, 0.01])
@pytest.mark.parametrize("other", ["date", "row number", "noise"])
def test_another_column_does_not_hide_repeated_subjects(other, jitter):
    rng = np.random.default_rng(0)
    traits, subject = (
        rng.normal(size=(2200, 5)),
        np.r_[np.arange(200).repeat(5), 200:2200],
    )
    y = (traits[:, 0] + rng.normal(size=2200))[subject] + 0.2 * rng.normal(size=3000)
    X = pd.DataFrame(traits[subject] + jitter * rng.normal(size=(3000, 5)))
    X = X.add_prefix("x").assign(
        other={
            "date": pd.Timestamp("2020")
            + pd.to_timedelta(rng.integers(700, size=3000), "D"),
            "row number": np.arange(3000) % 1000,
            "noise": rng.normal(size=3000),
        }[other]
    )
    model = fit(X[:1000], y[:1000])
    assert found(model)["repeats"].size == pytest.approx(200, rel=0.05)
    assert model.score(X[1000:], y[1000:]) > 0.4  # The most is 0.49.
    assert model.summary().held_out.whole < 0.6


def test_a_random_walk_is_forecast_from_its_end_with_growing_doubt():
    X, errors, deviations, covers = days(500), [], [], []
    for rng in map(np.random.default_rng, range(25)):
        y = rng.normal(size=500).cumsum()
        model = fit(X[:400], y[:400])
        mean, std = model.predict(X[400:], return_std=True)
        errors.append(mean[0] - y[399])
        deviations.append(std)
        covers.append(cover(model, X[400:], y[400:]))
    assert np.sqrt(np.mean(np.square(errors))) < 1
    ahead = np.array([10, 40, 100])  # The drift is estimated too.
    expected = np.sqrt(ahead + ahead**2 / 400)
    assert_allclose(np.median(deviations, axis=0)[ahead - 1], expected, rtol=0.35)
    for horizons in np.array_split(covers, 3, axis=1):
        assert 0.8 < horizons.mean() < 0.99


@pytest.mark.parametrize("shape", ["step", "late rise"])
def test_a_forecast_starts_from_the_latest_level_and_keeps_its_cycle(shape):
    X, t = days(1123), np.arange(1123)
    level = (
        10.0 * (t > 1000)
        if shape == "step"
        else 0.1 * np.maximum(t.clip(0, 1095) - 950, 0)
    )
    truth = level + 4 * (t % 7 == 3)
    model = fit(X[:1095], (truth + np.random.default_rng(0).normal(size=1123))[:1095])
    errors = model.predict(X[1095:]) - truth[1095:]
    assert abs(errors[:7].mean()) < 1.5 and np.ptp(errors[:7]) < 1.5
    assert abs(errors).max() < 4


def test_a_season_of_under_two_years_is_not_left_to_the_level():
    X, errors = days(700), []
    for seed in range(7):
        truth = 3 * np.sin(np.arange(700) * 2 * np.pi / 365.25 + seed)
        y = truth + np.random.default_rng(seed).normal(size=700)
        model = fit(X[:600], y[:600])
        assert "time" not in found(model) or found(model)["time"].share < 0.05
        errors.append(np.std(model.predict(X[600:]) - truth[600:]))
    assert np.median(errors) < 0.5


@pytest.mark.parametrize("seed", range(4))
def test_the_level_of_a_logit_goes_on_where_it_ended(seed):
    rng = np.random.default_rng(seed)
    X, eta = (
        days(620).loc[np.arange(620).repeat(5)],
        rng.normal(0, 0.1, 620).cumsum().repeat(5),
    )
    model = ProjectionPursuitClassifier(random_state=0)
    logits = model.fit(
        X[:3000], (rng.random(3100) < expit(eta))[:3000]
    ).decision_function(X)
    assert np.std(logits[:3000] - eta[:3000]) < 0.4
    assert np.ptp(logits[2965:].reshape(-1, 5)[::7]) < 0.5


def test_the_summary_scores_forecasts_and_says_so():
    X, scores = days(600), []
    for rng in map(np.random.default_rng, range(10)):
        model = fit(X, rng.normal(size=600).cumsum())
        scores.append(model.summary().held_out.whole)
    assert model.summary().explained > 0.9
    assert np.median(scores) < 0.8
    assert found(model)["forecasts"].size == pytest.approx(120, abs=5)
    assert "forecasts of the last" in str(model.summary())
    assert found(model)["time"].column == "day"


def test_the_summary_and_the_reasons_give_the_effects_their_share():
    rng, X, effect = stores(300, 9000)
    y = X.x.to_numpy() + 3**0.5 * effect + 0.3 * rng.normal(size=9000)
    model = fit(X, y)
    levels = found(model)["levels"]
    assert (levels.column, levels.size) == ("store", 300)
    assert levels.share == pytest.approx(3 / 4, abs=0.04)
    assert model.feature_importances_ == pytest.approx([3 / 4, 1 / 4], abs=0.04)
    assert "store, with 300 levels" in str(model.summary())
    assert np.std(explain(model, X).values[:, 0] - 3**0.5 * effect) < 0.1
    assert_allclose(
        model.predict_terms(X).sum(axis=1) + model.intercept_, model.predict(X)
    )
    assert (
        bootstrap_directions(
            model, X, y, n_resamples=39, random_state=0
        ).stability.min()
        > 0.99
    )


def test_levels_without_an_effect_get_none():
    rng, X, _ = stores(300, 3000)
    kept = [bool(found(fit(X, X.x + rng.normal(size=3000)))) for _ in range(10)]
    assert sum(kept) <= 2


def test_groups_reach_the_model_inside_a_search():
    rng, X, effect = stores(30, 600)
    with config_context(enable_metadata_routing=True):
        model = ProjectionPursuitRegressor(random_state=0).set_fit_request(groups=True)
        search = GridSearchCV(model, {"r": [1]}, cv=GroupKFold(2))
        search.fit(X[["x"]], X.x + effect + rng.normal(size=600), groups=X.store)
    assert found(search.best_estimator_)["groups"].size == 30
