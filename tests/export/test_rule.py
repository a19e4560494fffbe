import pickle
import re
from functools import cache

import numpy as np
import pandas as pd
import pytest
from export.cases import awkward_rows, case, raw_rows, table
from export.compiling import apply, needs_compilers
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.exceptions import NotFittedError

from projection_pursuit import ProjectionPursuitClassifier
from projection_pursuit.export import to_rule
from projection_pursuit.export.rule.search import best_cut

UNITS, OFFSETS = np.array([1, 100, 0.01, 1, 1]), np.array([0, 1e7, 0, 5, 0])
SHAPES = {
    "threshold": lambda z: z > 0.5,
    "inside": lambda z: np.abs(z - 0.5) < 1,
    "outside": lambda z: np.abs(z) > 1.5,
}


def fitted(X, y, **params):
    return ProjectionPursuitClassifier(random_state=0, **params).fit(X, y)


@cache
def planted(shape):
    """Return a model of a rule on two of five columns, its rows, and new rows."""
    Z = np.random.default_rng(0).normal(size=(2600, 5))
    X = (Z * UNITS + OFFSETS).astype(np.float32).astype(float)
    y = np.where(SHAPES[shape](Z[:, 0] - 0.6 * Z[:, 1]), "yes", "no")
    return fitted(X[:600], y[:600]), X[:600], X[600:]


@cache
def mixed():
    """Return a model of a number with gaps and a category, and its rows."""
    X = table()[0].rename(columns={"a": "a\n(mm)"})
    score = X["b"].fillna(1.5) + 2 * (X["site"] == "east") - X["a\n(mm)"] / 2
    return fitted(X, np.where(score > 1, 7, 3)), X


@pytest.mark.parametrize("max_features", [None, 2])
@pytest.mark.parametrize("shape", SHAPES)
def test_a_planted_rule_is_found(shape, max_features):
    model, X, X_new = planted(shape)
    rule = to_rule(model, X, max_features=max_features)
    assert rule.agreement == np.mean(rule.predict(X) == model.predict(X)) > 0.98
    assert np.mean(rule.predict(X_new) == model.predict(X_new)) > 0.97
    assert (rule.high == np.inf) == (shape == "threshold")
    assert rule.inside == ("no" if shape == "outside" else "yes")
    assert_allclose([rule.weights["x0"], rule.weights["x1"]], [1, -0.006], rtol=0.1)
    assert max_features is None or rule.features == ["x0", "x1"]


@pytest.mark.parametrize("shape", SHAPES)
def test_the_printed_rule_is_the_rule(shape):
    model, X, X_new = planted(shape)
    rule = to_rule(model, X)
    rows = [{f"x{k}": cell for k, cell in enumerate(row)} for row in X_new[:300]]
    assert [eval(str(rule), row) for row in rows] == rule.predict(X_new[:300]).tolist()
    assert f"{rule.agreement:.1%} agreement: {rule}" in repr(rule)


def test_one_column_gives_a_plain_threshold():
    model, X, _ = planted("threshold")
    rule = to_rule(model, X, max_features=1)
    assert re.fullmatch(r"'yes' if x0 > 0\.\d{1,5} else 'no'", str(rule))


def test_categories_and_gaps_are_terms():
    model, X = mixed()
    before = X.copy()
    rule = to_rule(model, X, max_features=3)
    pd.testing.assert_frame_equal(X, before)
    assert rule.features == ["a\n(mm)", "b", "site"]
    assert rule.agreement > 0.97
    assert {rule.inside, rule.outside} == {3, 7}
    for text in "[b is missing]", "[site = '", "a missing b counts as", r"'a\n(mm)'":
        assert text in str(rule)
    assert "\n" not in str(rule)


def test_gaps_and_unseen_categories_count_as_printed():
    model, X = mixed()
    rule = to_rule(model, X, max_features=3)
    new = awkward_rows().set_axis(X.columns, axis=1)
    fill = float(re.search(r"a missing b counts as ([^;]+)", str(rule))[1])
    assert fill == pytest.approx(X["b"].mean(), abs=X["b"].std() / 20)
    new = new[new["a\n(mm)"].notna()]
    terms = {
        repr("a\n(mm)"): new["a\n(mm)"],
        "b": new["b"].fillna(fill),
        "[b is missing]": new["b"].isna(),
        "[site is missing]": new["site"].isna(),
    } | {f"[site = {s!r}]": new["site"] == s for s in X["site"].cat.categories}
    sums = sum(weight * terms[name] for name, weight in rule.weights.items())
    inside = (rule.low < sums) & (sums <= rule.high)
    assert_array_equal(rule.predict(new), np.where(inside, rule.inside, rule.outside))


