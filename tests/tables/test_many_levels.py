"""Thousands of levels, levels of few rows, and levels in an order."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from problems import fit
from sklearn.linear_model import RidgeCV

from projection_pursuit import ProjectionPursuitClassifier
from projection_pursuit.export import from_json, to_json


def stores(n_rows, n_columns, n_levels):
    """Return twice `n_rows` rows, a noisy target, and its true part."""
    rng = np.random.default_rng(0)
    codes = rng.integers(n_levels, size=(2 * n_rows, n_columns))
    effects = rng.normal(size=(n_columns, n_levels)) / n_columns**0.5
    X = pd.DataFrame(codes).add_prefix("c").astype("category")
    X["x"] = rng.normal(size=2 * n_rows)
    truth = effects[range(n_columns), codes].sum(axis=1) + np.sin(2 * X["x"])
    return X, truth + 0.5 * rng.normal(size=2 * n_rows), truth


def test_thousands_of_levels_are_known_about_as_well_as_their_means():
    X, y, truth = stores(20_000, 1, 2000)
    model = fit(X[:20_000], y[:20_000], detail=False)
    assert list(model.encoded_feature_names_) == ["c0=(rare)", "c0=(level)", "x"]
    predicted = model.predict(X[20_000:])
    # The mean of ten rows has a tenth of the noise's variance.
    assert np.mean((predicted - truth[20_000:]) ** 2) < 1.4 * 0.25 / 10
    assert_array_equal(from_json(to_json(model)).predict(X[20_000:]), predicted)


def test_many_categorical_columns_get_few_encoded_ones():
    X, y, truth = stores(4000, 50, 10)
    model = fit(X[:4000], y[:4000], detail=False)
    assert len(model.encoded_feature_names_) <= 101
    # Least squares would leave the noise's variance times levels over rows.
    assert (
        np.mean((model.predict(X[4000:]) - truth[4000:]) ** 2) < 2 * 0.25 * 500 / 4000
    )


def test_levels_of_two_rows_do_as_well_as_one_hot_ridge():
    rng = np.random.default_rng(0)
    X, effects = (
        pd.DataFrame({"c": [f"l{i}" for i in range(40)] * 2}),
        rng.normal(size=40),
    )
    y, flags = np.tile(effects, 2) + 0.5 * rng.normal(size=80), pd.get_dummies(X)
    ridge = RidgeCV(np.logspace(-3, 3, 25)).fit(flags, y).score(flags[:40], effects)
    assert fit(X, y).score(X[:40], effects) > ridge - 0.05


@pytest.mark.parametrize("r", ["auto", 3])
def test_many_classes_get_effects_though_their_rows_repeat(r):
    codes = np.random.default_rng(0).integers(200, size=2000)
    X = pd.DataFrame({"c": pd.Categorical(codes)})
    model = ProjectionPursuitClassifier(r, random_state=0).fit(X, codes % 4)
    assert model.encoded_feature_names_[-1] == "c=(level)"
    assert model.score(X, codes % 4) > 0.99


def test_too_many_levels_are_refused_but_an_id_column_is_not():
    ids = np.arange(100_001) + 10**9
    X = pd.DataFrame({"id": np.tile(ids, 2)})
    with pytest.raises(
        ValueError, match=r"100,001 levels in column 'id'.* may have 100,000"
    ):
        fit(X, np.arange(len(X)) % 2, categorical_features=["id"])
    model = fit(X[:100_001], ids % 2, categorical_features=["id"], r=1)
    assert len(pickle.dumps(model)) < 50_000


GRADES = [f"grade {i}" for i in np.random.default_rng(0).permutation(30)]
RANKS = np.random.default_rng(1).choice(np.delete(np.arange(30), 20), 150)
RISK = RANKS / 10 + 0.5 * np.random.default_rng(2).normal(size=150)


def graded(ranks, order=GRADES, ordered=True):
    return pd.DataFrame({"g": pd.Categorical(np.array(GRADES)[ranks], order, ordered)})


def test_an_order_is_used_even_for_a_level_without_rows():
    model, every = fit(graded(RANKS), RISK), np.arange(30)
    assert model.encoded_feature_names_[-1] == "g=(rank)"
    assert_allclose(model.predict(graded(every)), every / 10, atol=0.2)
    blind = fit(graded(RANKS, ordered=False), RISK)
    assert abs(blind.predict(graded(every)) - every / 10).max() > 0.4


def test_an_order_does_not_bind_the_levels():
    ranks = np.arange(300) % 6
    assert fit(graded(ranks), ranks % 2).score(graded(ranks), ranks % 2) > 0.999


def test_the_order_is_learnt_in_fit_from_any_library():
    X = graded(RANKS)
    model = fit(X, RISK)
    expected = model.predict(X)
    enum = pl.DataFrame({"g": X["g"].tolist()}, {"g": pl.Enum(GRADES)})
    for other in enum, pa.table(X), pa.table(X).to_pandas(types_mapper=pd.ArrowDtype):
        assert_array_equal(fit(other, RISK).predict(X), expected)
    for other in graded(RANKS, GRADES[::-1]), X.astype(str), enum:
        assert_array_equal(model.predict(other), expected)
