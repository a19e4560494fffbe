"""A detail of format 2 took back a share of the main curves. Now that is a part."""

import json

import numpy as np
import pytest
from export.cases import FORMAT_2, answers, case, outputs, raw_rows, stored_text
from export.compiling import apply, needs_compilers
from export.onnx_running import run
from numpy.testing import assert_allclose, assert_equal

from projection_pursuit.export import from_json, to_c, to_json, to_onnx
from projection_pursuit.inspection import effects, explain

NAMES = ["regressor", "outputs", "classes"]


def loaded(name, share, **stage):
    document = json.loads(stored_text(name, FORMAT_2))
    last = document["fit"]["stages"][-1]
    last["detail"]["share"] = share
    last |= stage
    return from_json(json.dumps(document))


@pytest.mark.parametrize("share", [-1.0, 0.5])
def test_a_share_of_the_curves_counts_with_the_detail(share):
    X = case("migrated outputs").X
    # Without trends, the main terms are their curves.
    without, shared = (
        loaded("outputs", s, reach=[0.0, 0.0]).predict_terms(X) for s in (0.0, share)
    )
    assert_equal(shared[:, :-1], without[:, :-1])
    expected = without[:, -1] + share * without[:, :-1].sum(axis=1)
    assert_allclose(shared[:, -1], expected, rtol=0, atol=1e-9)


@pytest.mark.parametrize("name", NAMES)
def test_a_migrated_model_is_stored_again(name):
    model, X, _ = case(f"migrated {name}")
    text = to_json(model)
    parts = json.loads(text)["fit"]["stages"][-1]["parts"]
    assert [part["kind"] for part in parts] == ["ridge terms", "detail", "ridge terms"]
    assert_equal(answers(from_json(text), X), answers(model, X))


@needs_compilers
@pytest.mark.parametrize("name", NAMES)
def test_a_detail_that_takes_back_all_the_curves(name, tmp_path):
    model, (_, X, spread) = loaded(name, -1.0), case(f"migrated {name}")
    rows, expected = raw_rows(model, X), outputs(model, X)
    from_c = apply(tmp_path, to_c(model), rows, "double")[:, : expected.shape[1]]
    *_, from_onnx = run(to_onnx(model, dtype="double"), X=rows).values()
    assert np.abs(([from_c, from_onnx] - expected) / spread).max() < 1e-10
    found, eta = (
        explain(model, X),
        model.intercept_ + model.predict_terms(X).sum(axis=1),
    )
    assert_allclose(
        found.base_values + found.values.sum(axis=1), eta, rtol=0, atol=1e-8
    )


def test_a_migrated_model_has_effects():
    model, X, _ = case("migrated regressor")
    found = effects(model, X := X[:300], features=[0])
    (name, effect), *_ = found.items()
    means = [model.predict(X.assign(**{name: cell})).mean() for cell in effect.grid]
    assert_allclose(np.diff(effect.values), np.diff(means), atol=1e-9)
    assert effect.std.all()
