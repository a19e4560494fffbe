"""Cross-validation and table printing, shared by the benchmarks."""

import json
import timeit
import warnings
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import threadpool_limits

from projection_pursuit import ProjectionPursuitClassifier, ProjectionPursuitRegressor
from projection_pursuit.datasets import make_ridge_regression

STORED = Path(__file__).with_name("stored_scores.json")


@contextmanager
def fair_conditions():
    """Run on one thread, with our kernels compiled."""
    with threadpool_limits(1), warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        X, y = make_ridge_regression()
        ProjectionPursuitRegressor().fit(X, y)
        ProjectionPursuitClassifier().fit(X, np.digitize(y, [0, 1]))
        yield


def cross_validate(run, X, y, folds):
    """Return a runner's held-out predictions in row order, and its mean fit time."""
    splits = list(folds.split(X, y))
    rows = getattr(X, "iloc", X)
    predicted, times = zip(
        *(run(rows[a], y[a], rows[b]) for a, b in splits), strict=True
    )
    order = np.argsort(np.concatenate([test for _, test in splits]))
    return np.concatenate(predicted)[order], np.mean(times)


def stored(peer, case, measure):
    """Return a slow peer's error from STORED. One that it lacks is measured."""
    scores = json.loads(STORED.read_text())
    if case not in scores.setdefault(peer, {}):
        scores[peer][case] = float(f"{measure():.4g}")
        STORED.write_text(json.dumps(scores, indent=0, sort_keys=True) + "\n")
    return scores[peer][case]


def seconds(function, repeats=3):
    """Return the least time of some calls."""
    return min(timeit.repeat(function, number=1, repeat=repeats))


def geometric_mean(rows):
    """Average rows, each {column: value}, by the columns that all have."""
    rows = list(rows)
    full = [c for c in rows[0] if all(c in row for row in rows)]
    return {c: np.exp(np.mean([np.log(row[c]) for row in rows])) for c in full}


def print_table(title, rows):
    """Print {row: {column: value}} as a reStructuredText table."""
    columns = list(dict.fromkeys(column for row in rows.values() for column in row))

    def text(value):
        return value if isinstance(value, str) else f"{value:.3g}"

    lines = [["case", *columns]]
    lines += [
        [name, *(text(row.get(c, "n/a")) for c in columns)]
        for name, row in rows.items()
    ]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    rule = ["=" * width for width in widths]
    print(f"\n{title}\n")
    for line in rule, lines[0], rule, *lines[1:], rule:
        print("  ".join(map(str.ljust, line, widths)).rstrip(), flush=True)
