"""Small seeded fits, one for each loss and regime, pinned by their predictions.

A change that is meant to move them rewrites the file: `python tests/golden/test_golden.py`.
"""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from projection_pursuit import ProjectionPursuitClassifier, ProjectionPursuitRegressor

PINNED = Path(__file__).with_name("predictions.json")


def problem(n=300, p=5, noise=0.2):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n, p))
    y = np.sin(X[:, 0] + X[:, 1]) + X[:, 2] ** 2 / 2
    return rng, X, y + noise * rng.normal(size=n)


def cases():
    """Return each case's estimator and the arguments of its fit."""
    regressor, classifier = ProjectionPursuitRegressor, ProjectionPursuitClassifier
    rng, X, y = problem()
    frame = pd.DataFrame(np.exp(X), columns=list("abcde")).mask(
        rng.random(X.shape) < 0.02
    )
    frame["site"] = rng.choice(["east", "north", "west"], len(y))
    _, wide, _ = problem(40, 100)
    outputs = np.outer(y, rng.normal(size=60)) + rng.normal(0, 0.1, (300, 60))
    return {
        "squared error": (regressor(), X, y),
        "huber": (regressor(loss="huber"), X, y + 30 * (np.arange(300) % 25 == 0)),
        "quantile": (regressor(loss="quantile", quantile=0.8), X, y),
        "poisson": (regressor(loss="poisson"), X, rng.poisson(np.exp(np.tanh(y) + 1))),
        "two classes": (classifier(), X, y > 0.5),
        "many classes": (classifier(), X, np.digitize(y, [0, 0.7, 1.4])),
        "two outputs": (regressor(), X, np.column_stack([y, X[:, 3] - y])),
        "many outputs": (regressor(), X, outputs),
        "raw frame": (regressor(), frame, y + (frame["site"] == "west")),
        "weights": (regressor(r=2), X, y, rng.uniform(0.2, 3, 300)),
        "unshrunk": (regressor(r=2, fit_type="polyfit", smoothing=0), X, y),
        "fixed directions": (regressor(r=2, opt_level="medium"), X, y),
        "wide": (regressor(), wide, wide[:, :3] @ [3, 2, 1]),
        "large": (regressor(), *problem(20_000)[1:]),
    }


def predictions(model, X, *data):
    model.set_params(random_state=0).fit(X, *data)
    return getattr(model, "predict_proba", model.predict)(X[:10]).reshape(10, -1)[:, :2]


@pytest.mark.parametrize("name", cases())
def test_predictions_are_as_pinned(name):
    expected = json.loads(PINNED.read_text())[name]
    # Another BLAS moves the last digits, which iterations have magnified up to 1e-3.
    assert_allclose(predictions(*cases()[name]), expected, atol=5e-3)


if __name__ == "__main__":
    lines = (
        f'"{name}": {predictions(*case).round(7).tolist()}'
        for name, case in cases().items()
    )
    PINNED.write_text("{\n" + ",\n".join(lines) + "\n}\n")
