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

#: Together these take over an hour, so their errors are stored.
STORED_PEERS = "CatBoost", "EBM", "GP", "MLP", "skpp"
#: EBM, the slowest, meets only the suites' real tables, less three that take it too long.
EBM_TABLES = {*tables.REGRESSION, *tables.CLASSIFICATION} - tables.SIMULATED
EBM_TABLES -= {"digits", "cancer", "cells"}


def unexplained(y, predicted):
    return 1 - r2_score(y, predicted)


def scored(run, X, y, folds, error):
    return error(y, cross_validate(run, X, y, folds)[0])


def suite(title, sets, runners, folds, error):
    """Print and return each runner's error on each table."""
    errors = {}
    for name, load in sets.items():
        X, y = load()
        errors[name] = {}
        for peer, run in runners.items():
            measure = partial(scored, run, X, y, folds, error)
            if peer not in STORED_PEERS:
                errors[name][peer] = measure()
            elif peer != "EBM" or name in EBM_TABLES:
                errors[name][peer] = stored(peer, name, measure)
    print_table(title, errors | {"geometric mean": geometric_mean(errors.values())})
    return errors


def suites(title, both, runners, folds, error):
    """Run a suite and its further tables, and count our wins on the real ones."""
    first, further = (suite(title, sets, runners, folds, error) for sets in both)
    rows = {}
    for peer in "CatBoost", "EBM", "LightGBM", "MLP":
        ratios = {
            name: row["ours"] / row[peer]
            for name, row in (first | further).items()
            if peer in row and name not in tables.SIMULATED
        }
        if ratios:
            values, worst = np.array([*ratios.values()]), max(ratios, key=ratios.get)
            rows[peer] = {
                "we are better on": f"{np.sum(values < 1)} of {len(values)}",
                "geometric mean": np.exp(np.log(values).mean()),
                "median": np.median(values),
                "worst": f"{ratios[worst]:.2f} ({worst})",
            }
    print_table("Our error over a peer's, on the real tables", rows)


def regression(choose):
    """Unexplained variance on the regression suite and on further tables."""
    runners, folds = choose(peers.regressors()), KFold(5, shuffle=True, random_state=0)
    both = tables.REGRESSION, tables.MORE_REGRESSION
    suites("Mean squared error over variance", both, runners, folds, unexplained)


def classification(choose):
    """Log loss on the classification suite and on further tables."""
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    both = tables.CLASSIFICATION, tables.MORE_CLASSIFICATION
    suites("Log loss", both, choose(peers.classifiers()), folds, log_loss)


def small_tables(choose):
    """Seconds to fit four fifths of each real table of the two suites."""
    for sets, runners in (
        (tables.REGRESSION, peers.regressors()),
        (tables.CLASSIFICATION, peers.classifiers()),
    ):
        names = "ours", "CatBoost", "MLP", "LightGBM", "boosting", "forest"
        runners, rows = choose({name: runners[name] for name in names}), {}
        for name in sorted(set(sets) - tables.SIMULATED):
            X, X_new, y, _ = train_test_split(
                *sets[name](), test_size=0.2, random_state=0
            )
            rows[name] = {peer: run(X, y, X_new)[1] for peer, run in runners.items()}
        print_table(
            "Seconds to fit", rows | {"geometric mean": geometric_mean(rows.values())}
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
