"""Small problems that many tests share."""

from typing import NamedTuple

import numpy as np

from projection_pursuit import ProjectionPursuitRegressor


class Split(NamedTuple):
    X: np.ndarray
    y: np.ndarray
    X_new: np.ndarray
    y_new: np.ndarray
    directions: np.ndarray


def wave_and_bowl(z):
    return np.sin(2 * z[0]) + z[1] ** 2 / 2


def simulate(surface=wave_and_bowl, n=500, p=8, noise=0.05, seed=0):
    """Normal columns and a noisy surface over two directions, with 2,000 new rows."""
    rng = np.random.default_rng(seed)
    directions = rng.normal(size=(2, p))
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    X = rng.normal(size=(n + 2000, p))
    y = surface(directions @ X.T) + noise * rng.normal(size=len(X))
    return Split(X[:n], y[:n], X[n:], y[n:], directions)


def fit(X, y, sample_weight=None, **params):
    model = ProjectionPursuitRegressor(**{"random_state": 0, **params})
    return model.fit(X, y, sample_weight)
