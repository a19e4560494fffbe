"""Shapes that a search from smooth starts would miss, and the terms that draw them."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from problems import fit, simulate
from sklearn.datasets import load_digits
from sklearn.metrics import log_loss

from projection_pursuit import ProjectionPursuitClassifier


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(
    ("curve", "n"),
    [
        (lambda x: np.sin(20 * x), 100),
        (lambda x: np.sin(60 * np.pi * x) + x, 1500),
        (lambda x: np.floor(8 * x) % 2 * 2, 600),
    ],
    ids=["waves", "seasons", "stairs"],
)
def test_sharp_shapes_in_one_column(curve, n, seed):
    rng = np.random.default_rng(seed)
    X = rng.random((n + 2000, 1 + 3 * (seed % 2)))
    truth = curve(X[:, 0])
    model = fit(
        X[:n], truth[:n] + 0.5 * rng.normal(size=n), random_state=seed, detail=False
    )
    assert model.score(X[n:], truth[n:]) > 0.85


@pytest.mark.parametrize("seed", range(5))
def test_a_product_of_two_columns_among_thirty_others(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(2300, 32))
    truth = X[:, 3] * X[:, 17]
    model = fit(X[:300], truth[:300] + 0.3 * rng.normal(size=300), random_state=seed)
    assert model.score(X[300:], truth[300:]) > 0.9


def test_a_step_is_drawn_as_a_step_on_its_own_column():
    rng = np.random.default_rng(0)
    sites = rng.choice(["east", "north", "west"], 1500)
    X = pd.DataFrame(
        {"bar": rng.uniform(0, 10, 1500), "z": rng.normal(size=1500), "site": sites}
    )
    model = fit(
        X,
        2 * (X["bar"] > 6) + X["z"] ** 2 + (sites == "east") + rng.normal(0, 0.2, 1500),
    )
    (term,) = np.flatnonzero(np.abs(model.directions_[:, 0]) > 0.99)
    bars = np.array([0, 3, 5.8, 6.2, 8, 10])
    heights = model.predict_terms(X[:6].assign(bar=bars))[:, term]
    assert_allclose(heights - heights[0], 2 * (bars > 6), atol=0.15)


@pytest.mark.parametrize("r", ["auto", 2])
def test_a_column_that_a_term_does_not_need_has_weight_zero(r):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(1000, 12))).add_prefix("x")
    X["site"] = rng.choice(list("abcde"), 1000)
    y = (
        np.sin(X["x0"] + X["x1"])
        + (X["x2"] - X["x3"]) ** 2 / 2
        + rng.normal(0, 0.2, 1000)
    )
    used = fit(X, y, r=r).directions_ != 0
    assert used[0, 2:4].all() and used[1, :2].all()
    # A column of noise passes for one that is needed now and then.
    assert used.sum() <= 6
    assert not used[:, 12:].any()


def test_a_dense_direction_stays_dense():
    X, y, *_ = simulate(lambda z: np.tanh(z[0]), n=2000, p=40, noise=0.05)
    assert np.count_nonzero(fit(X, y).directions_[0]) >= 36


def test_each_stage_of_many_classes_is_a_fitted_one():
    X, y = load_digits(return_X_y=True)
    model = ProjectionPursuitClassifier(r=8, random_state=0).fit(X[:600], y[:600])
    stages = list(model.staged_predict_proba(X[:600]))
    losses = [np.log(10), *(log_loss(y[:600], stage) for stage in stages)]
    assert (np.diff(losses) < 0).all()
    # A fitted intercept gives each class its share of the rows.
    assert_allclose(stages[2].mean(axis=0), np.bincount(y[:600]) / 600, atol=0.02)


def test_a_number_for_smoothing_leaves_the_transforms_as_they_are():
    X, y, *_ = simulate()
    learnt, given = (
        fit(np.exp(X), y, r=2, smoothing=s)._fitted.encoding for s in ("auto", 1e-3)
    )
    assert_array_equal(given.numbers.width > 0, learnt.numbers.width > 0)


def test_a_step_does_not_take_the_place_of_a_better_term():
    X = np.random.default_rng(0).uniform(size=(20_000, 3))
    y = (X > 0.4).all(axis=1) * 1.0
    assert fit(X, y, r=1).score(X, y) > 0.5  # A step in one column explains 0.18.


def test_noise_that_outputs_share_gets_no_knots():
    X, y, *_ = simulate(n=500, noise=0.3)
    rng = np.random.default_rng(0)
    Y = np.outer(y, rng.normal(size=40)) + rng.normal(0, 0.05, (500, 40))
    model = fit(X, Y)
    assert model.n_terms_ <= 3 and np.diff(model._model.main.offsets).max() <= 20


def test_a_product_of_two_among_many_columns_is_mostly_found():
    scores = []
    for rng in map(np.random.default_rng, range(5)):
        X = rng.normal(size=(1500, 100))
        y = X[:, 0] * X[:, 1] + X[:, 2] / 2 + rng.normal(0, 0.5, 1500)
        model = fit(X[:500], y[:500])
        scores.append(model.score(X[500:], y[500:]))
    assert np.median(scores) > 0.75  # The truth explains 0.83, and a line 0.17.
