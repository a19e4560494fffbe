import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit
from scipy.stats import linregress
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.decomposition import PCA
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from projection_pursuit import ProjectionPursuitClassifier, ProjectionPursuitRegressor
from projection_pursuit.export import from_json, to_json
from projection_pursuit.inspection import effects, explain


def regressor(**params):
    return ProjectionPursuitRegressor(random_state=0, **params)


def table(n=400):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"a": rng.normal(50, 10, n), "b": rng.lognormal(size=n)})
    X["site"], X["idle"] = rng.choice(["<east>", "north", "west"], n), rng.random(n)
    eta = np.sin(X.a / 10) * (1 + np.log(X.b) / 2) + (X.site == "west")
    return X, (eta + rng.normal(0, 0.3, n)).to_numpy()


X, y = table()


def assert_as_brute_force(found, eta, rows, atol=1e-9):
    for name, effect in found.items():
        means = [eta(rows.assign(**{name: cell})).mean(axis=0) for cell in effect.grid]
        assert_allclose(effect.values - effect.values[0], means - means[0], atol=atol)
        assert (effect.low <= effect.values).all() and (
            effect.values <= effect.high
        ).all()


@pytest.mark.parametrize(
    "params, target",
    [
        ({"detail": True}, y),
        ({"r": 2}, np.c_[y, 1e3 * X.a]),
        ({"loss": "huber"}, y),
        ({"loss": "quantile", "quantile": 0.8}, y),
        ({"loss": "gamma", "detail": True}, np.exp(y)),
        ({"interaction_cst": "no_interactions"}, y),
    ],
)
def test_effects_are_the_partial_dependence_of_eta(params, target):
    model = regressor(**params).fit(X, target)
    link = np.log if params.get("loss") == "gamma" else np.asarray
    assert_as_brute_force(effects(model, X), lambda t: link(model.predict(t)), X, 1e-8)


@pytest.mark.parametrize("cuts", [[0], [-0.5, 0.5]])
def test_effects_of_classes_are_on_the_logits(cuts):
    model = ProjectionPursuitClassifier(random_state=0).fit(X, np.digitize(y, cuts))
    assert_as_brute_force(found := effects(model, X), model.decision_function, X)
    assert ("odds ratio" in str(found)) == (len(cuts) == 1)


def test_many_rows_with_missing_values_dates_and_random_effects():
    (rows, target), rng = table(3000), np.random.default_rng(1)
    shop = rng.integers(150, size=3000)
    rows["shop"], rows["b"] = pd.Categorical(shop), rows.b.mask(rng.random(3000) < 0.1)
    rows["day"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(np.arange(3000), "D")
    target = target + rng.normal(size=150)[shop] + np.arange(3000) / 1500
    model = regressor(detail=True).fit(rows, target)
    assert "levels" in [found.kind for found in model.summary().found]
    found = effects(model, rows)
    assert_as_brute_force(found, model.predict, rows, 0.002 * target.std())
    assert "(missing)" in str(found) and len(found["shop"].grid) == 150
    change = model.predict(rows.assign(b=np.nan)) - model.predict(rows.assign(b=1.0))
    assert found.contrast("b", 1, np.nan).value == pytest.approx(
        change.mean(), abs=0.003
    )


@pytest.mark.parametrize("numbers", [StandardScaler(), PCA()])
def test_a_pipeline_has_effects_in_the_callers_columns(numbers):
    steps = (
        (numbers, ["a", "b", "idle"]),
        (OneHotEncoder(sparse_output=False), ["site"]),
    )
    pipeline = make_pipeline(make_column_transformer(*steps), regressor(detail=32))
    search = GridSearchCV(pipeline, {}, cv=2).fit(X, y)
    assert_as_brute_force(found := effects(search, X), search.predict, X)
    change = search.predict(X.assign(a=61.5)) - search.predict(X.assign(a=40))
    assert found.contrast("a", 40, 61.5).value == pytest.approx(change.mean())
    assert found.contrast("site", "north", "west").value == pytest.approx(1, abs=0.15)


def test_stored_models_other_frames_and_logged_targets_agree():
    model = regressor(detail=True).fit(X, y)
    logged = TransformedTargetRegressor(model, func=np.log, inverse_func=np.exp)
    expected = effects(model, X).to_frame().select_dtypes("number")
    for found in (
        effects(from_json(to_json(model)), X),
        effects(model, pl.from_pandas(X)),
    ):
        assert_allclose(found.to_frame().select_dtypes("number"), expected)
    found = effects(logged.fit(X, np.exp(y)), X, features="site")
    assert list(found) == ["site"] and "log(y)" in str(found)
    assert "&lt;east&gt;" in found._repr_html_()


def test_a_straight_effect_has_the_interval_of_least_squares():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(1000, 1))
    target = 0.1 * x[:, 0] + rng.normal(size=1000)
    line = linregress(x[:, 0], target)
    model = regressor(r=1, fit_type="polyfit", degree=1).fit(x, target)
    found = effects(model, x).contrast(0, 0, 1)
    expected = line.slope + 1.96 * line.stderr * np.array([-1, 1])
    assert_allclose([found.low, found.high], expected, atol=line.stderr / 4)


