"""Dates, times, periods, durations and periodic columns, however they are held."""

from datetime import time

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal
from problems import fit

from projection_pursuit import ProjectionPursuitClassifier, inspection, plotting
from projection_pursuit.export import from_json, to_json

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

HOURS = pd.Series(pd.date_range("2024-03-01", periods=24 * 70, freq="h"))
PAST = HOURS.index < 24 * 56
NOISE = np.random.default_rng(0).normal(size=len(HOURS))
LOAD = np.sin(HOURS.dt.hour / 24 * 2 * np.pi) + np.cos(
    HOURS.dt.day_of_week / 7 * 2 * np.pi
)
LOAD = (LOAD + HOURS.index / 1000).to_numpy()


def frame(cells):
    return pd.DataFrame({"when": cells})


def cycles(model):
    return {
        name.split("(")[1].split()[0].strip(")")
        for name in model.encoded_feature_names_
    }


def fit_one_term(X, y=LOAD, **params):
    return fit(X, y[: len(X)], r=1, **params)


def test_a_timestamp_forecasts_its_trend_and_cycles():
    model = fit(frame(HOURS[PAST]), (LOAD + 0.1 * NOISE)[PAST])
    assert model.score(frame(HOURS[~PAST]), LOAD[~PAST]) > 0.97
    names = ["when=(trend)", "when=(day cos 1)", "when=(day sin 1)"]
    assert list(model.encoded_feature_names_[:3]) == names
    assert "when=(day sin 1)" in str(model.summary())
    assert set(model._fitted.encoding.waves.source) == {0}


def test_the_shocks_of_past_days_are_not_forecast():
    shocks = np.random.default_rng(1).normal(size=70).repeat(24)
    model = fit(frame(HOURS[PAST]), (LOAD + shocks + 0.1 * NOISE)[PAST])
    assert np.mean((model.predict(frame(HOURS[~PAST])) - LOAD[~PAST]) ** 2) < 0.5


def test_waves_are_the_sines_and_cosines_that_their_names_say():
    model = fit_one_term(frame(HOURS))
    encoding, names = model._fitted.encoding, list(model.encoded_feature_names_)
    values = encoding.encode(model._numbers(frame(HOURS)).T)
    values = values * encoding.scale[:, None] + encoding.mean[:, None]
    angle = 2 * np.pi * HOURS.dt.hour / 24
    assert_allclose(values[names.index("when=(day cos 1)")], np.cos(angle), atol=1e-9)
    assert_allclose(
        values[names.index("when=(day sin 3)")], np.sin(3 * angle), atol=1e-9
    )
    assert_allclose(values[0], [stamp.timestamp() for stamp in HOURS], rtol=1e-14)


@pytest.mark.parametrize(
    ("step", "count", "zone", "expected"),
    [
        ("min", 300, None, set()),
        ("h", 100, None, {"day"}),
        ("D", 400, None, {"week"}),
        ("D", 800, "Europe/Berlin", {"week", "year"}),
        ("W", 200, None, {"year"}),
        ("MS", 60, None, {"year"}),
        ("YS", 40, None, set()),
    ],
)
def test_only_cycles_that_the_dates_can_show_are_encoded(step, count, zone, expected):
    dates = pd.date_range("1990", periods=count, freq=step, tz=zone)
    assert cycles(fit_one_term(frame(dates))) == {"trend", *expected}


def test_a_cycle_of_no_use_is_dropped_as_a_whole():
    y = np.sin(HOURS.dt.hour / 24 * 2 * np.pi) + 0.3 * NOISE
    model = fit_one_term(frame(HOURS), y)
    weekly = ["week" in name for name in model.encoded_feature_names_]
    assert any(weekly)
    assert not model.directions_[:, weekly].any()


def gapped(cells):
    return pd.Series(cells)[:200].mask(np.arange(200) % 50 == 0)


def in_libraries(cells):
    arrow = pa.table(frame(cells))
    backed = arrow.to_pandas(types_mapper=pd.ArrowDtype)
    return [
        frame(cells),
        frame(cells.astype(object)),
        arrow,
        backed,
        pl.from_arrow(arrow),
    ]


def as_text(cells):
    return cells.map(lambda cell: cell.isoformat(), na_action="ignore")


