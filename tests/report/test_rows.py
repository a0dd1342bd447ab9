"""The rows of a scan's page, on a screen and on paper, in a real Chromium."""

import re

import numpy as np
import polars as pl
import pytest

import backcheck as bc

pytestmark = pytest.mark.browser


def shown(page):
    rows = page.locator(".sortable tbody:not([hidden])")
    return rows.evaluate_all("rows => rows.map(row => Number(row.dataset.row))")


def card(page, cause):
    return page.locator(".card", has_text=cause)


def rows_of(page):
    page.get_by_role("link", name="Rows").click()
    return page


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("rows")


@pytest.fixture(scope="module")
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
    found = bc.scan(table, decimal=".")
    found.to_html(folder / "page.html")
    return table, found


def test_a_finding_opens_its_rows_and_the_page_says_what_it_left_out(visit, dirty):
    page = visit("page", width=360)
    page.locator(".all-findings").click()
    page.locator(".finding-list").get_by_text("city is a variant").click()
    page.get_by_role("button", name="Show its rows").click()
    assert sorted(shown(page)) == list(range(1500, 1575))
    assert set(page.locator(".why b:visible").all_inner_texts()) == {"PARIS → Paris"}
    assert "--cells" in page.inner_text("#rows h2 + p")
    page.get_by_label("Finding", exact=True).select_option("offered")
    assert sorted(shown(page)) == sorted(dirty[1].to_review(10))
    page.locator(".judge:visible").first.click()
    page.get_by_role("button", name="not suspect are fine").click()
    suspects = page.locator("dialog .suspect").count()
    assert page.locator("dialog [data-state=fine]").count() == 4 - suspects
    assert page.evaluate("document.querySelector('dialog').scrollWidth") <= 360


def test_rows_are_filtered_by_column_and_severity_and_after_going_back(visit, dirty):
    page = rows_of(visit("page"))
    page.get_by_label("Column", exact=True).select_option(label="day")
    page.get_by_label("Severity").select_option("error")
    assert shown(page) == [2000]
    page.goto("about:blank")
    page.go_back()
    page.locator("output", has_text=re.compile("^1 of")).wait_for()
    assert shown(page) == [2000]


def test_dates_and_grouped_numbers_sort_by_value(visit, dirty):
    page, table = rows_of(visit("page")), dirty[0]
    values = {
        "day": table["day"].str.to_date("%d/%m/%Y"),
        "amount": table["amount"].str.replace(",", "").cast(int),
    }
    for name, column in values.items():
        page.get_by_role("button", name=name, exact=True).click()
        assert column[shown(page)].is_sorted()


def test_print_crops_no_table_and_only_suspects_are_marked(visit, folder, orders):
    found = bc.scan(orders, top=3)
    found.to_html(folder / "printed.html")
    page = visit("printed", width=680)
    page.emulate_media(media="print")
    assert "against the table itself, and are flagged by the cut top 3" in page.inner_text("main")
    assert page.locator(".sortable mark").count() == len(found.cells)
    dot, bar = (
        card(page, "far in the past").locator(part).bounding_box() for part in ("circle", "rect")
    )
    assert dot["x"] < bar["x"]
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
    bc.scan(path).to_html(folder / "names.html")
    page = visit("names")
    assert len(set(page.locator("th[data-column]").all_inner_texts())) == 4
    assert page.inner_text(".kicker").endswith("survey.csv")
    assert page.locator(".sortable").bounding_box()["width"] < 1200
