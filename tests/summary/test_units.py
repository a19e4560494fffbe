"""Each weight in original units must be what `transform` does to a changed row."""

import re

import numpy as np
import pandas as pd
import pytest
from fitted_models import plant
from numpy.testing import assert_allclose
from problems import fit


def weights(model):
    return {w.name: w for w in model.summary(max_features=None).terms[0].weights}


def projection(model, row, **cells):
    return model.transform(row.assign(**cells))[0, 0]


def test_numbers_levels_and_gaps():
    X, y = plant()
    X["shift"] = np.where(X.index % 3, "day", "night")
    X.loc[::7, "idle"] = np.nan
    model = fit(X, y + (X["shift"] == "day") - 2 * X["idle"].isna(), r=1)
    found, row = weights(model), X.iloc[[1]]
    changes = {
        "load": ({"load": 51.0}, {"load": 50.0}, "per unit"),
        "site=west": ({"site": "west"}, {"site": "unseen"}, "if so, against average"),
        "shift=night": (
            {"shift": "night"},
            {"shift": "day"},
            "if so, against the rest",
        ),
        "idle=(missing)": (
            {"idle": np.nan},
            {"idle": X["idle"].mean()},
            "if missing, against average",
        ),
    }
    for name, (after, before, unit) in changes.items():
        moved = projection(model, row, **after) - projection(model, row, **before)
        assert found[name].original == pytest.approx(moved)
        assert found[name].unit == unit
    contrast = found["site=west"].original - found["site=east"].original
    assert contrast / found["load"].original == pytest.approx(3 / 2, rel=0.05)


@pytest.mark.parametrize(("sign", "offset"), [(1, -5), (1, 1.7e9), (-1, 100)])
def test_a_warped_column_is_given_per_unit_of_its_printed_logarithm(sign, offset):
    rng = np.random.default_rng(0)
    hidden, other = rng.normal(size=(2, 800))
    X = pd.DataFrame({"skewed": offset + sign * np.exp(1.5 * hidden), "other": other})
    model = fit(X, np.sin(hidden + other), r=1)
    found, row = weights(model)["skewed"], X.iloc[[0]]
    inside = re.fullmatch(r"per unit of (-?)log\((.+) ([+-]) (.+)\)", found.unit)
    ends = X["skewed"].quantile([0.2, 0.9]).to_numpy()
    a, b = (ends if part == "x" else float(part) for part in inside.group(2, 4))
    logs = np.log(a + b if inside[3] == "+" else a - b) * (-1 if inside[1] else 1)
    moved = np.diff([projection(model, row, skewed=end) for end in ends])
    assert found.original * np.diff(logs) == pytest.approx(moved, rel=1e-2)


def test_a_fenced_column_says_where_its_weight_holds():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(800, 2)), columns=["faulty", "sound"])
    y = np.sin(X["faulty"] + X["sound"])
    X.loc[::50, "faulty"] *= 1000
    model, row = fit(X, y, r=1), X.iloc[[1]]
    high = float(
        re.search(r"for x from \S+ to (\S+)", weights(model)["faulty"].unit)[1]
    )
    average = projection(model, row, faulty=np.nan)
    assert projection(model, row, faulty=high + 0.01) == average
    assert abs(projection(model, row, faulty=high - 0.01) - average) > 1


def test_a_levels_two_figures_have_one_sign():
    rng = np.random.default_rng(0)
    codes = rng.choice(5, 800, p=[0.6, 0.2, 0.1, 0.07, 0.03])
    X = pd.DataFrame({"job": pd.Categorical(codes)})
    effects = np.array([0, -0.3, -3, -2, -4])
    found = weights(fit(X, effects[codes] + 0.1 * rng.normal(size=800), r=1))
    for k, effect in enumerate(effects - effects[codes].mean()):
        weight = found[f"job={k}"]
        assert (
            np.sign(weight.standardised) == np.sign(weight.original) == np.sign(effect)
        )


@pytest.mark.parametrize("offset", [0, 1e6])
@pytest.mark.parametrize(
    "tail", [np.exp, lambda z: -np.exp(-z), lambda z: np.sinh(z + 0.3)]
)
def test_a_formula_gives_the_projection_from_raw_cells(tail, offset):
    rng = np.random.default_rng(0)
    X, y = plant()
    hidden = rng.uniform(-3, 3, len(X))
    X = X.assign(idle=offset + tail(hidden), load=offset + X["load"])
    model = fit(X, y + 3 * hidden, r=1)
    (term,) = model.summary().terms
    assert any("log(" in label and "idle" in label for label in term.labels)
    code = re.sub(r"\[site=(\w+)\]", r"(site == '\1')", term.formula)
    code = re.sub(r"(\d) ([a-z(])", r"\1 * \2", code)
    functions = {"log": np.log, "symlog": lambda u: np.sign(u) * np.log1p(abs(u))}
    assert_allclose(eval(code, functions, X), model.transform(X)[:, 0], atol=0.05)


@pytest.mark.parametrize(("sentinel", "words"), [(-999, "from"), (999, "up to")])
def test_a_fence_on_one_side_is_named_alone(sentinel, words):
    X = pd.DataFrame({"x": np.random.default_rng(0).normal(size=500)})
    y = X["x"] + 3 * (X.index < 10)
    X.loc[:9, "x"] = sentinel
    found = weights(fit(X, y, r=1))
    fence = float(re.fullmatch(rf"per unit, for x {words} (\S+)", found["x"].unit)[1])
    assert 2 < fence * np.sign(sentinel) < 999
    assert found["x=(missing)"].unit.startswith("if missing or out of range")
