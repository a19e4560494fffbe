import numpy as np
import pytest
from fitted_models import bare, classes, plant, searched, two_terms
from numpy.testing import assert_allclose, assert_array_equal
from problems import fit, simulate
from sklearn.compose import TransformedTargetRegressor
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LinearRegression

from projection_pursuit import (
    ProjectionPursuitClassifier,
    ProjectionPursuitRegressor,
    ProjectionPursuitTransformer,
)
from projection_pursuit.inspection import bootstrap_directions


def bootstrap(model, X, y=None, **options):
    options = {"n_resamples": 40, "random_state": 0, **options}
    return bootstrap_directions(model, X, y, **options)


def test_intervals_cover_planted_weights_at_about_their_level():
    covered = []
    for seed in range(12):
        X, y, *_, planted = simulate(n=400, noise=0.3, seed=seed)
        model = fit(X, y, r=2)
        planted = planted * X.std(axis=0)
        planted /= np.linalg.norm(planted, axis=1, keepdims=True)
        truth = planted[np.abs(model.directions_ @ planted.T).argmax(axis=1)]
        truth *= np.sign(np.vecdot(truth, model.directions_))[:, None]
        found = bootstrap(model, X, y, alpha=0.2)
        covered.append((found.low <= truth) & (truth <= found.high))
    assert 0.7 < np.mean(covered) < 0.9  # 0.8, give or take three standard errors.


@pytest.mark.parametrize("n", [500, 30_000])
@pytest.mark.parametrize("opt_level", ["low", "medium", "high"])
def test_the_spread_of_a_linear_fit_is_that_of_least_squares(n, opt_level):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n, 6))
    y = 2 * X[:, :2].sum(axis=1) + rng.normal(size=n)
    found = bootstrap(fit(X, y, r=1, opt_level=opt_level), X, y, n_resamples=100)
    spread = found.samples[:, 0, 2:].std(axis=0).mean()
    assert spread == pytest.approx(1 / np.sqrt(8 * n), rel=0.25)
    assert_allclose(np.linalg.norm(found.samples, axis=2), 1)


def test_flipped_and_swapped_refits_are_aligned():
    model, X, y, _ = two_terms()
    scrambling = bare(model)

    def refitter(X, y):
        refit = model._refitter(X, y)

        def scrambled(rows):
            rng = np.random.default_rng(rows[:5])
            return rng.permutation(refit(rows)) * rng.choice([-1, 1], size=(2, 1))

        return scrambled

    scrambling._refitter = refitter
    found = bootstrap(scrambling, X, y)
    assert_array_equal(found.samples, bootstrap(model, X, y).samples)
    clear = np.abs(model.directions_) > 0.2
    assert np.all((found.low * found.high)[clear] > 0)
    assert np.all(found.stability > 0.99)


def clusters():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(400, 4)), rng.integers(2, size=400)
    X[:, 0] += 6 * y
    return X, y


@pytest.mark.parametrize(
    "model",
    [
        ProjectionPursuitRegressor(1),
        ProjectionPursuitRegressor(1, loss="huber"),
        ProjectionPursuitRegressor(1, loss="quantile", quantile=0.6),
        ProjectionPursuitRegressor(1, loss="poisson"),
        ProjectionPursuitClassifier(1),
        ProjectionPursuitTransformer(1),
        ProjectionPursuitTransformer(1, "fisher"),
    ],
    ids=repr,
)
def test_every_estimator_gives_one_result_on_any_threads(model):
    X, y = clusters()
    if isinstance(model, ProjectionPursuitRegressor):
        y = np.random.default_rng(0).poisson(1 + 5 * y)
    X.flags.writeable = y.flags.writeable = False
    before = model.set_params(random_state=0).fit(X, y).directions_.copy()
    found = bootstrap(model, X, y)
    assert found.low.shape == found.high.shape == (1, 4)
    assert found.low[0, 0] > 0.7
    assert np.all(found.low < found.high)
    assert_array_equal(bootstrap(model, X, y, n_jobs=3).samples, found.samples)
    assert not np.allclose(bootstrap(model, X, y, random_state=1).low, found.low)
    assert_array_equal(model.directions_, before)


def test_a_view_of_noise_is_less_stable_than_one_of_clusters():
    X, _ = clusters()
    found = bootstrap(ProjectionPursuitTransformer(random_state=0).fit(X), X)
    assert found.stability[0] > 0.99
    assert found.stability[1] < 0.97


