"""Each index against an independent value, and each gradient against differences."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import special, stats

from projection_pursuit._explore.indices import INDICES
from projection_pursuit._explore.indices.custom import Custom
from projection_pursuit._explore.sample import Sample


def correlated_sample(rng):
    """Skewed rows of three classes, not sphered, as a subsample is not."""
    labels = rng.integers(3, size=150)
    Z = rng.gamma(3, size=(4, 150)) + rng.normal(size=(4, 3))[:, labels]
    Z += 0.3 * rng.normal(size=(4, 4)) @ Z
    return Sample(Z, labels, rng.uniform(0.2, 2, size=4), np.diag(rng.random(4)))


def score(name, z, labels=None):
    labels = np.zeros(len(z), dtype=np.intp) if labels is None else labels
    sample = Sample(z[None].copy(), labels, np.ones(1))
    return INDICES[name]().values(np.ones((1, 1)), sample)[0]


def quantiles(distribution, n=50_000):
    return distribution.ppf((np.arange(n) + 0.5) / n)


def two_classes(first, second):
    z = np.concatenate([quantiles(first), quantiles(second)])
    return z, np.repeat([0, 1], len(z) // 2)


@pytest.mark.parametrize("name", INDICES)
@given(seed=st.integers(0, 10_000))
def test_gradient_agrees_with_finite_differences(name, seed):
    rng = np.random.default_rng(seed)
    index, sample = INDICES[name](), correlated_sample(rng)
    directions = rng.normal(size=(2, 4))
    values, gradients = index.values_and_gradients(directions, sample)
    rises = [
        index.values(directions + h, sample) - index.values(directions - h, sample)
        for h in 1e-6 * np.eye(4)
    ]
    assert_allclose(values, index.values(directions, sample), rtol=1e-12)
    assert_allclose(gradients, np.transpose(rises) / 2e-6, rtol=1e-5, atol=1e-7)


@pytest.mark.parametrize("name", INDICES)
@given(seed=st.integers(0, 10_000), factor=st.sampled_from([-1, -30, 0.01]))
def test_length_and_sign_of_a_direction_do_not_matter(name, seed, factor):
    rng = np.random.default_rng(seed)
    index, sample = INDICES[name](), correlated_sample(rng)
    directions = rng.normal(size=(2, 4))
    expected = index.values(directions, sample)
    assert_allclose(index.values(factor * directions, sample), expected, rtol=1e-8)


def test_a_callable_has_the_gradient_of_the_index_it_spells_out():
    rng = np.random.default_rng(0)
    sample, directions = correlated_sample(rng), rng.normal(size=(3, 4))
    spelled = Custom(lambda z: stats.skew(z) ** 2)
    for got, expected in zip(
        spelled.values_and_gradients(directions, sample),
        INDICES["skewness"]().values_and_gradients(directions, sample),
        strict=True,
    ):
        assert_allclose(got, expected, atol=1e-5)


def test_moments_agree_with_scipy():
    z = np.random.default_rng(0).gamma(2, size=300)
    assert score("kurtosis", z) == pytest.approx(stats.kurtosis(z) ** 2)
    assert score("min_kurtosis", z) == pytest.approx(-stats.kurtosis(z))
    assert score("skewness", z) == pytest.approx(stats.skew(z) ** 2)


@pytest.mark.parametrize("name", ["negentropy", "entropy", "legendre"])
def test_a_normal_shape_scores_zero(name):
    assert score(name, quantiles(stats.norm)) == pytest.approx(0, abs=1e-4)


def test_holes_and_central_mass_span_zero_to_one():
    two_points = np.tile([-1.0, 1.0], 50)
    assert score("holes", two_points) == pytest.approx(1)
    assert score("central_mass", two_points) == pytest.approx(0, abs=1e-9)
    normal = (1 - 2**-0.5) / (1 - np.exp(-0.5))
    assert score("holes", quantiles(stats.norm)) == pytest.approx(normal, rel=1e-4)


@pytest.mark.parametrize(
    ("shape", "rel"), [(stats.gamma(5), 0.02), (stats.laplace(), 0.03)]
)
def test_entropy_gap_agrees_with_its_closed_form(shape, rel):
    expected = stats.norm(scale=shape.std()).entropy() - shape.entropy()
    assert score("entropy", quantiles(shape)) == pytest.approx(expected, rel=rel)


def test_negentropy_is_half_the_squared_means_of_orthonormal_functions():
    def functions(z):
        bell = np.exp(-z * z / 2)
        return np.column_stack([np.ones_like(z), z, z * z, z * bell, bell])

    # Gram-Schmidt under the normal density, by quadrature, rederives the constants.
    nodes, weights = special.roots_hermitenorm(100)
    weighted = functions(nodes) * np.sqrt(weights / weights.sum())[:, None]
    z = stats.zscore(np.random.default_rng(0).gamma(2, size=300))
    means = functions(z).mean(axis=0) @ np.linalg.inv(np.linalg.qr(weighted).R)
    assert score("negentropy", z) == pytest.approx(np.sum(means[3:] ** 2) / 2)


def test_legendre_agrees_with_friedmans_series():
    z = stats.zscore(np.random.default_rng(0).gamma(2, size=300))
    uniform = 2 * stats.norm.cdf(z) - 1
    terms = [
        (j + 0.5) * special.eval_legendre(j, uniform).mean() ** 2 for j in range(1, 7)
    ]
    assert score("legendre", z) == pytest.approx(sum(terms))


def test_fisher_is_the_scaled_f_statistic():
    rng = np.random.default_rng(0)
    labels = rng.integers(3, size=200)
    z = labels + rng.normal(size=200)
    f = stats.f_oneway(*(z[labels == c] for c in range(3))).statistic
    assert score("fisher", z, labels) == pytest.approx(f * 2 / 197)


def test_kl_runs_from_zero_to_the_entropy_of_the_labels():
    same = two_classes(stats.norm, stats.norm)
    apart = two_classes(stats.norm, stats.norm(50))
    assert score("kl", *same) == pytest.approx(0, abs=1e-12)
    assert score("kl", *apart) == pytest.approx(np.log(2))


def test_kl_agrees_with_quadrature_for_classes_that_share_a_mean():
    shapes = stats.norm(), stats.norm(scale=3)
    grid = np.linspace(-20, 20, 4001)
    densities = np.array([shape.pdf(grid) for shape in shapes])
    integrand = special.rel_entr(densities, densities.mean(axis=0)).mean(axis=0)
    expected = np.trapezoid(integrand, grid)
    assert score("kl", *two_classes(*shapes)) == pytest.approx(expected, rel=0.06)


@pytest.mark.parametrize("name", [n for n in INDICES if INDICES[n].most_axes != 1])
@pytest.mark.parametrize("n_axes", [2, 3, 4])
def test_joint_gradient_agrees_with_finite_differences(name, n_axes):
    rng = np.random.default_rng(n_axes)
    index, sample = INDICES[name](), correlated_sample(rng)
    views = np.tile(np.eye(n_axes, 4).ravel(), (2, 1)) + rng.normal(
        0, 0.3, (2, 4 * n_axes)
    )
    rises = [
        index.values(views + h, sample) - index.values(views - h, sample)
        for h in 1e-6 * np.eye(4 * n_axes)
    ]
    gradients = index.values_and_gradients(views, sample)[1]
    assert_allclose(gradients, np.transpose(rises) / 2e-6, rtol=1e-5, atol=1e-7)


def joint_score(name, Z, labels=None):
    labels = np.zeros(Z.shape[1], dtype=np.intp) if labels is None else labels
    sample = Sample(Z.copy(), labels, np.ones(len(Z)))
    return INDICES[name]().values(np.eye(len(Z)).reshape(1, -1), sample)[0]


def test_joint_legendre_agrees_with_friedmans_series():
    first, second = np.random.default_rng(0).gamma(2, size=(2, 300))
    second = second + first**2
    residuals = second - np.polyval(np.polyfit(first, second, 1), first)
    u, v = 2 * stats.norm.cdf(stats.zscore([first, residuals], axis=1)) - 1
    terms = [
        (2 * j + 1)
        * (2 * k + 1)
        / 4
        * np.mean(special.eval_legendre(j, u) * special.eval_legendre(k, v)) ** 2
        for j in range(7)
        for k in range(j == 0, 7 - j)
    ]
    assert joint_score("legendre", np.array([first, second])) == pytest.approx(
        sum(terms)
    )


def test_joint_entropy_gaps_of_independent_axes_add_up():
    shape = stats.gamma(8)
    Z = shape.rvs((2, 400_000), random_state=0)
    gap = stats.norm(scale=shape.std()).entropy() - shape.entropy()
    assert joint_score("entropy", Z) == pytest.approx(2 * gap, rel=0.15)


def test_joint_kl_of_classes_that_lie_apart_is_the_entropy_of_the_labels():
    rng = np.random.default_rng(0)
    corners = rng.integers(2, size=(2, 4000))
    Z, labels = corners + 0.01 * rng.normal(size=corners.shape), corners[0] ^ corners[1]
    expected = stats.entropy(np.bincount(labels))
    assert joint_score("kl", Z, labels) == pytest.approx(expected, abs=1e-3)


@pytest.mark.parametrize("shape", [stats.norm, stats.uniform, stats.dweibull(4)])
def test_clusters_is_the_share_of_variance_between_the_best_two_groups(shape):
    z = quantiles(shape)
    # A symmetric shape is cut at its centre. Binning adds a little variance.
    share = np.abs(stats.zscore(z)).mean() ** 2
    assert score("clusters", z) == pytest.approx(share, abs=0.015)


def test_clusters_has_the_right_gradient_after_a_first_cut():
    rng = np.random.default_rng(0)
    index, sample = INDICES["clusters"](), correlated_sample(rng)
    later = index.after(rng.normal(size=4), sample)
    assert len(later.class_sizes) == 2
    directions = rng.normal(size=(20, 4))
    rises = [
        index.values(directions + h, later) - index.values(directions - h, later)
        for h in 1e-6 * np.eye(4)
    ]
    gradients = index.values_and_gradients(directions, later)[1]
    assert_allclose(gradients, np.transpose(rises) / 2e-6, rtol=1e-5, atol=1e-7)
