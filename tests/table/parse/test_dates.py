import datetime as dt

import numpy as np
import polars as pl
import pytest

from backcheck.table.parse.dates import parse_date, parse_dates, parse_time

START = dt.datetime(1970, 1, 1)
QUICK = ["%Y-%m-%d", "%Y-%m-%dT%H:%M:%S.25Z", "%d.%m.%Y %H:%M", "%d/%m/%Y %I:%M:%S %p"]
OTHER = ["%Y/%m/%d", "%d-%m-%y", "%d %B %Y", "%b %d, %Y", "%d%b%Y", "%a, %d %b %Y %H:%M:%S GMT"]


@pytest.mark.parametrize("layout", QUICK + OTHER)
def test_dates_agree_with_strptime(layout):
    offsets = np.random.default_rng(0).integers(0, 3 * 10**9, 200)
    texts = [(START + dt.timedelta(seconds=int(s))).strftime(layout) for s in offsets]
    expected = [(dt.datetime.strptime(text, layout) - START).total_seconds() for text in texts]
    assert [parse_date(text, day_first=True) for text in texts] == expected
    quick = parse_dates(pl.Series(texts), day_first=True).to_list()
    assert quick == (expected if layout in QUICK else [None] * 200)


@pytest.mark.parametrize(
    "text", ["2026-02-30", "2026-02-30T10:00:00", "13/13/2026", "2026-01-01 25:00", "1 Foo 2026"]
)
def test_an_impossible_date_is_no_date(text):
    assert parse_date(text) is None
    assert parse_dates(pl.Series([text])).to_list() == [None]


def test_the_quick_pass_leaves_a_short_year_to_the_rule():
    assert parse_dates(pl.Series(["01/02/1970", "01/02/70", None])).to_list() == [86400, None, None]


@pytest.mark.parametrize(
    ("text", "seconds"),
    [("9:30", 34200), ("12:00 AM", 0), ("12 pm", 43200), ("23:59:59.5", 86399), ("9", None)],
)
def test_times_of_day(text, seconds):
    assert parse_time(text) == seconds
