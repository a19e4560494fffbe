"""Whether intervals, tests and novelty keep their rates, and what reading a model costs."""

import io
import time
from functools import partial

import numpy as np
from measure import print_table
from scipy.optimize import linear_sum_assignment
from scipy.special import expit, ndtri
from sklearn.base import clone
from tables import frame

from projection_pursuit import (
    ProjectionPursuitClassifier,
    ProjectionPursuitRegressor,
    ProjectionPursuitTransformer,
    plotting,
)
from projection_pursuit.datasets import make_bearing_sensors, make_ridge_regression
from projection_pursuit.inspection import (
    bootstrap_directions,
    explain,
    gradients,
    novelty,
)

SEEDS = range(30)


def ridges(n, p, n_terms, seed, noise=0.3):
    return make_ridge_regression(
        n, p, n_terms=n_terms, noise=noise, return_directions=True, random_state=seed
    )


def regression(n, p, n_terms, seed):
    return ProjectionPursuitRegressor(random_state=0), *ridges(n, p, n_terms, seed)


def classification(n, p, n_terms, seed):
    X, eta, planted = ridges(n, p, n_terms, seed, noise=0)
    y = np.random.default_rng(seed).random(n) < expit(3 * (eta - np.median(eta)))
    return ProjectionPursuitClassifier(random_state=0), X, y, planted


def sensors(n, seed):
    """Sparse directions in correlated columns. The log of life is a sum of curves."""
    X, life, planted = make_bearing_sensors(
        n, return_directions=True, random_state=seed
    )
    deviations = make_bearing_sensors(200_000, random_state=0)[0].std(axis=0)
    model = ProjectionPursuitRegressor(random_state=0)
    return model, X, np.log(life), planted / deviations


def clusters(n, p, seed):
    rng = np.random.default_rng(seed)
    rotation = np.linalg.qr(rng.normal(size=(p, p)))[0]
    sources = rng.normal(size=(n, p))
    sources[:, 0] = rng.choice([-1, 1], n) + 0.4 * sources[:, 0]
    model = ProjectionPursuitTransformer(1, random_state=0)
    return model, sources @ rotation, None, rotation[:1]


def hits(model, X, y, planted):
    """Mark the planted weights that each kind of interval covers.

    `planted` is in the columns' own units. A term that the fit lacks has no interval, and
    is counted apart.
    """
    directions = model.fit(X, y).directions_
    planted = planted * X.std(axis=0)
    planted /= np.linalg.norm(planted, axis=1, keepdims=True)
    cosines = directions @ planted.T
    terms, matches = linear_sum_assignment(np.abs(cosines), maximize=True)
    truth = planted[matches] * np.sign(cosines[terms, matches])[:, None]
    found = bootstrap_directions(model, X, y, random_state=0)
    marks = {"bootstrap": (found.low[terms] <= truth) & (truth <= found.high[terms])}
    if y is not None:
        std = np.linalg.norm(model._model.main.turns(), axis=1)[terms]
        marks["posterior"] = np.abs(directions[terms] - truth) <= ndtri(0.975) * std
    return {**marks, "terms fitted": np.arange(len(planted)) < len(terms)}


def coverage(choose):
    """Count the planted weights inside 95% intervals."""
    cases = {
        "regressor, 200 x 8, 2 terms": partial(regression, 200, 8, 2),
        "regressor, 500 x 12, 3 terms": partial(regression, 500, 12, 3),
        "regressor, 1,000 x 40, 2 terms": partial(regression, 1000, 40, 2),
        "regressor, 40,000 x 12, 3 terms": partial(regression, 40_000, 12, 3),
        "regressor, bearing sensors, 400": partial(sensors, 400),
        "regressor, bearing sensors, 3,000": partial(sensors, 3000),
        "classifier, 500 x 8, 2 terms": partial(classification, 500, 8, 2),
        "classifier, 2,000 x 12, 3 terms": partial(classification, 2000, 12, 3),
        "classifier, 20,000 x 8, 2 terms": partial(classification, 20_000, 8, 2),
        "transformer, 500 x 6": partial(clusters, 500, 6),
        "transformer, 20,000 x 6": partial(clusters, 20_000, 6),
    }
    rows = {}
    for name, simulate in cases.items():
        runs = [hits(*simulate(seed)) for seed in SEEDS]
        rows[name] = {
            kind: f"{np.concatenate([run[kind] for run in runs]).mean():.1%}"
            for kind in runs[0]
        }
    print_table("Planted weights inside 95% intervals", rows)


def seconds(function, *args, repeats=3):
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        function(*args)
        times.append(time.perf_counter() - start)
    return np.median(times)


def resampling(choose):
    """Time 100 bootstrap resamples, in fits."""
    kinds = {
        "regressor": partial(regression, n_terms=3),
        "classifier": partial(classification, n_terms=3),
        "transformer": clusters,
    }
    rows = {name: {} for name in kinds}
    for n, p in (500, 12), (4000, 12), (5000, 100), (20_000, 20), (200_000, 20):
        for name, simulate in kinds.items():
            model, X, y, _ = simulate(n, p, seed=0)
            fit = seconds(clone(model).fit, X, y)
            cost = seconds(bootstrap_directions, model.fit(X, y), X, y, repeats=1)
            rows[name][f"{n:,} x {p}"] = cost / fit
    print_table("Cost of 100 resamples, in fits", rows)


