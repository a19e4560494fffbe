"""Accuracy at defaults, beside the peers."""

from functools import partial

import numpy as np
import peers
import tables
from measure import cross_validate, geometric_mean, print_table, stored
from sklearn.base import clone
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import RandomForestRegressor
from sklearn.impute import SimpleImputer
from sklearn.metrics import log_loss, r2_score
from sklearn.model_selection import KFold, StratifiedKFold, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from projection_pursuit import ProjectionPursuitRegressor
from projection_pursuit.datasets import make_hwang


def unexplained(y, predicted):
    return 1 - r2_score(y, predicted)


def scored(run, X, y, folds, error):
    predicted, seconds = cross_validate(run, X, y, folds)
    return error(y, predicted), seconds


def suite(title, sets, runners, folds, error):
    errors, times = {}, {}
    for name, load in sets.items():
        X, y = load()
        errors[name], times[name] = {}, {}
        for peer, run in runners.items():
            measure = partial(scored, run, X, y, folds, error)
            result = stored(peer, name, measure) if peer == "EBM" else measure()
            errors[name][peer], times[name][peer] = result
    for heading, rows in (title, errors), ("Seconds to fit", times):
        print_table(heading, rows | {"geometric mean": geometric_mean(rows.values())})


def regression(choose):
    """Unexplained variance on the regression suite and on further tables."""
    runners, folds = choose(peers.regressors()), KFold(5, shuffle=True, random_state=0)
    for sets in tables.REGRESSION, tables.MORE_REGRESSION:
        suite("Mean squared error over variance", sets, runners, folds, unexplained)


def classification(choose):
    """Log loss on the classification suite and on further tables."""
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    for sets in tables.CLASSIFICATION, tables.MORE_CLASSIFICATION:
        suite("Log loss", sets, choose(peers.classifiers()), folds, log_loss)


def large_tables(choose):
    """Error on tables of 10,000 rows or more, with a fifth held out, beside boosting."""
    errors, times = {}, {}
    for sets, runners, error in (
        (tables.LARGE_REGRESSION, peers.regressors(), unexplained),
        (tables.LARGE_CLASSIFICATION, peers.classifiers(), log_loss),
    ):
        runners = choose({name: runners[name] for name in ("ours", "boosting")})
        for name, load in sets.items():
            X, X_new, y, y_new = train_test_split(
                *load(), test_size=0.2, random_state=0
            )
            results = {peer: run(X, y, X_new) for peer, run in runners.items()}
            errors[name] = {peer: error(y_new, r[0]) for peer, r in results.items()}
            times[name] = {f"{peer}, s": r[1] for peer, r in results.items()}
    rows = {name: errors[name] | times[name] for name in errors}
    print_table(
        "Large tables", rows | {"geometric mean": geometric_mean(rows.values())}
    )


def frames(choose):
    """Raw frames with categories and gaps, beside a one-hot and median pipeline."""

    def encoded(model):
        levels = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
        columns = make_column_transformer(
            (
                SimpleImputer(strategy="median"),
                make_column_selector(dtype_include="number"),
            ),
            remainder=levels,
        )
        return peers.timed(make_pipeline(columns, model))

    ours = ProjectionPursuitRegressor(random_state=0)
    runners = {
        "ours, raw": peers.timed(ours),
        "ours, one-hot": encoded(clone(ours)),
        "forest": encoded(RandomForestRegressor(random_state=0)),
    }
    folds = KFold(5, shuffle=True, random_state=0)
    suite(
        "Mean squared error over variance",
        tables.FRAMES,
        choose(runners),
        folds,
        unexplained,
    )


def hwang(choose):
    """Median unexplained variance on Hwang's surfaces, over 11 samples."""
    runners = choose(
        {"ours": peers.regressors()["ours"], "R ppr": peers.r_ppr(terms=5)}
    )
    rows = {}
    for function in "interaction", "radial", "harmonic", "additive", "complicated":
        grid, truth = make_hwang(function, 10_000, grid=True)
        for noise in 0, 0.25:
            samples = [
                make_hwang(function, noise=noise, random_state=s) for s in range(11)
            ]
            rows[f"{function}, noise {noise}"] = {
                peer: np.median([unexplained(truth, run(*s, grid)[0]) for s in samples])
                for peer, run in runners.items()
            }
    print_table("Unexplained variance", rows)
