"""Verdicts in the browser's storage, in their file, and in the next round's page."""

import csv
import random
import re
from pathlib import Path

import openpyxl
import polars as pl
import pytest

import backcheck as bc
from backcheck.report import script_data

pytestmark = pytest.mark.browser

HEADER = "cause,row,column,was,verdict,value\n"


def without_lines(changes):
    return sorted(one[1:] for one in changes if one[1] != "plan")


def test_verdicts_belong_to_the_contents_and_not_to_the_name(review, members):
    table = pl.read_csv(members, infer_schema=False)
    table.write_csv("members.csv")
    first = review("members.csv")
    first.open("city has 4 misspellings")
    first.press("w")
    planned = without_lines(first.changes())
    assert len(planned) == 6
    first.page.reload()
    assert without_lines(first.changes()) == planned
    table[:-3].write_csv("members.csv")
    assert without_lines(review("members.csv").changes()) == []
    table.reverse().write_csv("other.csv")
    turned = review("other.csv", name="other")
    assert without_lines(turned.changes()) == planned
    assert turned.progress.startswith("1 of")
    assert not set(pl.read_csv(turned.fixed(), infer_schema=False)["city"]) & {"Birmingam"}


def test_the_next_page_has_the_scans_verdicts_to_keep_or_take_back(review, members, members_page):
    first = review(None, name=members_page)
    first.open("HTML entity")
    first.press("f")
    first.open("nation disagrees")
    first.press("w")
    earlier = first.download()
    text = Path("verdicts.csv").read_bytes()
    Path("verdicts.csv").write_bytes(
        text.replace(b"\n", b"\na cause that is gone,,,,fine,,\r\n", 1)
    )
    with pytest.warns(bc.BackcheckWarning, match="does not apply"):
        bc.scan(members, verdicts="verdicts.csv", ignore=["secret"]).to_html("next.html")
    second = review(None, name="next", accept_downloads=True)
    assert "1 verdict found nothing" in second.page.inner_text("header")
    assert second.progress.startswith("2 of")
    second.open("city has 4 misspellings")
    second.press("f")
    again = second.download()
    assert [one for one in again if not one["cause"]] == earlier
    causes = {one["cause"].partition(": ")[0] for one in again}
    assert causes == {"", "a cause that is gone", "city is misspelt"}
    for cause in ("HTML entity", "nation disagrees"):
        second.open(cause)
        second.press("x")
    changes = second.changes()
    assert ("plan", "Family &amp; Friends", "Family & Friends") in {one[1:] for one in changes}
    assert without_lines(changes) == []
    assert len(second.download()) == 1 + 4  # the one that is gone, and each misspelling


def test_a_file_is_loaded_whole_or_not_at_all(review, members_page, folder):
    reviewer, path = review(None, name=members_page), folder / "given.csv"
    faults = {
        b"a,b\n1,2\n": "it needs the columns",
        b"PK\x03\x04\xff\xfe\x80": "it is not CSV in UTF-8",
        f"{HEADER}city is misspelt,,,,wrong,\nx,,,,wrnog,\n".encode(): "line 3 needs the verdict",
        f'{HEADER}"city,,,,wrong,\n'.encode(): "line 2 has a quotation mark",
    }
    for contents, fault in faults.items():
        path.write_bytes(contents)
        assert f"Nothing was loaded from given.csv: {fault}" in reviewer.load(path)
    assert reviewer.page.inner_text("#verdicts h2") == "No verdicts yet"
    # As they were written before there were fingerprints.
    lines = [",200,height,tall,wrong,190", ",100,height,other,wrong,1"]
    path.write_text(HEADER + "\n".join([*lines, "city is misspelt,,,,wrong,Leeds"]))
    said = reviewer.load(path)
    assert "does not hold: 1" in said
    assert "several texts or none: 1" in said
    assert without_lines(reviewer.changes()) == [("height", "tall", "190")]
    reviewer.press("u")
    assert without_lines(reviewer.changes()) == []


def test_a_page_that_cannot_hold_the_verdicts_asks_for_their_file(review, members, monkeypatch):
    monkeypatch.setattr(script_data, "VERDICT_BYTES", 0)
    Path("given.csv").write_text(HEADER + ",200,height,tall,wrong,190\n")
    reviewer = review(members, "--verdicts", "given.csv")
    reviewer.press("f d")
    assert "Load your earlier verdicts first" in reviewer.said
    reviewer.load("given.csv")
    assert "'190" in [one["value"] for one in reviewer.download()]


def test_hostile_verdicts_survive_the_page_and_a_spreadsheet(review, folder):
    chance = random.Random(0)
    pieces = [*"=-@'\",; éa\\", "+1", "007", "1e5", "1/2", "TRUE", "<b>"]
    texts = ["".join(chance.choices(pieces, k=chance.randint(1, 4))) for _ in range(60)]
    texts = [text for text in dict.fromkeys(texts) if text.strip(" '")][:32]
    was, right = [*texts[:14], "two\nlines", "long " * 40], texts[16:]
    name = '=note, "1"'
    table = pl.DataFrame({"n": range(16), name: was})
    bc.scan(table, top=16, kinds={"n": "number"}).to_html(folder / "page.html")
    reviewer = review(None)
    reviewer.show("rows")
    reviewer.page.get_by_role("button", name="n", exact=True).click()
    reviewer.page.locator(".judge").first.click()
    for value in right:
        column = reviewer.page.locator("dialog .column", has_text=name)
        column.dispatch_event("click")
        reviewer.press("e")
        reviewer.type(value)
        reviewer.press("n")
    reviewer.press("Escape")
    reviewer.download()
    with (path := folder / "verdicts.csv").open(encoding="utf-8-sig", newline="") as file:
        lines = list(csv.reader(file))
    # What a spreadsheet would run, or read as a number, a date or a truth.
    risky = re.compile(r"\s*[-+=@\d]|(true|false)$", re.I)
    assert not any(risky.match(text) for line in lines for text in line[2:])
    book = openpyxl.Workbook()
    for line in lines:
        book.active.append([int(text) if text.isdigit() else text or None for text in line])
    book.save(folder / "saved.xlsx")
    with (folder / "saved.csv").open("w", encoding="utf-16", newline="") as file:
        csv.writer(file, delimiter=";").writerows(lines)
    for verdicts in (path, folder / "saved.xlsx", folder / "saved.csv"):
        assert (
            bc.fix(table, verdicts=verdicts, kinds={"n": "number"}).table[name].to_list() == right
        )
    planned = reviewer.changes()
    assert [new for *_, new in sorted(planned)] == right
    reviewer.show("verdicts")
    reviewer.page.get_by_role("button", name="Take all back").click()
    assert "Loaded 16 verdicts" in reviewer.load(folder / "saved.csv")
    assert sorted(reviewer.changes()) == sorted(planned)
