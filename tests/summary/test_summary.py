from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from fitted_models import (
    AWKWARD,
    awkward,
    bare,
    classes,
    detailed,
    plant,
    searched,
    two_terms,
)
from numpy.testing import assert_allclose
from problems import fit
from sklearn.exceptions import NotFittedError
from sklearn.metrics import log_loss

from projection_pursuit import ProjectionPursuitClassifier, ProjectionPursuitRegressor
from projection_pursuit._summary.tables import TextTable


def test_the_figures_agree_with_the_predictions():
    model, X, y, _ = two_terms()
    summary, shares = model.summary(max_features=3), model.predict_terms(X)
    assert (summary.n_rows, summary.loss, summary.outputs) == (
        500,
        "squared_error",
        ["y"],
    )
    assert summary.explained == pytest.approx(model.score(X, y), abs=1e-3)
    assert summary.intercept == pytest.approx(model.predict(X).mean())
    assert 2 * 6 < summary.dof < 2 * (6 + 15)
    assert {term.shape.split(",")[0] for term in summary.terms} == {"wavy", "valley"}
    for term, share, direction in zip(
        summary.terms, shares.T, model.directions_, strict=True
    ):
        assert term.loadings == pytest.approx(share.std())
        assert term.importance == pytest.approx(share.var() / shares.var(axis=0).sum())
        leading = np.argsort(-np.abs(direction))[:3]
        names, weights, errors, original, _ = zip(*term.weights, strict=True)
        assert names == tuple(f"x{k}" for k in leading)
        assert_allclose(weights, direction[leading])
        assert_allclose(original, (direction / X.std(axis=0))[leading])
        assert all(0.001 < error < 0.05 for error in errors)
        for text in str(summary), summary._repr_html_():
            for figure in f"{term.importance:.1%}", f"{weights[0]:.3f}", "(3 more)":
                assert figure in text


def test_classes_are_named():
    model, X, y = classes("no", "yes")
    summary = model.summary()
    assert summary.outputs == ["log odds of yes"]
    assert summary.terms[0].shape.startswith("rising")
    removed = 1 - log_loss(y, model.predict_proba(X)) / np.log(2)
    assert summary.explained == pytest.approx(removed, abs=1e-3)
    summary = classes(*"abcde")[0].summary()
    assert summary.outputs == [f"logit of {label}" for label in "abcde"]
    assert summary.dof == pytest.approx(4 + sum(term.dof for term in summary.terms))
    assert "on logit of e and 2 more" in str(summary)


@pytest.mark.parametrize(
    ("params", "n_outputs", "expected"),
    [
        ({"loss": "poisson"}, 1, "on log mean of y"),
        ({"loss": "quantile", "quantile": 0.9}, 1, "quantile 0.9"),
        ({"loss": "huber"}, 2, "on y[1]"),
    ],
)
def test_losses_and_outputs_are_named(params, n_outputs, expected):
    _, X, y, _ = two_terms()
    Y = np.outer(y - y.min(), np.arange(n_outputs) + 1).squeeze()
    assert expected in str(fit(X, Y, r=1, **params).summary())


def test_flat_terms_and_constant_columns_list_no_weights():
    X = np.column_stack([np.linspace(0, 1, 50), np.ones(50)])
    first, second = fit(X, 2 * X[:, 0], r=2).summary().terms
    assert (first.shape, first.n_omitted) == ("rising, straight", 0)
    assert [weight.name for weight in first.weights] == ["x0"]
    assert (second.shape, second.weights) == ("flat", [])
    assert "Directions" not in str(fit(X, X[:, 1]).summary())


def test_levels_are_listed_together_under_the_users_columns():
    X, y = plant()
    summary = fit(X, y, r=1).summary(max_features=2)
    assert [name for name, _ in summary.columns] == ["load", "site"]
    first, *levels = (weight.name for weight in summary.terms[0].weights)
    assert (first, sorted(levels)) == ("load", ["site=east", "site=north", "site=west"])


