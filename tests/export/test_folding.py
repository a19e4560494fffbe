import numpy as np
import onnxruntime
import pandas as pd
import pytest
from export.compiling import apply, needs_compilers
from numpy.testing import assert_allclose
from sklearn.compose import TransformedTargetRegressor
from sklearn.decomposition import PCA
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import (
    MaxAbsScaler,
    MinMaxScaler,
    RobustScaler,
    StandardScaler,
)

from projection_pursuit import ProjectionPursuitClassifier, ProjectionPursuitRegressor
from projection_pursuit.export import from_json, to_c, to_json, to_onnx, to_rule
from projection_pursuit.inspection import novelty

Z = np.random.default_rng(0).normal(size=(300, 3))
X = pd.DataFrame({"a": 50 + 3 * Z[:, 0], "skewed": np.exp(Z[:, 1]), "gappy": Z[:, 2]})
X.loc[::9, "gappy"] = np.nan
y = 5 + np.tanh(Z.sum(axis=1))
NEW = X * [1.1, 3, 9]


def ours():
    return ProjectionPursuitRegressor(1, random_state=0)


@pytest.mark.parametrize(
    "scalers",
    [
        ["passthrough"],
        [StandardScaler(with_mean=False), MinMaxScaler((-1, 3))],
        [RobustScaler(with_scaling=False), MaxAbsScaler(), StandardScaler()],
    ],
)
def test_a_search_over_scalers_is_stored_as_one_model_of_the_raw_columns(scalers):
    search = GridSearchCV(make_pipeline(*scalers, ours()), {}, cv=2).fit(X, y)
    before, stored = search.predict(NEW), from_json(to_json(search))
    assert list(stored.feature_names_in_) == list(X)
    assert_allclose(stored.predict(NEW), before, rtol=1e-10)
    assert_allclose(novelty(stored, NEW), novelty(search, NEW), rtol=1e-9)
    assert np.array_equal(search.predict(NEW), before)


@needs_compilers
@pytest.mark.parametrize(
    "target",
    [{}, {"transformer": MinMaxScaler()}, {"func": np.log, "inverse_func": np.exp}],
)
def test_c_and_onnx_undo_a_transformed_target(target, tmp_path):
    pipeline = make_pipeline(StandardScaler(), ours().set_params(detail=True))
    model = TransformedTargetRegressor(pipeline, **target).fit(X, y)
    rows, expected = NEW.to_numpy(), model.predict(NEW)
    assert_allclose(apply(tmp_path, to_c(model), rows, "double")[:, 0], expected)
    graph = to_onnx(model, dtype="double").SerializeToString()
    assert_allclose(
        onnxruntime.InferenceSession(graph).run(None, {"X": rows})[0][:, 0], expected
    )


def test_a_rule_reads_the_raw_columns_of_a_pipeline():
    model = make_pipeline(
        StandardScaler(), ProjectionPursuitClassifier(1, random_state=0)
    )
    rule = to_rule(model.fit(X, X["a"] > 52), X, max_features=1)
    assert (rule.features, rule.low) == (["a"], pytest.approx(52, abs=0.2))


@pytest.mark.parametrize(
    ("export", "model", "message"),
    [
        (to_c, make_pipeline(PCA(), ours()), "compute the PCA"),
        (
            to_c,
            make_pipeline(MinMaxScaler(clip=True), ours()),
            "compute the MinMaxScaler",
        ),
        (to_c, make_pipeline(ours(), Ridge()), "got Ridge"),
        (
            to_c,
            TransformedTargetRegressor(ours(), func=np.sqrt, inverse_func=np.square),
            "compute the FunctionTransformer",
        ),
        (to_json, TransformedTargetRegressor(ours()), "the TransformedTargetRegressor"),
    ],
)
def test_other_steps_are_refused_by_name(export, model, message):
    with pytest.raises(TypeError, match=message):
        export(model.fit(Z, y))
