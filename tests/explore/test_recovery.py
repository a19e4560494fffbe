"""Structure whose direction is known must be found."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from projection_pursuit import ProjectionPursuitTransformer


def project(X, y=None, index="negentropy", n_components=1, seed=0):
    model = ProjectionPursuitTransformer(n_components, index, random_state=seed)
    return model.fit_transform(X, y).T


def hide(sources, p, rng):
    """Return p columns that mix the sources with normal noise."""
    noise = rng.normal(size=(p - len(sources), len(sources[0])))
    return np.vstack([*sources, noise]).T @ rng.normal(size=(p, p))


def match(a, b):
    return abs(stats.pearsonr(a, b).statistic)


def clusters(rng, n=500):
    return rng.normal(rng.choice([-2.5, 2.5], size=n))


def heavy_tails(rng, n=500):
    return rng.laplace(size=n) * rng.exponential(size=n)


def one_tail(rng, n=500):
    return rng.exponential(size=n)


@pytest.mark.parametrize("n", [400, 1000])
def test_entropy_finds_the_planes_of_randu(n):
    states = [pow(65539, k + 10, 2**31) for k in range(3 * n)]
    X = np.reshape(states, (n, 3)) / 2**31
    across = X @ [9, -6, 1]
    found = [match(project(X, None, "entropy", seed=s)[0], across) for s in range(10)]
    assert np.sum(np.array(found) > 0.999) >= 9


def test_the_default_finds_two_clusters_in_twenty_columns():
    found = 0
    for seed in range(10):
        rng = np.random.default_rng(seed)
        source = clusters(rng)
        found += match(project(hide([source], 20, rng), seed=seed)[0], source) > 0.95
    assert found >= 9


@pytest.mark.parametrize(
    ("index", "draw"),
    [
        ("min_kurtosis", clusters),
        ("holes", clusters),
        ("legendre", clusters),
        ("entropy", clusters),
        ("kurtosis", heavy_tails),
        ("central_mass", heavy_tails),
        ("skewness", one_tail),
    ],
)
def test_each_index_finds_the_shape_it_is_for(index, draw):
    rng = np.random.default_rng(0)
    source = draw(rng)
    assert match(project(hide([source], 6, rng), index=index)[0], source) > 0.95


def test_min_kurtosis_finds_groups_behind_a_dominant_size():
    rng = np.random.default_rng(0)
    group = rng.choice([-1, 1], size=200)
    X = np.outer(rng.normal(30, 7, size=200), [0.5, 0.4, 1, 1.1, 0.45])
    X += np.outer(group, [0.6, 0, 0, -0.8, 0.6]) + 0.3 * rng.normal(size=X.shape)
    z = project(X, index="min_kurtosis")[0]
    assert match(np.sign(z), group) > 0.98


def test_a_callable_chooses_its_own_sign():
    rng = np.random.default_rng(0)
    source = one_tail(rng)
    X = hide([source], 4, rng)
    for sign in 1, -1:
        z = project(X, index=lambda z, sign=sign: sign * np.mean(z * z * z))[0]
        assert sign * stats.pearsonr(z, source).statistic > 0.95


def test_two_sources_are_unmixed_from_many_rows_in_any_order():
    rng = np.random.default_rng(0)
    sources = np.array([rng.uniform(size=100_000), rng.laplace(size=100_000)])
    X, order = hide(sources, 20, rng), rng.permutation(100_000)
    found = project(X, n_components=2)
    assert min(max(match(z, s) for z in found) for s in sources) > 0.999
    assert_allclose(project(X[order], n_components=2), found[:, order], atol=1e-6)


def test_kl_sees_classes_that_differ_only_by_spread():
    found = 0
    for seed in range(10):
        rng = np.random.default_rng(seed)
        y = rng.integers(2, size=500)
        source = rng.normal(scale=1 + 2 * y)
        z = project(hide([source], 10, rng), y, "kl", seed=seed)[0]
        found += match(z, source) > 0.95
    assert found >= 9


@pytest.mark.parametrize(("n_classes", "n_components"), [(2, 1), (4, 1), (4, 3)])
def test_fisher_agrees_with_lda(n_classes, n_components):
    rng = np.random.default_rng(0)
    y = rng.integers(n_classes, size=1000)
    X = hide(rng.normal(size=(3, n_classes))[:, y] + rng.normal(size=(3, 1000)), 6, rng)
    expected = LinearDiscriminantAnalysis(n_components=n_components).fit_transform(X, y)
    found = project(X, y, "fisher", n_components)
    assert min(map(match, found, expected.T)) > 0.999


def test_fisher_gives_two_classes_further_useful_directions():
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=1000)
    X = hide([rng.normal(3 * y)], 5, rng)
    model = ProjectionPursuitTransformer(3, "fisher").fit(X, y)
    assert_allclose(model.directions_ @ model.directions_.T, np.eye(3), atol=1e-8)
    assert stats.f_oneway(*(model.transform(X[y == c])[:, 1] for c in (0, 1)))[1] < 1e-3


def test_fisher_is_shrunk_when_rows_are_few():
    rng = np.random.default_rng(0)
    y = np.arange(2040) % 2
    X = rng.normal(size=(2040, 36)) + 0.6 * y[:, None]
    ours = ProjectionPursuitTransformer(1, "fisher").fit(X[:40], y[:40])
    plain = LinearDiscriminantAnalysis().fit(X[:40], y[:40])
    held_out = [match(m.transform(X[40:])[:, 0], y[40:]) for m in (ours, plain)]
    assert held_out[0] > 0.8 > held_out[1]
