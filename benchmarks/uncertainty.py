"""Prediction intervals, quantiles and rates."""

from itertools import product

import numpy as np
import peers
import tables
from measure import cross_validate, geometric_mean, print_table
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import PoissonRegressor
from sklearn.metrics import mean_pinball_loss, mean_poisson_deviance
from sklearn.model_selection import KFold, train_test_split

from projection_pursuit import ProjectionPursuitRegressor
from projection_pursuit.datasets import make_ridge_regression

DECILES = np.arange(1, 10) / 10


def conformal_mlp(X, y, X_new):
    """Return 90% intervals from an MLP's errors on a quarter of the rows, held out."""
    X, X_held, y, y_held = train_test_split(X, y, random_state=0)
    network = peers.mlp().fit(X, y)
    errors = np.sort(np.abs(network.predict(X_held) - y_held))
    radius = errors[int(np.ceil(0.9 * (len(errors) + 1))) - 1]
    return network.predict(X_new)[:, None] + [-radius, radius], 0.0


def intervals(choose):
    """Coverage and width of 90% intervals, beside split-conformal ones round the MLP."""
    ours = peers.timed(ProjectionPursuitRegressor(random_state=0), "predict_interval")
    runners, rows, hits = choose({"ours": ours, "MLP": conformal_mlp}), {}, {}
    for name, load in tables.REGRESSION.items():
        (X, y), rows[name] = load(), {}
        for peer, run in runners.items():
            low, high = cross_validate(
                run, X, y, KFold(5, shuffle=True, random_state=0)
            )[0].T
            inside = (low <= y) & (y <= high)
            hits.setdefault(f"{peer}, coverage", []).extend(inside)
            rows[name][f"{peer}, coverage"] = inside.mean()
            rows[name][f"{peer}, width"] = np.mean(high - low) / y.std()
    pooled = geometric_mean(rows.values()) | {k: np.mean(v) for k, v in hits.items()}
    print_table("90% intervals; widths in deviations of y", rows | {"all": pooled})


def ours_deciles(X, y, X_new):
    model = ProjectionPursuitRegressor(random_state=0).fit(X, y)
    return model.predict_quantiles(X_new, DECILES), 0.0


def boosted_deciles(X, y, X_new):
    models = (
        HistGradientBoostingRegressor(loss="quantile", quantile=level, random_state=0)
        for level in DECILES
    )
    return np.column_stack([model.fit(X, y).predict(X_new) for model in models]), 0.0


def spread(choose):
    """Coverage along a column that drives the noise, and the pinball loss of deciles."""
    shapes = {
        "growing": lambda x: 0.3 * np.exp(x / 2),
        "two-sided": lambda x: 0.15 + 0.3 * np.abs(x),
        "even": lambda x: 0.3,
    }
    rows = {}
    for (name, shape), n in product(shapes.items(), [500, 5000]):
        hits = []
        for seed in range(100, 105):
            X, mean = make_ridge_regression(n + 5000, 8, noise=0, random_state=seed)
            y = np.random.default_rng(seed).normal(mean, shape(X[:, 0]))
            model = ProjectionPursuitRegressor(random_state=0).fit(X[:n], y[:n])
            low, high = model.predict_interval(X[n:]).T
            hits.append(((low <= y[n:]) & (y[n:] <= high))[np.argsort(X[n:, 0])])
        fifths = np.reshape(hits, (len(hits), 5, -1)).mean(axis=(0, 2))
        rows[f"{name}, {n:,} rows"] = {f"fifth {k}": v for k, v in enumerate(fifths, 1)}
    print_table("Coverage of 90% intervals by fifth of a column, mean of 5 seeds", rows)

    runners, rows = choose({"ours": ours_deciles, "boosting": boosted_deciles}), {}
    for name in "Boston", "concrete", "diabetes", "Auto", "Hitters":
        (X, y), rows[name] = tables.REGRESSION[name](), {}
        for peer, run in runners.items():
            found, _ = cross_validate(run, X, y, KFold(3, shuffle=True, random_state=0))
            pairs = zip(found.T, DECILES, strict=True)
            pinball = [mean_pinball_loss(y, own, alpha=level) for own, level in pairs]
            rows[name][peer] = np.mean(pinball) / y.std()
    print_table(
        "Pinball loss over nine deciles and three folds, in deviations of y", rows
    )


def losses(choose):
    """Coverage of quantiles under uneven noise, and deviance on a ridge-shaped rate."""
    counters = choose(
        {
            "ours": ProjectionPursuitRegressor(loss="poisson", random_state=0),
            "linear": PoissonRegressor(),
            "boosting": HistGradientBoostingRegressor(loss="poisson", random_state=0),
        }
    )
    rows = {}
    for n in 500, 5000:
        results = []
        for seed in range(100, 110):
            rng, result = np.random.default_rng(seed), {}
            X, mean = make_ridge_regression(n + 5000, noise=0, random_state=seed)
            y, counts = (
                rng.normal(mean, 0.3 * np.exp(X[:, 0] / 2)),
                rng.poisson(np.exp(2 * np.tanh(mean / 2))),
            )
            for level in 0.1, 0.9:
                model = ProjectionPursuitRegressor(
                    loss="quantile", quantile=level, random_state=0
                )
                result[f"below {level}"] = np.mean(
                    y[n:] < model.fit(X[:n], y[:n]).predict(X[n:])
                )
            for peer, model in counters.items():
                rates = model.fit(X[:n], counts[:n]).predict(X[n:])
                result[f"{peer}, deviance"] = mean_poisson_deviance(counts[n:], rates)
            results.append(result)
        rows[f"{n:,} x 12"] = {k: np.mean([r[k] for r in results]) for k in results[0]}
    print_table("Quantiles and Poisson deviance, mean of 10 seeds", rows)
