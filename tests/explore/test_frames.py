"""Raw frames, with categories and gaps."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

from projection_pursuit import ProjectionPursuitRegressor, ProjectionPursuitTransformer


def frame(n=300):
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=n)
    columns = {
        "length": rng.normal(5 * y),
        "mass": np.where(rng.random(n) < 0.1, np.nan, rng.normal(size=n)),
        "site": rng.choice(["east", "north", "south"], n),
        "tagged": rng.choice(["no", "yes"], n),
        "id": [f"animal {i}" for i in range(n)],
    }
    return pd.DataFrame(columns), y


def fit(X, y=None, **params):
    return ProjectionPursuitTransformer(random_state=0, **params).fit(X, y)


@pytest.mark.parametrize("index", ["clusters", "negentropy", "fisher"])
def test_columns_are_encoded_as_for_the_regressor(index):
    X, y = frame()
    model = fit(X, y, index=index)
    names = ProjectionPursuitRegressor(r=1).fit(X, y).encoded_feature_names_
    assert_array_equal(model.encoded_feature_names_, names)
    by_hand = np.column_stack(
        [
            X["length"],
            X["mass"].fillna(X["mass"].mean()),
            X["mass"].isna(),
            pd.get_dummies(X["site"]),
            X["tagged"] == "yes",
        ]
    )
    expected = stats.zscore(by_hand.astype(float)) @ model.directions_[:, :-1].T
    assert_allclose(model.transform(X), expected, atol=1e-10)
    assert_array_equal(model.directions_[:, -1], 0)


def test_groups_are_found_beside_categories_in_any_frame():
    X, y = frame()
    Z = fit(X).transform(X)
    assert abs(np.corrcoef(Z[:, 0], y)[0, 1]) > 0.9
    polar = pl.DataFrame(X.to_dict("list"))
    assert_allclose(fit(polar).transform(polar), Z)
    cells = X.to_numpy()
    assert_allclose(fit(cells, categorical_features=[2, 3, 4]).transform(cells), Z)
    assert_allclose(
        fit(X[::-1].astype({"site": "category"})).transform(X), Z, atol=1e-5
    )


def test_a_new_gap_or_category_counts_as_average():
    X, _ = frame()
    model = fit(X)
    with pytest.warns(UserWarning, match="none of the levels"):
        odd = model.transform(X.assign(length=np.nan, site="west"))
    each = [
        share * model.transform(X.assign(length=X["length"].mean(), site=site))
        for site, share in X["site"].value_counts(normalize=True).items()
    ]
    assert_allclose(odd, sum(each), atol=1e-10)


def test_all_components_give_back_numbers_and_categories():
    X, _ = frame()
    model = fit(X, n_components=6, n_init=1)
    back = model.inverse_transform(model.transform(X))
    assert_array_equal(back[:, 2:4], X[["site", "tagged"]])
    filled = X[["length", "mass"]].fillna(X["mass"].mean())
    assert_allclose(back[:, :2].astype(float), filled, atol=1e-8)
    assert set(back[:, 4]) == {None}


@given(seed=st.integers(0, 10_000), n=st.integers(4, 40), share=st.floats(0, 0.7))
def test_any_mix_of_gaps_ties_and_wild_cells_gives_finite_views(seed, n, share):
    rng = np.random.default_rng(seed)
    X = (rng.standard_cauchy((n, 5)) ** 3).round(rng.integers(3))
    X[rng.random(X.shape) < share**2] = np.nan
    X = np.column_stack([X, np.arange(n), np.full(n, np.nan)])
    model = fit(X, n_components=1, n_init=2)
    assert np.isfinite(model.transform(X)).all()
    assert np.isfinite(model.index_values_).all()
