"""Unasked, only a cell's form changes."""

import polars as pl
import pytest

import backcheck as bc
from backcheck.evidence.form import keeps_meaning


@pytest.mark.parametrize(
    ("text", "replacement"),
    [
        ("March ", "March"),
        ("Acme  AG", "Acme AG"),
        ("New\xa0York", "New York"),
        ("Zero\u200b Day\x00", "Zero Day"),
        ("germany", "Germany"),
        ("GERMANY", "Germany"),
        ("Society For Music", "Society for Music"),
        ("Cafe\u0301", "Caf\xe9"),
        ("R&amp;amp;D", "R&D"),
        ("Acta \xc3\xa2\xc2\u20ac\xc2\u201c Proteins", "Acta \u2013 Proteins"),
        ("2045\u20112322", "2045-2322"),
        ("silvery-white", "silvery white"),
        ("Acme B.V.", "Acme BV"),
    ],
)
def test_a_change_of_form_keeps_the_meaning(text, replacement):
    assert keeps_meaning(text, replacement)


@pytest.mark.parametrize(
    ("text", "replacement"),
    [
        ("mPa", "MPa"),
        ("Mg", "mg"),
        ("Mrad", "mrad"),
        ("mbyte", "Mbyte"),
        ("Aabb", "aabb"),
        ("exposed to co dust", "exposed to Co dust"),
        ("first\nline", "first line"),
        ("a&#1;b", "ab"),
        ("5 Gb per day", "5 gb per day"),
        ("AIDS", "aids"),
        ("Brca1", "BRCA1"),
        ("AaBb", "aabb"),
        ("example.org/Page", "example.org/page"),
        ("Ma\xdfe", "MASSE"),
        ("New Castle", "Newcastle"),
        ("1 2", "12"),
        ("10-12", "10 12"),
        ("re-sign", "re sign"),
        ("1.5", "15"),
        ("-5", "5"),
        ("A+", "A"),
        ("Boston?", "Boston"),
        ("Boston*", "Boston"),
        ("m\xb2", "m2"),
        ("r\xe9sum\xe9", "resume"),
        ("0112\x1d21", "011221"),
        ("&lt;b&gt;", "<b>"),
        ("R&D", "R&amp;D"),
        ("March", "March "),
    ],
)
def test_any_other_change_may_not(text, replacement):
    assert not keeps_meaning(text, replacement)


def test_a_rare_true_value_beside_a_common_one_is_left_alone():
    pairs = {
        "diagnosis": ("hypotension", "hypertension", "asthma"),
        "country": ("Iraq", "Iran", "Brazil"),
        "origin": ("ICELAND", "IRELAND", "FRANCE"),
        "unit": ("mPa", "MPa", "bar"),
        "state": ("South Carolina", "North Carolina", "Texas"),
        "place": ("[Boston?]", "Boston", "London"),
        "journal": ("10.3390/toxics", "10.3390/toxins", "10.3390/water"),
    }
    table = pl.DataFrame(
        {
            name: [rare if row == at else usual[row >> at & 1] for row in range(640)]
            for at, (name, (rare, *usual)) in enumerate(pairs.items())
        }
    )
    assert bc.fix(table).table.equals(table)
    cells = bc.scan(table).cells
    assert set(cells["severity"]) == {"odd"}
    assert cells.filter(value="mPa")["suggestion"].to_list() == ["MPa"]


def test_an_entity_that_is_quoted_as_code_stays():
    notes = [
        "Write `&times;` for it",
        "Salt &amp; pepper",
        *(f"Note {n} of all" for n in range(58)),
    ]
    table = pl.DataFrame({"note": notes, "size": [1, 2, 3] * 20})
    assert bc.fix(table).log["new"].to_list() == ["Salt & pepper"]


def test_a_vote_against_two_keys_is_only_a_suggestion():
    motions = [row % 20 for row in range(600)]
    table = pl.DataFrame(
        {
            "motion": [f"M{at}" for at in motions],
            "title": [f"Title {at}" for at in motions],
            "vote": [["For", "Against", "Absent"][at % 3] for at in motions],
        }
    )
    table[0, "vote"] = "Against"
    assert bc.fix(table).log.is_empty()
    assert bc.scan(table).cells["row", "severity", "suggestion"].rows() == [(0, "odd", "For")]
