"""Targets as people really hold them."""

import numpy as np
import pandas as pd
import pytest

from projection_pursuit import ProjectionPursuitClassifier, ProjectionPursuitRegressor

X = np.repeat([[0.0], [1.0]], 20, axis=0)


@pytest.mark.parametrize(
    ("labels", "dtype"),
    [
        ([3, 7], "Int64"),
        ([2**60, 2**60 + 1], "Int64"),
        ([False, True], "boolean"),
        ([False, True], "category"),
    ],
)
def test_pandas_labels_come_back_as_given(labels, dtype):
    y = pd.Series(labels, dtype=dtype).repeat(20)
    predicted = ProjectionPursuitClassifier().fit(X, y).predict([[0], [1]])
    assert repr(predicted.tolist()) == repr(labels)


@pytest.mark.parametrize(
    ("y", "cause"),
    [
        (["a", "b", "a", np.nan] * 10, "none missing"),
        (pd.Series([True, False, True, None] * 10, dtype="boolean"), "missing"),
        (pd.cut(pd.Series(X[:, 0]), 2), r"Interval.*astype\(str\)"),
        (pd.Series([True, False] * 20, dtype=object), r"astype\(bool\)"),
    ],
)
def test_unusable_labels_are_refused(y, cause):
    with pytest.raises(ValueError, match=cause):
        ProjectionPursuitClassifier().fit(X, y)


@pytest.mark.parametrize(
    ("y", "cause"),
    [
        (pd.Series(pd.to_timedelta([np.nan, *range(39)], "D")), "dates or times"),
        (pd.Series(pd.date_range("2024", periods=40)), "dates or times"),
        (["a", "b"] * 20, "use ProjectionPursuitClassifier"),
    ],
)
def test_a_regressor_needs_numbers(y, cause):
    with pytest.raises(ValueError, match=cause):
        ProjectionPursuitRegressor().fit(X, y)
