"""A zoned column follows the clock of its zone, and an instant has one prediction."""

import json
import pickle
from datetime import datetime, tzinfo
from zoneinfo import ZoneInfo

import dateutil.tz
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from export.cases import FORMAT_2, stored_answers, stored_text
from numpy.testing import assert_allclose, assert_array_equal
from problems import fit

from projection_pursuit.export import from_json, to_json

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

WHEN = pd.date_range("2023-08-01", periods=3000, freq="h", tz="America/Chicago")
OPEN = 20.0 * ((WHEN.hour >= 8) & (WHEN.hour < 17) & (WHEN.day_of_week < 5))
Y = OPEN + np.random.default_rng(0).normal(size=len(WHEN))
SUMMER = 2304  # The clocks go back just after these rows.


def frame(cells):
    return pd.DataFrame({"when": cells})


def objects(zone, when=WHEN):
    return [[cell.astimezone(zone)] for cell in when.to_pydatetime()]


def zones(model):
    return json.loads(to_json(model))["fit"]["zones"]


@pytest.fixture(scope="module")
def office():
    return fit(frame(WHEN[:SUMMER]), Y[:SUMMER])


def test_office_hours_are_forecast_after_the_clocks_change(office):
    assert np.std(office.predict(frame(WHEN[SUMMER:])) - OPEN[SUMMER:]) < 0.5


def test_an_instant_has_one_prediction_in_any_zone_and_after_storing(office):
    X, expected = frame(WHEN.tz_convert("Asia/Kolkata")), office.predict(frame(WHEN))
    text = frame([cell.isoformat() for cell in WHEN])
    for held in X, X.astype(object), pa.table(X), pl.from_pandas(X), text:
        assert_array_equal(office.predict(held), expected)
    for stored in from_json(to_json(office)), pickle.loads(pickle.dumps(office)):
        assert_array_equal(stored.predict(X), expected)


def test_dates_that_lost_their_zone_are_on_its_clock(office):
    with pytest.warns(UserWarning, match="taken to be in America/Chicago"):
        found = office.predict(frame(WHEN.tz_localize(None)))
    assert_array_equal(found, office.predict(frame(WHEN)))


@pytest.mark.parametrize("zone", ["Australia/Lord_Howe", "America/St_Johns", "-03:30"])
def test_the_seconds_are_those_of_the_clock(zone):
    when = pd.date_range("1968", "1990", freq="437min", tz="UTC").tz_convert(zone)
    model = fit(frame(when[:50]), Y[:50], r=1)
    clock = (when.tz_localize(None) - pd.Timestamp(0)).total_seconds()
    assert_array_equal(model._numbers(frame(when))[:, 0], clock)


@pytest.mark.parametrize("library", [ZoneInfo, dateutil.tz.gettz])
def test_the_zone_of_any_library_is_remembered(library):
    model = fit(objects(library("Europe/Berlin"))[:50], Y[:50], r=1)
    assert zones(model) == ["Europe/Berlin"]


def test_a_zone_without_a_name_is_refused_in_fit():
    class Nameless(tzinfo):
        def utcoffset(self, when):
            return when and WHEN[0].utcoffset()

    zone = Nameless()
    rows = [[datetime(2024, 1, day, tzinfo=zone)] for day in range(1, 30)]
    with pytest.raises(
        ValueError, match=r"unknown time zone .* in column 0.*tz_convert"
    ):
        fit(rows, Y[:29], r=1)


def test_several_zones_follow_utc_with_a_warning_in_any_order():
    rows = objects(ZoneInfo("Asia/Tokyo"), WHEN[:30]) + objects(WHEN.tz, WHEN[:30])
    for ordered in rows, rows[::-1]:
        with pytest.warns(UserWarning, match="several zones.*follow UTC"):
            assert zones(fit(ordered, Y[:60], r=1)) == ["UTC"]
    weighed = fit(rows, Y[:60], r=1, sample_weight=np.arange(60) < 30)
    assert zones(weighed) == ["Asia/Tokyo"]


def test_the_repeated_hour_is_two_instants():
    when = pd.date_range("2024-10-20", periods=300, freq="h", tz="UTC")
    model = fit(frame(when), np.sin(2 * np.pi * when.hour / 24), r=1)
    twice = pd.date_range("2024-10-27 00:30", periods=2, freq="h", tz="UTC")
    cells = np.ravel(objects(ZoneInfo("Europe/Berlin"), twice))
    assert cells[0] == cells[1]
    found = model.predict(frame(pd.Series(cells, dtype=object)))
    assert_allclose(found, np.sin(2 * np.pi * np.array([0.5, 1.5]) / 24), atol=0.01)
    del model.feature_names_in_
    assert_array_equal(model.predict(cells[:, None]), found)


def test_a_monotone_column_stays_so_when_the_clocks_go_back():
    when = pd.date_range("2023-11-05 05:00Z", periods=200, freq="min").tz_convert(
        WHEN.tz
    )
    model = fit(frame(when), np.arange(200.0), r=1, monotonic_cst=[1])
    assert np.diff(model.predict(frame(when))).min() > 0.9


def test_format_2_counts_in_utc():
    document = json.loads(stored_text("steps", FORMAT_2))
    X = stored_answers("steps", FORMAT_2)[0]
    X["a"] = np.arange(len(X)) % 5 - 2.0
    expected = from_json(json.dumps(document)).predict(X)
    document["fit"]["times"][0] = "zoned date"
    X["a"] = pd.to_datetime(X["a"], unit="s", utc=True).dt.tz_convert("Asia/Tokyo")
    assert_array_equal(from_json(json.dumps(document)).predict(X), expected)


@pytest.mark.parametrize("zone", ["Mars/Olympus", "Europe", "", "+25:00", None])
def test_an_unknown_stored_zone_is_refused(office, zone):
    document = json.loads(to_json(office))
    document["fit"]["zones"] = [zone]
    with pytest.raises(ValueError, match=r"zones\[0\] must"):
        from_json(json.dumps(document))
