"""Rare values that are true give no error, and the mistakes that look like them do."""

import re
from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest

import backcheck as bc

pytestmark = pytest.mark.filterwarnings("ignore:.*no detector")


def among(rare, common, rows=1200):
    return {"value": [*rare, *np.resize(common, rows - len(rare))]}


def with_check_digit(serial):
    """An ISSN, by the rule of ISO 3297."""
    digits = f"{serial:07}"
    check = -sum(int(digit) * (8 - at) for at, digit in enumerate(digits)) % 11
    return f"{digits[:4]}-{digits[4:]}{'0123456789X'[check]}"


ISSNS = [with_check_digit(1_000_003 + 7919 * at) for at in range(600)]
DOIS = [f"10.3390/toxins{7_000_000 + 13 * at}" for at in range(600)]


@pytest.mark.parametrize(
    ("rare", "common"),
    [
        ("hypotension", ["hypertension", "asthma", "diabetes"]),
        ("Iraq", ["Iran", "Turkey", "Egypt"]),
        ("ICELAND", ["IRELAND", "SCOTLAND", "FRANCE"]),
        ("South Carolina", ["North Carolina", "Virginia", "Georgia"]),
        ("mPa", ["MPa", "bar", "psi"]),
        ("[Boston?]", ["Boston", "London", "Paris"]),
        ("Neolithic?", ["Neolithic", "Bronze Age"]),
        ("Coastal Brewers", ["Coastal Brewery", "Hill Farm"]),
        ("AMERICA WEST", ["AMERICAN WEST", "DELTA", "UNITED"]),
        ("Mart\xednez", ["Martinez", "Lopez"]),
        ("(slag)", ["slag", "object"]),
        ("Harvey", ["Harvey ", "Marvel", "Dell"]),
        ("by-nc", ["by", "by-sa"]),
        ("#ed1b2a", ["#ED1B2A", "#00A650", "#FFCD02"]),
        ("\u5f31\u5408\u6cd5", ["\u5f37\u5408\u6cd5"]),
    ],
)
@pytest.mark.parametrize("times", [1, 3])
def test_a_true_value_beside_a_common_one(errors_in, rare, common, times):
    assert errors_in(among([rare] * times, common)).is_empty()


@pytest.mark.parametrize(
    ("slip", "common"),
    [
        ("hypertenison", ["hypertension", "asthma", "diabetes"]),
        ("Washignton", ["Washington", "Boston", "Denver"]),
        ("Krankenhuas", ["Krankenhaus", "Apotheke", "Zahnarzt", "Pflegeheim"]),
        ("Tour_Finals", ["Tour Finals", "Davis Cup"]),
        ("Male", ["male", "female"]),
    ],
)
def test_a_slip_beside_a_common_value(errors_in, slip, common):
    errors = errors_in(among([slip], common))
    assert errors.select("value", pl.coalesce("fix", "suggestion")).rows() == [(slip, common[0])]


def test_a_word_in_prose_is_a_slip_only_if_it_is_no_word():
    topics = ["proteins", "enzymes", "membranes", "receptors", "polymers", "antibodies"]
    titles = [f"Study {at} of the conformation of {topics[at % 6]}" for at in range(300)]
    titles[:2] = "Study 0 of the information of proteins", "Study 1 of the conformatoin of enzymes"
    cells = bc.scan(pl.DataFrame({"title": titles})).cells
    assert cells["row", "expected"].rows() == [(1, "Study 1 of the conformation of enzymes")]


@pytest.mark.parametrize(
    ("usual", "valid"),
    [
        (DOIS, ["10.3390/toxics4010001", "10.1016/S0140-6736(05)67394-1", "10.1000.10/a_b"]),
        ([one for one in ISSNS if "X" not in one], [next(one for one in ISSNS if "X" in one)]),
        (ISSNS[2:], [f"{ISSNS[0]}, {ISSNS[1]}"]),
        ([f"https://example.org/item/{at}" for at in range(600)], ["http://a.example.com:81/?q=1"]),
        ([f"buyer{at}@example.org" for at in range(600)], ["A.O'Neil+x@mail.example.co.uk"]),
    ],
    ids=["DOIs", "an ISSN with an X", "two ISSNs", "addresses", "emails"],
)
def test_a_valid_identifier_of_a_rarer_shape_is_no_finding(usual, valid):
    cells = bc.scan(pl.DataFrame({"value": [*valid, *usual]})).cells
    assert cells.filter(pl.col("probability").is_not_null()).is_empty()


