from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from fitted_models import bare, detailed, mixed_rows, searched, two_terms
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from problems import fit
from sklearn.compose import TransformedTargetRegressor

from projection_pursuit import ProjectionPursuitTransformer
from projection_pursuit.inspection import explain, gradients, summary

KINDS = ["one output", "two outputs", "counts", "two classes", "three classes"]


def total(found):
    return found.base_values + found.values.sum(axis=1)


def eta(model, X):
    return model.intercept_ + model.predict_terms(X).sum(axis=1)


@pytest.mark.parametrize("kind", KINDS)
def test_reasons_add_up_and_leave_out_an_unused_column(kind):
    model, X = detailed(kind)[0], mixed_rows(1500, seed=1)[0]
    X.loc[::3, "a"] = 50 + 8 * (X["a"] - 50)  # Out to the trend, and past its reach.
    X.loc[::7, "site"], X["constant"] = "unseen", np.arange(1500.0)
    found = explain(model, X)
    assert model.detail_importance_ > 0
    assert found.feature_names == list(X)
    assert found.values.shape[:2] == found.data.shape == X.shape
    assert_allclose(total(found), eta(model, X), rtol=0, atol=1e-9)
    assert not found.values[:, -1].any()


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(st.floats(-1e3, 1e3) | st.just(np.nan), min_size=8, max_size=8))
def test_reasons_lead_from_any_baseline_to_any_row(cells):
    model, X, _ = detailed()
    model, rows = bare(model), X[:2].copy()
    first = model._model.main.take(np.arange(model.n_terms_) < 1)
    last = model._model.plus(first.rescaled(-0.4))
    model._state = replace(model._state, stages=(last,))
    rows.iloc[:, :4] = np.reshape(cells, (2, 4))
    found = explain(model, rows, baseline=rows[:1])
    assert_allclose(total(found), model.predict(rows), rtol=0, atol=1e-9)
    assert_allclose(found.values[0], 0, atol=1e-9)


def test_a_linear_model_has_its_own_reasons_even_where_they_cancel():
    X = np.random.default_rng(0).normal([1, 50, -3], [1, 10, 0.1], size=(300, 3))
    model = fit(X, X @ [2, -0.3, 8], r=1, fit_type="polyfit", degree=1)
    centre = X.mean(axis=0)
    weights = model.predict(centre + 0.1 * np.eye(3)) - model.predict([centre])
    weights *= 10
    rows = np.vstack([X, centre, centre + np.array([1, -1, 0]) / weights])
    assert_allclose(explain(model, rows).values, weights * (rows - centre), atol=1e-9)


def test_reasons_are_the_gradients_integrated_along_the_path():
    model, X, _, _ = two_terms()
    path = X[0] + (np.arange(2000)[:, None] + 0.5) / 2000 * (X[1] - X[0])
    integral = gradients(model, path).mean(axis=0) * (X[1] - X[0])
    assert_allclose(
        explain(model, X[1:2], baseline=X[:1]).values[0], integral, atol=1e-5
    )


def test_wrappers_are_seen_through():
    search, X, y = searched()
    found = explain(search, X)
    assert found.feature_names == ["load", "idle", "site_north", "site_west"]
    assert_allclose(total(found), search.predict(X))
    model = TransformedTargetRegressor(
        search.best_estimator_, func=np.log, inverse_func=np.exp
    )
    found = explain(model.fit(X, y), X)
    assert_allclose(np.exp(total(found)), model.predict(X))
    assert found.output_names == summary(model).outputs == ["log(y)"]
    assert summary(model).columns[0][0] == "load"


def test_bad_arguments_are_named():
    model, X, _, _ = two_terms()
    with pytest.raises(ValueError, match="baseline must hold one row, got 2"):
        explain(model, X, baseline=X[:2])
    with pytest.raises(TypeError, match="explain needs a regressor or a classifier"):
        explain(ProjectionPursuitTransformer(1, random_state=0).fit(X), X)


def test_the_data_are_floats_beside_the_cells_as_given():
    when = pd.date_range("2024", periods=60, freq="h", tz="Asia/Tokyo")
    X = pd.DataFrame({"when": when, "site": ["b", "a", None] * 20, "x": np.arange(60)})
    found = explain(fit(X, X["x"], r=1), X)
    start = pd.Timestamp("2024").timestamp()
    expected = [[start, 1, 0], [start + 3600, 0, 1], [start + 7200, np.nan, 2]]
    assert_allclose(found.data[:3], expected, rtol=0)
    assert found.display_data[0].tolist() == [when[0], "b", 0]
