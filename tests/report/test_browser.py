"""Every page in a real Chromium, with markup in each piece of the user's text."""

import numpy as np
import polars as pl
import pytest

import backcheck as bc

pytestmark = pytest.mark.browser

MARKUP = "\"'><img src=x onerror=alert(1)><script>alert(2)</script>"
FILE_NAME = "<img src=x onerror=alert(3)>.csv"
PAGES = ["scan", "drift", "new_classes", "guard", "regressor", "detector"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pages")
    random = np.random.default_rng(0)
    kinds = np.repeat(["a", "b", MARKUP], 200)
    amounts = random.normal(np.repeat([10, 11, 100], 200), 1).round(2)
    amounts[[7, 300]] = -5000, 9000
    table = pl.DataFrame({MARKUP: kinds, "amount": amounts, "size": random.normal(size=600)})
    table = table.with_columns(odd=pl.col("amount").abs() > 1000)
    path = folder / FILE_NAME
    table.write_csv(path)
    trusted = table[:400].filter(~pl.col("odd")).drop("odd")
    model = bc.Detector(novelty=True, unfamiliar_rate=0.05).fit(trusted)
    results = {
        "scan": bc.scan(path, top=40, ignore=["odd"]),
        "drift": bc.drift(model, path),
        "new_classes": bc.new_classes(model, path),
        "guard": bc.evaluate(path, MARKUP, folds=2),
        "regressor": bc.evaluate(path, "amount", folds=2),
        "detector": bc.evaluate(path, outliers="odd"),
    }
    for name, result in results.items():
        result.to_html(folder / f"{name}.html")
        (folder / f"{name}-notebook.html").write_text(result._repr_html_(), encoding="utf-8-sig")
    return folder


@pytest.mark.parametrize("name", PAGES)
def test_markup_shows_as_text(visit, name):
    page = visit(name)
    text = page.inner_text("body")
    if name == "scan":  # and in all that its script draws
        for key in "jwo2jj":
            page.keyboard.press(key)
        page.keyboard.press("Enter")
        page.locator("dialog .item", has_text=MARKUP).first.get_by_text("Type…").click()
        page.get_by_label("Right value").fill(f"</script>{MARKUP}!")
        for key in ["Enter", "Escape", "4", "3"]:
            page.keyboard.press(key)
        assert f"</script>{MARKUP}!" in (text := page.inner_text("body"))
    assert "<img src=x onerror=alert(3)>" in text
    assert name == "detector" or MARKUP in text
    assert page.locator("img").count() == 0
    assert page.locator("script").count() == (2 if name == "scan" else 0)  # its data and its code


@pytest.mark.parametrize("name", PAGES)
def test_a_notebook_shows_the_same_headline_and_no_markup(visit, name):
    page = visit(f"{name}-notebook")
    assert page.inner_text("h1") == visit(name).inner_text("h1")
    assert page.locator("img, script").count() == 0


@pytest.mark.parametrize("name", PAGES)
def test_a_narrow_screen_does_not_scroll_sideways(visit, name):
    assert visit(name, width=360).evaluate("document.documentElement.scrollWidth") == 360


def test_case_135_a_phone_shows_long_labels_whole_and_the_figures_that_matter(visit):
    page = visit("guard", width=360)
    for heading in ("Error", "Missed"):
        box = page.locator("th", has_text=heading).first.bounding_box()
        assert box["x"] + box["width"] <= 360
    assert MARKUP in page.locator("td, th").all_inner_texts()


def column(page, heading):
    place = page.locator(".sortable thead th").all_inner_texts().index(heading) + 1
    cells = f".sortable tbody:not([hidden]) tr:first-child > :nth-child({place})"
    return page.locator(cells).all_inner_texts()


def test_a_heading_sorts_by_value_and_then_in_reverse(visit):
    page = visit("scan")
    page.get_by_role("link", name="Rows").click()
    amounts = [float(amount) for amount in column(page, "amount")]
    for reverse in (False, True):
        page.locator("th").get_by_role("button", name="amount").click()
        assert list(map(float, column(page, "amount"))) == sorted(amounts, reverse=reverse)
    assert "9000" in page.locator(".sortable .why").first.inner_text()


def test_search_narrows_the_rows_and_gives_them_back(visit):
    page = visit("scan")
    page.get_by_role("link", name="Rows").click()
    ranks = column(page, "Rank")
    page.get_by_role("searchbox").fill("AMOUNT -5000")
    assert column(page, "Line") == ["9"]
    assert page.locator(".sortable mark:visible").all_inner_texts() == ["-5000.0"]
    assert page.inner_text("output") == f"1 of {len(ranks)} rows"
    page.get_by_role("searchbox").fill("")
    assert column(page, "Rank") == ranks
