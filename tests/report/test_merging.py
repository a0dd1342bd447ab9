"""A column's groups of spellings are one finding, and each is merged in one step."""

from collections import Counter

import numpy as np
import polars as pl
import pytest

import backcheck as bc
from backcheck.engines import base

MARKUP = "<b>Ilhéus</b>"
CITIES = {"São Paulo": 120, "Sao Paulo": 5, "SÃO PAULO": 2, "São Paulo ": 1}
CITIES |= {"Maceió": 90, "MACEIÓ": 3, "Belém": 80, "BELÉM": 2, "Goiânia": 70, "GOIÂNIA": 2}
CITIES |= {MARKUP: 60, "<b>Ilhéus</b> ": 2, "Recife": 60}
PAULO = [text for text in CITIES if "paulo" in text.lower()]


@pytest.fixture(scope="module")
def shops(tmp_path_factory):
    chance = np.random.default_rng(0)
    city = chance.permutation(list(Counter(CITIES).elements()))
    path = tmp_path_factory.mktemp("shops") / "shops.csv"
    pl.DataFrame({"city": city, "sales": chance.normal(500, 30, len(city)).round(2)}).write_csv(
        path
    )
    return path


def cities(path):
    return Counter(pl.read_csv(path)["city"])


def is_merged(path, kept):
    left = {text: count for text, count in cities(path).items() if text in PAULO}
    return left == {kept: sum(CITIES[text] for text in PAULO)}


def test_the_terminal_shows_the_first_few_groups_under_one_finding(run, shops):
    said = run("scan", shops, columns=200).stdout
    assert said.count("city has 5 things that are spelt in several ways, in 17 rows") == 1
    assert said.count("cause: city is a variant of") == 3
    assert "and 2 more" in said
    assert bc.scan(shops).findings["cause"].str.starts_with("city is a variant of").sum() == 5


def test_a_merge_reaches_the_leader_in_batches_where_nothing_is_suspect(monkeypatch):
    monkeypatch.setattr(base, "BATCH_ROWS", 100)
    table = pl.DataFrame({"city": ["Belem"] * 2 + ["Belém", "Recife"] * 200, "to": "Belém"})
    line = {"cause": "city is a variant of Belém", "verdict": "wrong", "value": "Belem"}
    fixed = bc.fix(table, verdicts=pl.DataFrame([line | {"was": "Belém"}])).table
    assert Counter(fixed["to"]) == {"Belém": 402}
    assert Counter(fixed["city"][2:]) == {"Belem": 200, "Recife": 200}


def test_a_value_for_a_padded_text_leaves_the_leader_alone(shops):
    line = {"cause": "city is a variant of São Paulo", "was": "São Paulo ", "value": "Santos"}
    log = bc.fix(shops, verdicts=pl.DataFrame([line | {"verdict": "wrong"}])).log
    assert log.filter(new="Santos")["old"].to_list() == ["São Paulo "]


@pytest.mark.browser
def test_a_group_is_merged_into_whichever_spelling_is_chosen(review, shops):
    reviewer = review(shops)
    reviewer.open("things that are spelt in several ways")
    assert reviewer.item(MARKUP).locator(".what b").count() == 0
    group = reviewer.item("Sao Paulo")
    shown = group.locator("label").all_text_contents()
    assert shown == [f"{text} {CITIES[text]}" for text in PAULO]
    assert group.get_by_role("radio").first.is_checked()
    reviewer.click("Sao Paulo", "Merge")
    assert is_merged(reviewer.fixed(), "São Paulo")

    reviewer.show("findings")
    group.get_by_role("radio").nth(1).check()
    reviewer.click("Sao Paulo", "Merge")
    planned = Counter(one[1:] for one in reviewer.changes() if one[2] in PAULO)
    assert planned == {
        ("city", old, "Sao Paulo"): CITIES[old] for old in PAULO if old != "Sao Paulo"
    }
    assert is_merged(reviewer.fixed(), "Sao Paulo")

    # The next page knows of the merge from the scan alone, and can take it back.
    again = review(shops, "--verdicts", "verdicts.csv", name="next", accept_downloads=True)
    assert Counter(one[1:] for one in again.changes() if one[2] in PAULO) == planned
    again.open("things that are spelt in several ways")
    assert again.item("Sao Paulo").get_by_role("radio").nth(1).is_checked()
    again.click("Sao Paulo", "Merge")
    assert again.page.inner_text("[href='#verdicts'] .count") == "0"


@pytest.mark.browser
def test_all_groups_are_merged_at_once_but_for_one_that_is_kept_apart(review, shops):
    reviewer = review(shops)
    reviewer.open("things that are spelt in several ways")
    reviewer.click("BELÉM", "Keep apart")
    reviewer.item("MACEIÓ").get_by_role("radio").last.check()
    reviewer.click("The other", "Merge all")
    left = {"São Paulo", "MACEIÓ", "Belém", "BELÉM", "Goiânia", MARKUP, "Recife"}
    assert set(cities(reviewer.fixed())) == left
