"""Times to fit and predict on the ridge problem, beside the peers."""

from functools import partial

import numpy as np
import pandas as pd
import peers
from measure import print_table, seconds
from sklearn.metrics import log_loss

from projection_pursuit import ProjectionPursuitRegressor
from projection_pursuit.datasets import make_ridge_regression


def ridge_problem(n, p, seed=0):
    """Return noisy training rows, and 5,000 new ones with their noiseless target."""
    X, y = make_ridge_regression(n + 5000, p, random_state=seed)
    truth = make_ridge_regression(n + 5000, p, noise=0, random_state=seed)[1]
    return X[:n], y[:n], X[n:], truth[n:]


def compare(runners, n, p, repeats):
    """Return each runner's median fit time and excess error over fresh problems."""
    results = {peer: [] for peer in runners}
    for seed in range(100, 100 + repeats):
        *data, truth = ridge_problem(n, p, seed)
        for peer, run in runners.items():
            predicted, time = run(*data)
            results[peer].append((time, np.mean((predicted - truth) ** 2)))
    medians = {peer: np.median(values, axis=0) for peer, values in results.items()}
    row = {f"{peer}, s": time for peer, (time, _) in medians.items()}
    return row | {f"{peer}, excess": excess for peer, (_, excess) in medians.items()}


def three_terms(choose):
    """Fit at r=3, beside R's ppr."""
    model = ProjectionPursuitRegressor(r=3, random_state=0)

    def ours(X, y, X_new):
        model.fit(X[:30, :2], y[:30])  # The same warm-up that R has in its process.
        return peers.timed(model)(X, y, X_new)

    runners = choose({"ours": ours, "R ppr": peers.r_ppr()})
    sizes = [(500, 12, 31), (10_000, 20, 5), (100_000, 20, 1), (20_000, 100, 1)]
    rows = {f"{n:,} x {p}": compare(runners, n, p, repeats) for n, p, repeats in sizes}
    print_table("Three terms", rows)


def defaults(choose):
    """Fit large tables at defaults, beside the MLP and boosting."""
    rows = {}
    for n, names in (
        (100_000, ["ours", "MLP", "boosting"]),
        (10**6, ["ours", "boosting"]),
    ):
        runners = choose({name: peers.regressors()[name] for name in names})
        rows[f"{n:,} x 20"] = compare(runners, n, 20, repeats=1)
    print_table("Defaults", rows)


def class_problem(n, p, n_classes, seed=100):
    """Return rows whose logits mix five saturating ridge terms, and their classes."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, p))
    logits = np.tanh(X @ rng.normal(0, p**-0.5, (p, 5))) @ rng.normal(
        0, 3, (5, n_classes)
    )
    return X, np.argmax(logits + rng.gumbel(size=logits.shape), axis=1)


def classes(choose):
    """Fit the classifier to large tables and to many classes, beside the MLP."""
    runners = choose({name: peers.classifiers()[name] for name in ("ours", "MLP")})
    rows = {}
    for n, n_classes in (100_000, 2), (100_000, 30), (10_000, 3), (10_000, 30):
        X, y = class_problem(n + 20_000, 20, n_classes)
        row = rows[f"{n:,} x 20, {n_classes} classes"] = {}
        known = np.unique(y[:n])
        new = n + np.flatnonzero(np.isin(y[n:], known))
        for peer, run in runners.items():
            probabilities, row[f"{peer}, s"] = run(X[:n], y[:n], X[new])
            row[f"{peer}, log loss"] = log_loss(y[new], probabilities, labels=known)
    print_table("Classes", rows)


def wide(choose):
    """Fit 200 rows of 5,000 columns, 20 of which matter, beside the forest."""
    runners = choose({name: peers.regressors()[name] for name in ("ours", "forest")})
    X = np.random.default_rng(100).normal(size=(1200, 5000))
    y = X[:, :20] @ (0.8 ** np.arange(20))
    row = {}
    for peer, run in runners.items():
        predicted, row[f"{peer}, s"] = run(X[:200], y[:200], X[200:])
        row[f"{peer}, excess"] = np.mean((predicted - y[200:]) ** 2)
    print_table("More columns than rows", {"200 x 5,000": row})


def predict(choose):
    """Predict from an array and from a frame, with and without a detail."""
    X, y, *_ = ridge_problem(100_000, 20, seed=100)
    rows = {}
    for kind, table in ("array", X), ("frame", pd.DataFrame(X).add_prefix("x")):
        network = peers.mlp()[-1].regressor.set_params(max_iter=5)
        models = choose(
            {
                "ours": ProjectionPursuitRegressor(random_state=0),
                "ours with a detail": ProjectionPursuitRegressor(
                    detail=True, random_state=0
                ),
                "MLP": network,
                "LightGBM": peers.lightgbm("regressor"),
            }
        )
        for model in models.values():
            model.fit(table[:5000], y[:5000])
        for n, repeats in (100_000, 5), (1, 300):
            rows[f"{n:,} x 20, {kind}"] = {
                f"{peer}, ms": 1e3 * seconds(partial(model.predict, table[:n]), repeats)
                for peer, model in models.items()
            }
    print_table("Predict", rows)
