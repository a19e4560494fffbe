"""Fitted models of every kind, each with awkward new rows."""

import json
from copy import copy
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.base import is_classifier, is_regressor

from projection_pursuit import (
    ProjectionPursuitClassifier,
    ProjectionPursuitRegressor,
    ProjectionPursuitTransformer,
)
from projection_pursuit.export import from_json

FORMAT_1 = Path(__file__).parent / "format_1"
FORMAT_2 = FORMAT_1.with_name("format_2")
STORED = ["regressor", "outputs", "poisson", "binary", "classes", "transformer"]
NUMERIC = ["a", "b", "skewed", "wild", "stamp", "constant"]


class Case(NamedTuple):
    model: Any
    X: pd.DataFrame
    spread: Any  # of each output on ordinary rows


def table(n=400, seed=0):
    """Return columns of every kind, whose numbers a float holds, and a signal."""
    rng = np.random.default_rng(seed)
    a, b, c, d, e = rng.normal(size=(5, n))
    site = rng.choice(["north", "south", "east"], n).astype(object)
    site[:3] = "islet", "islet", "reef"
    grade = rng.choice([3, 7, 20], n)
    lost = rng.random(n) < 0.15
    signal = np.sin(1.5 * a + c) + (b - d) ** 2 / 4 + e / 2
    signal += (site == "north") - 0.7 * (grade == 7) + lost
    numbers = {
        "a": a,
        "b": np.where(lost, np.nan, b),
        "skewed": np.exp(c),
        "wild": np.where(rng.random(n) < 0.03, 300 * d, d),
        "stamp": 1.7e9 + 1000 * e,
        "constant": np.full(n, 2.5),
    }
    X = pd.DataFrame(numbers).astype(np.float32).astype(float)
    X["site"] = pd.Categorical(np.where(rng.random(n) < 0.05, None, site))
    X["grade"] = pd.Categorical(grade)
    X["id"] = [f"row {seed} {i}" for i in range(n)]
    return X, signal + 0.1 * rng.normal(size=n)


def local_table(n=500, seed=0):
    """Return a table with sentinels and many levels, and a signal with steps."""
    X, y = table(n, seed)
    rng = np.random.default_rng(seed + 10)
    shop = rng.integers(130, size=n)
    faulty = rng.random(n) < 0.05
    y += 3 * np.sin(7.0 * shop) + 4 * (X["a"].to_numpy() > 0.5) + 3 * faulty
    X["stamp"] = X["stamp"].mask(faulty, -9999)
    return X.assign(id=[f"shop {i}" for i in shop]), y


def awkward_rows(n=120, table=table):
    """Return new rows, with far cells, missing values and unseen categories among them."""
    X, rng = table(n, seed=1)[0], np.random.default_rng(2)
    X = X.astype({"site": object, "grade": float})
    cells = X[NUMERIC].to_numpy(copy=True)
    cells *= rng.choice([1, 3, -5, 1e4, -1e20], cells.shape, p=[0.8] + [0.05] * 4)
    X[NUMERIC] = cells.astype(np.float32).astype(float)
    X.loc[4::9, "site"] = "atlantis"
    X.loc[5::11, "grade"] = rng.choice([-4, 5, 99], len(X[5::11]))
    missing = rng.random(X.shape) < 0.08
    missing[-1] = True
    return X.mask(missing)


def transformer_rows(model):
    X = awkward_rows()
    X[NUMERIC] = X[NUMERIC].clip(-1e10, 1e10)
    return X[list(model.feature_names_in_)]


def stepped_table(n=500, seed=0):
    """Return a table whose signal steps in one column, and follows the log of another."""
    X, rng = table(n, seed)[0], np.random.default_rng(seed + 10)
    logs = 3 * rng.normal(size=n)
    X["skewed"] = np.exp(logs).astype(np.float32).astype(float)
    y = 4 * np.digitize(X["a"], [-0.6, 0.5]) + logs
    return X, y + 0.05 * rng.normal(size=n)


def regressor(target=lambda y: y, n=400, table=table, **params):
    X, y = table(n)
    model = ProjectionPursuitRegressor(**{"r": 2, "random_state": 0, **params})
    return model.fit(X, target(y))


def classifier(labels, n=400, table=table, **params):
    X, y = table(n)
    edges = np.quantile(y, np.arange(1, len(labels)) / len(labels))
    model = ProjectionPursuitClassifier(**{"r": 2, "random_state": 0, **params})
    return model.fit(X, np.asarray(labels)[np.digitize(y, edges)])


def transformer():
    return ProjectionPursuitTransformer(n_init=4, random_state=0).fit(table()[0])


def counts(y):
    return np.random.default_rng(0).poisson(np.exp(y / 3))


def two_outputs(y):
    return np.column_stack([y, 1e3 * np.tanh(y)])


