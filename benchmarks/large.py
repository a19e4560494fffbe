"""Error and time on large, wide and many-sided tables, beside boosting."""

import numpy as np
import peers
import tables
from accuracy import unexplained
from measure import geometric_mean, print_table
from sklearn.metrics import log_loss
from sklearn.model_selection import train_test_split
from sklearn.multioutput import MultiOutputRegressor


def side_by_side(title, sets, runners, classes):
    """Print each runner's error on a fifth held out, and its seconds to fit."""
    rows = {}
    for name, load in sets.items():
        X, X_new, y, y_new = train_test_split(*load(), test_size=0.2, random_state=0)
        known = np.isin(y_new, y) if classes else slice(None)
        results = {peer: run(X, y, X_new[known]) for peer, run in runners.items()}
        errors = {
            peer: log_loss(y_new[known], predicted, labels=np.unique(y))
            if classes
            else unexplained(y_new, predicted)
            for peer, (predicted, _) in results.items()
        }
        times = {f"{peer}, s": time for peer, (_, time) in results.items()}
        rows[f"{name}, {len(X):,} x {X.shape[1]}"] = errors | times
    print_table(title, rows | {"geometric mean": geometric_mean(rows.values())})


def both_kinds(title, regressions, classifications, choose, names):
    for kind, sets, runners in (
        ("unexplained variance", regressions, peers.regressors()),
        ("log loss", classifications, peers.classifiers()),
    ):
        chosen = choose({name: runners[name] for name in ("ours", *names)})
        side_by_side(f"{title}: {kind}", sets, chosen, kind == "log loss")


def large_tables(choose):
    """The large tables that are only for reporting."""
    sets = tables.REPORTING_REGRESSION, tables.REPORTING_CLASSIFICATION
    both_kinds("Reporting", *sets, choose, ["LightGBM", "CatBoost"])


def large_development(choose):
    """The large tables on which defaults may be developed."""
    sets = tables.LARGE_REGRESSION, tables.LARGE_CLASSIFICATION
    both_kinds("Development", *sets, choose, ["LightGBM", "CatBoost"])


def shapes(choose):
    """Real tables of many columns, many classes or many outputs."""
    sets = tables.WIDE_REGRESSION, tables.WIDE_CLASSIFICATION
    both_kinds("Many columns", *sets, choose, ["LightGBM"])
    runners = choose({k: peers.classifiers()[k] for k in ("ours", "LightGBM")})
    side_by_side("Many classes: log loss", tables.MANY_CLASSES, runners, True)

    def each(*data):
        return peers.timed(MultiOutputRegressor(peers.lightgbm("regressor")))(*data)

    runners = choose({"ours": peers.regressors()["ours"], "LightGBM": each})
    title = "Many outputs: unexplained variance"
    side_by_side(title, tables.MANY_OUTPUTS, runners, False)


def linear_classes(n, p, n_classes, density=1.0):
    """Return rows, with this share of cells not 0, whose logits are linear."""
    rng = np.random.default_rng(100)
    X = rng.normal(size=(n, p)) * (rng.random((n, p)) < density)
    logits = X @ rng.normal(0, 2 / np.sqrt(p * density), (p, n_classes))
    return X, np.argmax(logits + rng.gumbel(size=logits.shape), axis=1)


def linear_truths(choose):
    """Simulated classes whose logits are linear, in many columns or of many classes."""
    sets = {
        "2 classes": lambda: linear_classes(12_500, 216, 2),
        "5 classes": lambda: linear_classes(5625, 1000, 5, density=0.02),
        "100 classes": lambda: linear_classes(12_500, 20, 100),
    }
    names = "ours", "LightGBM", "logistic"
    runners = choose({name: peers.classifiers()[name] for name in names})
    side_by_side("Linear logits: log loss", sets, runners, True)
