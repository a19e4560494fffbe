import base64
import json
from functools import cache, reduce
from operator import getitem

import numpy as np
import pytest
from export.cases import (
    FORMAT_1,
    FORMAT_2,
    STORED,
    answers,
    case,
    outputs,
    stored_answers,
    stored_text,
)
from hypothesis import given, settings
from hypothesis import strategies as st
from numba.extending import is_jitted

from projection_pursuit._model import curves
from projection_pursuit._model.kinds import categorical, fenced
from projection_pursuit._model.parts import detail
from projection_pursuit.export import from_json, to_json

TEXT = stored_text("regressor")
NAN = base64.b64encode(np.array([np.nan]).tobytes()).decode()


def cells(dtype, *values):
    return {"dtype": dtype, "shape": [len(values)], "cells": values}


def packed(dtype, values):
    array = np.array(values, dtype)
    return {
        "shape": [*array.shape],
        "base64": base64.b64encode(array.tobytes()).decode(),
    }


def small_detail(knots=(0, 1), curve=(0, 1, 0)):
    return {
        "kind": "detail",
        "columns": [0],
        "reads": packed("<i4", [[0]]),
        "knots": packed("<f8", [knots]),
        "ranks": packed("<f8", [[0, 1]]),
        "weights": packed("<f4", [[2]]),
        "bias": packed("<f4", [0]),
        "curves": packed("<f4", [[curve]]),
        **{"gain": [1.0], "intercept": [0.0], "std": [0.1], "share": -0.5},
    }


@cache
def text_of(name):
    """Return a stored file, or a later one whose detail is quick to run as Python."""
    if name in STORED:
        return stored_text(name)
    if name == "migrated regressor":
        document = json.loads(stored_text("regressor", FORMAT_2))
        document["fit"]["stages"][-1]["detail"] = small_detail()
    else:
        document = json.loads(to_json(case(name).model))
        document["fit"]["stages"][-1]["parts"][1] = small_detail()
    return json.dumps(document)


def twister(**changes):
    state = {"key": [1] * 624, "position": 0, "normal": None}
    return {"random_state": state | changes}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "truncated, or is not JSON"),
        (TEXT[:-100], "truncated, or is not JSON"),
        ("[" * 200_000, "nested too deeply"),
        ("[]", r"\$ must be of type dict"),
        ("{}", "must have 'format'"),
        (b"\x80\x04pickle", "decode"),
        (TEXT.replace('"explained":', '"explained":NaN,"_":'), "NaN, but .* finite"),
        (
            TEXT.replace('"explained":', '"explained":1e999,"_":'),
            "explained must be finite",
        ),
        (TEXT.replace('"n_jobs":null', '"n_jobs":1e999'), "n_jobs must be finite"),
    ],
    ids=lambda value: repr(value[:20]),
)
def test_broken_text_is_refused(text, message):
    with pytest.raises(ValueError, match=message):
        from_json(text)


def test_the_size_is_limited():
    assert from_json(TEXT, max_size=len(TEXT)).n_terms_ == 2
    with pytest.raises(ValueError, match="more than max_size"):
        from_json(TEXT, max_size=len(TEXT) - 1)
    with pytest.raises(ValueError, match="more than max_size=134,217,728"):
        from_json(bytes(2**27 + 1))


def test_a_path_is_not_text():
    with pytest.raises(TypeError, match="read it first"):
        from_json(FORMAT_1 / "regressor.json")


