"""Raw frames, with categories, times and gaps."""

from datetime import UTC, datetime, time, timedelta

import numpy as np
import pandas as pd
import polars as pl
import pytest
from export.cases import raw_rows
from export.compiling import apply, needs_compilers
from export.onnx_running import run
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

from projection_pursuit import ProjectionPursuitRegressor, ProjectionPursuitTransformer
from projection_pursuit.export import from_json, to_c, to_json, to_onnx
from projection_pursuit.inspection import bootstrap_directions, view_significance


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


def timed_frame(n=300):
    """Return a frame of every kind of time, the same in seconds, and two groups."""
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=n)
    seconds = pd.DataFrame(
        {
            "when": 1.7e9 + rng.normal(6e5 * y, 1e5).round(),
            "zoned": rng.integers(-(10**8), 10**8, n),
            "clock": rng.integers(86_400, size=n),
            "wait": rng.integers(600, size=n),
        }
    )
    codes = np.append([0, 4, 5], rng.integers(1, 4, n - 3))  # Three levels are rare.
    seconds["size"] = pd.Categorical.from_codes(codes, list("ptsmlx"), ordered=True)
    X = seconds.assign(
        when=pd.to_datetime(seconds["when"], unit="s"),
        zoned=pd.to_datetime(seconds["zoned"], unit="s", utc=True).dt.tz_convert("CET"),
        clock=pd.to_datetime(seconds["clock"], unit="s").dt.time,
        wait=pd.to_timedelta(seconds["wait"], "s"),
    )
    return X, seconds, y


def test_times_are_seconds_and_ordered_levels_have_ranks():
    X, seconds, y = timed_frame()
    gaps = np.random.default_rng(0).random(X.shape) < 0.03
    X, seconds = X.mask(gaps), seconds.mask(gaps)
    model = fit(X)
    Z = model.transform(X)
    assert_allclose(Z, fit(seconds).transform(seconds), atol=1e-10)
    assert abs(np.corrcoef(Z[:, 0], y)[0, 1]) > 0.9
    assert {"when", "when=(missing)", "size=(rank)"} < {*model.encoded_feature_names_}
    assert_array_equal(from_json(to_json(model)).transform(X), Z)
    with pytest.raises(ValueError, match="durations in column 'when'"):
        model.transform(X.assign(when=X["wait"]))
    found = view_significance(model, X, n_permutations=1, random_state=0)
    assert_allclose(found.index_values, model.index_values_, rtol=1e-6)
    intervals = bootstrap_directions(model, X, n_resamples=9, alpha=0.2, random_state=0)
    assert intervals.stability[0] > 0.95


def test_times_and_rare_ordered_levels_come_back():
    X, _, _ = timed_frame()
    model = from_json(to_json(fit(X, n_components=8, index="negentropy", n_init=1)))
    Z = model.transform(X)
    back = pd.DataFrame(model.inverse_transform(Z), columns=X.columns, dtype=object)
    when, zoned, clock, wait, _ = back.iloc[0]
    assert list(map(type, (when, clock, wait))) == [datetime, time, timedelta]
    assert (when.tzinfo, zoned.tzinfo) == (None, UTC)
    assert_array_equal(back["size"], X["size"])
    assert_allclose(model.transform(back), Z, atol=1e-6)
    assert model.inverse_transform(1e30 * Z[:9]).shape == (9, 5)


@needs_compilers
def test_exports_take_times_as_seconds(tmp_path):
    X, seconds, _ = timed_frame()
    model = fit(X)
    rows = raw_rows(model, seconds)
    (from_onnx,) = run(to_onnx(model, dtype="double"), X=rows).values()
    for found in from_onnx, apply(tmp_path, to_c(model), rows, "double"):
        assert_allclose(found, model.transform(X), atol=1e-9)
    brief = fit(
        X.assign(
            when=pd.Timestamp("2024") + X["wait"].sample(frac=1, random_state=0).array
        )
    )
    with pytest.raises(ValueError, match=r"column 'when' to 128.*dtype='double'"):
        to_c(brief, dtype="float")


@given(seed=st.integers(0, 10_000), n=st.integers(4, 40), share=st.floats(0, 0.7))
def test_any_mix_of_gaps_ties_and_wild_cells_gives_finite_views(seed, n, share):
    rng = np.random.default_rng(seed)
    X = (rng.standard_cauchy((n, 5)) ** 3).round(rng.integers(3))
    X[rng.random(X.shape) < share**2] = np.nan
    X = np.column_stack([X, np.arange(n), np.full(n, np.nan)])
    model = fit(X, n_components=1, n_init=2)
    assert np.isfinite(model.transform(X)).all()
    assert np.isfinite(model.index_values_).all()
