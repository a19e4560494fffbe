"""Fitted models that the tests of summaries, plots and the bootstrap share."""

from functools import cache

import numpy as np
import pandas as pd
from problems import fit, simulate
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from projection_pursuit import ProjectionPursuitClassifier, ProjectionPursuitRegressor

AWKWARD = ["$a^$", "<b>x</b>", "two\nlines", "温度", "_hidden", "*/ 'q\""]


@cache
def two_terms():
    X, y, *_, planted = simulate(p=6, noise=0.2)
    return fit(X, y, r=2), X, y, planted


@cache
def awkward():
    _, X, y, _ = two_terms()
    frame = pd.DataFrame(X, columns=AWKWARD)
    return fit(frame, y, r=2), frame, y


@cache
def classes(*labels):
    """Overlapping classes, in equal shares along `x0 + x1 / 2`."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300 * len(labels), 4))
    score = X[:, 0] + X[:, 1] / 2 + 0.5 * rng.logistic(size=len(X))
    y = np.array(labels)[score.argsort().argsort() // 300]
    return ProjectionPursuitClassifier(random_state=0).fit(X, y), X, y


def plant(n=600):
    """A table whose target is `2 load + (0, 1, 3 by site)`, and noise."""
    rng = np.random.default_rng(0)
    site = rng.integers(3, size=n)
    X = pd.DataFrame(
        {
            "idle": rng.normal(size=n),
            "site": np.array(["east", "north", "west"])[site],
            "load": rng.normal(50, 2, size=n),
        }
    )
    y = 2 * X["load"].to_numpy() + np.array([0, 1, 3])[site] + rng.normal(0, 0.1, n)
    return X, y


@cache
def searched():
    """A search over a pipeline that moves, renames and expands the columns."""
    X, y = plant()
    columns = make_column_transformer(
        (StandardScaler(), ["load", "idle"]),
        (OneHotEncoder(drop="first", sparse_output=False), ["site"]),
        verbose_feature_names_out=False,
    )
    pipeline = make_pipeline(columns, ProjectionPursuitRegressor(random_state=0))
    grid = {"projectionpursuitregressor__r": [1]}
    return GridSearchCV(pipeline, grid, cv=2).fit(X, y), X, y


def mixed_rows(n, seed=0):
    """Every kind of column, and a target with local structure. `constant` is unused."""
    rng = np.random.default_rng(seed)
    a, b, hidden, gappy = rng.normal(size=(4, n))
    site, shop = rng.integers(3, size=n), rng.integers(150, size=n)
    X = pd.DataFrame(
        {
            "a": 50 + 10 * a,
            "b": b,
            "skewed": np.exp(0.7 * hidden),
            "gappy": np.where(rng.random(n) < 0.1, np.nan, gappy),
            "site": np.array(["east", "north", "west"])[site],
            "shop": [f"shop {k}" for k in shop],
            "constant": 7.0,
        }
    )
    y = a + hidden + gappy / 2 + site + np.sin(shop) + np.sin(3 * a) * np.sin(3 * b)
    return X, y + 0.1 * rng.normal(size=n)


@cache
def detailed(kind="one output"):
    """A model of `mixed_rows` with a detail."""
    X, y = mixed_rows(600)
    params = {"r": 2, "detail": True, "random_state": 0}
    if kind.endswith("classes"):
        labels = np.digitize(y, [1] if kind == "two classes" else [0, 2])
        return ProjectionPursuitClassifier(**params).fit(X, labels), X, labels
    if kind == "counts":
        y, params["loss"] = np.round(np.exp(y / 3)), "poisson"
    if kind == "two outputs":
        y = np.column_stack([y, 100 * X["b"] ** 2 - y])
    return ProjectionPursuitRegressor(**params).fit(X, y), X, y


def bare(model):
    """Copy only what a stored model has: parameters, names, classes and the record."""
    copy = clone(model)
    for name in "_state", "n_features_in_", "feature_names_in_", "classes_":
        if hasattr(model, name):
            setattr(copy, name, getattr(model, name))
    return copy
