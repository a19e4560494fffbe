"""Tables as people really hold them."""

import pickle
import tracemalloc
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from problems import fit, simulate

from projection_pursuit import ProjectionPursuitClassifier

EFFECTS = {"amber": 0.0, "blue": 2.0, "green": -1.0, "red": 0.5}


def mixed(n, seed):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "load": rng.normal(size=n),
            "colour": rng.choice(list(EFFECTS), n),
            "new": rng.random(n) < 0.3,
            "count": rng.integers(0, 9, n),
        }
    )
    y = np.sin(2 * frame["load"]) + frame["colour"].map(EFFECTS) + frame["new"]
    return frame, y.to_numpy(float) + 0.05 * rng.normal(size=n)


(FRAME, y), (NEW, Y_NEW) = mixed(400, 0), mixed(500, 1)


@pytest.fixture(scope="module")
def model():
    return fit(FRAME, y)


def test_text_and_flags_are_used_under_their_own_names(model):
    assert model.score(NEW, Y_NEW) > 0.99
    levels = [f"colour={level}" for level in EFFECTS]
    assert list(model.encoded_feature_names_) == ["load", *levels, "new", "count"]
    assert model.feature_importances_.shape == (4,)
    assert model.feature_importances_[3] < 1e-3


def test_the_doubt_about_a_level_is_that_of_its_mean():
    signal = FRAME["colour"].map(EFFECTS) + FRAME["load"]
    noise = np.random.default_rng(5).normal(0, 0.3, 400)
    model = fit(FRAME[["colour", "load"]], signal + noise, r=1)
    std = np.linalg.norm(model._model.main.turns(), axis=1)
    assert_allclose(std, 0.3 / 400**0.5 / signal.std(), rtol=0.5)


def test_importance_is_the_variance_of_an_additive_effect():
    frame = FRAME.assign(colour=FRAME["colour"].where(FRAME.index % 3 > 0))
    effect = frame["colour"].map(EFFECTS).astype(float)
    effect = effect.fillna(effect.mean())
    shares = fit(frame, effect + frame["load"]).feature_importances_
    assert shares[1] / shares[0] == pytest.approx(
        effect.var() / frame["load"].var(), rel=0.01
    )


def test_the_classifier_reads_the_same_tables():
    classifier = ProjectionPursuitClassifier(random_state=0).fit(FRAME, y > 0.7)
    assert classifier.score(NEW, Y_NEW > 0.7) > 0.93


def to_polars(frame):
    return pl.DataFrame({name: column.tolist() for name, column in frame.items()})


