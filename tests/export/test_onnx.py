import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from export.cases import CASES, as_matrix, case, outputs, table
from export.onnx_running import onnx, run
from numpy.testing import assert_allclose, assert_array_equal
from problems import fit, simulate
from sklearn.base import is_classifier
from sklearn.compose import make_column_transformer
from sklearn.ensemble import VotingRegressor
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OrdinalEncoder, StandardScaler

from projection_pursuit import (
    ProjectionPursuitClassifier,
    ProjectionPursuitRegressor,
    ProjectionPursuitTransformer,
)
from projection_pursuit.export import register_onnx_converters, to_onnx

DTYPES = {"float": (np.float32, 1e-4), "double": (np.float64, 1e-10)}


def ours(kind=ProjectionPursuitRegressor, **params):
    return kind(2, random_state=0, **params)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("name", CASES)
def test_onnx_predicts_as_python_does(name, dtype):
    (model, X, spread), (kind, tolerance) = case(name), DTYPES[dtype]
    proto = to_onnx(model, dtype=dtype)
    metadata = {entry.key: json.loads(entry.value) for entry in proto.metadata_props}
    assert metadata["feature_names"] == list(X)
    assert {node.domain for node in proto.graph.node} == {""}
    found = run(proto, X=as_matrix(X, metadata["categories"]).astype(kind))
    if is_classifier(model):
        assert list(found) == ["label", "probabilities"]
        assert repr(found.pop("label").tolist()) == repr(model.predict(X).tolist())
    else:
        assert list(found) == ["variable"]
    (values,), expected = found.values(), outputs(model, X)
    assert (values.shape, values.dtype) == (expected.shape, kind)
    assert np.abs((values - expected) / spread).max() < tolerance


@pytest.mark.parametrize("n_rows", [0, 1, 5000])
def test_any_number_of_rows_of_any_numbers_gives_finite_predictions(n_rows):
    cells = np.float32([0, 1, -1, np.nan, np.inf, -np.inf, 3e38])
    X = np.random.default_rng(0).choice(cells, (n_rows, 9))
    found = run(to_onnx(case("stored regressor").model), X=X)["variable"]
    assert found.shape == (n_rows, 1) and np.isfinite(found).all()


def test_a_model_of_constant_columns_gives_a_row_for_each_row():
    proto = to_onnx(fit(np.ones((10, 2)), np.arange(10.0)))
    assert_allclose(run(proto, X=np.ones((3, 2), np.float32))["variable"], [[4.5]] * 3)


def test_no_tensor_is_as_wide_as_the_categories():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"kind": pd.Categorical(rng.integers(60, size=600))})
    model = fit(X, rng.normal(size=60)[X["kind"].astype(int)], r=2)
    inferred = onnx.shape_inference.infer_shapes(to_onnx(model)).graph.value_info
    shapes = [value.type.tensor_type.shape.dim for value in inferred]
    assert max(np.prod([d.dim_value for d in shape[1:]]) for shape in shapes) == 2


@pytest.mark.parametrize("dtype", DTYPES)
def test_a_pipeline_of_scalers_needs_no_skl2onnx(dtype, monkeypatch):
    monkeypatch.setitem(sys.modules, "projection_pursuit.export.onnx.converters", None)
    (X, y, X_new, *_), (kind, tolerance) = simulate(n=200, p=3), DTYPES[dtype]
    pipeline = make_pipeline(StandardScaler(), ours()).fit(3 * X + 1, y)
    found = run(to_onnx(pipeline, dtype=dtype), X=X_new.astype(kind))
    assert_allclose(found["variable"][:, 0], pipeline.predict(X_new), atol=tolerance)


@pytest.mark.skl2onnx
@pytest.mark.parametrize("dtype", DTYPES)
def test_a_pipeline_of_our_estimators_converts(dtype):
    (X, y, X_new, *_), (kind, tolerance) = simulate(n=200, p=3), DTYPES[dtype]
    views = ours(ProjectionPursuitTransformer, n_init=2)
    pipeline = make_pipeline(StandardScaler(), views, ours()).fit(X, y)
    found = run(to_onnx(pipeline, dtype=dtype), X=X_new.astype(kind))
    assert_allclose(found["variable"][:, 0], pipeline.predict(X_new), atol=tolerance)


