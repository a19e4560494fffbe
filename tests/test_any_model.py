"""Any model that `fit` returns can be summarised, plotted, explained and exported."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from export.compiling import apply, needs_compilers
from export.onnx_running import run
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

from projection_pursuit import (
    ProjectionPursuitClassifier,
    ProjectionPursuitRegressor,
    export,
    inspection,
    plotting,
)


def dates(u, start="2024-03-01"):
    return pd.Timestamp(start) + pd.to_timedelta((u * 60 * 24).round(), "h")


def binned(u, count):
    return (u * count).astype(int)


#: Each kind of column, from a uniform series, and a mask of a few rows.
NUMBERS = {
    "number": lambda u, few: u,
    "skewed": lambda u, few: np.exp(8 * u),
    "low": lambda u, few: u.mask(few, -999),
    "high": lambda u, few: u.mask(few, 9999),
    "count": lambda u, few: binned(u, 4).astype("Int64"),
    "flag": lambda u, few: (u > 0.7).astype("boolean"),
    "date": lambda u, few: dates(u),
    "old": lambda u, few: dates(u).mask(few, pd.Timestamp("1900")),
    "zoned": lambda u, few: dates(u, "2024-03-01 00:00Z").dt.tz_convert(
        "Europe/Berlin"
    ),
    "wait": lambda u, few: pd.to_timedelta(binned(u, 600), "s"),
}
OTHERS = {
    "angle": lambda u, few: 360 * u,
    "clock": lambda u, few: dates(u / 61).dt.time,
    "text": lambda u, few: binned(u, 3).map(["a", "$b$", "süd"].__getitem__),
    "shop": lambda u, few: binned(u, 120).map("shop {}".format),
    "grade": lambda u, few: pd.cut(u, 4, labels=list("dcba")),
    "constant": lambda u, few: 0 * u,
    "empty": lambda u, few: np.nan * u,
}
KINDS = NUMBERS | OTHERS
LOSSES = ["squared_error", "huber", "quantile", "poisson", "gamma", "tweedie"]


def problem(rng):
    """Draw an estimator, a table and a target."""

    def pick(*options):
        return options[rng.integers(len(options))]

    n, names = (
        pick(40, 150, 400),
        rng.choice(list(KINDS), pick(1, 3, 5), False).tolist(),
    )
    X, signal = pd.DataFrame(), 0.1 * rng.normal(size=n)
    for name in names:
        u = pd.Series(rng.random(n))
        gaps = rng.random(n) < pick(0, 0, 0.1)
        X[name] = KINDS[name](u, rng.random(n) < 0.03).mask(gaps)
        signal += pick(0, 1, 1) * np.sin(pick(1, 5) * u.to_numpy())
    params = {
        "r": pick("auto", 1, 2),
        "detail": pick("auto", True, False),
        "fit_type": pick("spline", "spline", "polyfit"),
        "degree": pick(1, 3, 3),
        "smoothing": pick("auto", "auto", 1.0),
        "interaction_cst": pick(None, None, "no_interactions", [{*names[:2]}], [(0,)]),
        "periodic_features": {"angle": 360} if "angle" in names else None,
        "random_state": 0,
    }
    task = pick(*LOSSES, "two outputs", 2, 2, 3)
    if task not in ("two outputs", 3) and names[0] in NUMBERS:
        params["monotonic_cst"] = pick(None, {names[0]: pick(-1, 1)})
    if task in (2, 3):
        y = pd.qcut(signal, task, labels=list("xyz")[:task]).astype(str)
        weights = pick(None, "balanced")
        return ProjectionPursuitClassifier(class_weight=weights, **params), X, y
    if task == "two outputs":
        return ProjectionPursuitRegressor(**params), X, np.c_[signal, signal**2]
    params["quantile"] = 0.8 if task == "quantile" else None
    return ProjectionPursuitRegressor(loss=task, **params), X, np.exp(signal)


def as_documented(X, metadata):
    """Return the matrix that C and ONNX take, from what the export says of itself."""
    columns = []
    for name, levels, zone in zip(
        X, metadata["categories"], metadata["zones"], strict=True
    ):
        cells = X[name]
        if levels is not None:
            codes = pd.Index(levels, object).get_indexer(cells.astype(object))
            cells = pd.Series(codes).mask(cells.isna())
        elif name == "clock":
            cells = pd.to_timedelta(cells.map(str, na_action="ignore"))
        elif cells.dtype.kind == "M":
            cells = cells.dt.tz_convert(zone).dt.tz_localize(None) if zone else cells
            cells = cells - pd.Timestamp(0)
        cells = cells.dt.total_seconds() if cells.dtype.kind == "m" else cells
        columns.append(cells.to_numpy(float, na_value=np.nan))
    return np.column_stack(columns)


@needs_compilers
@settings(max_examples=30)
@given(st.integers(0, 2**32))
def test_any_model_can_be_read_and_exported(seed):
    model, X, y = problem(np.random.default_rng(seed))
    classifies = hasattr(model.fit(X, y), "classes_")
    expected = model.predict_proba(X) if classifies else model.predict(X)
    assert np.isfinite(expected).all()

    summary = model.summary(max_features=None)
    assert not {"nan", "inf", "-inf"} & {*str(summary).split()}
    assert "<table" in summary._repr_html_()

    reasons = inspection.explain(model, X)
    eta = model.intercept_ + model.predict_terms(X).sum(axis=1)
    assert_allclose(reasons.base_values + reasons.values.sum(axis=1), eta, atol=1e-6)
    assert np.isfinite(inspection.gradients(model, X)).all()
    assert not np.isnan(inspection.novelty(model, X)).any()

    effects = inspection.effects(model, X)
    assert np.isfinite(effects.to_frame()[["value", "low", "high", "pvalue"]]).all(
        axis=None
    )

    plt.switch_backend("agg")
    plotting.EffectDisplay(effects).plot().figure_.canvas.draw()
    plotting.RidgeFunctionDisplay.from_estimator(model, X, y).figure_.canvas.draw()
    plotting.ProjectionDisplay.from_estimator(model, X, y)
    plotting.TrainingDisplay.from_estimator(model)
    plotting.plot_projection_directions(model)
    for rows in X[:1], X:
        plotting.ExplanationDisplay.from_estimator(model, rows)
    plt.close("all")

    loaded = export.from_json(export.to_json(model))
    assert loaded.get_params() == model.get_params()
    assert str(loaded.summary(max_features=None)) == str(summary)
    assert_array_equal(loaded.predict(X), model.predict(X))
    proto, expected = (
        export.to_onnx(loaded, dtype="double"),
        expected.reshape(len(X), -1),
    )
    rows = as_documented(X, {p.key: json.loads(p.value) for p in proto.metadata_props})
    *_, from_onnx = run(proto, X=rows).values()
    with TemporaryDirectory() as folder:
        from_c = apply(Path(folder), export.to_c(loaded), rows, "double")
        for found in from_onnx, from_c[:, : expected.shape[1]]:
            assert_allclose(found, expected, rtol=1e-6, atol=1e-6)
        if classifies and len({*model.predict(X)}) == len(model.classes_) == 2:
            rule = export.to_rule(model, X)
            chosen = apply(Path(folder), rule.to_c("model"), rows, "double")[:, 0]
            assert_array_equal(model.classes_[chosen.astype(int)], rule.predict(X))