@pytest.mark.parametrize("classes", [False, True])
def test_small_effects_are_covered_and_idle_columns_seldom_pass(classes):
    slopes, covered, passed = np.array([1, 0.1, 0.2, 0, 0, 0]) * (1 + classes), [], []
    model = ProjectionPursuitClassifier if classes else ProjectionPursuitRegressor
    for rng in map(np.random.default_rng, range(40)):
        rows = 0.8 * rng.normal(size=(300, 6)) + 0.6 * rng.normal(size=(300, 1))
        eta = rows @ slopes
        target = rng.random(300) < expit(eta) if classes else rng.normal(eta)
        found = effects(model(random_state=0).fit(rows, target), rows, alpha=0.1)
        changes = [found.contrast(k, -0.5, 0.5) for k in range(6)]
        covered += [c.low <= s <= c.high for c, s in zip(changes, slopes, strict=True)]
        passed += [found[k].pvalue < 0.05 for k in (3, 4, 5)]
    # Two and a half standard errors around 90% of 240, and above 5% of 120.
    assert 0.85 < np.mean(covered) < 0.95 and np.mean(passed) <= 0.1


def test_the_table_compares_with_a_reference_and_gives_ratios():
    found = effects(model := regressor(loss="gamma").fit(X, np.exp(y)), X)
    rows = found.to_frame().query("feature == 'site'").set_index("at")
    base = X.site.mode()[0]
    assert rows.index[rows.reference].tolist() == [base]
    change = found.contrast("site", base, "<east>")
    expected = np.exp([change.value, change.low, change.high])
    assert_allclose(
        rows.loc["<east>", ["ratio", "ratio_low", "ratio_high"]].tolist(), expected
    )
    assert list(found)[-1] == "idle" and "relativity" in str(found)
    assert {*model.summary().significant} == {
        k for k in found if found[k].pvalue < 0.05
    }


def test_an_effect_says_how_much_it_depends_on_other_columns():
    rows = np.random.default_rng(0).normal(size=(1000, 3))
    found = effects(regressor().fit(rows, rows[:, 0] * rows[:, 1] + rows[:, 2]), rows)
    assert found["x0"].interaction > 0.9 and found["x2"].interaction < 0.05


def test_constant_and_empty_columns_and_targets_have_no_effect():
    rows = X.assign(flat=3.0, empty=np.nan)
    found = effects(regressor().fit(rows, y), rows)
    assert found["flat"].pvalue == 1 and not len(found["empty"].grid) and str(found)
    assert not effects(regressor().fit(rows, 0 * y), rows)["a"].values.any()


def test_a_column_that_a_pipeline_drops_has_no_effect():
    steps = make_column_transformer((StandardScaler(), ["a", "b"]))
    found = effects(make_pipeline(steps, regressor(detail=True)).fit(X, y), X)
    assert found["idle"].pvalue == found["site"].pvalue == 1 > found["a"].pvalue


def test_bad_arguments_are_named():
    model = regressor(r=1).fit(X, y)
    for arguments, words in ({"features": ["z"]}, "'z'"), ({"alpha": 2}, "alpha"):
        with pytest.raises(ValueError, match=words):
            effects(model, X, **arguments)
    with pytest.raises(ValueError, match="'z'"):
        effects(model, X).contrast("z", 0, 1)


def test_reasons_start_from_the_mean_prediction():
    model = regressor(detail=True).fit(X, y)
    found = explain(model, X)
    assert_allclose(found.base_values, model.predict(X).mean(), atol=1e-3)
    assert_allclose(found.values.mean(axis=0), 0, atol=1e-3)
    variances = found.values.var(axis=0)
    assert_allclose(model.feature_importances_, variances / variances.sum(), atol=1e-6)


def test_the_deviation_of_a_logit_is_that_of_logistic_regression():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(3000, 1))
    model = ProjectionPursuitClassifier(r=1, fit_type="polyfit", degree=1)
    eta, std = model.fit(x, rng.logistic(x[:, 0]) > 0).decision_function(
        x, return_std=True
    )
    design = np.c_[np.ones(3000), x]
    covariance = np.linalg.inv(design.T * (expit(eta) * expit(-eta)) @ design)
    assert_allclose(eta, model.decision_function(x))
    assert_allclose(
        std, np.sqrt(np.sum(design @ covariance * design, axis=1)), rtol=0.1
    )