FAULTS = {
    "regressor": [
        ("version", 4, "version 4, newer"),
        ("version", 0, "1 or more"),
        ("estimator", "os.system", "estimator must be 'ProjectionPursuitRegressor'"),
        ("n_features", 0, "be positive"),
        ("n_features", 10**30, "feature_names must have"),
        ("parameters.predict", 1, "unknown 'predict'"),
        ("parameters.degree", "3", "invalid parameter: degree"),
        ("parameters.n_jobs", {"eval": "1"}, "have one key"),
        ("parameters.n_jobs", {"dict": [[[], 1]]}, "plain keys"),
        ("parameters.n_jobs", {"array": cells("int8", 300)}, "fit its dtype"),
        ("parameters.n_jobs", {"array": cells("float16", 1e9)}, "fit its dtype"),
        ("parameters.n_jobs", {"array": cells("str", "a" * 9999, *"b" * 9999)}, "pad"),
        ("parameters.random_state", twister(position=10**6), "from 0 to 624"),
        ("parameters.random_state", twister(key=[0] * 624), "all zero"),
        ("fit.link", "logit", "'identity' or 'log'"),
        ("fit.categories.7.0", {"integer": "1_0"}, "be digits"),
        ("fit.categories.7.0", {"integer": 1}, "of type str"),
        ("fit.categories.7.0", {"float": "nan"}, "'inf' or '-inf'"),
        ("parameters.n_jobs", {"array": cells("int8", {"float": "inf"})}, "type int"),
        ("fit.categories.6.0", 1, "not mix"),
        ("fit.categories.6.0", "zzz", "sorted"),
        ("fit.encoding.source.0", -1, "source must be input columns"),
        ("fit.encoding.source.0", 2**70, "fit in int64"),
        ("fit.encoding.source.0", 0.0, "hold integers"),
        ("fit.encoding.source.0", 1, "go through the input columns in order"),
        ("fit.encoding.kind.0", 5, "kind must be"),
        ("fit.encoding.kind.0", 1, "levels.source must be columns with categories"),
        ("fit.encoding.slots", [], "slots must have shape"),
        ("fit.encoding.slots.0", 0, "category's own column"),
        ("fit.encoding.slots.0", 99, "category's own column"),
        ("fit.encoding.scale.0", 0, "scale must be positive"),
        ("fit.encoding.width.0", -1, "not be negative"),
        ("fit.encoding.low.0", 1e9, "above high"),
        ("fit.encoding.mean.0", None, "hold numbers"),
        ("fit.stages", [], "stages must not be empty"),
        ("fit.history", [], "history must not be empty"),
        ("fit.stages.0.grids", [[0, 1], [0, 1]], r"grids must have shape \(terms=1, "),
        ("fit.stages.0.grids.0.1", 0, "positive spans"),
        ("fit.stages.0.bounds.0.0", 1e9, "in order"),
        ("fit.stages.0.pieces", [[[]]], "order=1 or more"),
        ("fit.stages.0.pieces", [[[1, 2]], [[[1], [2]], [3]]], "pieces must have"),
        ("fit.stages.1.pieces", [[[1]], [[1]]], "posterior.pieces must have shape"),
        ("fit.errors.quantiles", [[0, 1]], "scores=29"),
        ("fit.posterior.intercept.base64", "é", "be in base64"),
        ("fit.posterior.intercept.shape", [1, 10**15], "fill shape"),
        ("fit.posterior.intercept", {"shape": [1, 1], "base64": NAN}, "be finite"),
    ],
    "detail": [
        ("fit.zones", [], "zones must have"),
        ("parameters.n_jobs", {"set": [[]]}, "plain members"),
        (
            "fit.stages.-1.parts.0.pieces.0.0",
            1e308,
            "pieces must be finite and at most",
        ),
        (
            "fit.stages.-1.parts.0.loadings.0.0",
            -1e308,
            "loadings must be finite and at most",
        ),
        ("fit.encoding.scale.0", 5e-324, "give finite predictions"),
        ("fit.held_out", [0.5], "models=3"),
        ("fit.detail_importance", None, "hold numbers"),
        ("fit.encoding.scores.source.0", 0, "be columns with categories"),
        ("fit.encoding.numbers.source.-1", 6, "be columns without categories"),
        ("fit.encoding.numbers.source.0", 99, "be input columns"),
        ("fit.encoding.numbers.place.0", 999, "each encoded column in one place"),
        ("fit.encoding.missing.place.0", 0, "each encoded column in one place"),
        ("fit.stages.-1.parts", [], "begin with ridge terms"),
        ("fit.stages.-1.parts.0", small_detail(), "begin with ridge terms"),
        ("fit.stages.-1.parts.1.kind", "forest", "'ridge terms' or 'detail'"),
        ("fit.stages.-1.parts.0.posterior", None, "end with a posterior"),
        ("fit.stages.-1.parts.1.reads", packed("<i4", [[1]]), "places in columns"),
        ("fit.stages.-1.parts.1.reads", packed("<i4", [[-1]]), "places in columns"),
        ("fit.encoding.scores.values", [], "level_scores=1"),
        ("fit.stages.0.parts.0.offsets", [0], "offsets must rise"),
        ("fit.stages.0.parts.0.offsets.0", -1, "offsets must rise"),
        ("fit.stages.0.parts.0.offsets.1", 10**6, "offsets must rise"),
        ("fit.stages.0.parts.0.reach.0", -1, "not be negative"),
        ("fit.stages.0.parts.0.box.0", [1, 0], "box must be in order"),
        ("fit.stages.0.parts.0.box.-1", [0, 1], "limit numbers only"),
        ("fit.stages.-1.parts.1", small_detail(knots=[1, 1]), "equal at equal knots"),
        ("fit.stages.0.parts.0.box", [[0, 1]], "box must have shape"),
        ("fit.stages.-1.parts.1.columns.0", -1, "be encoded columns"),
        ("fit.stages.-1.parts.1.columns.0", 999, "be encoded columns"),
        ("fit.stages.-1.parts.1.bias", packed("<f4", [0, 0]), "small_terms="),
        ("fit.stages.-1.parts.1.gain", [1, 1], "outputs=1"),
        ("fit.stages.-1.parts.1.std.0", -1, "not be negative"),
        ("fit.stages.-1.parts.1", small_detail(knots=[1, 0]), "not fall"),
        ("fit.stages.-1.parts.1", small_detail(curve=[1]), "have 2 to"),
        ("parameters.detail", "much", "invalid parameter: detail"),
    ],
    "migrated regressor": [
        ("fit.stages.-1.detail.share", None, "share must hold numbers"),
        ("fit.stages.-1.detail.intercept", [1, 1], "outputs=1"),
        ("fit.stages.-1.detail.weights", packed("<f4", [[1, 1]]), "used=1"),
        ("fit.stages.-1.offsets.1", 10**6, "offsets must rise"),
        ("fit.encoding.period", [0], "period must have"),
    ],
    "binary": [
        ("classes", cells("int64", 1), "two or more"),
        ("classes", cells("int64", 1, 1), "distinct"),
        ("classes", cells("object", "a", None), "hold text"),
        ("classes", cells("int64", 1, 2, 3), "link must be 'softmax'"),
        ("fit.single_output", False, "just for two classes"),
        ("parameters.pairwise_loss_matrix", [[0]], "pairwise_loss_matrix must have"),
    ],
    "transformer": [
        ("fit.mean", [0], "mean must have 6 entries"),
        ("fit.ranking", [1, 1], "number the components"),
        ("fit.scale.0", 0, "be positive"),
        ("fit.loadings", [[0]], "loadings must have shape"),
    ],
}


