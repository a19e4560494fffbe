"""Dates, cycles, ranks and scores through Dask, C and ONNX."""

import json
from datetime import time, timedelta
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from export.cases import raw_rows
from export.compiling import apply, needs_compilers
from export.onnx_running import run
from numpy.testing import assert_allclose, assert_array_equal
from problems import fit

from projection_pursuit import ProjectionPursuitRegressor
from projection_pursuit.export import from_json, to_c, to_json, to_onnx

dask = pytest.importorskip("dask")
dd = pytest.importorskip("dask.dataframe")
remote = pytest.importorskip("projection_pursuit.dask")

PARAMS = {"periodic_features": {"wind": 360}, "random_state": 0}
SIZES = ["small", "medium", "large", "huge"]


def shop(n, step, start="1969-12-01"):
    """Return a table with every new kind of column, and a target that uses them all."""
    rng = np.random.default_rng(0)
    when = pd.Series(pd.date_range(start, periods=n, freq=step, tz="Asia/Tokyo"))
    size, store = rng.integers(4, size=n), rng.integers(150, size=n)
    X = pd.DataFrame(
        {
            "when": when.mask(np.arange(n) % 40 == 0),
            "wind": rng.uniform(-400, 800, n).round(),
            "wait": pd.to_timedelta(rng.integers(600, size=n), "s"),
            "size": pd.Categorical.from_codes(size, SIZES, ordered=True),
            "store": [f"store {i}" for i in store],
        }
    )
    y = np.sin(when.dt.hour / 24 * 2 * np.pi) + (when.dt.day_of_week > 4) + size / 2
    y += np.cos(np.radians(X["wind"])) + X["wait"].dt.seconds / 300 + np.sin(store)
    return X, y + np.arange(n) / n + 0.1 * rng.normal(size=n)


def exported(model, X, folder, dtype):
    """Return the predictions of C and of ONNX, which take times as seconds."""
    since = X["when"].dt.tz_localize(None) - pd.Timestamp(0)
    seconds = X.assign(when=since.dt.total_seconds(), wait=X["wait"].dt.total_seconds())
    rows = raw_rows(model, seconds)
    *_, from_onnx = run(to_onnx(model, dtype=dtype), X=rows.astype(dtype[0])).values()
    return apply(folder, to_c(model, dtype=dtype), rows, dtype)[:, 0], from_onnx[:, 0]


@needs_compilers
@pytest.mark.parametrize("start", ["1969-12-01", "2024-01-01"])
def test_exports_take_seconds(start, tmp_path):
    X, y = shop(1800, "h", start)
    model = fit(X[:1500], y[:1500], r=2, detail=True, **PARAMS)
    assert model.score(X[1500:], y[1500:]) > 0.9
    assert {"size=(rank)", "store=(level)"} < {*model.encoded_feature_names_}
    for found in exported(from_json(to_json(model)), X, tmp_path, "double"):
        assert_allclose(found, model.predict(X), atol=1e-8)


@needs_compilers
def test_exports_forecast_from_the_latest_level(tmp_path):
    X, y = shop(800, "D", "2024-01-01")
    y = y + np.random.default_rng(0).normal(size=800).cumsum()
    model = fit(X[:700], y[:700], **PARAMS)
    assert "time" in [found.kind for found in model.summary().found]
    for found in exported(from_json(to_json(model)), X, tmp_path, "double"):
        assert_allclose(found, model.predict(X), atol=1e-8)


@needs_compilers
def test_single_precision_serves_for_days_and_is_refused_for_hours(tmp_path):
    X, y = shop(800, "D", "2024-01-01")
    model = fit(X, y, r=2, **PARAMS)
    for found in exported(model, X, tmp_path, "float"):
        assert_allclose(found, model.predict(X), atol=1e-4)
    hourly = fit(*shop(500, "h", "2024-01-01"), r=1, **PARAMS)
    for export in to_c, to_onnx:
        with pytest.raises(ValueError, match=r"column 'when' to 128.*dtype='double'"):
            export(hourly, dtype="float")


