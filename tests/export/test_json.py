import json
import pickle
from copy import copy, deepcopy
from dataclasses import fields, is_dataclass, replace

import numpy as np
import pandas as pd
import pytest
from export.cases import (
    FITS,
    FORMAT_1,
    STORED,
    altered,
    answers,
    case,
    classifier,
    stored_answers,
    stored_text,
    table,
)
from export.store import store
from numpy.testing import assert_allclose, assert_array_equal, assert_equal
from problems import fit, simulate
from sklearn.base import clone, is_classifier

from projection_pursuit import ProjectionPursuitRegressor
from projection_pursuit.export import from_json, to_json


def reloaded(model):
    return from_json(to_json(model))


def assert_same(found, given):
    """Compare values, and their types at every depth."""
    assert type(found) is type(given)
    if is_dataclass(given):
        for field in fields(given):
            assert_same(getattr(found, field.name), getattr(given, field.name))
    elif isinstance(given, np.ndarray):
        assert_array_equal(found, given, strict=True)
        assert found.flags.c_contiguous and found.flags.writeable
    elif isinstance(given, np.random.RandomState):
        assert_equal(found.get_state(), given.get_state())
    elif isinstance(given, dict):
        assert_same(list(found.items()), list(given.items()))
    elif isinstance(given, list | tuple):
        for pair in zip(found, given, strict=True):
            assert_same(*pair)
    else:
        assert found == given


@pytest.mark.parametrize("name", FITS)
def test_a_loaded_model_is_exactly_the_same(name):
    model, X, _ = case(name)
    text = to_json(model)
    loaded = from_json(text)
    assert vars(loaded).keys() == vars(model).keys()
    for key, value in vars(model).items():
        assert_same(getattr(loaded, key), value)
    assert_equal(answers(loaded, X), answers(model, X))
    assert to_json(loaded) == text
    assert text.isascii()
    json.loads(text, parse_constant=pytest.fail)  # Base64 may spell "NaN" by chance.


@pytest.mark.parametrize("shape", [(2, 1), (30, 300), (6000, 3)])
def test_tiny_wide_and_long_arrays_come_back(shape):
    X = np.random.default_rng(0).normal(size=shape)
    model = fit(X, np.sin(3 * X[:, 0]) + X[:, -1] ** 2, r=2)
    loaded = from_json(to_json(model).encode())
    assert not hasattr(loaded, "feature_names_in_")
    assert_equal(answers(loaded, X[:50]), answers(model, X[:50]))


def test_stages_may_differ_in_their_segments():
    model, X, _ = case("stored regressor")
    first, last = model._fitted.stages
    model = copy(model)
    pieces = first.main.pieces[::2].copy()
    main = replace(first.main, pieces=pieces, offsets=np.array([0, len(pieces)]))
    stages = replace(first, parts=(main,)), last
    model._state = replace(model._fitted, stages=stages)
    assert_equal(answers(reloaded(model), X), answers(model, X))


FILES = [
    (path.parent, path.name.removesuffix(".expected.json"))
    for path in sorted(FORMAT_1.parent.glob("format_*/*.expected.json"))
]


@pytest.mark.parametrize(("folder", "name"), FILES, ids=lambda v: getattr(v, "name", v))
def test_stored_files_still_give_their_answers(folder, name):
    X, expected = stored_answers(name, folder)
    model = from_json(stored_text(name, folder))
    found = answers(model, X)
    for key, values in expected.items():
        if key == "predict" and is_classifier(model):
            assert_same(found[key].tolist(), values)
        else:
            # Deviations are summed in single precision, in an order that BLAS chooses.
            single = key in ("std", "intervals")
            atol = (1e-5 if single else 1e-10) * np.abs(values).max()
            assert_allclose(found[key], values, rtol=0, atol=atol)


def test_format_1_has_no_detail_and_does_not_flag_fenced_cells():
    X, document = stored_answers("regressor")[0], json.loads(stored_text("regressor"))
    encoding = document["fit"]["encoding"]
    encoding["fence_high"][encoding["kind"].index(2)] = -1.0
    model = from_json(json.dumps(document))
    assert_array_equal(model.predict(X), case("stored regressor").model.predict(X))
    assert (model.detail, model.detail_importance_) == ("auto", 0)
    assert model._fitted.held_out is None


def test_a_row_on_a_bound_of_format_1_has_the_deviation_of_one_within():
    model, X, _ = case("stored regressor")
    Z, deviations = model.transform(X[:1]).T, []
    for margin in 0, 1:
        bounded = altered(model, {"bounds": np.add(Z, [-1, margin])})
        deviations.append(bounded.predict(X[:1], return_std=True)[1])
    assert_array_equal(*deviations)


def test_the_cases_have_every_part_of_the_format():
    fitted = case("detail").model._fitted
    encoding, (main, detail, *_, effect) = fitted.encoding, fitted.model.parts
    assert effect.columns[0] in encoding.scores.place and effect.curves.any()
    assert detail.curves.any() and fitted.model.doubt.levels.any() and fitted.found
    assert np.isfinite(encoding.missing.fence_low).any()
    assert main.trends.any() and np.isfinite(main.box).any()
    assert len(fitted.held_out) == 3
    steps = case("steps").model._fitted
    assert steps.encoding.numbers.width.any()
    assert len(set(np.diff(steps.model.main.offsets))) > 1