def displays(choose):
    """Time the summary, and each plot as far as a PNG."""
    import matplotlib.pyplot as plt

    def render(draw, *args):
        draw(*args)
        plt.savefig(io.BytesIO(), format="png")
        plt.close()

    rows = {}
    for n, p, r in (500, 12, 3), (5000, 200, 24), (1_000_000, 12, 3):
        model, X, y, _ = regression(n, p, 3, 0)
        model.set_params(r=r).fit(X, y)
        # Flat terms are drawn only if they are named.
        bars = partial(plotting.plot_projection_directions, terms=range(r))
        curves = partial(plotting.RidgeFunctionDisplay.from_estimator, terms=range(r))
        plots = {
            "directions": (bars, model),
            "curves": (curves, model, X, y),
            "projections": (plotting.ProjectionDisplay.from_estimator, model, X, y),
            "training": (plotting.TrainingDisplay.from_estimator, model),
        }
        rows[f"{n:,} x {p}, {r} terms"] = {
            "summary, s": seconds(lambda fitted: str(fitted.summary()), model),
            **{f"{name}, s": seconds(render, *call) for name, call in plots.items()},
        }
    print_table("Summaries and plots", rows)


def real_frames():
    """Return an estimator, rows and a target for each table whose reading is measured."""
    X, life = make_bearing_sensors(2000, as_frame=True, random_state=0)
    regressor = partial(ProjectionPursuitRegressor, random_state=0)
    return {
        "concrete": (regressor(), *frame("modeldata/concrete", "compressive_strength")),
        "credit": (
            ProjectionPursuitClassifier(random_state=0),
            *frame("modeldata/credit_data", "Status"),
        ),
        "meats": (regressor(), *frame("modeldata/meats", "fat", ["water", "protein"])),
        "bearings": (regressor(), X, np.log(life)),
    }


def reasons(choose):
    """Time reasons, gradients and novelty for 100,000 rows, in predictions."""
    rows = {}
    for name, (model, X, y) in real_frames().items():
        model.fit(X, y)
        many = X.sample(100_000, replace=True, random_state=0)
        once = seconds(model.predict, many)
        rows[name] = {
            function.__name__: seconds(function, model, many) / once
            for function in (explain, gradients, novelty)
        }
    print_table("Cost of 100,000 rows, in predictions", rows)


def strangers(choose):
    """Count the held-out rows that novelty flags, before and after shuffling columns."""
    rows, rng = {}, np.random.default_rng(0)
    for name, (model, X, y) in real_frames().items():
        fresh, shuffled, folds = [], [], rng.permutation(len(X)) % 5
        for held in (folds == fold for fold in range(5)):
            model.set_params(r=1).fit(X[~held], y[~held])
            apart = X[held].apply(lambda column: rng.permutation(column.to_numpy()))
            fresh.extend(novelty(model, X[held]) > 1)
            shuffled.extend(novelty(model, apart) > 1)
        rows[name] = {
            "fresh": f"{np.mean(fresh):.1%}",
            "shuffled": f"{np.mean(shuffled):.1%}",
        }
    print_table("Rows with a novelty above 1", rows)


def chance(choose, seeds=range(60)):
    """Count the columns of noise that the summary lists as beyond chance."""
    cases = {  # Rows, columns that matter, columns of noise, terms, and whether of classes.
        "noise alone, 200 x 10": (200, 0, 10, 0, False),
        "1 term, 200 x (3 + 10)": (200, 3, 10, 1, False),
        "2 terms, 500 x (4 + 8)": (500, 4, 8, 2, False),
        "2 terms, 300 x (4 + 40)": (300, 4, 40, 2, False),
        "classes, 500 x (4 + 8)": (500, 4, 8, 2, True),
    }
    rows = {}
    for name, (n, p, n_noise, n_terms, of_classes) in cases.items():
        listed = []
        for seed in seeds:
            rng = np.random.default_rng(seed + 1000)
            model, X, y = (
                ProjectionPursuitRegressor(),
                np.empty((n, 0)),
                rng.normal(size=n),
            )
            if n_terms:
                simulate = classification if of_classes else regression
                model, X, y, _ = simulate(n, p, n_terms, seed)
            X = np.hstack([X, rng.normal(size=(n, n_noise))])
            found = model.set_params(detail=False, random_state=0).fit(X, y).summary()
            listed.append([f"x{k}" in found.significant for k in range(p + n_noise)])
        real, noise = np.hsplit(np.array(listed), [p])
        rows[name] = {
            "noise columns listed": f"{noise.mean():.1%}",
            "real columns listed": f"{real.mean():.1%}" if p else "",
        }
    print_table("Columns beyond chance, at 5%", rows)
