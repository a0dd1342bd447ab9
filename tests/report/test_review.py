"""From a scan to a mended file through the page, in a real Chromium."""

import csv
import random
import re

import numpy as np
import openpyxl
import polars as pl
import pytest

import backcheck as bc

pytestmark = pytest.mark.browser


@pytest.fixture
def folder(tmp_path):
    return tmp_path


def shown(page):
    rows = page.locator(".sortable tbody:not([hidden])")
    return rows.evaluate_all("rows => rows.map(row => Number(row.dataset.row))")


def card(page, cause):
    return page.locator(".card", has_text=cause)


def downloaded(page, folder):
    with page.expect_download() as download:
        page.get_by_role("button", name="Download verdicts").click()
    download.value.save_as(folder / "verdicts.csv")
    return folder / "verdicts.csv"


def test_a_review_by_keyboard_survives_a_reload_and_mends_the_file(visit, folder, run, orders):
    run("scan", orders, "--report", "page.html", "--cells", "cells.csv")
    cells, page = pl.read_csv("cells.csv"), visit("page")
    card(page, "currency disagrees").get_by_role("combobox").select_option("wrong")
    card(page, "product is misspelt").get_by_role("combobox").select_option("fine")
    card(page, "quantity is not a number").get_by_role("button").press("Enter")
    (row,) = shown(page)
    page.locator(".judge:visible").press("Enter")
    page.keyboard.type("w")
    page.keyboard.press("Tab")
    page.keyboard.type("2")
    page.keyboard.press("Escape")
    page.reload()
    assert page.inner_text(".verdicts b") == "3 verdicts."
    assert card(page, "product is misspelt").get_by_role("combobox").input_value() == "fine"
    assert page.locator("td[data-verdict]").get_attribute("data-verdict") == "→ 2"
    run("fix", orders, "--verdicts", downloaded(page, folder), "--out", "fixed.csv")
    changes = set(pl.read_csv("fixed.log.csv")["row", "old", "new"].rows())
    wanted = {(at, "USD", "CHF") for at in cells.filter(kind="outvoted")["row"]}
    wanted |= {
        (row, "two", "2"),
        (cells.filter(kind="variant")["row"].item(), "germany", "Germany"),
    }
    assert changes == wanted


def test_hostile_verdicts_survive_the_page_and_a_spreadsheet(visit, folder):
    chance = random.Random(0)
    pieces = [
        "=",
        "+1",
        "-",
        "@",
        "'",
        '"',
        ",",
        ";",
        " ",
        "007",
        "1e5",
        "1/2",
        "TRUE",
        "<b>",
        "é",
        "a",
        "\\",
    ]
    texts = ["".join(chance.choices(pieces, k=chance.randint(1, 4))) for _ in range(60)]
    texts = [text for text in dict.fromkeys(texts) if text.strip(" '")][:32]
    was, right = [*texts[:14], "two\nlines", "long " * 40], texts[16:]
    name = '=note, "1"'
    table = pl.DataFrame({"n": range(16), name: was})
    bc.scan(table, top=16, kinds={"n": "number"}).to_html(folder / "page.html")
    page = visit("page")
    for row, value in enumerate(right):
        page.locator(f"[data-row='{row}'] .judge").click()
        page.get_by_label(f"Verdict on {name}", exact=True).last.select_option("wrong")
        page.get_by_label(f"Right value of {name}", exact=True).last.fill(value)
        page.get_by_role("button", name="Done").click()
    with (path := downloaded(page, folder)).open(encoding="utf-8-sig", newline="") as file:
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


@pytest.fixture
def dirty(folder):
    chance = np.random.default_rng(0)
    days = np.datetime64("2025-11-20") + chance.integers(0, 90, 3000)
    table = pl.DataFrame(
        {
            "day": pl.Series(days).dt.strftime("%d/%m/%Y"),
            "amount": [f"{amount:,}" for amount in chance.integers(500, 3000, 3000)],
            "title": ["Tom &amp; Jerry"] * 1200 + ["Up"] * 1800,
            "city": ["Paris", "Rome"] * 1500,
        }
    )
    table[list(range(1500, 1575)), "city"] = "PARIS"
    table[2000, "day"], table[2001, "amount"] = "01/01/1970", "9,900"
    bc.scan(table, decimal=".").to_html(folder / "page.html")
    return table


def test_a_finding_opens_its_rows_and_the_page_says_what_it_left_out(visit, dirty):
    page = visit("page", width=360)
    card(page, "city is a variant").get_by_role("button", name="Show 75 rows").click()
    assert sorted(shown(page)) == list(range(1500, 1575))
    assert set(page.locator("ins:visible").all_inner_texts()) == {"Paris"}
    assert "of 1,200 rows" in card(page, "HTML entity").get_by_role("button").inner_text()
    assert "--cells" in page.inner_text("#rows + p")
    page.get_by_role("button", name="would teach most").click()
    assert sorted(shown(page)) == sorted(bc.scan(dirty, decimal=".").to_review(10))
    page.locator(".judge:visible").first.click()
    page.get_by_role("button", name="Unmarked cells are fine").click()
    assert page.inner_text(".verdicts b") == f"{4 - page.locator('dialog mark').count()} verdicts."
    assert page.evaluate("document.querySelector('dialog').scrollWidth") <= 360


def test_rows_are_filtered_by_column_and_severity_and_after_going_back(visit, dirty):
    page = visit("page")
    page.get_by_label("Column", exact=True).select_option(label="day")
    page.get_by_label("Severity").select_option("error")
    assert shown(page) == [2000]
    page.goto("about:blank")
    page.go_back()
    page.locator("output", has_text=re.compile("^1 of")).wait_for()
    assert shown(page) == [2000]


def test_dates_and_grouped_numbers_sort_by_value(visit, dirty):
    page = visit("page")
    values = {
        "day": dirty["day"].str.to_date("%d/%m/%Y"),
        "amount": dirty["amount"].str.replace(",", "").cast(int),
    }
    for name, column in values.items():
        page.get_by_role("button", name=name, exact=True).click()
        assert column[shown(page)].is_sorted()


def test_print_crops_no_table_and_only_suspects_are_marked(visit, folder, orders):
    found = bc.scan(orders, top=3)
    found.to_html(folder / "page.html")
    page = visit("page", width=680)
    assert "against the table itself, and are flagged by the cut top 3" in page.inner_text("main")
    assert page.locator(".sortable mark").count() == len(found.cells)
    dot, bar = (
        card(page, "far in the past").locator(part).bounding_box() for part in ("circle", "rect")
    )
    assert dot["x"] < bar["x"]
    page.emulate_media(media="print")
    assert page.evaluate("document.documentElement.scrollWidth") == 680
    assert page.locator(".scroll").evaluate_all(
        "all => all.every(b => b.scrollWidth <= b.clientWidth + 1)"
    )


def test_long_names_can_be_told_apart(visit, folder):
    start = "Which of these side dishes are served at your dinner? Please select all that apply - "
    names = [f"{start}{dish}" for dish in ("Corn", "Squash", "Yams", "Rolls")]
    path = folder / ("deep " * 30) / "survey.csv"
    path.parent.mkdir()
    pl.DataFrame({name: ["yes", "no"] * 20 for name in names}).write_csv(path)
    bc.scan(path).to_html(folder / "page.html")
    page = visit("page")
    assert len(set(page.locator("th[data-column]").all_inner_texts())) == 4
    assert page.inner_text(".kicker").endswith("survey.csv")
    assert page.locator(".sortable").bounding_box()["width"] < 1200
