"""Trends, scores and the detail, in both C and ONNX."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from export.cases import altered, case, outputs, raw_rows
from export.compiling import apply, build, needs_compilers
from export.onnx_running import onnx, run
from numpy.testing import assert_allclose
from problems import fit
from sklearn.compose import make_column_transformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from projection_pursuit import ProjectionPursuitRegressor
from projection_pursuit._core.detail.ranks import empty_detail
from projection_pursuit.export import from_json, to_c, to_json, to_onnx

pytestmark = needs_compilers


def assert_exports_agree(model, X, folder, dtype="double", atol=1e-10):
    rows, expected = raw_rows(model, pd.DataFrame(X)), outputs(model, X)
    from_c = apply(folder, to_c(model, dtype=dtype), rows, dtype)
    *_, from_onnx = run(to_onnx(model, dtype=dtype), X=rows.astype(dtype[0])).values()
    for found in from_c[:, : expected.shape[1]], from_onnx:
        assert_allclose(found, expected, rtol=0, atol=atol)


def stated(header):
    """Return the columns that a header says it reads, and the bytes of its tables."""
    found = re.search(r"reads (\d+) of .* take ([\d,]+) bytes", header)
    return int(found[1]), int(found[2].replace(",", ""))


def test_a_trend_goes_on_beyond_the_box_as_far_as_its_reach(tmp_path):
    X = np.random.default_rng(0).uniform(-1, 1, size=(200, 2))
    model = fit(X, X.sum(axis=1) + np.sin(3 * X.sum(axis=1)), r=1)
    # The first rows leave the box, though their projection stays within its bounds.
    new = np.array([[3, -2.5], [-4, 4], [3, 3], [5, 5], [40, 40], [-99, 0]])
    assert np.diff(model.predict(new[2:4])) > 1
    for reach in model._model.main.reach, np.array([0.5]), np.zeros(1):
        assert_exports_agree(altered(model, {"reach": reach}), new, tmp_path)


def test_float_keeps_the_ranks_of_cells_far_below_their_mean(tmp_path):
    model, X, _ = case("detail")
    encoding, detail = model._fitted.encoding, model._model.parts[1]
    e = np.flatnonzero(encoding.source == X.columns.get_loc("skewed"))[0]
    numbers = encoding.numbers
    arrays = {
        "width": 0,
        "low": 0,
        "high": 1e5,
        "fence_low": -np.inf,
        "fence_high": np.inf,
    }
    arrays = {
        k: np.where(numbers.place == e, v, getattr(numbers, k))
        for k, v in arrays.items()
    }
    mean, scale = encoding.mean.copy(), encoding.scale.copy()
    mean[e], scale[e] = 1e3, 1e4
    knots = detail.knots.copy()
    knots[detail.columns == e] = (np.geomspace(1e-4, 1e4, knots.shape[1]) - 1e3) / 1e4
    changes = {"numbers": replace(numbers, **arrays), "mean": mean, "scale": scale}
    model = altered(model, None, changes, {"gain": 10 * detail.gain, "knots": knots})
    cells = np.geomspace(1e-5, 1e5, 60, dtype=np.float32).astype(float)
    new = X.iloc[[0] * 60].assign(skewed=cells)
    assert np.ptp(model.predict(new[:20])) > 1e-2
    assert_exports_agree(model, new, tmp_path, "float", 1e-4)


def test_a_detail_of_levels_alone(tmp_path):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.choice(list("abcd"), (300, 3)))
    model = fit(X, (X[0] == X[1]) + 0.1 * rng.normal(size=300), r=1, detail=True)
    assert np.ptp(model.predict_terms(X)[:, -1]) > 0.01
    assert_exports_agree(model, X.mask(rng.random(X.shape) < 0.1, "new"), tmp_path)


def test_a_detail_of_a_thousand_terms_on_many_columns(tmp_path):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, 100))
    model = fit(X, np.sign(X[:, 0]), r=1, detail=True)
    weights = rng.normal(0, 20, (1024, 100)) * (rng.random((1024, 100)) < 0.03)
    arrays = weights, rng.uniform(20, 40, 1024), rng.normal(0, 0.03, (1024, 1, 65))
    encoding = model._fitted.encoding
    detail = empty_detail(encoding.encode(X.T), encoding, 1)
    detail = detail.with_terms(*(a.astype(np.float32) for a in arrays), np.ones(1))
    model = altered(model, detail=vars(detail))
    assert detail.weights.shape == (1024, np.count_nonzero(weights, axis=1).max())
    assert_exports_agree(model, X, tmp_path)
    assert (from_json(to_json(model)).predict(X) == model.predict(X)).all()


def test_more_categories_than_a_16_bit_int_counts(tmp_path):
    rng, n = np.random.default_rng(0), 33_000
    X = pd.DataFrame({"kind": pd.Categorical(rng.integers(300, size=1500))})
    model = fit(X, np.sin(X["kind"].astype(int)) + 0.1 * rng.normal(size=1500), r=1)
    encoding = model._fitted.encoding
    levels, scores, offsets = encoding.levels, encoding.scores, np.array([0, n])
    assert len(scores.place) == 1
    levels = replace(levels, slots=np.resize(levels.slots, n), offsets=offsets)
    scores = replace(scores, values=np.resize(scores.values, n), offsets=offsets)
    model = altered(model, encoding={"levels": levels, "scores": scores})
    model._state = replace(model._fitted, categories=(tuple(range(n)),))
    header = to_c(model)
    assert "(long)v" in header and "(int)v" not in header
    new = pd.DataFrame({"kind": pd.Categorical([0, 32_767, 32_768, n - 1, n])})
    assert_exports_agree(model, new, tmp_path)


def test_unused_columns_and_zero_weights_take_no_room():
    X = np.random.default_rng(0).normal(size=(400, 30))
    model, sizes = fit(X, np.sin(2 * X[:, 0]) + X[:, 1] ** 2 + X[:, 2], r=3), []
    assert model._model.main.loadings.all()
    for directions in np.eye(3, 30), np.tile(np.eye(3), 10), np.ones((3, 30)):
        sizes.append(stated(to_c(altered(model, {"directions": directions}))))
    assert [n_read for n_read, _ in sizes] == [3, 30, 30]
    few, sparse, dense = (size for _, size in sizes)
    # A weight takes 8 bytes. Its term, and where each column's begin, take one each.
    assert dense - sparse == 90 * 8 - (30 * 9 + 31)
    assert sparse - few >= 27 * 5 * 8


@pytest.mark.parametrize("name", ["stored regressor", "detail classes"])
def test_the_opening_comment_states_the_size_of_the_tables(name, tmp_path):
    header = to_c(case(name).model, dtype="float")
    source = (
        '#include "f.h"\nvoid f(const float *x, float *y) { model_predict(x, y); }\n'
    )
    build(tmp_path, {"f.h": header, "f.c": source}, options=["-S"])
    sizes = re.findall(r"\.size\s+\w+\.\d+, (\d+)", (tmp_path / "f.s").read_text())
    if not sizes:
        pytest.skip("needs a compiler that states the sizes of objects")
    assert stated(header)[1] == sum(map(int, sizes))


def test_no_tensor_grows_with_the_classes():
    def widest(model):
        values = onnx.shape_inference.infer_shapes(to_onnx(model)).graph.value_info
        shapes = [value.type.tensor_type.shape.dim for value in values]
        return max(np.prod([d.dim_value for d in shape[1:]]) for shape in shapes)

    model = case("detail classes").model
    assert widest(model) == 2 * len(model._model.parts[1].bias)


@pytest.mark.skl2onnx
def test_a_pipeline_passes_scored_categories_by_value():
    rng = np.random.default_rng(0)
    X = np.column_stack([rng.normal(size=600), 3.0 * rng.integers(150, size=600)])
    y = np.sin(X[:, 1]) + np.sign(X[:, 0])
    columns = make_column_transformer((StandardScaler(), [0]), remainder="passthrough")
    model = ProjectionPursuitRegressor(
        1, detail=True, categorical_features=[1], random_state=0
    )
    pipeline = make_pipeline(columns, model).fit(X, y)
    assert len(model._fitted.encoding.scores.place)
    X[:3, 1] = np.nan, 1, 1e6
    found = run(to_onnx(pipeline, dtype="double"), X=X)["variable"]
    assert_allclose(found[:, 0], pipeline.predict(X), rtol=0, atol=1e-9)