def test_a_cell_on_the_printed_threshold_is_not_above_it():
    X = np.repeat([0.01, 0.59, 977.0], 20)[:, None]
    rule = to_rule(fitted(X[:40], X[:40, 0] > 0.3), X)
    assert str(rule) == "True if x0 > 0.3 else False"
    assert rule.predict([[0.3], [np.nextafter(0.3, 1)]]).tolist() == [False, True]


def test_the_rows_are_read_once():
    class Counted:
        reads = 0

        def __array__(self, dtype=None, copy=None):
            self.reads += 1
            return X

    model, X, _ = planted("threshold")
    once, rows = Counted(), Counted()
    model.predict(once)
    to_rule(model, rows, max_features=1)
    assert rows.reads == once.reads


def test_the_rule_follows_the_costs():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(500, 2))
    model = fitted(X, X[:, 0] + rng.normal(size=500) > 0)
    even = to_rule(model, X, max_features=1)
    wary = to_rule(model.set_params(pairwise_loss_matrix=[[0, 1], [9, 0]]), X)
    assert wary.inside is True and wary.agreement > 0.97
    assert wary.low < even.low - 0.7


def test_a_rule_outlives_a_refit_and_pickles():
    X = np.arange(40.0)[:, None]
    model = fitted(X, X[:, 0] > 20)
    rule = to_rule(model, X)
    model.fit(np.hstack([X, X]), np.where(X[:, 0] > 5, "a", "b"))
    assert_array_equal(pickle.loads(pickle.dumps(rule)).predict(X), X[:, 0] > 20)


@needs_compilers
@pytest.mark.parametrize("dtype", ["double", "float"])
@pytest.mark.parametrize("name", ["mixed", "outside"])
def test_the_rule_in_c_decides_as_in_python(name, dtype, tmp_path):
    if name == "mixed":
        model, X = mixed()
        new = awkward_rows().set_axis(X.columns, axis=1)
        rows = raw_rows(model, new)
    else:
        model, X, new = planted(name)
        rows = new
    rule = to_rule(model, X)
    found = apply(tmp_path, rule.to_c("model", dtype), rows, dtype)[:, 0].astype(int)
    assert_array_equal(model.classes_[found], rule.predict(new))


@pytest.mark.parametrize("seed", range(10))
def test_no_cut_has_a_lower_balanced_error(seed):
    rng = np.random.default_rng(seed)
    sums, labels = rng.integers(8, size=14) * 1.0, rng.integers(2, size=14)

    def cost(inside, low, high):
        wrong = ((low < sums) & (sums <= high)) != (labels == inside)
        errors = 7 * sum(wrong[labels == label].mean() for label in (0, 1))
        return errors if high == np.inf else (errors + 1) * 1.05

    cut, edges = best_cut(sums, labels), np.unique(sums)[:-1]
    cuts = [
        (i, a, b) for i in (0, 1) for a in edges for b in [*edges[edges > a], np.inf]
    ]
    assert cut.cost == pytest.approx(cost(*cut[1:]))
    assert cut.cost == pytest.approx(min(cost(*other) for other in cuts))


def test_equal_sums_have_no_cut():
    assert best_cut(np.ones(4), np.array([0, 1, 0, 1])) is None


def test_bad_requests_name_their_cause():
    model, X, _ = planted("threshold")
    with pytest.raises(NotFittedError):
        to_rule(ProjectionPursuitClassifier(), X)
    with pytest.raises(TypeError, match="got ProjectionPursuitRegressor"):
        to_rule(case("stored regressor").model, X)
    with pytest.raises(ValueError, match="two classes, but the classifier has 3"):
        to_rule(case("stored classes").model, X)
    with pytest.raises(ValueError, match="max_features"):
        to_rule(model, X, max_features=0)
    with pytest.raises(ValueError, match="one class for all of X"):
        to_rule(model, X[:1])
    with pytest.raises(ValueError, match="name must be a C identifier"):
        to_rule(model, X).to_c("a rule")
    kinds = pd.DataFrame({"kind": ["a", "b"] * 20})
    with pytest.raises(ValueError, match="No column of X varies enough"):
        to_rule(fitted(kinds, kinds["kind"]), kinds[:2])


def test_a_rare_class_is_kept_and_each_class_has_its_agreement():
    X = np.random.default_rng(0).normal(size=(2000, 3))
    y = np.where(X @ [1, 0.8, 0.8] > 2.6, "fault", "fine")
    model = ProjectionPursuitClassifier(1, random_state=0).fit(X, y)
    rule, said = to_rule(model, X, max_features=1), model.predict(X)
    for label, share in rule.class_agreement.items():
        assert share == np.mean(rule.predict(X)[said == label] == label) > 0.7
        assert f"{share:.1%} on {label!r}" in repr(rule)