def test_names_from_a_pipeline():
    head, model = searched()[0].best_estimator_
    assert model.summary(head.get_feature_names_out()).columns[0][0] == "load"


def test_awkward_names_stay_text():
    summary = awkward()[0].summary(max_features=None)
    page = ElementTree.fromstring(f"<div>{summary._repr_html_()}</div>")
    cells = {cell.text for cell in page.iter("td")}
    assert not list(page.iter("b"))
    assert all("tex2jax_ignore" in table.get("class") for table in page)
    for name in AWKWARD:
        assert name.replace("\n", r"\n") in cells
        assert name.replace("\n", r"\n") in str(summary)


def test_wide_characters_keep_a_table_aligned():
    table = TextTable("Title", "<>", ("name", "n"), [("温度", "1"), ("a", "22")])
    assert table.text() == "Title\nname   n\n----  --\n温度   1\na     22"


def test_a_stored_model_has_the_same_summary():
    for model in awkward()[0], classes("a", "b", "c")[0]:
        assert str(bare(model).summary()) == str(model.summary())


def test_bad_arguments_are_named():
    with pytest.raises(NotFittedError):
        ProjectionPursuitRegressor().summary()
    with pytest.raises(ValueError, match="the 6 columns of X, got 1 names"):
        two_terms()[0].summary("abcdef")
    with pytest.raises(ValueError, match="max_features"):
        two_terms()[0].summary(max_features=0)


def test_the_detail_and_the_held_out_scores_have_a_line_each():
    model, *_ = detailed()
    summary = model.summary()
    linear, main, whole = summary.held_out
    assert 0.5 < linear < whole < summary.explained
    assert f"{whole:.1%}, against {linear:.1%} for a linear model" in str(summary)
    line, columns = (t for t in str(summary).splitlines() if t.startswith("detail"))
    assert columns.endswith(", ".join(summary.detail_columns))
    shown = sum(t.importance for t in summary.terms) + sum(
        f.share for f in summary.found
    )
    assert shown + model.detail_importance_ == pytest.approx(1)
    assert f"{model.detail_importance_:.1%} of the variance" in line
    assert f"{whole:.1%} with it and {main:.1%} without" in line
    assert "held" not in str(two_terms()[0].summary())


def test_the_target_has_its_own_name():
    _, X, y, _ = two_terms()
    assert fit(X, pd.Series(y, name="life"), r=1).summary().outputs == ["life"]
    assert fit(X, pd.Series(y), r=1).summary().outputs == ["y"]
    assert fit(X, pd.DataFrame({"a": y, "b": -y}), r=1).summary().outputs == ["a", "b"]
    model = ProjectionPursuitClassifier(1).fit(X, pd.Series(y > 0, name="broken"))
    assert model.summary().outputs == ["log odds of broken=True"]


@pytest.mark.parametrize("curve", [np.negative, np.tanh, lambda z: np.exp(-2 * z)])
@pytest.mark.parametrize("sign", [1, -1])
def test_a_monotone_curve_rises_so_that_a_weights_sign_is_its_effect(curve, sign):
    X = np.random.default_rng(0).uniform(-2, 2, size=(400, 2))
    y = sign * curve(X[:, 0] - X[:, 1] / 2)
    model = fit(X, y, r=1)
    assert model.summary().terms[0].shape.startswith("rising")
    assert_allclose(np.sign(model.directions_[0]), np.sign((y - y.mean()) @ X))


def test_columns_of_noise_are_seldom_beyond_chance_and_real_ones_are():
    listed = []
    for seed in range(30):
        rng = np.random.default_rng(seed)
        X = rng.normal(size=(200, 10))
        y = X[:, 0] + np.abs(X[:, 1]) + 0.5 * rng.normal(size=200)
        listed.append({*fit(X, y, r=2).summary().significant})
    assert np.mean([names >= {"x0", "x1"} for names in listed]) > 0.9
    # At 5%, more than 4 of 30 has a chance of 2%.
    assert sum(bool(names - {"x0", "x1"}) for names in listed) <= 4
