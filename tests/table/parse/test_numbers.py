import math

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from backcheck.table.parse.numbers import parse_number, parse_numbers


@pytest.mark.parametrize("decimal", ".,")
@pytest.mark.parametrize(
    ("text", "number"),
    [
        ("1.5", 1.5),
        ("1,5", 1.5),
        ("0,123", 0.123),
        ("1234.567", 1234.567),
        ("1.234.567", 1234567),
        ("12,34,567.5", 1234567.5),
        ("1\u00a0234,5 zł", 1234.5),
        ("-$5", -5),
        ("$-5", -5),
        ("$(5.00)", -5),
        ("5-", -5),
        ("\u22127 %", -7),
        (" +.5 ", 0.5),
        ("1,5E+03", 1500),
        ("1.7976931348623157e308", 1.7976931348623157e308),
        ("5e-324", 5e-324),
        ("-Infinity", -math.inf),
        *(
            (text, None)
            for text in ["twelve", "1,2,3", "1_000", "1-2", "(5", "--5", "$", ".", "3 4"]
        ),
    ],
)
def test_a_cell_that_can_mean_only_one_thing(text, number, decimal):
    assert parse_number(text, decimal) == number


def test_the_decimal_mark_settles_the_rest():
    assert [parse_number("1,234", mark) for mark in ".,"] == [1234, 1.234]
    assert [parse_number("€1.234", mark) for mark in ".,"] == [1.234, 1234]


@settings(derandomize=True, deadline=None, database=None, max_examples=60)
@given(st.lists(st.text("0012.,-+e ", max_size=7), min_size=30), st.sampled_from(".,"))
def test_the_quick_pass_never_disagrees_with_the_rule(texts, decimal):
    for text, quick in zip(texts, parse_numbers(pl.Series(texts), decimal), strict=True):
        assert quick is None or quick == parse_number(text, decimal)


def full_width(text):
    return "".join(chr(ord(sign) + 0xFEE0) for sign in text)


def test_digits_of_any_script_are_numbers_and_dates(read):
    cells = [*map(full_width, ["12", "-1,234.5", "7%", "$3"]), "\u0664\u0662", "5"]
    days = [full_width(f"2026/01/0{day}") for day in range(1, 7)]
    found = read({"n": cells, "day": days})
    assert found.values["n"].tolist() == [12, -1234.5, 7, 3, 42, 5]
    assert found.values["day"].tolist() == list(range(20_454, 20_460))
    assert parse_number("5\u00b2") is None
