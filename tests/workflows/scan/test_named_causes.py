"""A cause in a user's file still names its cells when another check speaks for them."""

import numpy as np
import polars as pl
import pytest

import backcheck as bc

SWAPPED, ACCENTS = 7, [11, 12]
CITIES = ["São Paulo", "Curitiba", "Recife", "Fortaleza"]


@pytest.fixture(scope="module")
def sites():
    chance = np.random.default_rng(0)
    table = pl.DataFrame(
        {
            "lat": chance.uniform(40, 45, 400).round(4),
            "lon": chance.uniform(-80, -70, 400).round(4),
            "city": chance.choice(CITIES, 400),
        }
    )
    table[SWAPPED, "lat"], table[SWAPPED, "lon"] = table[SWAPPED, "lon"], table[SWAPPED, "lat"]
    table[ACCENTS[0], "city"], table[ACCENTS[1], "city"] = "Sao Paulo", "Sao-Paulo"
    return table


@pytest.fixture(scope="module")
def found(sites):
    return bc.scan(sites)


def causes(found, column):
    return dict(found.cells.filter(column=column)["row", "cause"].rows())


def verdict(cause, said, was=None, value=None):
    return pl.DataFrame({"cause": [cause], "verdict": said, "was": was, "value": value})


def test_an_accepted_cause_covers_a_cell_that_another_check_now_explains(sites, found):
    assert causes(found, "lat")[SWAPPED] == "lat and lon are swapped"
    later = bc.scan(sites, accepted=["lat is low"])
    assert later.accepted.rows() == [("lat is low", 1)]
    assert SWAPPED not in causes(later, "lat")
    assert causes(later, "lon") == causes(found, "lon")


def test_whichever_of_two_checks_is_named_covers_the_cell(sites):
    spoilt = sites.clone()
    spoilt[0, "city"] = "Rec\u200bife"
    found = bc.scan(spoilt)
    for cause in ("city holds an invisible character", "city is a variant of Recife"):
        assert list(causes(found.with_verdicts(verdict(cause, "fine")), "city")) == ACCENTS


def test_an_old_wrong_does_not_take_the_suggestion_of_the_new_check(found):
    cells = found.with_verdicts(verdict("lat is low", "wrong")).cells
    own = cells.filter(row=SWAPPED, column="lat")
    assert own["cause", "severity", "fix"].rows() == [("lat is low", "error", None)]


@pytest.mark.parametrize(
    ("cause", "was", "left"),
    [
        ("city is misspelt", None, []),
        ("city is misspelt: Sao Paulo", None, ACCENTS[1:]),
        ("city is misspelt", "Sao-Paulo", ACCENTS[:1]),
        ("city is a variant", None, []),
    ],
)
def test_a_former_cause_clears_its_cells_and_moves_no_other(found, cause, was, left):
    assert list(causes(found, "city")) == ACCENTS
    later = found.with_verdicts(verdict(cause, "fine", was))
    assert causes(later, "city") == dict.fromkeys(left, "city is a variant of São Paulo")


def test_a_verdict_on_a_former_cause_still_mends(sites):
    given = verdict("city is misspelt: Sao Paulo", "wrong", value="Sampa")
    log = bc.fix(sites, verdicts=given).log.filter(row=ACCENTS[0])
    assert log["old", "new"].rows() == [("Sao Paulo", "Sampa")]
