"""Integers that a float cannot hold, and infinities, through each export."""

import json

import numpy as np
import pandas as pd
import pytest
from export.cases import stored_text
from numpy.testing import assert_allclose, assert_array_equal

from projection_pursuit import ProjectionPursuitClassifier, ProjectionPursuitRegressor
from projection_pursuit.export import from_json, to_json, to_onnx

BIG = 2**53
LEVELS = {
    "integers": (
        [-BIG - 1, BIG - 1, BIG, BIG + 1],
        [
            {"integer": "-9007199254740993"},
            BIG - 1,
            {"integer": "9007199254740992"},
            {"integer": "9007199254740993"},
        ],
    ),
    "infinities": (
        [-np.inf, 0.5, 2.0, np.inf],
        [{"float": "-inf"}, 0.5, 2.0, {"float": "inf"}],
    ),
}
INDEX = np.arange(80) % 4


def fitted(levels):
    X = pd.DataFrame({"level": pd.Categorical(np.array(levels)[INDEX])})
    return ProjectionPursuitRegressor(1, random_state=0).fit(X, INDEX**2), X


def through_floats(text):
    """Parse and write again, as a strict parser with only 64-bit floats does."""
    parsed = json.loads(
        text, parse_int=lambda digits: int(float(digits)), parse_constant=pytest.fail
    )
    return json.dumps(parsed)


@pytest.mark.parametrize("name", LEVELS)
def test_levels_stay_distinct_in_json(name):
    levels, spelt = LEVELS[name]
    model, X = fitted(levels)
    text = through_floats(to_json(model))
    assert json.loads(text)["fit"]["categories"] == [spelt]
    assert_array_equal(from_json(text).predict(X), model.predict(X))
    assert_allclose(model.predict(X), INDEX**2, atol=0.1)


@pytest.mark.parametrize("name", LEVELS)
def test_levels_stay_distinct_in_the_metadata_of_onnx(name):
    pytest.importorskip("onnx")
    levels, spelt = LEVELS[name]
    metadata = {p.key: p.value for p in to_onnx(fitted(levels)[0]).metadata_props}
    assert json.loads(through_floats(metadata["categories"])) == [spelt]


@pytest.mark.skl2onnx
def test_a_pipeline_matches_infinite_levels():
    from export.onnx_running import run
    from sklearn.pipeline import make_pipeline

    model, X = fitted(LEVELS["infinities"][0])
    found = run(to_onnx(make_pipeline(model)), X=X.to_numpy(dtype=np.float32))
    assert_allclose(found["variable"][:, 0], model.predict(X), atol=1e-4)


@pytest.mark.parametrize(
    "labels", [np.int64([BIG, BIG + 1]), np.uint64([1, 2**64 - 1])]
)
def test_labels_and_parameters_keep_every_digit(labels):
    weights = dict(zip(labels.tolist(), [1, 2], strict=True))
    model = ProjectionPursuitClassifier(1, class_weight=weights, random_state=0)
    model.fit(INDEX[:, None], labels[INDEX // 2])
    model.set_params(stage_maxiter=np.int64(BIG + 1), backfit_maxiter=10**30 + 1)
    loaded = from_json(through_floats(to_json(model)))
    assert_array_equal(loaded.classes_, labels, strict=True)
    assert loaded.get_params() == model.get_params()


def test_the_bare_integers_of_format_1_are_read_exactly():
    levels = LEVELS["integers"][0]
    document = json.loads(stored_text("regressor"))
    listed = document["fit"]["categories"]
    listed[7] = levels[1:]
    assert from_json(json.dumps(document))._fitted.categories[7] == tuple(levels[1:])


@pytest.mark.parametrize("unit", [1e-200, 1e200])
@pytest.mark.parametrize("loss", ["squared_error", "huber", "gamma"])
def test_a_model_in_extreme_units_is_stored(unit, loss):
    X = np.random.default_rng(0).normal(size=(300, 3))
    X, y = unit * X, unit * np.exp(np.sin(X[:, 0] * X[:, 1]))
    model = ProjectionPursuitRegressor(1, loss=loss, detail=True, random_state=0)
    assert_array_equal(from_json(to_json(model.fit(X, y))).predict(X), model.predict(X))
