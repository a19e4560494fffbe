import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from problems import fit, simulate
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.linear_model import LinearRegression
from sklearn.metrics import r2_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from projection_pursuit import ProjectionPursuitRegressor
from projection_pursuit._core.columns.working import check_room
from projection_pursuit.datasets import make_hwang, make_ridge_regression
from projection_pursuit.inspection import explain

BASE = simulate()


@pytest.fixture(scope="module")
def model():
    return fit(BASE.X, BASE.y)


def checks_with_zeros(estimator):
    names = "general", "data_not_an_array", "preserve_dtypes"
    reason = "This check passes targets of 0, in spite of the positive_only tag."
    refused = names if estimator.loss == "gamma" else ()
    return {f"check_transformer_{name}": reason for name in refused}


@parametrize_with_checks(
    [
        ProjectionPursuitRegressor(),
        ProjectionPursuitRegressor(loss="huber"),
        ProjectionPursuitRegressor(loss="quantile", quantile=0.6),
        ProjectionPursuitRegressor(loss="poisson"),
        ProjectionPursuitRegressor(loss="gamma"),
        ProjectionPursuitRegressor(loss="tweedie"),
    ],
    expected_failed_checks=checks_with_zeros,
)
def test_estimator_checks(estimator, check):
    check(estimator)


def test_grid_search_over_a_pipeline_in_two_processes():
    pipeline = make_pipeline(
        StandardScaler(), ProjectionPursuitRegressor(random_state=0)
    )
    grid = {"projectionpursuitregressor__r": [1, 2]}
    search = GridSearchCV(pipeline, grid, cv=2, n_jobs=2).fit(BASE.X, BASE.y)
    assert search.best_params_ == {"projectionpursuitregressor__r": 2}
    assert search.score(BASE.X_new, BASE.y_new) > 0.98


def test_pickle_keeps_predictions_and_no_rows():
    large = simulate(n=20_000)
    model = fit(large.X, large.y)
    stored = pickle.dumps(model)
    assert len(stored) < 100_000
    assert_array_equal(pickle.loads(stored).predict(large.X), model.predict(large.X))


def test_finds_the_planted_directions(model):
    planted = BASE.directions * BASE.X.std(axis=0)
    planted /= np.linalg.norm(planted, axis=1, keepdims=True)
    assert model.n_terms_ == 2
    assert (np.abs(planted @ model.directions_.T).max(axis=1) > 0.9995).all()


def test_attributes_follow_their_definitions(model):
    directions, terms = model.directions_, model.predict_terms(BASE.X)
    assert_allclose(np.linalg.norm(directions, axis=1), 1)
    assert_array_equal(directions.max(axis=1), np.abs(directions).max(axis=1))
    standardised = StandardScaler().fit_transform(BASE.X)
    assert_allclose(model.transform(BASE.X), standardised @ directions.T, atol=1e-12)
    assert_allclose(terms.sum(axis=1) + model.intercept_, model.predict(BASE.X))
    assert_allclose(terms.mean(axis=0), 0, atol=1e-9)
    assert_allclose(
        model.term_importances_, terms.var(axis=0) / terms.var(axis=0).sum()
    )
    assert model.term_importances_[0] >= model.term_importances_[1]
    assert model.n_iter_ == len(model.loss_curve_)
    assert (np.diff(model.loss_curve_) <= 0).all()


def test_feature_importances_are_shares_of_the_variance_of_the_reasons(model):
    variances = explain(model, BASE.X).values.var(axis=0)
    assert_allclose(model.feature_importances_, variances / variances.sum(), rtol=1e-5)
    line = fit(BASE.X, BASE.X[:, :2] @ [2, 1]).feature_importances_[:2]
    variances = BASE.X[:, :2].var(axis=0) * [4, 1]
    assert_allclose(line, variances / variances.sum(), rtol=1e-4)


def test_stages_are_the_models_of_each_size(model):
    first, second = model.staged_predict(BASE.X_new)
    assert_array_equal(second, model.predict(BASE.X_new))
    alone = fit(BASE.X, BASE.y, r=1).predict(BASE.X_new)
    assert r2_score(alone, first) > 0.99


def test_unsupported_terms_are_flat(model):
    padded = fit(BASE.X, BASE.y, r=12)
    assert padded.directions_.shape == (12, 8)
    assert len(list(padded.staged_predict(BASE.X))) == 12
    assert_allclose(np.linalg.norm(padded.directions_, axis=1), 1)
    assert_array_equal(padded.predict_terms(BASE.X)[:, 2:], 0)
    assert_allclose(padded.predict(BASE.X_new), model.predict(BASE.X_new), atol=1e-9)


def test_feature_names():
    frame = pd.DataFrame(BASE.X, columns=list("abcdefgh"))
    model = fit(frame, BASE.y).set_output(transform="pandas")
    assert list(model.encoded_feature_names_) == list("abcdefgh")
    assert list(model.transform(frame)) == list(model.get_feature_names_out())
    with pytest.raises(ValueError, match="same order"):
        model.predict(frame[list("bacdefgh")])