def test_the_stored_regressor_has_every_kind_of_column():
    fitted = case("stored regressor").model._fitted
    encoding, used = fitted.encoding, fitted.model.main.directions.any(axis=0)
    numbers = encoding.numbers
    assert all(
        used[k.place].any() for k in (numbers, encoding.levels, encoding.missing)
    )
    assert numbers.width[used[numbers.place]].any()
    assert np.isfinite(numbers.fence_low[used[numbers.place]]).any()
    assert np.isinf(encoding.scale).any() and () in fitted.categories


def test_a_new_format_can_be_pinned(tmp_path):
    store(folder := tmp_path / "format")
    for name in STORED:
        test_stored_files_still_give_their_answers(folder, name)


def used_generator():
    generator = np.random.RandomState(3)
    generator.normal()  # It keeps the second of a pair.
    return generator


@pytest.mark.parametrize(
    ("name", "params"),
    [
        ("binary", {"class_weight": {False: 1, True: 2.5}, "verbose": True}),
        ("binary costs", {"class_weight": {np.int64(-1): np.float32(0.1), 1: 2}}),
        ("binary costs", {"pairwise_loss_matrix": ((0, 1.5), [2, 0])}),
        ("binary costs", {"pairwise_loss_matrix": np.float32([[0, 0.1], [3, 0]])}),
        ("classes", {"class_weight": {np.str_("low"): 3, "tuple": 1}}),
        ("outputs", {"out_dim_weights": np.array([1, 0.1]), "r": np.uint8(3)}),
        ("outputs", {"smoothing": np.float64(1), "eps_stage": 1.0, "n_jobs": -1}),
        ("outputs", {"categorical_features": np.array(["site", "id"], dtype=object)}),
        ("outputs", {"categorical_features": np.array([True, False])}),
        ("outputs", {"random_state": used_generator()}),
        ("transformer", {"random_state": np.random.RandomState(1), "index": "holes"}),
    ],
)
def test_parameters_come_back_as_given(name, params):
    model = copy(case(name).model).set_params(**params)
    before = deepcopy(model.get_params())
    assert_same(reloaded(model).get_params(), before)
    assert_same(model.get_params(), before)


def test_a_pandas_parameter_comes_back_as_an_array():
    model = copy(case("column").model).set_params(
        categorical_features=pd.Index(["site"])
    )
    assert reloaded(model).categorical_features.tolist() == ["site"]


@pytest.mark.parametrize(
    "labels",
    [np.array(["a", "b"], dtype=object), np.uint8([3, 7]), np.float32([0, 2])],
    ids=str,
)
def test_labels_come_back_as_given(labels):
    assert_same(reloaded(classifier(labels, n=60, r=1)).classes_, labels)


def test_a_loaded_model_refits_clones_and_pickles():
    X, y, X_new, *_ = simulate(n=100)
    model = fit(X, y, r=1)
    loaded, expected = reloaded(model), model.predict(X_new)
    assert_array_equal(pickle.loads(pickle.dumps(loaded)).predict(X_new), expected)
    assert_array_equal(clone(loaded).fit(X, y).predict(X_new), expected)
    assert_allclose(loaded.fit(X, 2 * y).predict(X_new), 2 * expected)


def test_a_loaded_model_checks_its_columns():
    X = table(20)[0]
    with pytest.raises(ValueError, match="feature names"):
        case("stored regressor").model.predict(X[X.columns[::-1]])


def test_a_parameter_that_a_file_lacks_takes_its_default():
    document = json.loads(stored_text("regressor"))
    del document["parameters"]["r"]
    assert from_json(json.dumps(document)).r == "auto"


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"index": np.var}, "index is a callable, which cannot be stored"),
        (
            {"random_state": np.random.RandomState(np.random.PCG64(0))},
            "this RandomState",
        ),
        ({"n_jobs": np.array([1j])}, "n_jobs has dtype complex128"),
        ({"tol": np.nan}, "invalid parameter: tol"),
    ],
)
def test_parameters_that_cannot_be_stored_are_named(params, message):
    with pytest.raises(ValueError, match=message):
        to_json(copy(case("transformer").model).set_params(**params))


def test_a_fit_that_is_not_finite_is_not_written():
    model = copy(case("column").model)
    model._state = replace(model._fitted, explained=np.nan)
    with pytest.raises(ValueError, match="explained is not finite"):
        to_json(model)


@pytest.mark.parametrize("sets", [[{0, 2}, {1}], [frozenset({0, 1})], {frozenset({0})}])
def test_sets_of_columns_are_stored(sets):
    X = np.random.default_rng(0).normal(size=(50, 3))
    model = ProjectionPursuitRegressor(1, interaction_cst=sets).fit(X, X[:, 0])
    assert from_json(to_json(model)).interaction_cst == list(sets)