@pytest.mark.parametrize(
    ("name", "place", "value", "message"),
    [(name, *fault) for name, faults in FAULTS.items() for fault in faults],
)
def test_an_inconsistent_file_is_refused_with_the_cause(name, place, value, message):
    document = json.loads(text_of(name))
    *path, key = (
        int(key) if key.lstrip("-").isdigit() else key for key in place.split(".")
    )
    reduce(getitem, path, document)[key] = value
    with pytest.raises(ValueError, match=message):
        from_json(json.dumps(document))


def places(node, path=()):
    """Yield the path of every part, but only of the first and last of a list."""
    keys = node if isinstance(node, dict) else []
    if isinstance(node, list) and node:
        keys = sorted({0, len(node) - 1})
    for key in keys:
        yield (*path, key)
        yield from places(node[key], (*path, key))


@pytest.mark.parametrize("name", [*STORED, "detail", "migrated regressor"])
def test_no_single_huge_or_tiny_number_makes_a_prediction_nan(name):
    document = json.loads(text_of(name))
    X = (stored_answers(name)[0] if name in STORED else case(name).X)[:40]
    for *path, key in places(document["fit"]):
        parent = reduce(getitem, path, document["fit"])
        if not isinstance(original := parent[key], float):
            continue
        for parent[key] in 1e308, -1e308, 5e-324:
            try:
                model = from_json(json.dumps(document))
            except ValueError:
                continue
            with np.errstate(all="ignore"):
                assert np.isfinite(outputs(model, X)).all(), (path, key, parent[key])
        parent[key] = original