def test_lower_optimisation_levels_hold_more_fixed():
    fits = {
        level: [fit(BASE.X, BASE.y, r=r, opt_level=level) for r in (1, 2)]
        for level in ("low", "medium", "high")
    }
    turned, bent, errors = {}, {}, {}
    for level, (one, two) in fits.items():
        overlap = np.abs(two.directions_ @ one.directions_[0])
        turned[level] = 1 - overlap.max()
        term = two.predict_terms(BASE.X)[:, overlap.argmax()]
        first_stage = next(two.staged_predict(BASE.X))
        bent[level] = np.std(term - first_stage)
        errors[level] = 1 - two.score(BASE.X_new, BASE.y_new)
    assert max(turned["low"], turned["medium"]) < 1e-4 < turned["high"]
    assert bent["low"] < 1e-3 < bent["medium"]
    assert errors["high"] < errors["medium"] < errors["low"]


@pytest.mark.parametrize("degree", [1, 2, 5, 12])
def test_an_unshrunk_polynomial_is_least_squares(degree):
    x = np.linspace(-1, 2, 200)
    y = np.sin(3 * x) + np.random.default_rng(0).normal(0, 0.1, 200)
    model = fit(x[:, None], y, r=1, fit_type="polyfit", degree=degree, smoothing=0)
    expected = np.polynomial.Polynomial.fit(x, y, degree)(x)
    assert_allclose(model.predict(x[:, None]), expected, atol=1e-4)


def test_unshrunk_splines_take_no_more_knots_than_pay():
    X, y, X_new, y_new, _ = simulate(n=300, noise=0.1)
    assert fit(X, y, r=2, smoothing=0).score(X_new, y_new) > 0.9


@pytest.mark.parametrize("degree", [1, 2, 5])
def test_splines_of_other_degrees(degree):
    assert fit(BASE.X, BASE.y, degree=degree).score(BASE.X_new, BASE.y_new) > 0.98


def test_heavy_smoothing_gives_a_linear_model():
    X, y, X_new, *_ = simulate(lambda z: z[0] + np.sin(3 * z[0]))
    line = LinearRegression().fit(X, y).predict(X_new)
    assert r2_score(line, fit(X, y, smoothing=1e9, detail=False).predict(X_new)) > 0.99
    assert r2_score(line, fit(X, y, smoothing=1e-3).predict(X_new)) < 0.7


@pytest.mark.parametrize("seed", range(3))
def test_exact_recovery(seed):
    rng = np.random.default_rng(seed)
    X = rng.uniform(-0.5, 0.5, (1000, 10))
    curves = [np.polyval(rng.normal(size=4), X @ rng.normal(size=10)) for _ in range(5)]
    Y = np.transpose(curves) @ rng.normal(size=(5, 4))
    model = fit(X, Y, r=20, fit_type="polyfit", smoothing=0)
    assert np.mean((model.predict(X) - Y) ** 2) < 1e-6 * np.mean(Y**2)


@pytest.mark.parametrize(
    ("function", "ppr_clean", "ppr_noisy"),
    [
        ("interaction", 0.00049, 0.0065),
        ("radial", 0.0023, 0.020),
        ("harmonic", 0.039, 0.078),
        ("additive", 0.00014, 0.0086),
        ("complicated", 0.015, 0.038),
    ],
)
def test_hwang_surfaces_beat_the_figures_of_r(function, ppr_clean, ppr_noisy):
    grid, truth = make_hwang(function, 10_000, grid=True)
    for noise, limit in (0, ppr_clean), (0.25, ppr_noisy):
        samples = [make_hwang(function, noise=noise, random_state=s) for s in range(5)]
        assert np.median([1 - fit(*s).score(grid, truth) for s in samples]) < limit


def test_outputs_share_terms():
    Z = BASE.X @ BASE.directions.T
    Y = np.column_stack([np.sin(2 * Z[:, 0]), Z[:, 1] ** 2]) @ [[1, 0, 5], [0, 1e3, 2]]
    Y += np.random.default_rng(0).normal(size=Y.shape) * 0.05 * Y.std(axis=0)
    model = fit(BASE.X, Y)
    assert model.n_terms_ == 2
    assert model.score(BASE.X, Y) > 0.99
    terms = model.predict_terms(BASE.X)
    assert_allclose(terms.sum(axis=1) + model.intercept_, model.predict(BASE.X))


@pytest.mark.parametrize(
    ("weights", "favoured"), [("uniform", 1), ([1, 1e-9], 0), ([1, 0], 0), ([0, 1], 1)]
)
def test_output_weights_decide_who_gets_the_only_term(weights, favoured):
    Y = BASE.X[:, :2] * [1, 100]
    model = fit(BASE.X, Y, r=1, out_dim_weights=weights)
    assert r2_score(Y[:, favoured], model.predict(BASE.X)[:, favoured]) > 0.999


