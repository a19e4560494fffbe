"""Accuracy under monotone constraints that the subject suggests, on public tables."""

import peers
import tables
from accuracy import scored, unexplained
from measure import print_table
from sklearn.ensemble import (
    HistGradientBoostingClassifier,
    HistGradientBoostingRegressor,
)
from sklearn.metrics import log_loss
from sklearn.model_selection import KFold

from projection_pursuit import ProjectionPursuitClassifier, ProjectionPursuitRegressor

#: How to load each table, the columns that raise its target, and those that lower it.
TABLES = {
    "Auto": (("ISLR/Auto", "mpg", ["name"]), "year", "weight horsepower displacement"),
    "HousePrices": (
        ("AER/HousePrices", "price"),
        "lotsize bedrooms bathrooms stories garage",
        "",
    ),
    "Computers": (
        ("Ecdat/Computers", "price", (), False, 2000),
        "speed hd ram screen",
        "",
    ),
    "Pima": (("MASS/Pima.te", "type"), "glu bmi ped age", ""),
    "credit": (
        ("modeldata/credit_data", "Status"),
        "Seniority Income Assets",
        "Expenses Debt Amount",
    ),
}


def constraints(choose):
    """Error with and without monotone constraints, beside constrained boosting."""
    rows, folds = {}, KFold(5, shuffle=True, random_state=0)
    for name, (source, rising, falling) in TABLES.items():
        X, y = tables.frame(*source)
        X = X.astype(dict.fromkeys(X.select_dtypes(exclude="number"), "category"))
        signs = dict.fromkeys(rising.split(), 1) | dict.fromkeys(falling.split(), -1)
        ours, boosting, method, error = (
            (
                ProjectionPursuitRegressor,
                HistGradientBoostingRegressor,
                "predict",
                unexplained,
            )
            if y.dtype.kind in "if"
            else (
                ProjectionPursuitClassifier,
                HistGradientBoostingClassifier,
                "predict_proba",
                log_loss,
            )
        )
        models = {
            "ours, constrained": ours(monotonic_cst=signs, random_state=0),
            "ours, free": ours(random_state=0),
            "boosting, constrained": boosting(monotonic_cst=signs, random_state=0),
        }
        rows[name] = {
            peer: scored(peers.timed(model, method), X, y, folds, error)
            for peer, model in choose(models).items()
        }
    print_table("Unexplained variance, or log loss for the last two", rows)
