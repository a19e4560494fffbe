"""The distribution of a new target: predict_quantiles and predict_interval."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from problems import fit
from scipy import stats
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.metrics import mean_pinball_loss

DECILES = np.arange(1, 10) / 10
RNG = np.random.default_rng(0)
X, X_NEW = RNG.normal(size=(2000, 5)), RNG.normal(size=(10_000, 5))


def signal(X):
    return X[:, 0] + np.sin(2 * X[:, 1])


def inside(model, X, y):
    low, high = model.predict_interval(X).T
    return (low <= y) & (y <= high)


def observe(law):
    return (law(x).rvs(random_state=seed) for seed, x in enumerate([X, X_NEW]))


def pinball(y, quantiles):
    pairs = zip(quantiles.T, DECILES, strict=True)
    return np.mean([mean_pinball_loss(y, own, alpha=level) for own, level in pairs])


def growing(X):
    return stats.norm(signal(X), 0.4 * np.exp(X[:, 2] / 2))


def two_sided(X):
    return stats.norm(signal(X), 0.2 + 0.4 * np.abs(X[:, 2]))


def heavy(X):
    return stats.t(2, signal(X), 0.3 * np.exp(X[:, 2] / 2))


def amounts(X):
    shape = 6 * np.exp(-X[:, 2] / 2)
    return stats.gamma(shape, scale=np.exp(signal(X) / 2) / shape)


def counts(X):
    return stats.nbinom(2, 2 / (2 + np.exp(signal(X))))


@pytest.mark.parametrize(
    ("law", "params"),
    [
        (growing, {}),
        (growing, {"r": 2}),
        (two_sided, {}),
        (heavy, {"loss": "huber"}),
        (amounts, {"loss": "gamma"}),
    ],
)
def test_intervals_cover_in_each_fifth_of_a_column_that_drives_the_noise(law, params):
    y, y_new = observe(law)
    hits = inside(fit(X, y, **params), X_NEW, y_new)[np.argsort(X_NEW[:, 2])]
    assert_allclose(hits.reshape(5, -1).mean(axis=1), 0.9, atol=0.05)


def test_the_spread_follows_a_flag():
    flagged, new = (np.column_stack([x[:, :2], x[:, 2] > 1.3]) for x in (X, X_NEW))
    noise = stats.norm.rvs(size=len(X), random_state=0)
    model = fit(flagged, signal(X) + (0.2 + 2 * flagged[:, 2]) * noise, detail=False)
    widths = np.diff(model.predict_interval(new))[:, 0] / (0.2 + 2 * new[:, 2])
    for flag in 0, 1:
        assert widths[new[:, 2] == flag].mean() == pytest.approx(3.29, rel=0.15)


def test_even_noise_gives_even_widths():
    y, _ = observe(lambda x: stats.norm(signal(x), 0.5))
    widths = np.diff(fit(X, y, detail=False).predict_interval(X_NEW))
    assert_allclose(np.quantile(widths, [0.05, 0.95]), 0.5 * 3.29, rtol=0.1)


@pytest.mark.parametrize(
    ("law", "loss"),
    [(growing, "squared_error"), (amounts, "gamma"), (counts, "poisson")],
)
def test_deciles_are_nearly_as_good_as_the_true_ones(law, loss):
    y, y_new = observe(law)
    ours = fit(X, y, loss=loss, detail=False).predict_quantiles(X_NEW, DECILES)
    truth = law(X_NEW).ppf(DECILES[:, None]).T
    assert pinball(y_new, ours) < 1.03 * pinball(y_new, truth)


def test_deciles_beat_nine_boosted_fits():
    y, y_new = observe(growing)
    boosted = [
        HistGradientBoostingRegressor(loss="quantile", quantile=level, max_iter=60)
        .fit(X[:500], y[:500])
        .predict(X_NEW)
        for level in DECILES
    ]
    ours = fit(X[:500], y[:500]).predict_quantiles(X_NEW, DECILES)
    assert pinball(y_new, ours) < pinball(y_new, np.transpose(boosted))


@pytest.mark.parametrize("loss", ["squared_error", "tweedie"])
def test_amounts_that_are_often_zero_get_zero_quantiles(loss):
    rng = np.random.default_rng(0)
    y = 100 * rng.gamma(2 * rng.poisson(np.exp(X[:, 0] / 2 - 1)))
    zeros = np.exp(-np.exp(X_NEW[:, 0] / 2 - 1))
    found = fit(X, y, loss=loss, detail=False).predict_quantiles(X_NEW, DECILES)
    assert (found[zeros[:, None] > DECILES + 0.1] == 0).all()
    assert (found[zeros[:, None] < DECILES - 0.1] > 0).mean() > 0.97


@pytest.mark.parametrize("loss", ["squared_error", "huber", "poisson"])
def test_counts_get_whole_bounds_that_cover(loss):
    y, y_new = observe(counts)
    model = fit(X, y, loss=loss, detail=False)
    ends = model.predict_interval(3 * X_NEW)
    assert_array_equal(ends, np.round(ends))
    assert ends.min() == 0
    assert 0.9 < inside(model, X_NEW, y_new).mean() < 0.98


def test_a_row_without_weight_does_not_decide_the_range():
    y, _ = observe(counts)
    model = fit(X, np.append(-0.5, y[1:]), np.arange(2000) > 0, r=1)
    assert set(model.predict_interval(X_NEW).ravel()) <= set(range(1000))


@settings(max_examples=25, deadline=None, derandomize=True)
@given(
    st.integers(0, 2**16),
    st.sampled_from([2, 6, 60]),
    st.sampled_from(["squared_error", "huber", "poisson", "tweedie", "gamma"]),
    st.sampled_from([0, 0.5, 0.95]),
)
def test_quantiles_are_finite_ordered_and_not_negative(seed, n, loss, zeros):
    rng = np.random.default_rng(seed)
    x, levels = rng.normal(size=(n, 3)), [1e-12, 1e-4, *DECILES, 1 - 1e-4, 1 - 1e-12]
    y = np.exp(x[:, :2] + rng.normal(size=(n, 2)))
    y *= (rng.random(y.shape) >= zeros) | (loss == "gamma")
    found = fit(x, y, r=1, loss=loss).predict_quantiles(10 * X[:50, :3], levels)
    assert found.shape == (50, 2, 13)
    assert np.isfinite(found).all()
    assert found.min() >= 0
    assert np.diff(found).min() >= 0


def test_an_interval_is_two_quantiles_in_any_order():
    model = fit(X, next(observe(growing)), r=2)
    ends = model.predict_interval(X_NEW, 0.2)
    assert_allclose(model.predict_quantiles(X_NEW, [0.9, 0.1]), ends[:, ::-1])
    assert_allclose(model.predict_quantiles(X_NEW, 0.1), ends[:, :1])


@pytest.mark.parametrize(
    "levels", [[0, 0.5], [50], [], [[0.5]], [np.nan], ["half"], None]
)
def test_bad_levels_are_named(levels):
    with pytest.raises((ValueError, TypeError), match="quantiles"):
        fit(X[:50], X[:50, 0], r=1).predict_quantiles(X, levels)


@pytest.mark.parametrize("curve", [np.sin, lambda x: x / 3, lambda x: 9 - x])
def test_intervals_widen_beyond_the_data(curve):
    rng = np.random.default_rng(0)
    x = rng.uniform(0, 6, (200, 1))
    model = fit(x, curve(x[:, 0]) + 0.3 * rng.normal(size=200))
    widths = np.diff(model.predict_interval([[1], [-2], [-6], [-15]]))[:, 0]
    assert (np.diff(widths) > 0).all()
    assert widths[-1] > 1.15 * widths[0]


def line(seed, n):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(n, 3))
    return rng, x, x[:, 0] + x[:, 1] / 2 + rng.normal(size=n)


@pytest.mark.parametrize("r", ["auto", 1])
@pytest.mark.parametrize("n", [6, 10, 20])
def test_intervals_cover_from_a_few_rows(n, r):
    tables = (line(seed, 300)[1:] for seed in range(60))
    assert (
        np.mean([inside(fit(x[:n], y[:n], r=r), x[n:], y[n:]) for x, y in tables])
        > 0.85
    )


@pytest.mark.parametrize("seed", range(4))
def test_intervals_cover_under_very_uneven_weights(seed):
    rng, x, y = line(seed, 3500)
    model = fit(x[:500], y[:500], 10 ** rng.uniform(-3, 3, 500))
    assert inside(model, x[500:], y[500:]).mean() > 0.85


def test_light_rows_of_another_kind_do_not_widen_the_intervals():
    rng, x, y = line(0, 3500)
    light = np.arange(500) % 8 == 0
    noisy = y[:500] + light * rng.normal(0, 20, 500)
    model = fit(x[:500], noisy, np.where(light, 1e-6, 1))
    assert inside(model, x[500:], y[500:]).mean() == pytest.approx(0.9, abs=0.04)