STAMPS, DAYS = gapped(HOURS), gapped(pd.date_range("1969-10-01", periods=200))
MONTHS, SPANS = gapped(pd.date_range("2001", periods=200, freq="MS")), STAMPS - HOURS[9]
ZONED = gapped(HOURS + pd.Timedelta(days=25)).dt.tz_localize("UTC")
INDIAN = ZONED.dt.tz_convert("+05:30")
MONDAYS = gapped(pd.date_range("2019-12-02", periods=200, freq="7D"))
CLOCK = STAMPS.dt.time.where(STAMPS.notna(), None)
SAME = {
    "stamps": [
        *in_libraries(STAMPS),
        *(frame(STAMPS.dt.as_unit(unit)) for unit in ("s", "ms", "ns")),
        frame(as_text(STAMPS)),
        pl.from_pandas(frame(STAMPS.dt.strftime("%Y-%m-%d %H:%M"))),
        frame(STAMPS.dt.to_period("h")),
    ],
    "zoned": [
        *in_libraries(ZONED.dt.tz_convert("Europe/Berlin")),
    ],
    "offsets": [
        frame(INDIAN),
        pa.table(frame(INDIAN)),
        frame(as_text(INDIAN)),
        frame(INDIAN.dt.strftime("%Y%m%dT%H%M%S%z")),
    ],
    "days": [
        frame(DAYS),
        *in_libraries(DAYS.dt.date),
        frame(as_text(DAYS.dt.date)),
        *(frame(DAYS.dt.strftime(f)) for f in ("%G-W%V-%u", "%GW%V%u", "%Y%m%dT%H")),
    ],
    "weeks": [
        frame(MONDAYS),
        *(frame(MONDAYS.dt.strftime(form)) for form in ("%G-W%V", "%GW%V")),
    ],
    "months": [
        frame(MONTHS),
        frame(MONTHS.dt.to_period("M")),
        frame(MONTHS.dt.strftime("%Y-%m")),
    ],
    "durations": [*in_libraries(SPANS), frame(SPANS.dt.as_unit("s"))],
    "times of day": [*in_libraries(CLOCK), frame(as_text(CLOCK))],
    "arrays of dates": [
        *(DAYS.to_numpy().astype(f"M8[{unit}]")[:, None] for unit in ("D", "s", "ns")),
        DAYS.to_numpy(object)[:, None],
        [[cell] for cell in DAYS.to_numpy().astype("M8[ns]")],
        [[cell] for cell in as_text(DAYS)],
    ],
    "arrays of durations": [
        *(SPANS.to_numpy().astype(f"m8[{unit}]")[:, None] for unit in ("h", "ns")),
        [[cell] for cell in SPANS],
    ],
}


@pytest.mark.parametrize("kind", SAME)
def test_every_way_to_hold_a_time_gives_the_same_model(kind):
    first, *others = SAME[kind]
    model = fit_one_term(first)
    expected = model.predict(first)
    assert model.score(first, LOAD[:200]) > 0.3
    for other in others:
        assert_array_equal(model.predict(other), expected)
        assert_array_equal(fit_one_term(other).predict(first), expected)
    assert_array_equal(from_json(to_json(model)).predict(others[-1]), expected)


def test_dates_beside_numbers_in_an_array():
    table = frame(STAMPS).assign(x=NOISE[:200])
    expected = fit_one_term(table).predict(table)
    for X in table.to_numpy(), table.to_numpy().tolist():
        assert_array_equal(fit_one_term(X).predict(X), expected)


def test_a_duration_is_a_number_of_seconds():
    seconds = frame(SPANS.dt.total_seconds())
    model = fit_one_term(frame(SPANS))
    assert_array_equal(
        model.predict(frame(SPANS)), fit_one_term(seconds).predict(seconds)
    )
    assert "per second" in str(model.summary())


def test_a_time_of_day_joins_up_at_midnight():
    model = fit_one_term(frame(CLOCK))
    late, early = model.predict(frame([time(23, 59, 59), time(0)]))
    assert late == pytest.approx(early, abs=1e-3)


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        ([1.7e9], "1700000000.0 in column 'when'.*to_datetime"),
        (["1 March 2024"], "'1 March 2024' in column 'when'.*to_datetime"),
        (SPANS, "durations in column 'when'. In fit it had dates"),
    ],
)
def test_a_date_column_that_holds_something_else_is_named(cells, cause):
    with pytest.raises(ValueError, match=cause):
        fit_one_term(frame(STAMPS)).predict(frame(cells))


def test_missing_dates_of_any_type_are_gaps():
    model = fit_one_term(frame(STAMPS))
    for cell in None, np.nan, pd.NaT:
        assert_allclose(model.predict(frame([cell])), model.predict(frame(STAMPS))[0])


def test_a_time_zone_that_comes_or_goes_is_utc_with_a_warning():
    naive, zoned = frame(STAMPS), frame(STAMPS.dt.tz_localize("UTC"))
    for first, second in (naive, zoned), (zoned, naive):
        model = fit_one_term(first)
        with pytest.warns(
            UserWarning, match="'when' had (a|no) time zone.*tz_localize"
        ):
            assert_array_equal(model.predict(second), model.predict(first))


def test_other_date_text_gets_the_remedy():
    with pytest.raises(
        ValueError, match=r"column 'when'.*pandas\.to_datetime.*ISO 8601"
    ):
        fit_one_term(frame(STAMPS.dt.strftime("%d/%m/%Y")))


