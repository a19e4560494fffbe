"""Fit times on the ridge problem, beside the peers."""

import numpy as np
import peers
from measure import print_table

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
            predicted, seconds = run(*data)
            results[peer].append((seconds, np.mean((predicted - truth) ** 2)))
    medians = {peer: np.median(values, axis=0) for peer, values in results.items()}
    row = {f"{peer}, s": seconds for peer, (seconds, _) in medians.items()}
    return row | {f"{peer}, excess": excess for peer, (_, excess) in medians.items()}


def three_terms(choose):
    """Fit at r=3, beside R's ppr."""
    ours = peers.timed(ProjectionPursuitRegressor(r=3, random_state=0))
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
