"""The default shows groups, whatever else the table holds."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from sklearn.datasets import load_iris, load_wine
from sklearn.decomposition import PCA
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier

from projection_pursuit import ProjectionPursuitTransformer


def fit(X, n_components=2):
    return ProjectionPursuitTransformer(n_components, random_state=0).fit(X)


def two_groups(seed, share=0.5, gap=5):
    rng = np.random.default_rng(seed)
    group = rng.random(500) < share
    sources = rng.normal(size=(500, 10))
    sources[:, 0] += gap * group
    return sources @ rng.normal(size=(10, 10)), group, rng


def match(z, group):
    return abs(np.corrcoef(z, group)[0, 1])


def accuracy(Z, labels):
    return cross_val_score(KNeighborsClassifier(), stats.zscore(Z), labels).mean()


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize(
    ("count", "cell"), [(5, -999), (5, 40), (25, 1e30), (60, 9999), (50, np.nan)]
)
def test_wild_or_missing_cells_do_not_hide_two_groups(seed, count, cell):
    X, group, rng = two_groups(seed)
    X[np.arange(count), rng.integers(10, size=count)] = cell
    assert match(fit(X).transform(X)[count:, 0], group[count:]) > 0.9


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("share", [0.1, 0.25])
@pytest.mark.parametrize("copies", [0, 3])
def test_gaps_in_most_rows_of_correlated_columns_do_not_hide_groups(
    seed, share, copies
):
    rng = np.random.default_rng(seed)
    group = rng.random(500) < 0.5
    X = rng.normal(size=(500, 10)) + 4 * rng.normal(size=(500, 1))
    X += np.outer(group, np.resize([1.6, -1.6], 10))
    X = np.column_stack([X, X[:, :copies]])
    gapped = np.where(rng.random(X.shape) < share, np.nan, X)
    model = fit(gapped)
    assert match(model.transform(X)[:, 0], group) > 0.85
    # No linear view of these rows can do better than one that knows the groups.
    encoded = np.nan_to_num(gapped - np.nanmean(gapped, axis=0))
    best = match(encoded @ np.linalg.lstsq(encoded, group - 0.5)[0], group)
    assert match(model.transform(gapped)[:, 0], group) > best - 0.05


def test_outliers_count_for_nothing_and_are_projected_like_any_row():
    X, _, _ = two_groups(0)
    dirty = np.vstack([X, X[:3] - 1e4 * np.eye(3, 10)])
    model = fit(dirty, 1)
    assert_allclose(model.directions_, fit(X, 1).directions_, atol=1e-3)
    expected = (dirty - X.mean(axis=0)) / X.std(axis=0) @ model.directions_.T
    assert_allclose(model.transform(dirty), expected, atol=1e-9)


def test_wild_cells_in_most_rows_are_clipped():
    rng = np.random.default_rng(0)
    group = rng.random(200) < 0.5
    X = rng.normal(size=(200, 150)) + 2 * group[:, None]
    dirty = np.where(rng.random(X.shape) < 0.01, 1e6, X)
    assert match(fit(dirty).transform(X)[:, 0], group) > 0.95


def test_outliers_stay_if_the_rank_needs_them():
    X = np.random.default_rng(0).normal(size=(100, 2))[:, [0, 1, 1]]
    X[0, 2] = 1e3
    model = fit(X, 3)
    assert_allclose(model.inverse_transform(model.transform(X)), X, atol=1e-6)


DISTRACTIONS = {
    "flags": lambda rng: rng.random((500, 4)) < [0.5, 0.5, 0.2, 0.01],
    "copies of a flag": lambda rng: np.tile(rng.integers(2, size=(500, 1)), 5),
    "one-hot levels": lambda rng: np.eye(8)[rng.integers(8, size=500)],
    "scales and counts": lambda rng: rng.integers([3, 4, 5], size=(500, 3)),
    "long tails": lambda rng: rng.lognormal(size=(500, 3)),
    "zero or much": lambda rng: rng.integers(2, size=500) * rng.normal(10, size=500),
}


@pytest.mark.parametrize("kind", DISTRACTIONS)
def test_columns_with_few_values_or_long_tails_do_not_capture_the_view(kind):
    X, group, rng = two_groups(0, gap=4)
    X = np.column_stack([X, DISTRACTIONS[kind](rng)])
    assert match(fit(X).transform(X)[:, 0], group) > 0.85


def test_many_groups_are_shown_before_one_deep_cut():
    rng = np.random.default_rng(0)
    group = rng.integers(12, size=600)
    sources = rng.normal(size=(600, 5))
    sources[:, :2] += 12 * np.column_stack(np.divmod(group, 4))
    sources[:, 2] += rng.choice([-2, 2], size=600)
    X = sources @ rng.normal(size=(5, 5))
    assert accuracy(fit(X).transform(X), group) > 0.95


def test_a_small_group_is_found():
    X, group, _ = two_groups(0, share=0.1, gap=7)
    assert match(fit(X).transform(X)[:, 0], group) > 0.85


def test_a_group_that_lacks_a_measurement_is_not_taken_for_outliers():
    rng = np.random.default_rng(0)
    group = rng.random(500) < 0.3
    X = rng.normal(size=(500, 10)) + np.outer(group, np.arange(10) < 5) * 3
    X[group, 7] = np.nan
    assert match(fit(X).transform(X)[:, 0], group) > 0.93


def test_the_second_view_may_split_one_side_of_the_first():
    rng = np.random.default_rng(0)
    group = rng.choice(3, p=[0.6, 0.2, 0.2], size=600)
    sources = rng.normal(size=(600, 8))
    sources[:, 0] += 9 * (group > 0)
    sources[:, 1] += np.array([0, -3, 3])[group]  # Group 0 fills the gap.
    X = sources @ rng.normal(size=(8, 8))
    assert accuracy(fit(X).transform(X), group) > 0.98


@pytest.mark.parametrize("load", [load_iris, load_wine])
def test_known_groups_show_as_well_as_in_principal_components(load):
    X, y = load(return_X_y=True)
    principal = PCA(2).fit_transform(stats.zscore(X))
    assert accuracy(fit(X).transform(X), y) >= accuracy(principal, y)


def test_without_groups_the_view_leans_to_the_first_principal_component():
    found = []
    for seed in range(10):
        rng = np.random.default_rng(seed)
        factor = rng.normal(size=300)
        X = rng.normal(size=(300, 12)) + 2 * factor[:, None]
        found.append(match(fit(X, 1).transform(X)[:, 0], factor))
    assert np.median(found) > 0.7  # A direction by chance has 0.2.


def test_light_and_heavy_tails_are_unmixed_from_many_rows():
    rng = np.random.default_rng(0)
    sources = rng.normal(size=(100_000, 20))
    sources[:, 0], sources[:, 1] = rng.uniform(size=100_000), rng.laplace(size=100_000)
    X = sources @ rng.normal(size=(20, 20))
    assert min(map(match, fit(X).transform(X).T, sources.T)) > 0.999
