"""A level is the same however it is held, and a label is not taken for a number."""

import json
from datetime import date, timedelta
from decimal import Decimal
from itertools import permutations

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from problems import fit

from projection_pursuit import ProjectionPursuitTransformer
from projection_pursuit.export import from_json, to_json

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

CODES = np.arange(60) % 3
y = np.array([0.0, 3.0, 1.0])[CODES]
BIG = 2**53 + 1


def column(levels, dtype=None):
    return pd.DataFrame({"c": pd.Series(levels, dtype=dtype).iloc[CODES]})


def bins(edges, dtype=None):
    return column(pd.IntervalIndex.from_breaks(np.array(edges, dtype)), "category")


THIRDS, STAMPS = [0.1, 1 / 3, 7.7], [20240101, 20240203, 20240307]
DAYS = [date(2024, 1, day) for day in (1, 2, 3)]
SPANS = [timedelta(hours=hours) for hours in (-2, 5, 30)]
SAME = {
    "fractions": [
        column(THIRDS),
        column(THIRDS, "float32"),
        column(THIRDS, "float32").astype(float),
        column(THIRDS, "float32").astype("category"),
        column(THIRDS, "float32[pyarrow]"),
        pl.from_pandas(column(THIRDS, "float32")),
    ],
    "whole numbers": [column(STAMPS, t) for t in ("int64", "float64", "float32")],
    "large integers": [
        column([BIG, BIG + 1, BIG + 2], "int64"),
        column([BIG, BIG + 1, BIG + 2], "uint64[pyarrow]"),
        column([Decimal(BIG + i) for i in range(3)]),
        pa.table(column([BIG, BIG + 1, BIG + 2]).to_dict("list")),
    ],
    "rounded integers": [column([BIG, 3 * BIG, 5 * BIG], t) for t in ("int64", float)],
    "intervals": [
        bins([0, 18, 40, 65]),
        bins([0, 18, 40, 65], float),
        column(["(0, 18]", "(18, 40]", "(40, 65]"]),
    ],
    "fine intervals": [bins([-np.inf, 0.1, 0.7, 2], t) for t in (float, "float32")],
    "dates": [column(DAYS), column(DAYS, "M8[s]"), column(DAYS, "M8[ns]")],
    "instants": [
        column(pd.to_datetime(DAYS, utc=True).tz_convert(zone))
        for zone in ("UTC", "Asia/Tokyo")
    ],
    "durations": [column(SPANS, "m8[ns]"), pl.DataFrame({"c": SPANS * 20})],
}


@pytest.mark.parametrize("kind", SAME)
def test_every_way_to_hold_a_level_matches_every_other(kind):
    for first, second in permutations(SAME[kind], 2):
        model = fit(first, y, categorical_features=[0])
        assert_allclose(model.predict(second), y, atol=0.01)


@pytest.mark.parametrize("dtype", [np.float32, np.float16])
def test_levels_in_a_narrower_array(dtype):
    X = column(THIRDS).to_numpy()
    assert fit(X, y, categorical_features=[0]).score(X.astype(dtype), y) > 0.999


@pytest.mark.parametrize(
    "stored", [["(0, 18]", "(18, 40]"], ["(0.0, 18.0]", "(18.0, 40.0]"]]
)
def test_stored_intervals_match_with_and_without_a_missing_value(stored):
    text = to_json(fit(pd.DataFrame({"c": stored * 30}), [0.0, 1.0] * 30))
    assert json.dumps(stored[0]) in text
    for ages in [5, 30], [5, 30, np.nan]:
        binned = pd.DataFrame({"c": pd.cut(ages, [0, 18, 40])})
        assert_allclose(from_json(text).predict(binned)[:2], [0, 1], atol=0.01)


def test_two_spellings_in_training_are_one_level():
    both = pd.concat([bins([0, 1, 2, 3], t).astype(str) for t in (int, float)])
    assert len(fit(both, np.tile(y, 2)).encoded_feature_names_) == 3


@pytest.mark.parametrize(
    ("levels", "near"),
    [
        ([2**24 + 1, 5, 6], float(2**24)),
        ([2**24, 5, 6], 2**24 + 1),
        ([BIG, 5, 6], BIG - 1),
        ([0.1, 0.2, 0.3], 0.1 + 1e-10),
        (["(0, 1]", "(1, 2]", "(2, 3]"], "[0, 1)"),
        (["(a, b]", "(a, c]", "2024-99-99"], "(a, d]"),
        (["2024-01-01 00:00:00.000000001", "b", "c"], "2024-01-01"),
    ],
)
def test_a_level_that_is_only_near_is_unseen(levels, near):
    model = fit(column(levels), y, categorical_features=[0])
    unseen, missing = (model.predict(pd.DataFrame({"c": [c]})) for c in (near, None))
    assert unseen == missing
    assert missing not in model.predict(column(levels))


