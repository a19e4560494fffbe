"""Compare the classifier with five peers: log loss, accuracy, rare-class F1 and time."""

import argparse

import numpy as np
import peers
import tables
from measure import cross_validate, fair_conditions, print_table
from sklearn.metrics import f1_score, log_loss
from sklearn.model_selection import StratifiedKFold

from projection_pursuit.datasets import make_bearing_sensors

COLUMNS = ["log loss", "accuracy", "rare class F1", "seconds to fit"]


def scores(y, probabilities, seconds):
    labels = np.unique(y, return_inverse=True)[1]
    rare, predicted = np.bincount(labels).argmin(), probabilities.argmax(axis=1)
    f1 = f1_score(labels == rare, predicted == rare)
    return log_loss(labels, probabilities), np.mean(predicted == labels), f1, seconds


def report(title, results):
    print_table(
        title, {k: dict(zip(COLUMNS, v, strict=True)) for k, v in results.items()}
    )


def imbalanced(choose, seeds=20):
    """Simulated bearing faults, 8 to 1, learnt from 400 rows."""
    runners = choose(peers.classifiers())
    results = {peer: [] for peer in runners}
    for seed in range(100, 100 + seeds):
        X, y = make_bearing_sensors(5400, target="fault", random_state=seed)
        for peer, run in runners.items():
            results[peer].append(scores(y[400:], *run(X[:400], y[:400], X[400:])))
    means = {peer: np.mean(values, axis=0) for peer, values in results.items()}
    report(f"Simulated bearings: 400 rows x 12 columns, mean of {seeds} seeds", means)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    names = list(tables.CLASSIFICATION)
    parser.add_argument("--data", nargs="*", choices=names, default=names)
    chosen = parser.parse_args().data
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    with fair_conditions():
        imbalanced(peers.installed)
        for name in chosen:
            X, y = tables.CLASSIFICATION[name]()
            results = {
                peer: scores(y, *cross_validate(run, X, y, folds))
                for peer, run in peers.classifiers().items()
            }
            report(
                f"{name}: {len(X):,} rows x {X.shape[1]} columns, five folds", results
            )


if __name__ == "__main__":
    main()