def test_flat_terms_could_point_anywhere():
    X, _ = clusters()
    for y, n_flat in (X[:, 0], 2), (np.ones(len(X)), 3):
        found = bootstrap(fit(X, y, r=3), X, y)
        assert_array_equal(found.stability[-n_flat:], 0)
        assert_array_equal(found.low[-n_flat:], -1)
        assert_array_equal(found.high[-n_flat:], 1)


def test_many_outputs_and_more_columns_than_rows():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(60, 100))
    Y = np.outer(X[:, 7], [1, -100]) + [0.1, 10] * rng.normal(size=(60, 2))
    found = bootstrap(fit(X, Y, r=1), X, Y)
    assert found.low[0].argmax() == 7
    assert found.low[0, 7] > 0.5


def test_rows_of_weight_0_have_no_say():
    _, X, y = classes("a", "b", "c")
    model = ProjectionPursuitClassifier(1, class_weight={"b": 0}, random_state=0).fit(
        X, y
    )
    moved = np.where((y == "b")[:, None], -X, X)
    assert_array_equal(bootstrap(model, moved, y).low, bootstrap(model, X, y).low)


def test_resamples_may_lack_a_class_or_every_row_that_counts():
    X, y = clusters()
    y[0] = 2
    for model in (
        ProjectionPursuitClassifier(1, random_state=0),
        ProjectionPursuitTransformer(1, "fisher", random_state=0),
        ProjectionPursuitTransformer(1, "kl", random_state=0),
    ):
        assert bootstrap(model.fit(X, y), X, y).low[0, 0] > 0.5
    model = ProjectionPursuitClassifier(1, class_weight={2: 0}, random_state=0)
    refit = model.fit(X, y)._refitter(X, y)
    assert_array_equal(refit(np.zeros(len(X), dtype=int)), model.directions_)


def test_a_stored_model_gives_the_same_intervals():
    X, y = plant()
    X.loc[::9, "idle"] = np.nan
    for model, *data in (fit(X, y), X, y), classes("a", "b", "c"):
        found = bootstrap(bare(model), *data)
        assert_array_equal(found.samples, bootstrap(model, *data).samples)
        assert found.feature_names == list(model.encoded_feature_names_)


def test_rows_pass_through_the_pipeline_of_a_search():
    search, X, y = searched()
    pipeline, found = search.best_estimator_, bootstrap(search, X, y)
    assert_array_equal(
        found.low, bootstrap(pipeline[1], pipeline[0].transform(X), y).low
    )
    assert found.feature_names == ["load", "idle", "site_north", "site_west"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"alpha": 1}, "alpha"),
        ({"n_resamples": 38}, "at least 39 to reach the tails of alpha=0.05"),
        ({"n_jobs": 0}, "n_jobs"),
        ({"y": None}, "requires y"),
        ({"y": np.ones(7)}, "inconsistent numbers"),
        ({"y": np.ones((500, 2))}, "2 outputs"),
        ({"X": np.ones((500, 2))}, "2 features"),
    ],
)
def test_bad_arguments_are_named(options, message):
    model, X, y, _ = two_terms()
    with pytest.raises(ValueError, match=message):
        bootstrap(model, **{"X": X, "y": y, **options})


def test_only_fitted_estimators_of_ours_are_taken():
    X, y = clusters()
    with pytest.raises(NotFittedError):
        bootstrap(ProjectionPursuitRegressor(), X, y)
    with pytest.raises(TypeError, match="got LinearRegression"):
        bootstrap(LinearRegression().fit(X, y), X, y)


def test_rows_count_by_their_sample_weight():
    model, X, y, _ = two_terms()
    weights = np.arange(len(y)) % 2
    found = bootstrap(model, X, np.where(weights, y, 99), sample_weight=weights)
    assert_array_equal(found.low, bootstrap(model, X, y, sample_weight=weights).low)
    assert np.all(found.stability > 0.99)


@pytest.mark.parametrize("copies", [9, 49])
def test_whole_groups_are_resampled(copies):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, 6))
    y = 2 * X[:, :2].sum(axis=1) + rng.normal(size=300)
    model, groups = fit(X, y, r=1), np.arange(300).repeat(copies)
    found = bootstrap(model, X[groups], y[groups], groups=groups)
    spread = found.samples[:, 0, 2:].std(axis=0).mean()
    assert spread == pytest.approx(1 / np.sqrt(8 * 300), rel=0.25)


def test_a_transformed_target_is_resampled_as_the_model_saw_it():
    inner, X, y, _ = two_terms()
    model = TransformedTargetRegressor(inner, func=np.cbrt, inverse_func=lambda y: y**3)
    found = bootstrap(model.fit(X, y**3), X, y**3)
    assert_allclose(found.low, bootstrap(model.regressor_, X, y).low, atol=1e-6)
