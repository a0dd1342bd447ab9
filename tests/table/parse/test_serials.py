import numpy as np
import pytest

import backcheck as bc
from backcheck.table.parse.serials import are_serials

RECENT, ANY = np.arange(45_000.0, 45_300, 5), np.arange(21_000.0, 79_000, 1000)


@pytest.mark.parametrize(
    ("name", "numbers"),
    [
        ("dob", ANY),
        ("Date of sale", ANY),
        ("valueDate", ANY),
        ("day", RECENT),
        ("CreatedAt", RECENT + 0.5),
        ("x", RECENT + np.arange(60) * 7 / 1440),
        ("x", RECENT + np.arange(60) / 144),
    ],
)
def test_counts_of_days_are_dates(name, numbers):
    assert are_serials(name, numbers)


@pytest.mark.parametrize(
    ("name", "numbers"),
    [
        *((name, RECENT) for name in ["steps_day", "bbl/day", "YearToDate", "pay_at_hire_date"]),
        ("due_date_balance", RECENT),
        ("dt", ANY),
        ("listed_at", ANY),
        ("valued_at", RECENT + np.arange(60) / 100),
        ("engine_hours", RECENT + np.arange(60) / 60),
        ("engine_hours", RECENT + np.arange(60) * 7 / 3600),
    ],
)
def test_amounts_are_not(name, numbers):
    assert not are_serials(name, numbers)


@pytest.mark.parametrize(("separator", "mark"), [(",", "."), (";", ",")])
def test_fractions_of_any_length_are_one_layout(separator, mark, save):
    days = [f"{45_000 + at + (at % 1440) / 1440:.11g}" for at in range(1, 600, 2)]
    days[7], days[90] = "45015", "45181.5"
    rows = [f"{day.replace('.', mark)}{separator}{at % 7}" for at, day in enumerate(days)]
    found = bc.scan(save("\n".join([f"order_date{separator}n", *rows, ""])), time="none")
    assert found.columns["kind"][0] == "date"
    assert found.cells.filter(kind="date_layout").is_empty()