@pytest.mark.parametrize(
    "form",
    [
        *("2020{m:02}{d:02}", "2020-{n:03}", "2020{n:03}", "2020-{n:03}T10:00"),
        *("2020{n:03}T1000Z", "+002020-{m:02}-{d:02}", "--{m:02}-{d:02}"),
        *(
            "2020-{m:02}-{d:02}Z",
            "2020-{m:02}-{d:02}T09:30.5",
            "2020-01-{d:02}T{m:02},5",
        ),
        *(
            "{m:02}:{d:02}Z",
            "{m:02}:{d:02}:00+01:00",
            "{m:02}{d:02}00Z",
            "T{m:02}{d:02}",
        ),
        *("T{m:02}:{d:02}", "{m:02}{d:02}00-0500", "{m:02}:{d:02},5"),
        *(
            "P{n}D",
            "P{n}W",
            "P{m}Y{d}M",
            "PT{n},5S",
            "-P{n}DT1H",
            "P0001-{m:02}-{d:02}",
        ),
        *(
            "P0001{m:02}{d:02}T120000",
            "2020-{m:02}-{d:02}/2021-01-01",
            "P{n}D/2021-01-01",
        ),
        *(
            "2020{m:02}{d:02}/P1D",
            "R{n}/2020-01-01T00:00Z/P1D",
            "2020-01-01T10:00/P{n}D",
        ),
    ],
)
def test_iso_8601_that_is_not_read_is_refused_by_name(form):
    texts = [form.format(n=n + 1, m=n % 12 + 1, d=n % 28 + 1) for n in range(84)]
    for cells in texts, [*texts, "n/a"]:
        with pytest.raises(ValueError, match="in column 'when'"):
            fit_one_term(frame(cells))


@pytest.mark.parametrize("form", ["T{:04}", "P{}", "2024-{:03}", "W{:02}", "{:04}-12"])
def test_serial_numbers_are_still_labels(form):
    model = fit_one_term(frame([form.format(n) for n in range(0, 500, 7)] * 3))
    assert all("trend" not in name for name in model.encoded_feature_names_)


def test_the_classifier_finds_the_weekend():
    weekend = HOURS.dt.day_of_week >= 5
    model = ProjectionPursuitClassifier(random_state=0).fit(
        frame(HOURS[PAST]), weekend[PAST]
    )
    assert model.score(frame(HOURS[~PAST]), weekend[~PAST]) > 0.97


WIND = pd.DataFrame(
    {"x": NOISE[:400], "wind": np.linspace(0, 360, 400, endpoint=False)}
)


@pytest.fixture(scope="module")
def vane():
    y = np.exp(np.cos(np.radians(WIND["wind"] - 10))) + 0.05 * NOISE[400:800]
    return fit(WIND, y, periodic_features={"wind": 360})


def test_a_periodic_column_is_learnt_across_its_seam(vane):
    angles = np.array([-20, 0, 10, 200, 359.9])
    expected = np.exp(np.cos(np.radians(angles - 10)))
    assert_allclose(vane.predict(WIND[:5].assign(wind=angles)), expected, atol=0.05)
    assert "wind" not in vane.encoded_feature_names_
    assert set(vane._fitted.encoding.waves.source) == {1}
    assert from_json(to_json(vane)).periodic_features == {"wind": 360}


@given(st.integers(0, 4 * 360), st.integers(-1000, 1000))
def test_whole_turns_change_nothing(vane, quarters, turns):
    rows = (WIND[:1].assign(wind=quarters / 4 + 360 * n) for n in (0, turns))
    assert_array_equal(*map(vane.predict, rows))


@pytest.mark.parametrize(
    ("chosen", "cause"),
    [
        (["wind"], "must be None or a dict"),
        ({"gust": 360}, "'gust', which is no column"),
        ({7: 360}, "7, which is no column"),
        *(
            ({"wind": bad}, "for column 'wind'. A period must be a positive")
            for bad in (0, -24, np.nan, np.inf, "24", None, True)
        ),
        ({"wind": 360, 1: 24}, "period 24 for column 1. .* already"),
        ({"site": 4}, "column 'site'. .* categories"),
        ({"when": 24}, "column 'when'. .* dates"),
    ],
)
def test_bad_periods_are_named(chosen, cause):
    table = WIND.assign(site="north", when=HOURS[:400])
    with pytest.raises(ValueError, match=f"^periodic_features .*{cause}"):
        fit_one_term(table, periodic_features=chosen)


def test_a_periodic_column_has_slopes_and_is_not_novel_a_turn_later(vane):
    above, below = (vane.predict(WIND.add([0, step])) for step in (1e-4, -1e-4))
    slopes = inspection.gradients(vane, WIND)[:, 1]
    assert_allclose(slopes, (above - below) / 2e-4, atol=1e-4)
    later = inspection.novelty(vane, WIND.add([0, 3600]))
    assert_allclose(later, inspection.novelty(vane, WIND), rtol=1e-5)


def test_a_term_of_one_cycle_is_drawn_over_one_turn():
    y = np.sin(HOURS.dt.hour / 24 * 2 * np.pi) + 0.3 * NOISE
    model, ax = fit_one_term(frame(HOURS), y), Figure().subplots()
    plotting.RidgeFunctionDisplay.from_estimator(model, frame(HOURS), y, ax=ax)
    (curve,) = (line for line in ax.lines if len(line.get_xdata()) >= 200)
    seconds, values = curve.get_data()
    assert_allclose(values, np.sin(seconds / 86_400 * 2 * np.pi), atol=0.15)
    assert ax.get_xticklabels()[1].get_text() == "06:00"
