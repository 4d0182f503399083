from datetime import UTC, datetime, timedelta, timezone

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.traffic.logs.samples import START
from wardwatch.traffic.readers.logs.times import DAY, Clock, refuse_spreadsheet_days
from wardwatch.traffic.records import SECOND
from wardwatch_models.errors import InputError


def times(*cells):
    return Clock().read(pl.Series(cells, dtype=pl.String)).to_list()


def test_every_spelling_of_one_instant_agrees():
    spellings = (
        "1772359202.5", "1772359202,5", "1772359202500", "1.7723592025e9", "2026-03-01T10:00:02.5Z",
        "2026-03-01T15:30:02.500000+0530", "2026-03-01 05:00:02,5-05:00", " 2026/03/01 10:00:02.500000 ",
        "2026/060 10:00:02.500000", "01.03.2026 10:00:02.5", "1 Mar 2026 10:00:02.5",
        "Mar  1, 2026 10:00:02.500000000 UTC",
    )  # fmt: skip
    assert times(*spellings) == [START] * len(spellings)


@given(st.datetimes(datetime(1970, 1, 2), datetime(2261, 1, 1)), st.integers(-14 * 60, 14 * 60))
def test_iso_times_agree_with_the_standard_library(moment, minutes):
    moment = moment.replace(tzinfo=timezone(timedelta(minutes=minutes)))
    expected = (moment - datetime(1970, 1, 1, tzinfo=UTC)) // timedelta(microseconds=1) * 1000
    assert times(moment.isoformat()) == [expected]


def test_impossible_times_are_null():
    cells = ("2026-02-29T10:00:00Z", "2026-03-01T24:00:00Z", "9999-01-01 00:00:00", "-5", "nan", "1e300", "*REF*", None)
    assert times(*cells) == [None] * len(cells)


def test_times_of_day_run_on_past_midnight_and_across_blocks():
    clock = Clock()
    assert clock.read(pl.Series(["23:59:59.0"])).to_list() == [DAY - SECOND]
    assert clock.read(pl.Series(["00:00:01.0", "23:59:58.0", "00:00:02"])).to_list() == [
        DAY + SECOND,
        DAY - 2 * SECOND,
        DAY + 2 * SECOND,
    ]


def test_day_and_month_are_told_apart_only_where_the_log_shows_which_is_which():
    assert times("01/03/2026 10:00:02.5", "13/03/2026 10:00:02.5") == [START, START + 12 * DAY]
    assert times("3/1/2026 10:00:02.5", "3/13/2026 10:00:02.5") == [START, START + 12 * DAY]
    with pytest.raises(InputError, match="day from month in '01/03/2026"):
        times("01/03/2026 10:00:02.5")


def test_spreadsheet_day_numbers_are_not_taken_for_seconds():
    with pytest.raises(InputError, match="spreadsheet"):
        refuse_spreadsheet_days(pl.Series(["46082.41669", "46082.41671"]))
    refuse_spreadsheet_days(pl.Series(["46082.4", "46090.1"]))
