import numpy as np
import pytest
from fitted_models import searched
from numpy.testing import assert_array_equal
from sklearn.feature_selection import SelectKBest, f_regression
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from projection_pursuit import ProjectionPursuitRegressor, ProjectionPursuitTransformer
from projection_pursuit._wrappers import unwrap

X = np.random.default_rng(0).normal(size=(200, 4))
y = X[:, 1] + X[:, 3]


def test_names_and_rows_follow_nested_steps_up_to_our_estimator():
    views = ProjectionPursuitTransformer(random_state=0)
    head = make_pipeline("passthrough", SelectKBest(f_regression, k=2))
    inner = unwrap(make_pipeline(head, views, LinearRegression()).fit(X, y))
    assert inner.estimator is views
    assert_array_equal(inner.prepare(X), X[:, [1, 3]])
    assert inner.encoded_names() == ["x1", "x3"]
    assert inner.encoded_names(["a", "b", "c", "d"]) == ["b", "d"]


def test_names_do_not_survive_a_step_that_cannot_trace_them():
    search, frame, target = searched()
    pipeline = make_pipeline(
        search.best_estimator_[0],
        FunctionTransformer(np.fliplr),
        ProjectionPursuitRegressor(1),
    )
    inner = unwrap(pipeline.fit(frame, target))
    assert inner.encoded_names() == ["x0", "x1", "x2", "x3"]
    with pytest.raises(ValueError, match="traced through FunctionTransformer"):
        inner.encoded_names(list(frame))


def test_names_that_reach_our_estimator_in_a_frame_are_kept():
    pipeline = make_pipeline(
        StandardScaler().set_output(transform="pandas"),
        FunctionTransformer(lambda frame: frame[["x3", "x1"]]),
        ProjectionPursuitRegressor(1),
    )
    assert unwrap(pipeline.fit(X, y)).encoded_names() == ["x3", "x1"]