EXTREMES = [0, -1, 1, 2, 3, 40, 2**31, 2**63, 10**400, 0.5, 1e308, -1e308, 5e-324]
JUNK = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.text(max_size=3),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.just("array"), inner)
    ),
    max_leaves=3,
)


def resized(value, depth, change):
    """Change the length of one axis of nested lists, or of a packed array."""
    if isinstance(value, dict):
        return {key: resized(part, depth, change) for key, part in value.items()}
    if not isinstance(value, list):
        return value
    return [resized(v, depth - 1, change) for v in value] if depth else change(value)


def mutate(document, data):
    *path, key = data.draw(st.sampled_from(list(places(document))))
    parent = reduce(getitem, path, document)
    how = data.draw(st.sampled_from(["fitting"] * 4 + ["junk", "delete"]))
    if how == "delete":
        del parent[key]
    elif how == "junk":
        parent[key] = data.draw(JUNK)
    elif isinstance(parent[key], list | dict):
        changes = [
            lambda v: v[1:],
            lambda v: v + v[-1:],
            lambda v: v[::-1],
            lambda v: [],
        ]
        depth, change = (
            data.draw(st.integers(0, 2)),
            data.draw(st.sampled_from(changes)),
        )
        parent[key] = resized(parent[key], depth, change)
    elif isinstance(parent[key], str):
        parent[key] = parent[key][::-1] if key != "base64" else parent[key].swapcase()
    else:
        parent[key] = data.draw(st.sampled_from(EXTREMES))


def columns(document):
    """Return the names of the columns, and whether each takes text."""
    listed = document["fit"].get("categories", [])
    takes_text = [
        levels == [] or isinstance((levels or [0])[0], str) for levels in listed
    ]
    return document["feature_names"], takes_text


@pytest.fixture
def checked_indices(monkeypatch):
    """Run the kernels as Python, in which an index out of bounds raises IndexError."""
    for module in curves, detail, categorical, fenced:
        for name, function in list(vars(module).items()):
            if is_jitted(function):
                monkeypatch.setattr(module, name, function.py_func)


@pytest.mark.parametrize("name", [*STORED, "detail", "migrated regressor"])
def test_a_mutated_file_is_refused_or_is_safe_to_use(name, request):
    text = text_of(name)
    X, expected = stored_answers(name) if name in STORED else (case(name).X, {})
    request.getfixturevalue("checked_indices")
    original, loaded = json.loads(text), []

    @settings(max_examples=300)
    @given(st.data())
    def check(data):
        document = json.loads(text)
        for _ in range(data.draw(st.integers(1, 2))):
            mutate(document, data)
        try:
            estimator = from_json(json.dumps(document))
        except ValueError:
            return
        if columns(document) != columns(original):
            return  # It rightly refuses these rows.
        # Absurd but finite numbers may overflow; they must not move an index.
        with np.errstate(all="ignore"):
            found = answers(estimator, X[-4:])
        assert len(found["transform"]) == 4
        assert found.keys() >= expected.keys() - {"intervals"}
        assert to_json(from_json(to_json(estimator))) == to_json(estimator)
        loaded.append(document["fit"] != original["fit"])

    check()
    assert sum(loaded) >= 10