def test_exports_name_the_clock_that_they_take():
    model = fit(*shop(200, "h"), r=1, **PARAMS)
    assert "To x[0] add the offset from UTC that Asia/Tokyo has" in to_c(model)
    metadata = {p.key: p.value for p in to_onnx(model, dtype="double").metadata_props}
    assert json.loads(metadata["zones"]) == ["Asia/Tokyo", None, None, None, None]


def fit_lazily(X, y, **params):
    lazy = dd.from_pandas(X.assign(y=y), 4)
    return remote.fit(ProjectionPursuitRegressor(**params), lazy[list(X)], lazy["y"])


def test_dask_reads_the_same_columns():
    X, y = shop(800, "h")
    model, expected = (
        fit_lazily(X, y, r=2, **PARAMS),
        fit(X, y, r=2, **PARAMS).predict(X),
    )
    assert_array_equal(model.predict(X), expected)
    assert_allclose(remote.predict(model, dd.from_pandas(X, 3)).compute(), expected)


def test_dask_passes_over_dates_beyond_its_sample():
    X, y = shop(24_000, "h")
    X = X.drop(columns="store").assign(
        when=X["when"].map(pd.Timestamp.isoformat, "ignore")
    )
    lazy, local = fit_lazily(X, y, r=1, **PARAMS), fit(X, y, r=1, **PARAMS)
    assert lazy.score(X, y) > local.score(X, y) - 0.005


def test_dask_shrinks_the_effects_of_small_levels_as_a_fit_in_memory_does():
    rng = np.random.default_rng(0)
    codes, effects = rng.integers(6000, size=24_000), rng.normal(size=6000)
    X = pd.DataFrame({"c": [f"level {i}" for i in codes]})
    y = effects[codes] + 2 * rng.normal(size=len(X))
    lazy, local = (f(X, y, r=1, random_state=0) for f in (fit_lazily, fit))
    errors = [np.mean((m.predict(X) - effects[codes]) ** 2) for m in (lazy, local)]
    assert errors[0] < 1.05 * errors[1]


OBJECTS = {
    "booleans": [True, False, None],
    "decimals": [Decimal("1.5"), Decimal("2"), Decimal("-0.25")],
    "integers": [1, 20, None],
    "hours": [timedelta(hours=h) for h in (10, 15, 22)],
    "days": [timedelta(days=1), timedelta(hours=3), pd.Timedelta(days=-2)],
    "afternoons": [time(13), time(15, 30), time(22)],
    "zoned": list(pd.date_range("2024", periods=3, tz="Asia/Tokyo")),
}


@pytest.mark.parametrize("chosen", ["from_dtype", ["c"]], ids=str)
@pytest.mark.parametrize("kind", OBJECTS)
def test_objects_that_dask_made_text_are_refused_and_the_remedy_works(kind, chosen):
    X = pd.DataFrame({"c": pd.Series(OBJECTS[kind] * 30, dtype=object)})
    y, params = np.arange(90) % 3, {"r": 1, "categorical_features": chosen}
    with pytest.raises(ValueError, match=r"column 'c'.*convert-string"):
        fit_lazily(X, y, **params)
    with dask.config.set({"dataframe.convert-string": False}):
        model = fit_lazily(X, y, random_state=0, **params)
    assert_array_equal(model.predict(X), fit(X, y, **params).predict(X))
    try:
        assert_allclose(
            remote.predict(model, dd.from_pandas(X, 2)).compute(), model.predict(X)
        )
    except ValueError as error:
        assert "column 'c'" in str(error) and "convert-string" in error.__notes__[0]


def test_dask_takes_text_that_is_said_to_be_text():
    X = pd.DataFrame({"c": ["True", "False"] * 30, "y": [0.0, 1.0] * 30})
    lazy = dd.from_pandas(X, 2).astype({"c": object})
    model = remote.fit(ProjectionPursuitRegressor(1), lazy[["c"]], lazy["y"])
    assert model.score(X[["c"]], X["y"]) > 0.99