@pytest.mark.parametrize(
    ("usual", "wrong", "said", "meant"),
    [
        (ISSNS[1:], ISSNS[0].replace("1", "2", 1), "fails its check digit", None),
        (ISSNS[1:], ISSNS[0].replace("-", "\u2011"), "is not an ISSN", ISSNS[0]),
        (DOIS, "10.3390/s18030719.", "is not a DOI", "10.3390/s18030719"),
        (DOIS, "10.137/journal.pone.0104492", "is not a DOI", None),
    ],
)
def test_an_invalid_identifier_is_an_error(errors_in, usual, wrong, said, meant):
    errors = errors_in({"value": [wrong, *usual]})
    assert errors.select("row", pl.coalesce("fix", "suggestion")).rows() == [(0, meant)]
    assert said in errors["reason"].item()


def test_an_exception_to_a_loose_dependency_is_odd_at_most(errors_in):
    groups = np.arange(118) % 18
    blocks = np.select([groups < 2, groups < 12], ["s", "d"], "p")
    blocks[17] = "s"  # as helium is, among the noble gases
    assert errors_in({"group": np.char.add("g", groups.astype(str)), "block": blocks}).is_empty()


@pytest.mark.parametrize("size", [3, 30])
def test_a_lone_vote_is_odd_at_most(errors_in, size):
    motions = np.arange(600) // size
    votes = np.where(motions % 2, "Against", "For").astype(object)
    votes[0] = "Against"
    assert errors_in({"motion": [f"M{at}" for at in motions], "vote": list(votes)}).is_empty()


def test_where_nothing_tells_which_of_two_cells_is_wrong_both_are_said():
    pairs = {"FR": "France", "DE": "Germany", "IT": "Italy", "ES": "Spain"}
    table = pl.DataFrame({"code": [*pairs] * 100, "country": [*pairs.values()] * 100})
    table[0, "country"] = "Spain"
    (reason,) = bc.scan(table).cells["reason"]
    assert re.search("^(code|country) is .*, so it or (?!\\1)(code|country) is wrong$", reason)


def test_of_two_dates_out_of_order_the_one_outside_its_range_is_named(random, errors_in):
    start = [date(2025, 1, 1) + timedelta(int(day)) for day in random.integers(0, 300, 500)]
    end = [day + timedelta(int(random.integers(1, 9))) for day in start]
    start[0] = start[0].replace(year=2027)
    assert errors_in({"start": start, "end": end})["row", "column"].rows() == [(0, "start")]


@pytest.mark.parametrize(
    ("name", "form", "is_key"),
    [("postal_code", "{:05}", False), ("lap", "1:{:02}.5", False), ("order_id", "A{:05}", True)],
)
def test_only_a_key_may_not_repeat(random, errors_in, name, form, is_key):
    values = [form.format(at) for at in random.choice(90_000, 500, replace=False)]
    values[400] = values[3]
    errors = errors_in({name: values, "amount": random.normal(50, 5, 500).round(2)})
    assert errors["row", "kind"].rows() == [(400, "repeated_key")] * is_key


def test_equal_rows_with_no_identifier_are_no_error(random, errors_in):
    table = pl.DataFrame({"shop": random.choice(list("abc"), 500), "paid": random.random(500)})
    assert errors_in(pl.concat([table, table[:2]]).to_dict()).is_empty()


@pytest.mark.parametrize(
    "text",
    ["Extinct", "At-Large", "1851-1853", "ca. 40", "12b", "X", "3.2 mg/L", "1 1/2", "12oz", "5'11"],
)
def test_what_people_write_among_numbers_on_purpose_is_odd(random, text):
    cells = bc.scan(pl.DataFrame({"value": [text, *map(str, random.integers(1, 900, 600))]})).cells
    assert cells.filter(row=0)["kind", "severity"].rows() == [("stray", "odd")]


