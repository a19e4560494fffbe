"""Threads, memory, start-up, and how time grows with the job."""

import os
import subprocess
import sys
import tempfile
import tracemalloc
from functools import partial

import numpy as np
import pandas as pd
from measure import print_table, seconds
from speed import class_problem

from projection_pursuit import ProjectionPursuitClassifier, ProjectionPursuitRegressor
from projection_pursuit.datasets import make_ridge_regression

FIRST_FIT = """
import numpy as np
from sklearn.model_selection import GridSearchCV
{}
X = np.random.default_rng(0).normal(size=(500, 12))
model = {}
model.fit(X, np.sin(2 * X[:, 0]) + X[:, 1] ** 2).predict(X)
"""


def regressor(**params):
    return ProjectionPursuitRegressor(random_state=0, **params)


def threads(choose):
    """Fit small and large tables on one thread and on two."""
    rows = {}
    for n in 1000, 10**6:
        X, y = make_ridge_regression(n, 20, random_state=100)
        models = {f"{k} thread(s), s": regressor(n_jobs=k) for k in (1, 2)}
        row = {
            name: seconds(partial(model.fit, X, y)) for name, model in models.items()
        }
        same = np.array_equal(*(model.predict(X) for model in models.values()))
        rows[f"{n:,} x 20"] = row | {"same model": str(same)}
    print_table("Threads", rows)


def memory(choose):
    """Peak memory of a fit at 1,000,000 x 20, beyond X and as a multiple of its size."""
    rows = {}
    for dtype in np.float64, np.float32:
        X, y = (
            a.astype(dtype) for a in make_ridge_regression(10**6, 20, random_state=100)
        )
        row = rows[dtype.__name__] = {}
        for name, model, target in (
            ("regressor", regressor(), y),
            ("classifier", ProjectionPursuitClassifier(random_state=0), y > 0.5),
        ):
            tracemalloc.start()
            model.fit(X, target)
            row[name] = tracemalloc.get_traced_memory()[1] / X.nbytes
            tracemalloc.stop()
    print_table("Memory", rows)


def startup(choose):
    """Seconds for a new process to import, fit 500 x 12 and predict."""
    imports = {
        "ours": "from projection_pursuit import ProjectionPursuitRegressor as Model",
        "MLP": "from sklearn.neural_network import MLPRegressor as Model",
    }
    cases = {
        "after installing": ("Model()", 1),
        "later": ("Model()", 3),
        "GridSearchCV, 2 workers": ("GridSearchCV(Model(), {}, n_jobs=2)", 3),
    }
    with tempfile.TemporaryDirectory() as cache:
        env = os.environ | {"NUMBA_CACHE_DIR": cache, "OPENBLAS_NUM_THREADS": "1"}
        run = partial(subprocess.run, env=env, check=True, capture_output=True)
        rows = {
            case: {
                peer: seconds(
                    partial(run, [sys.executable, "-c", FIRST_FIT.format(line, model)]),
                    repeats,
                )
                for peer, line in choose(imports).items()
            }
            for case, (model, repeats) in cases.items()
        }
    print_table("Start-up", rows)


def jobs(n, p, k):
    """Yield the name of each job on n rows, p columns and k outputs, and its call."""
    X, y = make_ridge_regression(n, p, random_state=100)
    rng, model = np.random.default_rng(100), regressor().fit(X, y)
    Y = np.column_stack([y, np.sin(2 * X[:, 0])]) @ rng.normal(size=(2, k))
    Y += rng.normal(0, 0.2, Y.shape)
    frame = pd.DataFrame(X).add_prefix("x").mask(rng.random(X.shape) < 0.02)
    for column in frame.columns[: p // 4]:
        frame[column] = pd.qcut(frame[column], 5, labels=list("abcde"))
    mixed = regressor().fit(frame, y)
    yield "squared error", partial(regressor().fit, X, y)
    yield "huber", partial(regressor(loss="huber").fit, X, y)
    yield "quantile", partial(regressor(loss="quantile", quantile=0.9).fit, X, y)
    yield (
        "poisson",
        partial(regressor(loss="poisson").fit, X, rng.poisson(np.exp(np.tanh(y)))),
    )
    yield "outputs", partial(regressor().fit, X, Y)
    yield (
        "classes",
        partial(
            ProjectionPursuitClassifier(random_state=0).fit, *class_problem(n, p, k)
        ),
    )
    yield "categories and gaps", partial(regressor().fit, frame, y)
    yield "predict, categories", partial(mixed.predict, frame)
    yield "predict_interval", partial(model.predict_interval, X)


def scaling(choose):
    """Seconds for each kind of job, and with ten times the rows, columns or outputs."""
    rows = {}
    for n, p, k in (
        (500, 12, 5),
        (20_000, 12, 5),
        (200_000, 12, 5),
        (20_000, 120, 5),
        (20_000, 12, 50),
    ):
        for name, job in jobs(n, p, k):
            if k == 5 or name in ("outputs", "classes"):
                rows.setdefault(name, {})[f"{n:,} x {p}, {k}"] = seconds(job, 1)
    print_table("Seconds, by rows x columns, outputs", rows)