@pytest.mark.parametrize(
    "convert",
    [
        lambda f: f.astype({"colour": "category", "count": "uint8"}),
        lambda f: f.astype(
            {"colour": pd.CategoricalDtype([*reversed(EFFECTS), "unused"])}
        ),
        lambda f: f.astype(object),
        lambda f: f.convert_dtypes(),
        lambda f: f.assign(count=f["count"].map(Decimal)),
        lambda f: f.set_axis(np.arange(len(f))[::-1] // 3),
        to_polars,
        lambda f: to_polars(f).cast({"colour": pl.Categorical}),
    ],
)
def test_other_ways_to_hold_a_frame(model, convert):
    expected = model.predict(NEW)
    assert_array_equal(model.predict(convert(NEW)), expected)
    assert_array_equal(fit(convert(FRAME), y).predict(NEW), expected)


@pytest.mark.parametrize(
    "convert",
    [
        np.float32,
        np.int16,
        np.asfortranarray,
        lambda X: X.repeat(2, axis=1)[:, ::2],
        np.ndarray.tolist,
        lambda X: pd.DataFrame(X).astype("Int64"),
        lambda X: pd.DataFrame(X).astype("Float32"),
    ],
)
def test_other_ways_to_hold_an_array(convert):
    X, target, X_new, *_ = simulate(n=200)
    X, X_new = np.round(100 * X), np.round(100 * X_new)
    assert_array_equal(
        fit(convert(X), target).predict(convert(X_new)), fit(X, target).predict(X_new)
    )


def test_large_float32_is_the_same_as_float64():
    X, target, X_new, *_ = simulate(n=30_000)
    single = X.astype(np.float32)
    assert_array_equal(
        fit(single, target).predict(X_new),
        fit(single.astype(float), target).predict(X_new),
    )


def test_the_target_pairs_by_position(model):
    series = pd.Series(y, index=np.arange(400)[::-1])
    assert_array_equal(fit(FRAME, series).predict(NEW), model.predict(NEW))
    assert_array_equal(
        fit(FRAME, series.to_frame()).predict(NEW)[:, 0], model.predict(NEW)
    )


@pytest.mark.parametrize("chosen", [["colour"], [1], [False, True, False, False]])
def test_categories_can_be_named(model, chosen):
    assert_array_equal(
        fit(FRAME, y, categorical_features=chosen).predict(NEW), model.predict(NEW)
    )


def test_categories_in_arrays_and_lists(model):
    for convert in pd.DataFrame.to_numpy, lambda frame: frame.to_numpy().tolist():
        other = fit(convert(FRAME), y, categorical_features=[1])
        assert_array_equal(other.predict(convert(NEW)), model.predict(NEW))
    codes = np.column_stack([FRAME["load"], FRAME["count"] * 10])
    zigzag = fit(codes, FRAME["count"] % 2, categorical_features=[1])
    assert_allclose(zigzag.predict([[0, 30], [0, 40]]), [1, 0], atol=0.01)


def test_binned_columns_are_categories():
    bins = pd.DataFrame({"bin": pd.cut(FRAME["load"], [-9, 0, 1, 9])})
    assert fit(bins, FRAME["load"] > 1).score(bins, FRAME["load"] > 1) > 0.999


def test_an_unseen_category_has_the_average_effect():
    effect = FRAME["colour"].map(EFFECTS)
    model = fit(FRAME[["colour", "load"]], effect + FRAME["load"])
    for unknown in "violet", None:
        row = pd.DataFrame({"colour": [unknown], "load": [0.0]})
        assert model.predict(row)[0] == pytest.approx(effect.mean(), abs=0.01)


def test_rare_levels_are_pooled():
    rare = FRAME.index < 40
    frame = FRAME.assign(
        colour=FRAME["colour"].where(~rare, [f"tint {i}" for i in range(400)])
    )
    model = fit(frame, FRAME["load"] + 3 * rare)
    assert list(model.encoded_feature_names_).count("colour=(rare)") == 1
    assert model.directions_.shape[1] == 8
    assert model.score(frame, FRAME["load"] + 3 * rare) > 0.99


def test_many_levels_of_no_use_cost_little(model):
    rng = np.random.default_rng(0)
    noisy, new = (
        f.assign(batch=[f"b{i}" for i in rng.integers(0, 60, len(f))])
        for f in (FRAME, NEW)
    )
    assert fit(noisy, y).score(new, Y_NEW) > model.score(NEW, Y_NEW) - 0.005


def test_an_id_column_is_ignored_and_not_stored(model):
    tagged, new = (f.assign(id=[f"patient-{i}" for i in f.index]) for f in (FRAME, NEW))
    other = fit(tagged, y)
    assert other.feature_importances_[-1] == 0
    assert other.score(new, Y_NEW) > model.score(NEW, Y_NEW) - 0.005
    assert b"patient-" not in pickle.dumps(other)


@pytest.mark.parametrize("column", ["load", "colour"])
def test_a_gap_can_carry_signal(column):
    gap = FRAME.index % 4 == 0
    frame, target = (
        FRAME.assign(**{column: FRAME[column].mask(gap)}),
        5 * gap + FRAME["count"],
    )
    model = fit(frame, target)
    assert f"{column}=(missing)" in model.encoded_feature_names_
    assert model.score(frame, target) > 0.999
    assert_array_equal(model.predict(frame.convert_dtypes()), model.predict(frame))
    assert_array_equal(model.predict(frame.astype(object)), model.predict(frame))


def test_new_gaps_empty_columns_and_empty_rows(model):
    empty = pd.DataFrame([[None] * 4], columns=FRAME.columns)
    assert abs(model.predict(empty)[0] - y.mean()) < y.std()
    frame = pd.concat([FRAME.astype(object), empty]).assign(blank=np.nan, void=None)
    other = fit(frame, np.append(y, 0))
    assert other.score(NEW.assign(blank=1.0, void=2.0), Y_NEW) > 0.98


@given(
    st.lists(
        st.tuples(
            st.sampled_from([None, "a", "b", "c"]),
            st.sampled_from([np.nan, 0.0, 1.0, -1e6, 3.5]),
        ),
        min_size=1,
        max_size=40,
    )
)
def test_any_small_frame_gives_finite_results_and_stays_as_it_is(rows):
    frame = pd.DataFrame(rows, columns=["level", "number"])
    before = frame.copy()
    model = fit(frame, np.arange(len(frame)) % 3)
    assert np.isfinite(model.predict_interval(frame)).all()
    assert np.isfinite(model.feature_importances_).all()
    pd.testing.assert_frame_equal(frame, before)


def test_a_category_of_weight_zero_was_never_seen(model):
    frame = pd.concat([FRAME, FRAME[:9].assign(colour="black")])
    other = fit(frame, np.append(y, y[:9]), np.arange(409) < 400)
    assert_array_equal(other.predict(NEW), model.predict(NEW))


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        ([f"{i},5" for i in range(400)], "numbers as text"),
        (["3.2", "4"] * 200, "numbers as text"),
        (["n/a", *map(str, range(399))], "numbers as text .'0' beside 'n/a'"),
        (["3.2-", "4"] * 200, "numbers as text"),
        (["\u22123.2", "4"] * 200, "numbers as text"),
        (["1\u00a0200,5", "2\u202f400", "3\u2019100", "4"] * 100, "numbers as text"),
        (["01/03/2024", "02/03/2024"] * 200, "dates as text"),
        (["2024-03-01", "2024-02-30"] * 200, "'2024-02-30'"),
        (["2024-03-01", "2024-03-02T10:00Z"] * 200, "dates beside dates with a time"),
        (["PT5M", "1 days 02:00:00"] * 200, "durations as text"),
        (["1 March 2024", "02-Mar-24", "Mar 3, 2024", "4 MAR 24"] * 100, "dates as"),
        (["9:30", "14:05:59", "2:15 PM", "0:00"] * 100, "times as text"),
        (["n/a", *pd.date_range("2024", periods=399).date], "dates as text.*'n/a'"),
        (["a", 1] * 200, "both text and numbers"),
        ([[1], [2]] * 200, "containers"),
        ([np.inf, 1] * 200, "infinity"),
    ],
)
def test_an_ambiguous_column_is_named(cells, cause):
    with pytest.raises(ValueError, match=f"{cause}.* in column 'odd'. [A-Z]"):
        fit(FRAME.assign(odd=cells), y)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda f: f[f.columns[::-1]], "'count' in place of 'load'"),
        (lambda f: f.rename(columns={"load": "lode"}), "lode"),
        (lambda f: f.drop(columns="new"), "new"),
        (lambda f: f.assign(colour=1), "in column 'colour'"),
        (lambda f: f.assign(load="heavy"), "text in column 'load'"),
        (lambda f: f.assign(load=pd.Timestamp(0)), "dates or times in column 'load'"),
        (lambda f: f[:0], "needs a row"),
    ],
)
def test_a_changed_column_is_named(model, change, cause):
    with pytest.raises(ValueError, match=cause):
        model.predict(change(NEW))


@pytest.mark.parametrize("chosen", ["all", ["size"], [9], [True], [0.5]])
def test_bad_categorical_features(chosen):
    with pytest.raises(ValueError, match=r"^categorical_features"):
        fit(FRAME, y, categorical_features=chosen)


def test_text_in_an_array_is_named():
    with pytest.raises(ValueError, match="text in column 1"):
        fit(FRAME.to_numpy(), y)


def test_a_lazy_frame_is_refused_with_the_remedy():
    with pytest.raises(TypeError, match=r"lazy frame\. Collect it"):
        fit(pl.LazyFrame({"load": y}), y)


@pytest.mark.parametrize("dtype", [float, int])
def test_a_table_past_the_limit_is_refused_before_it_is_copied(dtype):
    X = np.broadcast_to(np.arange(10_001, dtype=dtype), (10_001, 10_001))
    tracemalloc.start()
    with pytest.raises(ValueError, match="10,001 rows and 10,001 encoded columns"):
        fit(X, np.arange(10_001.0))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < X.nbytes / 100
