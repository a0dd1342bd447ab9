"""Judging a scan's findings in a real Chromium."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest

import backcheck as bc

pytestmark = pytest.mark.browser


@pytest.fixture
def reviewer(review, members_page):
    return review(None, name=members_page)


def changes_in(reviewer, column):
    return sorted(one[2:] for one in reviewer.changes() if one[1] == column)


def test_the_page_says_what_wrong_will_do_and_fix_does_just_that(reviewer):
    reviewer.open("nation disagrees")
    assert "England → Wales" in (said := reviewer.item("England").first.inner_text())
    assert "Wrong makes this change" in said
    reviewer.press("w")
    reviewer.open("not a number")
    assert "Wrong alone changes nothing" in reviewer.item("tall").first.inner_text()
    reviewer.press("w")
    reviewer.open("10 times too large")
    reviewer.click("1720", "Use 172")
    reviewer.open("HTML entity")
    assert "Safe fix" in reviewer.item("Family").first.inner_text()
    reviewer.press("f")
    reviewer.open("the row is repeated")
    reviewer.click("repeats line 9", "Wrong")
    shown = {one[1:] for one in reviewer.changes()}
    log = pl.read_csv(reviewer.fixed().with_suffix(".log.csv"), infer_schema=False)
    assert log.filter(pl.col("column").is_null())["row"].to_list() == ["900"]
    made = set(log.filter(pl.col("row") != "900")["column", "old", "new"].rows())
    assert made | {(None, None, None)} == shown
    assert made == {
        ("nation", "England", "Wales"),
        ("height", "1720", "172"),
        *(("plan", slip, "Senior") for slip in ("Senior ", "Sen\u200bior", "SENIOR")),
    }


def test_a_value_is_typed_for_one_text_or_one_cell_and_never_for_several_texts(reviewer):
    reviewer.open("city has 4 misspellings")
    reviewer.press("e")
    assert "4 different texts" in reviewer.said
    assert not reviewer.page.locator(".editor").count()
    reviewer.click("Mancester", "Type…")
    assert reviewer.page.get_by_role("button", name="Change 1 cell").is_visible()
    reviewer.type("Chester")
    reviewer.click("Birmingam", "2 cells")
    reviewer.press("j e")
    reviewer.type("Bingham")
    reviewer.click("The other 4 cells", "Fine")
    assert changes_in(reviewer, "city") == [("Birmingam", "Bingham"), ("Mancester", "Chester")]
    lines = [(one["cause"], one["verdict"], one["value"]) for one in reviewer.download()]
    fine = [
        (f"city is misspelt: {x}", "fine", "") for x in ("Birmingam", "Birminhgam", "Manchestr")
    ]
    assert sorted(lines[:3]) == fine
    assert lines[3:] == [
        ("", "wrong", "Chester"),
        ("", "wrong", "Bingham"),
    ]


def test_one_key_for_each_finding_reviews_a_page_and_each_can_be_undone(reviewer):
    findings = reviewer.page.locator(".card").count()
    # The first is a merge, which also settles the one cell of a later finding.
    keys = findings - 1
    for done in range(keys):
        assert reviewer.progress == f"{done + bool(done)} of {findings} judged"
        reviewer.press("wf"[done % 2])
    assert reviewer.progress == f"{findings} of {findings} judged"
    assert reviewer.page.locator("#changes pre:visible").count() == 1
    planned = reviewer.changes()
    reviewer.press("u " * keys)
    assert reviewer.progress == f"0 of {findings} judged"
    assert reviewer.page.locator(".card").first.locator(".item:focus").count() == 1
    reviewer.press("r " * keys)
    assert reviewer.changes() == planned


def test_a_part_of_a_finding_that_is_fine_can_be_taken_back(reviewer):
    reviewer.open("a variant of Senior")
    before = changes_in(reviewer, "plan")
    reviewer.open("a variant of Senior")
    reviewer.click("SENIOR", "Keep apart")
    assert {one["cause"] for one in reviewer.download()} == {"plan is a variant of Senior"}
    reviewer.click("SENIOR", "cells")
    reviewer.page.locator(".cells .item", has_text="3 cells").locator(".fine").click()
    changed = {old for old, _ in changes_in(reviewer, "plan")}
    assert changed & {"SENIOR", "Senior "} == {"SENIOR"}
    reviewer.show("verdicts")
    for _ in reviewer.download():
        reviewer.page.get_by_role("button", name="Take back").first.click()
    assert changes_in(reviewer, "plan") == before


def test_keys_leave_boxes_alone_and_can_be_turned_off(reviewer):
    reviewer.press("2")
    reviewer.page.get_by_role("searchbox").press_sequentially("wf1")
    assert reviewer.page.get_by_role("searchbox").input_value() == "wf1"
    reviewer.show("findings")
    reviewer.press("?")
    reviewer.page.get_by_role("checkbox").uncheck()
    reviewer.press("Escape w")
    assert reviewer.progress.startswith("0 of")


def test_what_differs_is_marked_in_view_and_all_can_be_reached_on_a_phone(review, members_page):
    reviewer = review(None, name=members_page, width=360)
    page = reviewer.page

    def is_in_view(selector):
        box = page.locator(f"{selector}:visible").first.bounding_box()
        return 0 <= box["x"] < box["x"] + box["width"] <= 360

    reviewer.open("terms is misspelt")
    marked = page.locator(".judged .what :is(del, ins)").all_inner_texts()
    assert marked in (["d", "d"], ["n", "n"])  # two letters swapped, some 200 characters in
    assert is_in_view(".judged del")
    page.locator(".judged .gap").first.click()
    assert page.inner_text(".judged .old").count("direct debit") == 3
    reviewer.open("a variant of Senior")
    assert "U+200B" in page.locator(".judged del").all_inner_texts()
    assert is_in_view(".judged del .space")
    for part in ("about", "verdicts", "rows", "changes"):
        reviewer.show(part)
        assert page.evaluate("document.documentElement.scrollWidth") == 360
        assert part != "rows" or is_in_view(".why ins")
    assert is_in_view("#changes pre")
    assert page.inner_text("#changes pre").endswith("--ignore=secret --out members.fixed.csv")


def test_one_correction_changes_one_cell_and_its_like_are_confirmed_in_one_step(review):
    chance = np.random.default_rng(0)
    sizes = chance.choice(["12.0 oz.", "16.0 oz.", "19.2 oz."], 300)
    table = pl.DataFrame({"size": sizes, "price": chance.integers(3, 9, 300)})
    table.write_csv("cans.csv")
    first = review("cans.csv")
    first.press("2 j Enter")
    first.click("oz.", "Type…")
    first.type(first.page.get_by_label("Right value").input_value().removesuffix(" oz."))
    first.press("Escape")
    assert len(first.changes()) == 1
    assert pl.read_csv(first.fixed())["size"].str.ends_with("oz.").sum() == 299
    second = review(None, name=Path(first.run_command(1)).stem)
    assert "299 more cells like this" in second.page.inner_text(".card:visible")
    assert len(second.changes()) == 1
    second.show("findings")
    second.click("All 299 cells", "Confirm")
    assert pl.read_csv(second.fixed())["size"].to_list() == [float(one[:4]) for one in sizes]


def test_a_typed_column_refuses_what_fix_could_not_put_in_it(review, folder):
    heights = [*np.random.default_rng(0).integers(150, 200, 300), 17200]
    bc.scan(pl.DataFrame({"height": heights})).to_html(folder / "page.html")
    reviewer = review(None)
    reviewer.press("e")
    reviewer.type("17.2")
    assert reviewer.page.inner_text(".preview") == "This column holds whole numbers."
    reviewer.type("172")
    assert changes_in(reviewer, "height") == [("17200", "172")]
    assert 'bc.fix(table, verdicts="verdicts.csv")' in reviewer.page.inner_text("#changes")


def test_with_no_scripts_it_is_a_report_with_no_dead_controls(visit, members_page):
    page = visit(members_page, java_script_enabled=False)
    text = page.inner_text("main")
    for part in ("Birmingam → Birmingham", "Senior␣ → Senior", "backcheck fix", "How each column"):
        assert part in text
    assert page.locator(":is(button:not(th *), select, input, a):visible").count() == 0


def test_a_table_with_no_detector_has_no_scores(review):
    Path("three.csv").write_text("item,price\ntea,4\nrent,-9\njam,3\n")
    Path("rules.toml").write_text('[rules]\n"paid" = "price > 0"\n')
    reviewer = review("three.csv", "--rules", "rules.toml")
    reviewer.press("w")
    reviewer.show("rows")
    assert reviewer.page.locator("#rows thead th").all_inner_texts() == ["Line", "item", "price"]
    reviewer.show("about")
    assert not reviewer.page.locator("#about svg").count()