#: Fits of other tables than `table`.
LOCAL = {
    "steps": (stepped_table, partial(regressor, r="auto", detail=False)),
    "scores": (local_table, partial(regressor, r="auto", detail=False)),
    "detail": (local_table, partial(regressor, r="auto", detail=True)),
    "detail outputs": (local_table, partial(regressor, two_outputs, detail=True)),
    "detail binary": (local_table, partial(classifier, [0, 1], detail=True)),
    "detail classes": (local_table, partial(classifier, list("abcde"), detail=True)),
}
FITS = {
    "squared_error": regressor,
    "huber": lambda: regressor(loss="huber", degree=5),
    "quantile": lambda: regressor(loss="quantile", quantile=0.8, degree=1),
    "poisson": lambda: regressor(counts, loss="poisson"),
    "gamma": lambda: regressor(lambda y: np.exp(y / 3), loss="gamma"),
    "tweedie outputs": lambda: regressor(
        lambda y: two_outputs(y).clip(0), loss="tweedie"
    ),
    "outputs": lambda: regressor(two_outputs, r=3),
    "column": lambda: regressor(lambda y: y[:, None], r=1, fit_type="polyfit"),
    "polynomial": lambda: regressor(fit_type="polyfit", degree=8, smoothing=0.0),
    "flat": lambda: regressor(lambda y: 0 * y + 4),
    "binary": lambda: classifier([False, True]),
    "binary costs": lambda: classifier([-1, 1], pairwise_loss_matrix=[[0, 1], [9, 0]]),
    "classes": lambda: classifier(["low", "mid", "高"]),
    "classes costs": lambda: classifier(
        [3, 7, 8], pairwise_loss_matrix=np.array([[0, 1, 1], [20, 0, 20], [1, 2, 0]])
    ),
    "constrained": lambda: regressor(
        r="auto", detail=True, monotonic_cst={"a": 1}, interaction_cst="pairwise"
    ),
    "transformer": transformer,
    **{name: partial(fit, n=500, table=rows) for name, (rows, fit) in LOCAL.items()},
}
# The stored models have warps and fences, whatever today's fit would choose.
CASES = [*FITS, *(f"stored {name}" for name in STORED)]
CASES += [f"migrated {name}" for name in ("regressor", "outputs", "classes")]


def stored_text(name, folder=FORMAT_1):
    return (folder / f"{name}.json").read_text()


@cache
def case(name):
    migrated = name.startswith("migrated")
    if name in FITS:
        model = FITS[name]()
    else:
        model = from_json(
            stored_text(name.split()[1], FORMAT_2 if migrated else FORMAT_1)
        )
    if "transformer" in name:
        X = transformer_rows(model)
        # Projections are unbounded, so a far row's error is relative to its size.
        return Case(model, X, np.abs(model.transform(X)).max(axis=1)[:, None] + 1)
    rows = LOCAL[name][0] if name in LOCAL else local_table if migrated else table
    spread = 1.0 if is_classifier(model) else model.predict(rows()[0]).std(axis=0)
    X, spread = awkward_rows(table=rows), np.where(spread > 1e-9, spread, 1.0)
    if model._fitted.link == "log":  # A far row's error is relative to its huge mean.
        spread = np.maximum(spread, outputs(model, X))
    return Case(model, X, spread)


def altered(model, main=None, encoding=None, detail=None, numbers=None):
    """Return a copy of the model with some fields replaced."""
    model, fitted = copy(model), model._fitted
    parts = [replace(fitted.model.main, **main or {}), *fitted.model.parts[1:]]
    if detail:
        parts[1] = replace(parts[1], **detail)
    encoding = {"numbers": replace(fitted.encoding.numbers, **numbers or {})} | (
        encoding or {}
    )
    model._state = replace(
        fitted,
        stages=(replace(fitted.model, parts=tuple(parts)),),
        encoding=replace(fitted.encoding, **encoding),
    )
    return model


def thinned(model, n_terms):
    """Return a copy of the model with only the first terms of its detail."""
    detail, by_term = model._model.parts[1], ("reads", "weights", "bias", "curves")
    return altered(model, detail={k: getattr(detail, k)[:n_terms] for k in by_term})


def outputs(model, X):
    """Return what an export should give, as a matrix."""
    if is_classifier(model):
        return model.predict_proba(X)
    method = model.predict if is_regressor(model) else model.transform
    return method(X).reshape(len(X), -1)


def as_matrix(X, categories):
    """Number the categories, as the user of an export does."""
    columns = []
    for (_, cells), levels in zip(X.items(), categories, strict=True):
        if levels is not None:
            index = {level: i for i, level in enumerate(levels)}
            cells = [np.nan if pd.isna(c) else index.get(c, -1) for c in cells]
        columns.append(np.array(cells, dtype=float))
    return np.column_stack(columns)


def raw_rows(model, X):
    fitted = model._fitted if hasattr(model, "predict") else model._projection
    return as_matrix(X, fitted.categories)


def answers(model, X):
    """Return all that a fitted estimator says of these rows, and of itself."""
    found = {"transform": model.transform(X), "directions": model.directions_}
    if not hasattr(model, "predict"):
        back = model.inverse_transform(np.eye(len(model.directions_)))
        back = np.nan_to_num(raw_rows(model, pd.DataFrame(back)), nan=-1)
        return found | {"inverse": back, "index_values": model.index_values_}
    found |= {"predict": model.predict(X), "terms": model.predict_terms(X)}
    found |= {
        "loss_curve": model.loss_curve_,
        "importances": model.feature_importances_,
    }
    if is_classifier(model):
        return found | {"staged": np.array(list(model.staged_predict_proba(X)))}
    found["staged"] = np.array(list(model.staged_predict(X)))
    found["std"] = model.predict(X, return_std=True)[1]
    if model._fitted.errors is not None:
        ends = [model.predict_interval(X, alpha) for alpha in (0.5, 0.1, 1e-5)]
        found["intervals"] = np.array(ends)
    return found


def stored_answers(name, folder=FORMAT_1):
    """Return the rows that are stored beside a model, and its answers for them."""
    expected = json.loads((folder / f"{name}.expected.json").read_text())
    return pd.DataFrame(expected.pop("rows")), expected
