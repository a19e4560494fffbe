import numpy as np
import pytest
from numpy.testing import assert_allclose
from problems import fit, simulate
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import PoissonRegressor
from sklearn.metrics import mean_pinball_loss, mean_poisson_deviance

BASE = simulate()


@pytest.mark.parametrize("size", [10, 100, 1e6])
@pytest.mark.parametrize("seed", range(4))
def test_huber_ignores_wild_targets(size, seed):
    rng = np.random.default_rng(seed)
    wild = BASE.y + (rng.random(500) < 0.05) * rng.normal(0, size, 500)
    clean = fit(BASE.X, BASE.y).score(BASE.X_new, BASE.y_new)
    assert fit(BASE.X, wild, loss="huber").score(BASE.X_new, BASE.y_new) > clean - 0.02


def test_huber_keeps_a_rare_large_effect():
    X = np.column_stack([BASE.X, BASE.X[:, 0] > 1.7])
    y = BASE.y + 50 * X[:, -1]
    assert fit(X, y, loss="huber").score(X, y) > 0.999


@pytest.mark.parametrize(
    "params", [{"loss": "huber"}, {"loss": "quantile", "quantile": 0.3}]
)
def test_the_scale_comes_from_the_data(params):
    large = fit(BASE.X, 1e6 * BASE.y + 5, **params).predict(BASE.X_new)
    small = fit(BASE.X, BASE.y, **params).predict(BASE.X_new)
    assert_allclose((large - 5) / 1e6, small, atol=1e-6)


@pytest.mark.parametrize("level", [0.1, 0.9])
@pytest.mark.parametrize("n", [300, 3000])
def test_quantiles_cover_under_uneven_noise(level, n):
    covered = []
    for seed in range(4):
        X, y, X_new, y_new, directions = simulate(n=n, noise=0, seed=seed)
        rng = np.random.default_rng(seed)
        y += rng.normal(0, 0.3 * np.exp(X @ directions[0] / 2))
        y_new += rng.normal(0, 0.3 * np.exp(X_new @ directions[0] / 2))
        model = fit(X, y, loss="quantile", quantile=level)
        covered.append(np.mean(y_new <= model.predict(X_new)))
    assert np.mean(covered) == pytest.approx(level, abs=0.03)


def tips(X, noise):
    fare = np.round(20 * np.exp(0.65 * X[:, 0])) / 2
    share = np.array([0, 0.1, 0.2, 0.25])[np.digitize(noise, [-1.3, -0.5, 1.3])]
    return np.round(X[:, 3] * (fare + 3) * share, 2)


#: Targets of columns and normal noise, with a level at which they are tied.
AWKWARD = {
    "zeros": (lambda X, e: np.maximum(X[:, 0] + X[:, 1] - 0.7 + 0.3 * e, 0), 0.5),
    "more zeros": (lambda X, e: np.maximum(X[:, 0] + X[:, 1] - 1.9 + 0.3 * e, 0), 0.5),
    "claims": (lambda X, e: (e + X[:, 0] > 1.2) * np.exp(X[:, 1] / 2 + e / 2), 0.9),
    "counts": (lambda X, e: np.floor(np.exp(X[:, 0] - 0.5 + e / 2)), 0.5),
    "stars": (lambda X, e: np.round(4.5 + X[:, 0] + e / 2).clip(1, 5), 0.25),
    "tips": (tips, 0.9),
}


@pytest.mark.parametrize("name", AWKWARD)
def test_quantiles_of_ties_and_zeros_are_within_two_percent_of_boosting(name):
    target, level = AWKWARD[name]
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.normal(size=(4500, 3)), rng.random(4500) < 0.7])
    y, params = (
        target(X, rng.normal(size=4500)),
        {"loss": "quantile", "quantile": level},
    )
    ours = fit(X[:1500], y[:1500], **params).predict(X[1500:])
    boosted = HistGradientBoostingRegressor(**params).fit(X[:1500], y[:1500])
    losses = [
        mean_pinball_loss(y[1500:], own, alpha=level)
        for own in (ours, boosted.predict(X[1500:]))
    ]
    assert losses[0] < 1.02 * losses[1]
    assert np.abs(ours).max() < 2 * y.max()


ROBUST = [{"loss": "huber"}, {"loss": "quantile", "quantile": 0.5}]


@pytest.mark.parametrize("params", ROBUST)
def test_many_zeros_do_not_flatten_the_fit(params):
    rng = np.random.default_rng(1)
    X = rng.normal(size=(4000, 4))
    y, median = (AWKWARD["zeros"][0](X, e) for e in (rng.normal(size=4000), 0))
    assert fit(X[:2000], y[:2000], **params).score(X[2000:], median[2000:]) > 0.98


@pytest.mark.parametrize("params", ROBUST)
@pytest.mark.parametrize("effect", [100, -1e4])
@pytest.mark.parametrize("seed", range(2))
def test_a_rare_flag_keeps_its_huge_effect(params, effect, seed):
    rng = np.random.default_rng(seed)
    X = np.column_stack([rng.normal(size=(20_000, 3)), np.arange(20_000) < 12])
    y = X[:, 0] + np.sin(2 * X[:, 1]) + effect * X[:, 3] + rng.normal(0, 0.5, 20_000)
    assert fit(X, y, **params).predict(X[:12]).mean() == pytest.approx(effect, rel=0.1)


@pytest.mark.parametrize("seed", range(4))
def test_wild_targets_leave_the_median_right_on_nearly_all_rows(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(4500, 4))
    y = np.sin(2 * X[:, 0] + X[:, 2]) + X[:, 1] ** 2 / 2 + rng.normal(0, 0.05, 4500)
    wild = y[:1500] + (rng.random(1500) < 0.05) * rng.normal(0, 1e3, 1500)
    errors = fit(X[:1500], wild, **ROBUST[1]).predict(X[1500:]) - y[1500:]
    assert np.quantile(np.abs(errors), 0.99) < 0.3


def rate(z):
    return np.exp(np.sin(2 * z[0]) + np.tanh(z[1]))


def test_poisson_beats_a_linear_rate_and_boosting():
    X, y, X_new, y_new, _ = simulate(rate, n=1000, noise=0)
    y, y_new = map(np.random.default_rng(0).poisson, (y, y_new))
    ours = mean_poisson_deviance(y_new, fit(X, y, loss="poisson").predict(X_new))
    for peer in PoissonRegressor(), HistGradientBoostingRegressor(loss="poisson"):
        assert ours < mean_poisson_deviance(y_new, peer.fit(X, y).predict(X_new))


def test_poisson_rates_take_exposure_as_weight():
    X, rates, X_new, new_rates, _ = simulate(rate, n=1000, noise=0)
    rng = np.random.default_rng(0)
    exposure = rng.uniform(0.01, 10, 1000)
    counts = rng.poisson(rates * exposure)
    model = fit(X, counts / exposure, exposure, loss="poisson")
    assert model.score(X_new, new_rates) > 0.95
    assert model.predict(X) @ exposure == pytest.approx(counts.sum(), rel=0.01)
    eta = model.predict_terms(X).sum(axis=1) + model.intercept_
    assert_allclose(np.exp(eta), model.predict(X))


def test_poisson_on_no_events():
    assert fit(BASE.X, np.zeros(500), loss="poisson").predict(BASE.X).max() < 1e-9


def test_bad_targets_and_levels_are_named():
    with pytest.raises(ValueError, match="not negative"):
        fit(BASE.X, BASE.y, loss="poisson")
    with pytest.raises(ValueError, match="quantile must be given"):
        fit(BASE.X, BASE.y, loss="quantile")