@pytest.mark.parametrize(("start", "dtype"), [(BIG - 1, float), (2**24, "float32")])
def test_floats_that_merge_two_levels_are_refused(start, dtype):
    frame = column([start, start + 1, 5])
    model = fit(frame, y, categorical_features=[0])
    with pytest.raises(ValueError, match=f"column 'c'.* tell {start} from {start + 1}"):
        model.predict(frame.astype(dtype))


def test_large_integers_as_numbers():
    cells = [None, *(BIG * (1 + CODES[1:])).tolist()]
    frames = [
        pd.DataFrame({"c": pd.array(cells, t)}) for t in ("Int64", "int64[pyarrow]")
    ]
    frames += [pa.table({"c": cells}), pl.DataFrame({"c": cells})]
    plain = pd.DataFrame({"c": np.array(cells, dtype=float)})
    for frame in frames:
        assert_array_equal(fit(frame, y).predict(frame), fit(plain, y).predict(plain))


def test_a_column_of_unseen_levels_warns_if_it_has_many_rows():
    model, shouted = fit(column(["a", "b", "c"]), y), column(["A", "B", None])
    with pytest.warns(UserWarning, match="column 'c'.* has 'A', .* such as 'a'"):
        model.predict(shouted)
    for quiet in shouted[:6], column(["A", "B", "c"]), column([None] * 3):
        assert np.isfinite(model.predict(quiet)).all()


@pytest.mark.parametrize(
    "dtype", [float, object, "string", "category", "Int64", "M8[s]"]
)
def test_a_column_that_was_empty_is_ignored_whatever_it_holds(dtype):
    frame = pd.DataFrame({"x": y, "c": pd.Series([None] * 60, dtype=dtype)})
    model = fit(frame, y)
    expected = model.predict(frame)
    assert_allclose(expected, y, atol=0.01)
    for cells in "late", 4.5, np.inf, pd.Timestamp(0), [[1]] * 60, ["a", 1] * 30:
        for own in model, from_json(to_json(model)):
            assert_array_equal(own.predict(frame.assign(c=cells)), expected)


def test_empty_columns_of_arrays_polars_and_weighted_rows():
    X = np.column_stack([y, np.full(60, np.nan)])
    assert fit(X, y).score([[cell, "late"] for cell in y], y) > 0.999
    frame = pl.DataFrame({"x": y, "c": [None] * 60})
    later = frame.with_columns(c=pl.lit("late"))
    assert fit(frame, y).score(later, y) > 0.999
    unweighed = pd.DataFrame({"x": y, "c": [1.0] + [np.nan] * 59})
    assert fit(unweighed, y, np.arange(60) > 0).score(later, y) > 0.999


@pytest.mark.parametrize(
    "labels",
    [
        ["4.1.310.2", "4.1.311.0", "5.0.2.17"],
        ["4.1.310", "4.2.100", "4.2.101"],
        ["1.0.0", "1.2.3", "2.0.10"],
        ["10.0.0.1", "10.0.0.2", "172.16.4.20"],
        ["1,2,3", "2,4,6", "1 2"],
        ["45-67-89", "45-67-90", "99-00-11"],
    ],
)
def test_labels_of_digits_are_no_numbers(labels):
    assert fit(column(labels), y).score(column(labels), y) > 0.999


@pytest.mark.parametrize(
    "text",
    ["1.234.567,5", "1,234,567.5", "12,34,567", "$ 1 200", "(3.)", ".5", "1e-3", "7%"],
)
def test_numbers_in_any_style_are_still_refused(text):
    with pytest.raises(ValueError, match="numbers as text"):
        fit(column([text] * 3), y)


@pytest.mark.parametrize("convert", [pl.from_pandas, pa.table])
def test_the_names_of_any_frame_are_checked(convert):
    frame = pd.DataFrame(
        np.random.default_rng(0).normal(size=(60, 2)), columns=["a", "b"]
    )
    transformer = ProjectionPursuitTransformer(n_components=1, n_init=1, random_state=0)
    for model in fit(convert(frame), y), transformer.fit(convert(frame)):
        assert list(model.feature_names_in_) == ["a", "b"]
        assert_allclose(model.transform(convert(frame)), model.transform(frame))
        with pytest.raises(ValueError, match="'b' in place of 'a'"):
            model.transform(convert(frame[["b", "a"]]))
        with pytest.raises(
            ValueError, match=r"unseen at fit time:\n- c\n.*missing:\n- b"
        ):
            model.transform(convert(frame.rename(columns={"b": "c"})))
