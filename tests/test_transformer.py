import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from sklearn.ensemble import RandomForestClassifier
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from projection_pursuit import ProjectionPursuitTransformer
from projection_pursuit._explore.indices import INDICES


def table(n=300, p=5, seed=0):
    """Mix clusters, a skewed source and noise. The labels are the clusters."""
    rng = np.random.default_rng(seed)
    y = rng.integers(2, size=n)
    sources = rng.normal(size=(n, p))
    sources[:, 0] += 6 * y
    sources[:, 1] = rng.exponential(size=n)
    return sources @ rng.normal(size=(p, p)) + rng.normal(size=p), y


def fit(X, y=None, **params):
    return ProjectionPursuitTransformer(**{"random_state": 0, **params}).fit(X, y)


@parametrize_with_checks(
    [
        ProjectionPursuitTransformer(index=name)
        for name in ("clusters", "negentropy", "fisher", "kl")
    ]
    + [
        ProjectionPursuitTransformer(index=name, search="joint", n_init=4)
        for name in ("clusters", "fisher")
    ]
)
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("index", INDICES)
def test_directions_are_unit_ordered_signed_and_orthogonal(index):
    X, y = table()
    model = fit(X, y, index=index, n_components=3)
    directions, projections = model.directions_, model.transform(X)
    assert_allclose(projections, stats.zscore(X) @ directions.T, atol=1e-12)
    assert_allclose(np.linalg.norm(directions, axis=1), 1)
    assert_array_equal(directions.max(axis=1), np.abs(directions).max(axis=1))
    assert np.all(np.diff(model.index_values_) <= 0)
    products = (
        directions @ directions.T if index == "fisher" else np.corrcoef(projections.T)
    )
    assert_allclose(products, np.eye(3), atol=1e-8)


def test_index_values_are_those_of_the_projections():
    X, _ = table()
    model = fit(X, index="kurtosis", n_components=4)
    assert_allclose(model.index_values_, stats.kurtosis(model.transform(X)) ** 2)


@pytest.mark.parametrize("index", INDICES)
def test_units_and_row_order_do_not_matter(index):
    X, y = table()
    order = np.random.default_rng(0).permutation(len(X))
    converted = (X + np.array([0, 1e3, -5, 0, 7])) * [1e-150, 1e-3, 1, 1e6, 1e150]
    expected = fit(X, y, index=index).directions_
    got = fit(converted[order], y[order], index=index).directions_
    assert_allclose(got, expected, atol=1e-5)


@given(seed=st.integers(0, 10_000), n_components=st.integers(1, 4))
def test_inverse_transform_is_least_squares(seed, n_components):
    X, _ = table(60, 4, seed)
    model = fit(X, n_components=n_components, n_init=2)
    projections = model.transform(X)
    expected = LinearRegression().fit(projections, X).predict(projections)
    assert_allclose(model.inverse_transform(projections), expected, atol=1e-6)


@pytest.mark.parametrize("index", ["clusters", "entropy", "kl"])
def test_threads_do_not_change_the_result(index):
    X, y = table(5000)
    serial, shared = (fit(X, y, index=index, n_components=1, n_jobs=k) for k in (1, 2))
    assert_array_equal(shared.directions_, serial.directions_)


def test_repeated_rows_count_as_often_as_they_appear():
    X, _ = table()
    X = np.vstack([X, X[:20].repeat(7, axis=0)])
    model = fit(X, index="skewness")
    assert_allclose(model.index_values_, stats.skew(model.transform(X)) ** 2)


@pytest.mark.parametrize("index", ["clusters", "fisher"])
def test_the_callers_data_is_unchanged(index):
    X, y = table()
    given_X, given_y = np.asfortranarray(X), y.copy()
    fit(given_X, given_y, index=index).transform(given_X)
    assert_array_equal(given_X, X)
    assert_array_equal(given_y, y)


def test_names_and_frames():
    X, _ = table(p=3)
    assert list(fit(X).encoded_feature_names_) == ["x0", "x1", "x2"]
    frame = pd.DataFrame(X, columns=list("abc"), index=np.arange(len(X))[::-1])
    model = fit(frame).set_output(transform="pandas")
    views = model.transform(frame)
    assert list(model.encoded_feature_names_) == list("abc")
    assert list(views) == [f"projectionpursuittransformer{k}" for k in range(2)]
    assert views.index.equals(frame.index)
    assert_allclose(views, fit(X).transform(X))
    with pytest.raises(ValueError, match="missing:\n- c"):
        model.transform(frame[["a", "b"]])


def test_progress_bar(capsys):
    fit(table()[0])
    assert capsys.readouterr() == ("", "")
    fit(table()[0], verbose=1)
    assert "2/2" in capsys.readouterr().err


def test_a_climb_cut_short_warns():
    with pytest.warns(ConvergenceWarning, match="max_iter=1 "):
        assert fit(table()[0], max_iter=1).n_iter_ == 1


@pytest.mark.parametrize(
    "estimator",
    [
        LinearRegression(),
        LogisticRegression(),
        RandomForestClassifier(10, random_state=0),
    ],
    ids=["linear", "logistic", "forest"],
)
def test_grid_search_over_a_pipeline(estimator):
    grid = {
        "projectionpursuittransformer__n_components": [1, 2],
        "projectionpursuittransformer__index": ["central_mass", "holes", "fisher"],
    }
    pipeline = make_pipeline(ProjectionPursuitTransformer(random_state=0), estimator)
    search = GridSearchCV(pipeline, grid, cv=2, error_score="raise").fit(*table())
    assert search.best_score_ > 0.85
    assert search.best_estimator_[0].index != "central_mass"