@pytest.mark.skl2onnx
@pytest.mark.parametrize("labels", [["no", "yes"], [False, True], [3, 7, 8]], ids=str)
def test_a_classifier_in_a_pipeline_has_the_outputs_of_skl2onnx(labels, skl2onnx):
    X, y, X_new, *_ = simulate(n=200, p=3)
    y = np.array(labels)[np.digitize(y, [0, 1][: len(labels) - 1])]
    pipeline = make_pipeline(StandardScaler(), ours(ProjectionPursuitClassifier)).fit(
        X, y
    )
    X_new = X_new[:100].astype(np.float32)
    predicted, probabilities = pipeline.predict(X_new), pipeline.predict_proba(X_new)
    found = run(to_onnx(pipeline), X=X_new)
    assert_array_equal(found["label"], predicted)
    assert_allclose(found["probabilities"], probabilities, atol=1e-4)
    register_onnx_converters()
    found = run(skl2onnx.to_onnx(pipeline, X_new), X=X_new)
    assert_array_equal(found["output_label"], predicted)
    rows = [[row[label] for label in labels] for row in found["output_probability"]]
    assert_allclose(rows, probabilities, atol=1e-4)


@pytest.mark.skl2onnx
def test_a_pipeline_passes_categories_by_value(skl2onnx):
    X, y = table()
    X = X[["a", "b", "site", "grade"]].astype({"site": object, "grade": np.float32})
    X = X.astype({"a": np.float32, "b": np.float32}).fillna({"site": "none"})
    columns = make_column_transformer(
        (OrdinalEncoder(), ["site"]), remainder="passthrough"
    )
    pipeline = make_pipeline(columns, ours(categorical_features=[0, 3])).fit(X, y)
    X.loc[:4, "grade"] = np.float32([0, 1, 8, 99, np.nan])
    register_onnx_converters()
    inputs = {name: np.array(X[name])[:, None] for name in X}
    found = run(skl2onnx.to_onnx(pipeline, X), **inputs)
    assert_allclose(found["variable"][:, 0], pipeline.predict(X), atol=1e-4)


@pytest.mark.skl2onnx
def test_two_of_our_estimators_share_a_graph(skl2onnx):
    X, y, *_ = simulate(n=100, p=3)
    model = VotingRegressor([("a", ours()), ("b", ours(degree=2))]).fit(X, y)
    register_onnx_converters()
    X = X.astype(np.float32)
    found = run(skl2onnx.to_onnx(model, X, target_opset=15), X=X)
    assert_allclose(found["variable"][:, 0], model.predict(X), atol=1e-4)


@pytest.mark.skl2onnx
def test_what_a_pipeline_cannot_do_is_refused():
    X, y, *_ = simulate(n=100, p=2)
    with pytest.raises(ValueError, match="only as the last step"):
        to_onnx(make_pipeline(ours(), Ridge()).fit(X, y))
    with pytest.raises(ValueError, match="'site' has categories of text"):
        to_onnx(make_pipeline(case("stored regressor").model))
    X[:, 0] = 1e9 + (y > 0)
    with pytest.raises(ValueError, match="float32 cannot tell apart"):
        to_onnx(make_pipeline(ours(categorical_features=[0])).fit(X, y))
    for unfitted in ours(), make_pipeline(ours()):
        with pytest.raises(NotFittedError):
            to_onnx(unfitted)


def test_the_package_imports_without_onnx_and_names_the_extra():
    script = """if True:
        import sys
        sys.modules["onnx"] = sys.modules["skl2onnx"] = None
        import projection_pursuit
        print("imported")
        projection_pursuit.export.register_onnx_converters()
    """
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True
    )
    assert done.stdout.strip() == "imported"
    assert "sklearn-projection-pursuit[onnx]" in done.stderr