@pytest.mark.parametrize("seed", range(3))
def test_a_noisy_output_beside_clean_ones_gets_no_terms_for_its_noise(seed):
    X = simulate(p=20, seed=seed).X
    noise = np.random.default_rng(9).normal(0, [0.01, 0.01, 0.01, 1], (500, 4))
    assert fit(X, np.sin(X[:, :1] + X[:, 1:2]) + noise).n_terms_ == 1


def test_hundreds_of_outputs():
    rng = np.random.default_rng(0)
    mixing = rng.normal(size=(2, 200)) * 10.0 ** rng.integers(-3, 3, 200)
    Y, Y_new = (
        np.column_stack([np.sin(2 * X[:, 0]), X[:, 1] + X[:, 2]]) @ mixing
        for X in (BASE.X, BASE.X_new)
    )
    noise = 0.3 * Y.std(axis=0)
    model = fit(BASE.X, Y + rng.normal(0, noise, Y.shape))
    assert model.n_terms_ == 2
    assert model.score(BASE.X_new, Y_new) > 0.997
    low, high = np.moveaxis(model.predict_interval(BASE.X_new), -1, 0)
    Y_new += rng.normal(0, noise, Y_new.shape)
    assert np.mean((low < Y_new) & (Y_new < high)) == pytest.approx(0.9, abs=0.02)


def test_a_job_past_the_limits_is_refused():
    with pytest.raises(ValueError, match="2,001 outputs"):
        fit(BASE.X[:5], np.ones((5, 2001)))
    with pytest.raises(ValueError, match="at most 10,000"):
        check_room(10_001, 10_001, 1)
    with pytest.raises(MemoryError, match=r"GB.*projection_pursuit\.dask"):
        check_room(10**12, 1000, 1)


def test_an_output_of_no_weight_is_still_predicted():
    Y = np.column_stack([BASE.y, 7 - 3 * BASE.y])
    assert fit(BASE.X, Y, out_dim_weights=[1, 0]).score(BASE.X, Y) > 0.99


def test_progress_bar_only_when_asked(capsys):
    fit(BASE.X, BASE.y)
    assert capsys.readouterr() == ("", "")
    fit(BASE.X, BASE.y, verbose=1)
    assert "terms=" in capsys.readouterr().err


def test_warns_when_cut_short_and_still_improving():
    X, y = make_hwang("harmonic", random_state=0)
    with pytest.warns(ConvergenceWarning, match="backfit_maxiter=1"):
        fit(X, y, r=4, stage_maxiter=1, backfit_maxiter=1)
    fit(BASE.X, BASE.y, backfit_maxiter=1, eps_backfit=0)  # Warnings are errors here.


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *[("r", value) for value in (0, 2.5, "many", None, True, 10**6)],
        ("fit_type", "lowess"),
        ("fit_type", ["spline"]),
        *[("degree", value) for value in (0, 6, 2.0)],
        *[("smoothing", value) for value in (-1, np.nan, np.inf, "gcv")],
        ("opt_level", "max"),
        ("stage_maxiter", 0),
        ("backfit_maxiter", 1.5),
        ("eps_stage", -1),
        ("eps_backfit", np.nan),
        *[("out_dim_weights", value) for value in ("equal", [1, 2], [-1], [0])],
        ("loss", "absolute"),
        *[("quantile", value) for value in (0, 1, 90, np.nan, "median")],
        ("n_jobs", 0),
        ("n_jobs", "all"),
        ("verbose", -1),
    ],
)
def test_a_bad_parameter_is_named(name, value):
    with pytest.raises((ValueError, TypeError), match=rf"^{name}\b"):
        fit(BASE.X, BASE.y, **{name: value})


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"X": BASE.X + np.inf}, "infinity"),
        ({"X": sparse.csr_array(BASE.X)}, "[Ss]parse"),
        ({"y": BASE.y * np.nan}, "y contains NaN"),
        ({"y": BASE.y[1:]}, "inconsistent numbers of samples"),
        ({"y": np.full(500, "high")}, "could not convert"),
        ({"sample_weight": -np.ones(500)}, "sample_weight must not be negative"),
        ({"sample_weight": np.full(500, np.nan)}, "sample_weight contains NaN"),
    ],
)
def test_bad_data_is_named(change, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        fit(**{"X": BASE.X, "y": BASE.y, **change})


def test_a_failed_refit_leaves_no_mixed_model():
    model = fit(BASE.X, BASE.y)
    with pytest.raises(ValueError, match="sample_weight"):
        model.fit(BASE.X[:, :1], BASE.y, sample_weight=-np.ones(500))
    with pytest.raises(NotFittedError):
        model.predict(BASE.X[:, :1])


def test_the_error_keeps_falling_with_more_rows():
    X, y = make_ridge_regression(305_000, 20, random_state=101)
    truth = make_ridge_regression(305_000, 20, noise=0, random_state=101)[1][-5000:]
    few, many = (
        np.mean((fit(X[:n], y[:n]).predict(X[-5000:]) - truth) ** 2)
        for n in (10_000, 300_000)
    )
    # Variance alone would fall 30-fold. Too few knots would leave a floor of bias.
    assert many < few / 5
