"""Compare projection pursuit with MLPRegressor: error and fit time, over random splits.

Boston has a column built on race. It is offered only to reproduce a published
comparison.
"""

import argparse

import numpy as np
import pandas as pd
import peers
import tables
from measure import fair_conditions, print_table
from sklearn.model_selection import ShuffleSplit

from projection_pursuit import ProjectionPursuitRegressor


def models():
    yield "projection pursuit, defaults", ProjectionPursuitRegressor(random_state=0)
    limits = {"stage_maxiter": 200, "backfit_maxiter": 200}
    for r in 5, 10, 20:
        model = ProjectionPursuitRegressor(r, **limits, random_state=0)
        yield f"projection pursuit, r={r}", model
    for hidden in 200, 512, 1024:
        yield f"MLP, {hidden} hidden units", peers.mlp(hidden)


def load(parser, args):
    if args.csv is None:
        if args.data == "Boston":
            print("Boston has a column built on race; use it for this comparison only.")
        return tables.REGRESSION[args.data]()
    frame = pd.read_csv(args.csv)
    if args.target not in frame.select_dtypes("number"):
        parser.error(f"--target must name a numeric column; the file has {list(frame)}")
    frame = frame.dropna(subset=args.target)
    y = frame.pop(args.target).to_numpy()
    try:  # Numbers or dates held as text would silently become a column for each value.
        ProjectionPursuitRegressor(r=1).fit(frame, y)
    except ValueError as error:
        parser.error(str(error))
    return tables.numeric(frame), y


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    source = parser.add_mutually_exclusive_group()
    source.add_argument("--data", choices=tables.REGRESSION, default="concrete")
    source.add_argument("--csv", help="a comma-separated file with a header row")
    parser.add_argument("--target", help="the column of the file to predict")
    parser.add_argument(
        "--splits", type=int, default=10, help="80/20 splits to average"
    )
    args = parser.parse_args()
    X, y = load(parser, args)

    rows = {}
    with fair_conditions():
        for name, model in models():
            results = []
            for train, test in ShuffleSplit(
                args.splits, test_size=0.2, random_state=0
            ).split(X):
                predicted, seconds = peers.timed(model)(X[train], y[train], X)
                squares = (predicted - y) ** 2
                results.append((squares[train].mean(), squares[test].mean(), seconds))
            columns = ["training MSE", "test MSE", "seconds to fit"]
            rows[name] = dict(zip(columns, np.mean(results, axis=0), strict=True))
            print(f"Done: {name}", flush=True)
    size = f"{len(X):,} rows x {X.shape[1]} columns, mean of {args.splits} splits"
    print_table(f"{args.csv or args.data}: {size}", rows)


if __name__ == "__main__":
    main()
