"""Views of several axes, found under one index."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.linalg import subspace_angles
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from projection_pursuit import ProjectionPursuitTransformer
from projection_pursuit._explore.indices import INDICES

JOINT = [name for name, index in INDICES.items() if index.most_axes != 1]


def fit(X, y=None, **params):
    params = {"search": "joint", "random_state": 0, **params}
    return ProjectionPursuitTransformer(**params).fit(X, y)


def agreement(Z, sources):
    """Return the least canonical correlation."""
    return np.cos(subspace_angles(Z - Z.mean(0), sources - sources.mean(0)).max())


def shell(seed, n_axes=2, n=400, p=12):
    rng = np.random.default_rng(seed)
    sources = rng.normal(size=(n, p))
    hidden = sources[:, :n_axes]
    hidden /= np.linalg.norm(hidden, axis=1, keepdims=True)
    hidden += 0.15 * rng.normal(size=hidden.shape)
    return sources @ rng.normal(size=(p, p)), hidden


@pytest.mark.parametrize("index", ["clusters", "holes", "legendre", "entropy"])
def test_a_ring_in_twelve_columns_is_found(index):
    found = 0
    for seed in range(10):
        X, ring = shell(seed)
        found += (
            agreement(fit(X, index=index, random_state=seed).transform(X), ring) > 0.95
        )
    assert found >= 9


@pytest.mark.parametrize("index", ["holes", "entropy"])
def test_a_hollow_ball_is_found(index):
    X, ball = shell(0, n_axes=3, p=8)
    assert agreement(fit(X, index=index, n_components=3).transform(X), ball) > 0.95


def test_kl_sees_classes_that_only_a_plane_tells_apart():
    rng = np.random.default_rng(0)
    sources = rng.normal(size=(1000, 6))
    # Every single direction shows these three pairs of wedges almost alike.
    y = np.sin(3 * np.arctan2(sources[:, 0], sources[:, 1])) > 0
    X = sources @ rng.normal(size=(6, 6))
    assert agreement(fit(X, y, index="kl").transform(X), sources[:, :2]) > 0.98


def test_fisher_gives_the_canonical_variates():
    rng = np.random.default_rng(0)
    y = rng.integers(4, size=1000)
    X = rng.normal(size=(4, 6))[y] + rng.normal(size=(1000, 6))
    expected = LinearDiscriminantAnalysis(n_components=2).fit_transform(X, y)
    correlations = np.corrcoef(fit(X, y, index="fisher").transform(X).T, expected.T)
    assert_allclose(np.abs(correlations[:2, 2:]), np.eye(2), atol=1e-3)


def test_each_component_has_the_index_of_the_whole_view():
    X, _ = shell(0)
    model = fit(X, index="holes")
    Z = model.transform(X) / model.transform(X).std(axis=0)
    holes = (1 - np.exp(-0.5 * (Z**2).sum(axis=1)).mean()) / (1 - np.exp(-1))
    assert_allclose(model.index_values_, [holes, holes])


@pytest.mark.parametrize("index", JOINT)
def test_a_joint_view_keeps_the_promises_of_a_sequential_one(index):
    X, ring = shell(0, p=5)
    y = (ring[:, 0] > 0) + 2 * (ring[:, 1] > 0.3)
    model = fit(X, y, index=index, n_init=8)
    directions = model.directions_
    assert_allclose(np.linalg.norm(directions, axis=1), 1)
    assert_array_equal(directions.max(axis=1), np.abs(directions).max(axis=1))
    assert_allclose(np.corrcoef(model.transform(X).T), np.eye(2), atol=1e-8)
    other = fit(
        X[::-1] * [1, 1e3, 1e-6, 7, 1], y[::-1], index=index, n_init=8, n_jobs=2
    )
    assert_allclose(other.directions_, directions, atol=1e-4)
    refit = model._refitter(X, y)
    assert_allclose(refit(np.arange(len(X))), directions, atol=1e-3)


@pytest.mark.parametrize("index", JOINT)
def test_one_column_or_all_of_them(index):
    X, ring = shell(0, n=100, p=4)
    y = ring[:, 0] > 0
    alone = fit(X, y, index=index, n_components=1, search="sequential")
    assert_array_equal(
        fit(X, y, index=index, n_components=1).directions_, alone.directions_
    )
    whole = fit(X, y, index=index, n_components=4, n_init=2)
    assert_allclose(whole.inverse_transform(whole.transform(X)), X, atol=1e-8)