@pytest.mark.parametrize(
    ("text", "severity"),
    [("2015", "odd"), ("2015-06", "odd"), ("2015-02-30", "error"), ("30 Jun 2015", "error")],
)
def test_a_date_that_says_less_is_odd_and_a_malformed_one_an_error(text, severity):
    days = [str(date(2014, 1, 1) + timedelta(at * 7 % 900)) for at in range(600)]
    cells = bc.scan(pl.DataFrame({"day": [text, *days]})).cells
    assert cells.filter(row=0)["severity"].to_list() == [severity]


def test_a_spike_in_a_series_is_odd(random):
    visits = random.lognormal(7, 0.1, 400).round()
    visits[200] *= 12
    days = [date(2025, 1, 1) + timedelta(at) for at in range(400)]
    cells = bc.scan(pl.DataFrame({"day": days, "visits": visits})).cells
    assert cells["row", "severity"].rows() == [(200, "odd")]


def test_what_a_check_doubts_comes_before_what_is_merely_rare(orders):
    table = pl.read_csv(orders, infer_schema=False)
    table[0, "channel"], table[1, "product"], table[2, "country"] = "shop?", "tea?", "France?"
    found = bc.scan(table)
    doubted = found.cells.filter(pl.col("probability") >= 0.3, severity="odd")
    first = doubted.sort("probability", descending=True)["cause"].unique(maintain_order=True)
    assert len(first) > 1
    assert found.findings.filter(severity="odd")["cause"][: len(first)].equals(first)


@pytest.mark.parametrize(
    ("name", "usual", "others"),
    [
        ("postal_code", "{:05}", ["1012 AB", "2000", "560001", "100-0001", "K1A 0B1"]),
        ("link", "https://example.org/{}", ["http://intranet/a", "s3://b/c", "example.com"]),
        ("email", "buyer{}@example.org", ["Ann Lee <ann@example.com>", "not given"]),
        ("doi", "10.1000/a{}", ["hdl:2027/abc", "in press"]),
        ("order", "AB-{:05}", ["AB-00017-2", "AB-00018b"]),
    ],
)
def test_another_sort_of_value_is_no_error(errors_in, name, usual, others):
    assert errors_in({name: [*others, *map(usual.format, range(1000, 8000, 9))]}).is_empty()


@pytest.mark.parametrize("step", [1, -1])
def test_the_order_of_the_columns_does_not_choose_the_key(errors_in, step):
    table = {
        "customer_id": [f"C{at or 7:05}" for at in range(400)],
        "order_id": [f"A{at:05}" for at in range(400)],
    }
    assert errors_in(dict(list(table.items())[::step])).is_empty()
    table["id"] = [f"R{at or 9:05}" for at in range(400)]
    assert errors_in(dict(list(table.items())[::step]))["row", "column"].rows() == [(9, "id")]


def test_a_refund_and_a_loss_of_weight_are_no_errors(random, errors_in):
    payment, start = random.uniform(40, 70, 400).round(2), random.uniform(50, 90, 400).round(1)
    end = (start + random.exponential(2, 400)).round(1)
    payment[0], end[1] = -55.2, start[1] - 0.5
    assert errors_in({"payment": payment, "start_weight": start, "end_weight": end}).is_empty()


def test_an_indent_is_kept():
    table = pl.DataFrame(among(["  Of which exports", "\tTill float"], ["Sales", "Cash at bank"]))
    assert bc.fix(table, suggested=True).table.equals(table)


def test_two_columns_of_doubtful_values_do_not_make_a_table_dirty(random, errors_in):
    stems = [a + b + c for a in "BDHMNST" for b in ("or", "al", "es", "in") for c in "sgbdk"]
    shares = 1 / np.arange(1, len(stems) + 1) ** 1.5
    places = random.choice([f"{stem} parish" for stem in stems], 2000, p=shares / shares.sum())
    keys = [f"i-{at:0{21 + (at % 25 > 0)}}" for at in range(2000)]
    assert (
        errors_in({"key": keys, "place": places, "n": random.random(2000)})
        .filter(column="place")
        .is_empty()
    )


def test_dates_with_no_padding_are_laid_out_alike(errors_in):
    days = [f"{day}-Aug-0{year}" for year in range(1, 10) for day in (1, *range(10, 29))]
    assert errors_in({"day": days}).is_empty()
