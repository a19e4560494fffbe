"""Dates, cycles and ordered levels have reasons, gradients and axes of their own."""

from functools import cache

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose
from problems import fit
from sklearn.compose import make_column_transformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from projection_pursuit import ProjectionPursuitRegressor
from projection_pursuit.inspection import explain, gradients, novelty
from projection_pursuit.plotting import ExplanationDisplay, RidgeFunctionDisplay

plt.switch_backend("agg")
SIZES = ["small", "medium", "large"]


@cache
def shop():
    rng = np.random.default_rng(0)
    days, angle = rng.uniform(0, 300, 1200), rng.uniform(0, 360, 1200)
    size = rng.integers(3, size=1200)
    X = pd.DataFrame(
        {
            "when": pd.Timestamp("2024-01-01") + pd.to_timedelta(days, "D").round("s"),
            "wind": angle,
            "size": pd.Categorical.from_codes(size, SIZES, ordered=True),
        }
    )
    parts = days / 100, np.sin(2 * np.pi * days / 7), np.cos(np.radians(angle)), size
    y = sum(parts) + 0.1 * rng.normal(size=1200)
    return (
        fit(X[:600], y[:600], r=2, detail=True, periodic_features={"wind": 360}),
        X,
        y,
        parts,
    )


def test_reasons_find_each_columns_part_in_any_frame():
    model, X, _, (trend, week, wind, size) = shop()
    found = explain(model, X)
    assert_allclose(
        found.base_values + found.values.sum(1), model.predict(X), atol=1e-9
    )
    for own, part in zip(found.values.T, (trend + week, wind, size), strict=True):
        assert np.corrcoef(own, part)[0, 1] > 0.98
    row = pl.from_pandas(X[:1])
    assert_allclose(explain(model, row).values, found.values[:1])
    labels = ExplanationDisplay.from_estimator(model, row).ax_.get_yticklabels()
    assert f"when = {X['when'][0]}" in [label.get_text() for label in labels]
    plt.close()


def test_gradients_are_per_second_and_per_degree():
    model, X, y, _ = shop()
    steps = make_column_transformer(
        (StandardScaler(), ["wind"]), remainder="passthrough"
    )
    pipeline = make_pipeline(
        steps.set_output(transform="pandas"), ProjectionPursuitRegressor(2)
    )
    for own in model, pipeline.fit(X, y):
        for k, (name, step) in enumerate(
            [("when", pd.Timedelta("1s")), ("wind", 1e-4)]
        ):
            up, down = (
                own.predict(X.assign(**{name: X[name] + s})) for s in (step, -step)
            )
            # The detail has many kinks, but seldom one on each side of a row.
            here, size = own.predict(X), 1e-4 if k else 1
            sides = np.array([up - here, here - down]) / size
            close = np.isclose(gradients(own, X)[:, k], sides, rtol=1e-3, atol=0)
            assert close.any(axis=0).mean() > 0.95


def test_another_turn_is_not_novel_but_a_distant_date_is():
    model, X, *_ = shop()
    assert np.mean(novelty(model, X[600:].assign(wind=X["wind"] + 720)) > 1) < 0.03
    assert np.all(novelty(model, X.assign(when=X["when"] + pd.Timedelta("999D"))) > 1)


@pytest.mark.parametrize(
    ("column", "part", "first", "style"),
    [
        ("when", 0, "2024-02", "-"),
        ("when", 1, "Thu", "-"),
        ("size", 3, "small", "None"),
    ],
)
def test_an_axis_names_dates_days_and_ordered_levels(column, part, first, style):
    _, X, _, parts = shop()
    y = parts[part] + 0.1 * np.random.default_rng(1).normal(size=len(X))
    display = RidgeFunctionDisplay.from_estimator(
        fit(X[[column]], y, r=1), X[[column]], y
    )
    assert display.axes_[0].get_xticklabels()[0].get_text().startswith(first)
    assert display.lines_[0].get_linestyle() == style
    z, heights = np.asarray(display.scatters_[0].get_offsets()).T
    assert np.std(heights - np.interp(z, *display.lines_[0].get_data())) < 0.12
    plt.close()
