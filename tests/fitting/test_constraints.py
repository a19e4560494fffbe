import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from problems import fit
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.isotonic import IsotonicRegression
from sklearn.utils.estimator_checks import parametrize_with_checks

from projection_pursuit import ProjectionPursuitClassifier, ProjectionPursuitRegressor

RNG = np.random.default_rng(0)
X, X_NEW = RNG.normal(size=(2, 600, 4))
#: Close steps over the data, and then far beyond it.
GRID = np.sort(
    np.r_[np.linspace(-4, 4, 81), np.outer([-1, 1], [6, 10, 30, 1e3, 1e9]).ravel()]
)


def surface(X):
    return np.tanh(2 * X[:, 0] - X[:, 1]) + (X[:, 0] > 1) + X[:, 2] * X[:, 3]


y = surface(X) + 0.2 * RNG.normal(size=600)


def breach(predict, rows, column, sign):
    """Return the largest move of a prediction against the sign."""
    swept = rows.repeat(len(GRID), axis=0)
    swept[:, column] = np.tile(GRID, len(rows))
    return -(sign * np.diff(predict(swept).reshape(len(rows), -1))).min()


@parametrize_with_checks(
    [
        ProjectionPursuitRegressor(interaction_cst="pairwise"),
        ProjectionPursuitClassifier(interaction_cst="no_interactions"),
        ProjectionPursuitRegressor(monotonic_cst={0: 1}, r=2),
    ],
    expected_failed_checks=lambda model: (
        {"check_regressor_multioutput": "A sign needs one output."}
        if model.monotonic_cst
        else {}
    ),
)
def test_estimator_checks(estimator, check):
    check(estimator)


@given(
    seed=st.integers(0, 999),
    signs=st.lists(st.sampled_from([-1, 0, 1]), min_size=4, max_size=4).filter(any),
    params=st.sampled_from(
        [
            {"detail": True},
            {"detail": True, "loss": "poisson"},
            {"r": 3, "smoothing": 0},
            {"r": 2, "fit_type": "polyfit", "degree": 5},
            {"degree": 1, "interaction_cst": "pairwise"},
            {"loss": "quantile", "quantile": 0.8, "opt_level": "low"},
            None,
        ]
    ),
)
def test_no_row_breaks_a_sign_whatever_the_data_say(seed, signs, params):
    rng = np.random.default_rng(seed)
    table = rng.normal(size=(200, 4))
    table[:, 1] = np.exp(table[:, 1])
    target = np.abs(
        surface(table) + np.sin(3 * table[:, 0]) + 0.2 * rng.normal(size=200)
    )
    table[:3, 0], table[3:9, 2] = -999, np.nan
    if params is None:
        model = ProjectionPursuitClassifier(
            monotonic_cst=signs, detail=True, random_state=0
        )
        predict = model.fit(table, target > 1).decision_function
    else:
        predict = fit(table, target, monotonic_cst=signs, **params).predict
    rows = np.vstack([table[:15], 20 * rng.normal(size=(10, 4))])
    for column in np.flatnonzero(signs):
        # The detail's curves are held in single precision.
        assert breach(predict, rows, column, signs[column]) < 1e-6 * target.max()


def test_true_signs_cost_nothing_and_beat_boosting():
    signs = [1, -1, 0, 0]
    free, signed = fit(X, y), fit(X, y, monotonic_cst=signs)
    peer = HistGradientBoostingRegressor(monotonic_cst=signs).fit(X, y)
    free, signed, peer = (
        1 - m.score(X_NEW, surface(X_NEW)) for m in (free, signed, peer)
    )
    assert signed < min(1.2 * free, peer / 3)


def test_a_dip_is_levelled_as_by_isotonic_regression():
    x = np.linspace(0, 1, 2000)
    target = (
        x
        + 0.3 * np.sin(4 * np.pi * x)
        + 0.05 * np.random.default_rng(0).normal(size=2000)
    )
    ours = fit(x[:, None], target, monotonic_cst=[1]).predict(x[:, None])
    assert np.std(ours - IsotonicRegression().fit_transform(x, target)) < 0.015


def interaction(model, a, b, size=1):
    """Return the largest double difference in two columns."""

    def mixed(*columns):
        rows = size * X_NEW.copy()
        rows[:, columns] = size * X[:, columns]
        return model.predict(rows)

    return np.abs(mixed(a, b) - mixed(a) - mixed(b) + model.predict(size * X_NEW)).max()


@pytest.mark.parametrize("size", [1, 30])
@pytest.mark.parametrize("target", [y, X.sum(axis=1) + RNG.normal(size=600)])
def test_columns_that_are_set_apart_do_not_interact(target, size):
    additive = fit(X, target, interaction_cst="no_interactions", detail=True)
    assert (
        max(interaction(additive, a, b, size) for a in range(4) for b in range(a))
        < 1e-5
    )
    split = fit(X, target, interaction_cst=[{0, 1}], detail=True)
    assert max(interaction(split, a, b, size) for a in (0, 1) for b in (2, 3)) < 1e-5


@pytest.mark.parametrize("allowed", ["pairwise", [{0, 1}, {2, 3}]])
def test_columns_that_may_interact_do(allowed):
    model = fit(X, y, interaction_cst=allowed)
    assert model.score(X_NEW, surface(X_NEW)) > 0.95
    curved = np.diff(model._model.main.offsets) > 1
    assert np.count_nonzero(model.directions_[curved], axis=1).max() == 2


def test_names_stand_for_positions():
    frame = pd.DataFrame(X, columns=list("abcd"))
    by_name = fit(frame, y, r=2, monotonic_cst={"b": -1}, interaction_cst=[["a", "b"]])
    by_place = fit(X, y, r=2, monotonic_cst=[0, -1, 0, 0], interaction_cst=[{0, 1}])
    assert_array_equal(by_name.predict(frame), by_place.predict(X))


def test_signs_hold_with_more_columns_than_rows():
    wide = RNG.normal(size=(30, 60))
    model = fit(wide, wide[:, 1] - wide[:, 0], monotonic_cst={0: 1, 1: 1})
    assert breach(model.predict, wide, 0, 1) < 1e-6
    assert_allclose(model.directions_[:, 0], 0)


@pytest.mark.parametrize(
    ("params", "cause"),
    [
        ({"monotonic_cst": [1, 0]}, "monotonic_cst .* each of the 3 columns"),
        ({"monotonic_cst": "rising"}, "monotonic_cst must be None"),
        ({"monotonic_cst": {"a": 2}}, "monotonic_cst has 2 for column 'a'"),
        ({"monotonic_cst": {"z": 1}}, "monotonic_cst has 'z'"),
        ({"monotonic_cst": {"site": 1}}, "'site', which holds categories"),
        (
            {"monotonic_cst": {"a": 1}, "periodic_features": {"a": 7}},
            "'a', which is periodic",
        ),
        ({"interaction_cst": "additive"}, "interaction_cst must be None"),
        ({"interaction_cst": ["a", "b"]}, "interaction_cst must be None"),
        ({"interaction_cst": [{0, 7}]}, "interaction_cst has 7"),
    ],
)
def test_a_bad_constraint_is_named(params, cause):
    frame = pd.DataFrame({"a": X[:, 0], "b": X[:, 1], "site": ["east", "west"] * 300})
    with pytest.raises(ValueError, match=cause):
        fit(frame, y, **params)


def test_a_sign_needs_one_output():
    with pytest.raises(
        ValueError, match="monotonic_cst needs one output or two classes"
    ):
        ProjectionPursuitClassifier(monotonic_cst={0: 1}).fit(X, np.digitize(y, [0, 1]))
