"""Ordinary data on which a flexible model can do far worse than a linear one."""

import numpy as np
import pandas as pd
import pytest
import sklearn
from numpy.testing import assert_allclose, assert_array_equal
from problems import fit
from scipy.special import expit
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression, PoissonRegressor, RidgeCV
from sklearn.metrics import log_loss, mean_poisson_deviance, roc_auc_score
from sklearn.model_selection import GridSearchCV, GroupKFold
from sklearn.neighbors import NearestNeighbors

from projection_pursuit import ProjectionPursuitClassifier, ProjectionPursuitRegressor

NEW = slice(-3000, None)


def line(seed, n, noise=1.0, p=8):
    """Return `n` training rows and then 3,000 new ones, of a linear target."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n + 3000, p))
    return rng, X, X[:, 0] + X[:, 1] / 2 + noise * rng.normal(size=len(X))


def classify(X, y, sample_weight=None, **params):
    return ProjectionPursuitClassifier(random_state=0, **params).fit(
        X, y, sample_weight
    )


def behind_ridge(X, y, n, target=None, sample_weight=None):
    training = X[:n], y[:n] if target is None else target, sample_weight
    ridge = RidgeCV(np.logspace(-2, 4, 13)).fit(*training)
    return ridge.score(X[NEW], y[NEW]) - fit(*training).score(X[NEW], y[NEW])


def covered(model, X, y):
    low, high = model.predict_interval(X).T
    return np.mean((low <= y) & (y <= high))


@pytest.mark.parametrize("seed", range(5))
def test_a_skewed_target_with_many_zeros(seed):
    rng, X, _ = line(seed, 600)
    costs = (rng.random(len(X)) < 0.7) * np.exp(
        X[:, 0] / 3 + 1.5 * rng.normal(size=len(X))
    )
    assert behind_ridge(X, costs, 600) < 0.05


@pytest.mark.parametrize("seed", range(5))
def test_one_mistyped_target(seed):
    _, X, y = line(seed, 300, noise=0.5)
    assert behind_ridge(X, y, 300, np.r_[100, y[1:300]]) < 0.2


@pytest.mark.parametrize(("n", "p"), [(12, 3), (20, 8), (60, 29), (60, 30), (60, 61)])
def test_few_rows(n, p):
    assert (
        np.mean([behind_ridge(*line(seed, n, 0.7, p)[1:], n) for seed in range(10)])
        < 0.05
    )


@pytest.mark.parametrize("seed", range(3))
def test_very_uneven_weights(seed):
    rng, X, y = line(seed, 500)
    assert behind_ridge(X, y, 500, sample_weight=10 ** rng.uniform(-3, 3, 500)) < 0.03


def test_survey_weights_on_categories_are_no_counts():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.integers(4, size=(4000, 5))).add_prefix("q").astype("category")
    y = rng.random(4000) < expit((X["q0"] == 1) * 1.5 - 1)
    weights, flags = rng.integers(500, 9000, 1000), pd.get_dummies(X)
    peer = LogisticRegression().fit(flags[:1000], y[:1000], weights / weights.mean())
    limit = log_loss(y[NEW], peer.predict_proba(flags[NEW])) + 0.005
    assert (
        log_loss(y[NEW], classify(X[:1000], y[:1000], weights).predict_proba(X[NEW]))
        < limit
    )


def test_exposures_as_weights():
    ratios = []
    for seed in range(5):
        rng, X, _ = line(seed, 60, p=5)
        rate, exposure = (
            np.exp(X @ [0.3, 0.2, -0.2, 0.1, 0.1] - 2),
            rng.lognormal(4, 1.5, 60),
        )
        training = X[:60], rng.poisson(rate[:60] * exposure) / exposure, exposure
        ours, peer = (
            fit(*training, loss="poisson"),
            PoissonRegressor(alpha=0).fit(*training),
        )
        errors = [
            mean_poisson_deviance(rate[NEW], m.predict(X[NEW])) for m in (ours, peer)
        ]
        ratios.append(errors[0] / errors[1])
    assert np.median(ratios) < 1.5  # The peer is the true model.


def test_a_table_of_counts_is_as_its_rows_on_any_scale():
    rng = np.random.default_rng(0)
    X = rng.integers(2, size=(3000, 4))
    truth = expit(2 * (X[:, 0] ^ X[:, 1]) + X[:, 2] - 1.5)
    rows = np.column_stack([X, rng.random(3000) < truth])
    cells, counts = np.unique(rows, axis=0, return_counts=True)
    counted = classify(cells[:, :4], cells[:, 4], counts).predict_proba(X)
    assert np.abs(counted[:, 1] - truth).mean() < 0.03
    assert_allclose(
        classify(cells[:, :4], cells[:, 4], 1000 * counts).predict_proba(X),
        counted,
        atol=1e-6,
    )


def test_large_whole_weights_on_two_measurements_are_no_counts():
    rng, X, _ = line(0, 60, p=2)
    weights = np.r_[1, rng.integers(10**4, 10**5, 59)]
    model = classify(X[:60], rng.random(60) < 0.5, weights)
    assert np.abs(model.predict_proba(X[NEW]) - 0.5).mean() < 0.15


def interpolated(X, y, rng):
    """Add rows between neighbours of the rare class, as SMOTE does."""
    rare = X[y]
    near = NearestNeighbors(n_neighbors=5).fit(rare).kneighbors()[1]
    first = rng.integers(len(rare), size=len(y) - 2 * len(rare))
    second, share = (
        near[first, rng.integers(5, size=len(first))],
        rng.random((len(first), 1)),
    )
    added = rare[first] + share * (rare[second] - rare[first])
    return np.vstack([X, added]), np.append(y, y[y][first])


@pytest.mark.parametrize("seed", range(3))
def test_balancing_classes_keeps_the_ranking(seed):
    rng, X, _ = line(seed, 1000, p=10)
    y = rng.random(len(X)) < expit(X[:, 0] + X[:, 1] - 3.5)
    few, labels = X[:1000], y[:1000]
    copies = np.r_[:1000, rng.choice(np.flatnonzero(labels), 880)]
    plain, balanced = (
        classify(few, labels),
        classify(few, labels, class_weight="balanced"),
    )
    shift = balanced.decision_function(X) - plain.decision_function(X)
    assert_allclose(shift, np.log((~labels).sum() / labels.sum()), atol=1e-5)
    usual = roc_auc_score(y[NEW], plain.decision_function(X[NEW]))
    model = classify(few[copies], labels[copies])
    assert roc_auc_score(y[NEW], model.decision_function(X[NEW])) > usual - 0.02


def test_interpolated_rows_mislead_no_more_than_they_do_boosting():
    scores = []
    for rng, X, _ in (line(seed, 1000, p=10) for seed in range(3)):
        y = rng.random(len(X)) < expit(X[:, 0] + X[:, 1] - 3.5)
        rows, labels = interpolated(X[:1000], y[:1000], rng)
        boosting = HistGradientBoostingClassifier().fit(rows.round(2), labels)
        etas = (
            m.decision_function(X[NEW])
            for m in (classify(rows.round(2), labels), boosting)
        )
        scores.append([roc_auc_score(y[NEW], eta) for eta in etas])
    ours, theirs = np.mean(scores, axis=0)
    assert ours > theirs - 0.02


@pytest.mark.parametrize(("jitter", "named"), [(0, False), (0.05, False), (0.3, True)])
def test_repeated_measurements_are_worth_their_subjects(jitter, named):
    rng, X, y = line(0, 100)
    table = X[:100].repeat(5, axis=0) + jitter * rng.normal(size=(500, 8))
    target = y[:100].repeat(5) + 0.2 * rng.normal(size=500)
    groups = np.arange(500) // 5 if named else None
    model = ProjectionPursuitRegressor(random_state=0).fit(table, target, groups=groups)
    assert (
        model.score(X[NEW], y[NEW]) > fit(X[:100], y[:100]).score(X[NEW], y[NEW]) - 0.04
    )
    assert covered(model, X[NEW], y[NEW]) > 0.85


def test_groups_are_routed_and_their_labels_do_not_matter():
    _, X, y = line(0, 0)
    X, y, groups = X[:200], y[:200], np.arange(200) // 4
    direct = ProjectionPursuitRegressor(random_state=0).fit(X, y, groups=groups)
    with sklearn.config_context(enable_metadata_routing=True):
        model = ProjectionPursuitRegressor(random_state=0).set_fit_request(groups=True)
        search = GridSearchCV(model, {}, cv=GroupKFold(2))
        search.fit(X, y, groups=[f"site {group:02}" for group in groups])
    assert_array_equal(search.predict(X), direct.predict(X))


@pytest.mark.parametrize(
    ("groups", "cause"),
    [
        ([1, 2], "shape"),
        ([1] * 6, "two groups"),
        ([1, 2, np.nan] * 2, "none missing"),
        (["a", None] * 3, "none missing"),
    ],
)
def test_bad_groups_are_named(groups, cause):
    with pytest.raises(ValueError, match=f"groups must .*{cause}"):
        ProjectionPursuitRegressor().fit(np.eye(6), np.arange(6), groups=groups)


def test_a_trend_carries_on_for_three_ranges_and_its_wiggles_do_not():
    time = np.arange(400.0)[:, None]
    noise = np.random.default_rng(0).normal(0, 0.1, 400)
    model = fit(time, time[:, 0] / 50 + np.sin(time[:, 0] / 5) + noise)
    ahead = np.arange(450.0, 1590)[:, None]
    assert_allclose(np.diff(model.predict(ahead)), 1 / 50, rtol=0.05)
    assert np.abs(model.predict(ahead) - ahead[:, 0] / 50).max() < 1.5


@pytest.mark.parametrize("loss", ["squared_error", "poisson"])
def test_far_rows_stay_within_ten_ranges(loss):
    _, X, y = line(0, 500)
    target, far = np.exp(y[:500] / 2), 100 * np.r_[np.eye(8), np.sign(X[:30])]
    assert np.abs(fit(X[:500], target, loss=loss).predict(far)).max() < 10 * np.ptp(
        target
    )


@pytest.mark.parametrize("seed", range(6))
def test_a_curve_does_not_bulge_between_distant_rows(seed):
    rng = np.random.default_rng(seed)
    x = np.r_[rng.random(100), 3 + rng.random(100)]
    model = fit(x[:, None], np.sin(8 * x) + rng.normal(0, 0.01, 200))
    assert np.abs(model.predict(np.linspace(0, 4, 500)[:, None])).max() < 1.35


@pytest.mark.parametrize(("n", "share"), [(500, 0.01), (500, 0.3), (30_000, 2e-5)])
def test_sentinels_act_as_missing_values(n, share):
    rng, X, y = line(0, n, noise=0.3, p=4)
    lost = rng.random(X.shape) < share
    lost[n - 1, 0] = True
    scores = [
        fit(table[:n], y[:n]).score(table[NEW], y[NEW])
        for table in (np.where(lost, cell, X) for cell in (-999, np.nan))
    ]
    assert scores[0] > scores[1] - 0.02


@pytest.mark.parametrize("n_levels", [3, 30])
def test_a_lookup_table_is_learnt_from_its_repeats(n_levels):
    rng = np.random.default_rng(0)
    codes = rng.integers(n_levels, size=(600, 1))
    y = rng.normal(size=n_levels)[codes[:, 0]]
    assert fit(codes, y, categorical_features=[0]).score(codes, y) > 0.99


def test_intervals_widen_beyond_the_rows():
    x = np.linspace(0, 1, 200)[:, None]
    noise = np.random.default_rng(0).normal(0, 0.2, 200)
    model = fit(x, 2 * x[:, 0] + np.sin(9 * x[:, 0]) / 3 + noise)
    widths = np.diff(model.predict_interval([[0.5], [1.2], [2]]))[:, 0]
    assert (widths[1:] > 1.5 * widths[:-1]).all()


def test_terms_that_chase_one_target_never_run_wild_on_new_rows():
    for seed in range(20):
        _, X, y = line(seed, 300, noise=0.5)
        assert fit(X[:300], np.r_[100, y[1:300]]).score(X[NEW], y[NEW]) > -0.3


def test_a_linear_truth_has_the_standard_errors_of_least_squares():
    _, X, y = line(0, 2000, p=3)
    y = X.sum(axis=1) + np.random.default_rng(1).normal(size=len(X))
    design = np.c_[np.ones(len(X)), X]
    covariance = np.linalg.inv(design[:2000].T @ design[:2000])
    expected = np.sqrt(np.vecdot(design[NEW] @ covariance, design[NEW]))
    _, std = fit(X[:2000], y[:2000]).predict(X[NEW], return_std=True)
    assert_allclose(std, expected, rtol=0.1)