@pytest.mark.parametrize("index", INDICES)
class TestAwkwardTables:
    def test_one_column(self, index):
        X, y = table()
        model = fit(X[:, :1], y, index=index, n_components=1)
        assert_allclose(model.transform(X[:, :1]), stats.zscore(X[:, :1]))

    def test_constant_and_copied_columns(self, index):
        X, y = table()
        padded = np.column_stack([X, np.full(len(X), 0.1), 3 * X[:, 0]])
        model = fit(padded, y, index=index, n_components=1)
        assert model.directions_[0, 5] == 0
        assert model.directions_[0, 6] == pytest.approx(model.directions_[0, 0])
        plain = fit(X, y, index=index, n_components=1).transform(X)
        agreement = np.corrcoef(model.transform(padded).T, plain.T)[0, 1]
        assert abs(agreement) > 0.999

    def test_more_columns_than_rows(self, index):
        X, y = table(30, 200)
        model = fit(X, y, index=index)
        projections = model.transform(X)
        assert np.linalg.matrix_rank(projections) == 2
        back = model.transform(model.inverse_transform(projections))
        assert_allclose(back, projections, atol=1e-8)

    def test_a_class_with_one_row_and_text_labels(self, index):
        X, y = table()
        y[0] = 2
        named = fit(X, np.array(["a", "b", "c"])[y], index=index)
        assert_array_equal(named.directions_, fit(X, y, index=index).directions_)


@pytest.mark.parametrize(
    "index", ["clusters", "negentropy", "kurtosis", "fisher", "kl"]
)
def test_refits_on_the_same_rows_keep_their_place_and_sign(index):
    X, y = table()
    model = fit(X, y, index=index, n_components=3)
    refit = model._refitter(X, y)
    assert_allclose(refit(np.arange(len(X))), model.directions_, atol=1e-4)
    resampled = refit(np.random.default_rng(0).integers(len(X), size=len(X)))
    assert 0.9 < resampled[0] @ model.directions_[0] < 1 - 1e-9


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"n_components": 6}, "n_components=6 is more than the rank of X, which is 5"),
        ({"n_components": 0}, "n_components"),
        ({"n_components": 1.5}, "n_components"),
        ({"n_init": 0}, "n_init"),
        ({"max_iter": 0}, "max_iter"),
        ({"tol": np.nan}, "tol"),
        ({"n_jobs": 0}, "n_jobs"),
        ({"index": "pca"}, "index must be one of 'negentropy'"),
        ({"search": "both"}, "search must be one of 'sequential', 'joint'"),
        (
            {"search": "joint", "index": "skewness"},
            "'skewness'.*no joint form.*'holes'",
        ),
        ({"search": "joint", "index": np.std}, "callable index.*no joint form"),
        ({"categorical_features": [9]}, "categorical_features has 9"),
        ({"index": "fisher"}, "index='fisher' needs class labels"),
        ({"index": "kl"}, "index='kl' needs class labels"),
        ({"index": lambda z: np.nan}, "index callable returned nan"),
        ({"index": lambda z: z}, "index callable must return one number"),
        ({"index": lambda z: None}, "index callable must return one number"),
    ],
)
def test_bad_parameters_are_named(params, message):
    with pytest.raises((ValueError, TypeError), match=message):
        fit(table()[0], **params)


def test_dates_where_fit_had_numbers_are_refused():
    frame = pd.DataFrame(table(p=3)[0], columns=list("abc"))
    model = ProjectionPursuitTransformer(n_init=1).fit(frame)
    with pytest.raises(ValueError, match="dates or times in column 'b'"):
        model.transform(frame.assign(b=pd.Timestamp(0)))


@pytest.mark.parametrize(
    ("cell", "cause"),
    [
        (np.inf, "infinity"),
        ("1,5", r"numbers as text \('1,5'\)"),
    ],
)
def test_a_bad_column_is_named(cell, cause):
    frame = pd.DataFrame(table(p=3)[0], columns=list("abc")).assign(b=cell)
    with pytest.raises(ValueError, match=f"{cause} in column 'b'"):
        fit(frame)


@pytest.mark.parametrize(
    ("y", "message"),
    [
        (np.zeros(300), "one class"),
        (np.linspace(0, 1, 300), "continuous"),
        (["a", "b", None] * 100, "none missing"),
        (np.arange(7), "inconsistent numbers"),
    ],
)
def test_bad_labels_are_named(y, message):
    with pytest.raises(ValueError, match=message):
        fit(table()[0], y, index="fisher")


def test_inverse_transform_checks_its_width():
    X, _ = table()
    with pytest.raises(ValueError, match=r"5 columns.*n_components=2"):
        fit(X).inverse_transform(X)


def test_a_failed_fit_leaves_no_stale_model():
    X, _ = table()
    model = fit(X)
    with pytest.raises(ValueError, match="rank of X, which is 0"):
        model.fit(np.ones((20, 3)))
    with pytest.raises(NotFittedError):
        model.transform(X)
