import numpy as np
import pandas as pd
import pytest
from fitted_models import two_terms
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from sklearn.exceptions import NotFittedError
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from projection_pursuit import ProjectionPursuitTransformer
from projection_pursuit.inspection import view_significance


def views(**params):
    return ProjectionPursuitTransformer(n_init=4, tol=1e-3, random_state=0, **params)


def significance(model, X, y=None, **params):
    params = {"n_permutations": 19, "random_state": 0, **params}
    return view_significance(model.fit(X, y), X, y, **params)


def clusters(seed=0, n=200):
    rng = np.random.default_rng(seed)
    y = rng.integers(2, size=n)
    sources = rng.normal(size=(n, 6))
    sources[:, 0] = 2 * y + 0.3 * sources[:, 0]
    turn = np.linalg.qr(np.column_stack([np.ones(6), rng.normal(size=(6, 5))]))[0]
    return sources @ turn.T, y


@pytest.mark.parametrize("index", ["clusters", "skewness"])
def test_pvalues_are_uniform_on_independent_skewed_columns(index):
    pvalues = np.array(
        [
            significance(
                views(index=index),
                np.random.default_rng(seed).lognormal(size=(60, 3)),
                n_permutations=9,
                random_state=seed,
            ).pvalues
            for seed in range(60)
        ]
    )
    for column in pvalues.T:
        counts = np.bincount((np.rint(10 * column).astype(int) - 1) // 2, minlength=5)
        assert stats.chisquare(counts).pvalue > 0.005


def test_clusters_are_significant_and_the_noise_after_them_is_not():
    results = [significance(views(), clusters(seed)[0]) for seed in range(10)]
    pvalues = np.array([result.pvalues for result in results])
    assert_array_equal(pvalues[:, 0], 0.05)
    assert np.sum(pvalues[:, 1] <= 0.05) <= 1


def test_only_labels_are_shuffled_for_an_index_that_reads_them():
    X, y = clusters()
    assert significance(views(index="fisher"), X, y).pvalues[0] == 0.05
    unrelated = np.arange(len(y)) % 2
    assert significance(views(index="fisher"), X, unrelated).pvalues[0] > 0.05


def test_a_joint_view_has_one_pvalue():
    result = significance(views(index="holes", search="joint"), clusters()[0])
    assert_array_equal(result.pvalues, [0.05, 0.05])


def test_a_single_column_cannot_be_significant():
    X = clusters()[1][:, None] + 0.1 * clusters()[0][:, :1]
    assert significance(views(n_components=1), X).pvalues == 1


def test_a_raw_frame_is_scored_as_in_the_fit_and_left_unchanged():
    X, y = clusters()
    X[0, 0], X[1:9, 1] = -999, np.nan
    frame = pd.DataFrame(X).add_prefix("x").assign(kind=np.where(y, "a", "b"))
    model, before = views(n_components=3), frame.copy()
    result = significance(model, frame)
    assert_allclose(result.index_values, model.index_values_)
    assert result.null_values.shape == (19, 3)
    assert frame.equals(before)


def test_threads_row_order_and_pipelines_do_not_change_the_result():
    X, _ = clusters()
    expected = significance(views(), X).null_values
    assert_array_equal(significance(views(), X[::-1], n_jobs=2).null_values, expected)
    pipeline = make_pipeline(StandardScaler(), views())
    assert_allclose(significance(pipeline, X).null_values, expected, atol=1e-4)


def test_bad_arguments_are_named():
    X, y = clusters()
    with pytest.raises(TypeError, match="needs a ProjectionPursuitTransformer"):
        view_significance(two_terms()[0], X)
    with pytest.raises(NotFittedError):
        view_significance(views(), X)
    with pytest.raises(ValueError, match="n_permutations"):
        significance(views(), X, n_permutations=0)
    with pytest.raises(ValueError, match="needs class labels"):
        view_significance(views(index="kl").fit(X, y), X)
