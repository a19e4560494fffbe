import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import LinearRegression
from sklearn.metrics import r2_score

from projection_pursuit import ProjectionPursuitClassifier, ProjectionPursuitRegressor
from projection_pursuit.inspection import effects
from projection_pursuit.plotting import RidgeFunctionDisplay


def gam(**params):
    return ProjectionPursuitRegressor(interaction_cst="no_interactions", **params)


rng = np.random.default_rng(0)
X = pd.DataFrame(
    rng.uniform(-2, 2, (2000, 4)), columns=["wave", "kink", "faint", "idle"]
)
X["site"] = rng.choice(list("abcd"), 2000)
PARTS = {
    "wave": lambda x: np.sin(4 * x),
    "kink": lambda x: 2 * np.maximum(x, 0),
    "faint": lambda x: 0.05 * x**2,  # A thousandth of the variance, at five errors.
    "site": lambda x: 1.0 * (x == "b"),
}
truth = sum(part(X[name]) for name, part in PARTS.items())
y = truth + rng.normal(0, 0.5, 2000)


@pytest.mark.parametrize(
    "params", [{}, {"loss": "huber"}, {"monotonic_cst": {"kink": 1}}]
)
def test_each_column_has_one_term_that_is_its_whole_effect(params):
    model = gam(**params).fit(X, y)
    inputs = [name.partition("=")[0] for name in model.encoded_feature_names_]
    columns = [{*np.compress(weights != 0, inputs)} for weights in model.directions_]
    assert all(len(c) == 1 for c in columns) and model.detail_importance_ == 0
    columns, found = [c.pop() for c in columns], effects(model, X)
    assert len({*columns}) == len(columns) and {*columns} >= {*PARTS}
    terms = model.predict_terms(X)
    assert terms.shape[1] == model.n_terms_
    for name, part in PARTS.items():
        term, true = terms[:, columns.index(name)], part(X[name])
        assert np.std(term - true) < min(0.06, true.std() * 2 / 3)
        rows = X.iloc[[0] * len(found[name].grid)].assign(**{name: found[name].grid})
        assert np.ptp(model.predict(rows) - found[name].values) < 1e-9


def test_curves_are_drawn_over_the_range_of_the_rows():
    pytest.importorskip("matplotlib").use("agg")
    model = gam(monotonic_cst={"kink": 1}).fit(X, y)
    for curve in RidgeFunctionDisplay.from_estimator(model).curves:
        assert np.abs(curve.z).max() < 3.5


def test_most_idle_columns_get_no_term_and_a_line_loses_little():
    rows = np.random.default_rng(1).normal(size=(5300, 20))
    target = rows[:, :3].sum(axis=1) + np.random.default_rng(2).normal(size=5300)
    train, test = (rows[:300], target[:300]), (rows[300:], target[300:])
    model = gam().fit(*train)
    assert model.n_terms_ < 3 + 17 / 2
    assert model.score(*test) > LinearRegression().fit(*train).score(*test) - 0.01


def test_outputs_and_classes_may_bend_differently_in_one_column():
    Y = np.c_[np.sin(2 * X.wave), X.wave**2 / 2]
    noisy = Y + np.random.default_rng(1).normal(0, 0.3, Y.shape)
    assert r2_score(Y, gam().fit(X, noisy).predict(X)) > 0.98
    model = ProjectionPursuitClassifier(interaction_cst="no_interactions")
    assert (
        model.fit(X, labels := np.digitize(X.wave, [-1, 0, 1])).score(X, labels) > 0.97
    )


def test_a_target_of_noise_or_a_constant_gives_a_flat_model():
    assert_allclose(gam().fit(X, np.ones(2000)).predict(X), 1)
    assert gam().fit(X, y - truth).predict(X).std() < 0.05
