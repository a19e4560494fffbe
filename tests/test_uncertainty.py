import numpy as np
import pytest
from numpy.testing import assert_allclose
from problems import fit, simulate
from sklearn.datasets import load_diabetes
from sklearn.model_selection import KFold

BASE = simulate(noise=0.3)


def covered(ends, y):
    return (ends[..., 0] <= y) & (y <= ends[..., 1])


def test_std_of_a_straight_line_is_that_of_least_squares():
    X, y, X_new, *_ = simulate(lambda z: z[0], noise=0.3)
    model = fit(X, y, r=1, fit_type="polyfit", degree=1, smoothing=0)
    design, new = (np.column_stack([np.ones(len(x)), x]) for x in (X, X_new[:200] / 2))
    noise = np.linalg.lstsq(design, y)[1][0] / (500 - 9)
    expected = np.sqrt(noise * np.vecdot(new @ np.linalg.inv(design.T @ design), new))
    assert_allclose(model.predict(new[:, 1:], return_std=True)[1], expected, rtol=0.01)


@pytest.mark.parametrize(
    "params", [{}, {"loss": "huber"}, {"loss": "quantile", "quantile": 0.5}]
)
@pytest.mark.parametrize("shape", [(500, 8), (30_000, 8), (2000, 100)])
def test_std_covers_the_true_mean(params, shape):
    hits = []
    for seed in range(3):
        X, y, X_new, *_ = simulate(n=shape[0], p=shape[1], noise=0.3, seed=seed)
        truth = simulate(n=shape[0], p=shape[1], noise=0, seed=seed).y_new
        mean, std = fit(X, y, **params).predict(X_new, return_std=True)
        hits.append(np.abs(mean - truth) < 1.96 * std)
    assert 0.88 < np.mean(hits) < 0.995


def test_std_of_a_rate():
    X, rate, X_new, new_rate, _ = simulate(lambda z: 20 * np.exp(np.sin(z[0])), noise=0)
    counts = np.random.default_rng(0).poisson(rate)
    mean, std = fit(X, counts, loss="poisson").predict(X_new, return_std=True)
    assert 0.6 < np.std((mean - new_rate) / std) < 1.4


def test_std_of_a_constant_model_is_that_of_a_mean():
    std = fit(np.ones((500, 1)), BASE.y).predict([[1]], return_std=True)[1]
    assert_allclose(std, BASE.y.std(ddof=1) / 500**0.5, rtol=0.01)


@pytest.mark.parametrize("alpha", [0.5, 0.1, 0.02])
@pytest.mark.parametrize("n", [150, 500])
def test_intervals_cover_new_rows(alpha, n):
    splits = [simulate(n=n, noise=0.3, seed=seed) for seed in range(10)]
    hits = [
        covered(fit(s.X, s.y).predict_interval(s.X_new, alpha), s.y_new) for s in splits
    ]
    assert np.mean(hits) == pytest.approx(
        1 - alpha, abs=min(0.03, 0.7 * alpha) + 0.02 * (alpha == 0.5)
    )


def test_intervals_cover_real_rows():
    X, y = load_diabetes(return_X_y=True)
    folds = KFold(5, shuffle=True, random_state=0).split(X)
    hits = [covered(fit(X[a], y[a]).predict_interval(X[b]), y[b]) for a, b in folds]
    assert 0.87 < np.concatenate(hits).mean() < 0.93


def test_intervals_follow_uneven_and_skewed_noise():
    X, mean, X_new, new_mean, _ = simulate(lambda z: np.exp(z[0] / 2), n=3000, noise=0)
    rng = np.random.default_rng(0)
    y, y_new = (m * rng.gamma(9, 1 / 9, len(m)) for m in (mean, new_mean))
    model = fit(X, y)
    ends, low = model.predict_interval(X_new), new_mean < np.median(new_mean)
    for half in low, ~low:
        assert covered(ends[half], y_new[half]).mean() == pytest.approx(0.9, abs=0.04)
    below, above = np.abs(ends.T - model.predict(X_new)).mean(axis=1)
    assert above > 1.1 * below


def test_each_output_has_its_own_units_and_noise():
    rng = np.random.default_rng(0)
    Y, Y_new = (
        np.column_stack([y, 1e3 * (y + rng.normal(size=len(y)))])
        for y in (BASE.y, BASE.y_new)
    )
    model = fit(BASE.X, Y)
    assert model.predict(BASE.X, return_std=True)[1].shape == (500, 2)
    assert_allclose(
        covered(model.predict_interval(BASE.X_new), Y_new).mean(axis=0), 0.9, atol=0.04
    )


def test_the_quantile_loss_refuses_intervals():
    model = fit(BASE.X, BASE.y, r=1, loss="quantile", quantile=0.5)
    with pytest.raises(ValueError, match="loss='quantile' has no intervals"):
        model.predict_interval(BASE.X)


@pytest.mark.parametrize("alpha", [0, 1, 90])
def test_a_bad_alpha_is_named(alpha):
    with pytest.raises(ValueError, match="alpha"):
        fit(BASE.X, BASE.y).predict_interval(BASE.X, alpha)
