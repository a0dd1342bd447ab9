import csv
import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from playwright.sync_api import sync_playwright

import backcheck as bc
from backcheck.evidence.suspects import findings
from backcheck.report.review import Offered
from backcheck.report.scan import ScanSummary

OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
]
PLANS = [0.55, 0.05, 0.4]
TYPOS = ["Birmingam", "Birminhgam", "Manchestr", "Mancester"]


@pytest.fixture(scope="session")
def scan_view():
    """Makes the plain tables of a scan in which every piece of the user's text is `text`."""

    def make(text="x", rows=30, columns=3, flagged=12, **changes):
        names = [f"{at}{text}" for at in range(columns)]
        scores = np.linspace(20, 1, rows)
        oddest = pl.DataFrame({"row": range(rows), "score": scores}).with_columns(
            pl.lit(text).alias(name) for name in ["reason", "expected", "value", "where", "id"]
        )
        even = pl.col("row") % 2 == 0
        entries = oddest.with_columns(
            rank=pl.col("row") + 1,
            line=pl.col("row") + 2,
            file=pl.col("row").cast(pl.String) + text,
            flagged=pl.col("row") < flagged,
            listed=pl.col("row") < flagged,
            leads=True,
            accepted=False,
            column=pl.lit(names[-1]),
            cause=pl.col("row").cast(pl.String) + text,
            severity=pl.lit("odd"),
            kind=pl.when(even).then(pl.lit("high")).otherwise(pl.lit("rare")),
            fix=pl.when(pl.col("row") == 3).then(pl.lit(text)),
            suggestion=pl.when(pl.col("row") == 5).then(pl.lit(text)),
            fingerprint=pl.format("r{}-000000", pl.col("row").cast(pl.String).str.zfill(16)),
            confirmed=False,
            notable=pl.col("row") < flagged,
            probability=pl.lit(None, pl.Float64),
            family=pl.col("row").cast(pl.String) + text,
            own_fix=pl.lit(None, pl.String),
            own_suggestion=pl.lit(None, pl.String),
            usual=pl.when(pl.col("row") == 3).then(pl.lit(text)),
            number=pl.when(even).then(900.0),
            low=pl.when(even).then(2.5),
            high=pl.when(even).then(6.0),
            trace=pl.lit(None, pl.String),
            peers=412,
            matches=pl.when(even).then(404).otherwise(1),
        )
        described = {"column": names, "kind": "category", "note": text, "blanks": 0, "distinct": 1}
        tables = {
            "entries": entries,
            "written": pl.DataFrame({name: [text] * rows for name in names}),
            "findings": findings(entries.filter("listed").with_columns(count=1)),
            "accepted": pl.DataFrame(schema={"cause": pl.String, "count": pl.Int64}),
            "columns": pl.DataFrame(described),
        }
        figures = {"rows": rows, "flagged": flagged, "threshold": scores[min(flagged, rows - 1)]}
        source = {"name": text, "unit": "line", "files": 2, "notices": [text], "basis": text}
        offered = Offered(entries["row", "line", "file"], (tables | changes)["written"])
        source |= {
            "offer": lambda n: Offered(*(one.tail(n) for one in offered)),
            "values": lambda _: {},
            "cells": entries.filter("listed"),
            "verdicts": [],
            "lost": [],
            "contents": "0",
            "command": text,
        }
        return ScanSummary(**source | {"scores": scores, "errors": 0} | tables | figures | changes)

    return make


@pytest.fixture(scope="session")
def browser():
    chromium = shutil.which("chromium")
    assert chromium, "these tests need chromium on PATH"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=OFFLINE)


@pytest.fixture
def visit(browser, folder):
    """Opens a page. The test fails on any message, dialog, or request but for the page itself."""
    faults = []
    contexts = [browser.new_context()]

    def open_page(name, width=1200, **browser_options):
        address = (folder / f"{name}.html").as_uri()
        if browser_options:  # it shares no storage with the others
            contexts.append(browser.new_context(**browser_options))
        page = contexts[-1 if browser_options else 0].new_page()
        page.set_default_timeout(10_000)
        page.set_viewport_size({"width": width, "height": 800})
        for event in ("console", "pageerror"):
            page.on(event, lambda fault: faults.append(fault))
        page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda sent: sent.url == address or faults.append(sent.url))
        page.goto(address)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert faults == []


# Each entry under Changes, with its long lists and texts opened, and its signs read back.
READ_CHANGES = """() => {
  const open = (selector) => {
    for (let one; (one = document.querySelector(`#changes ${selector}`)); ) one.click();
  };
  [".more:not([hidden])", ".change .gap", ".places button"].forEach(open);
  const signs = { "↵": "\\n", CR: "\\r", TAB: "\\t", NBSP: "\\u00a0" };
  const read = (node) => {
    if (node.matches?.("i")) return "";
    if (!node.matches?.(".sign")) return node.data ?? [...node.childNodes].map(read).join("");
    return signs[node.textContent] ?? String.fromCodePoint(`0x${node.textContent.slice(2)}`);
  };
  return [...document.querySelectorAll("#changes .entry")].map((entry) =>
    [".column", ".old", ".new", ".places"].map((part) => {
      const found = entry.querySelector(part);
      return found && read(found);
    }),
  );
}"""


class Reviewer:
    """Uses a scan's page through what it shows, and nothing of its script."""

    def __init__(self, page, run):
        self.page, self.run = page, run

    def press(self, keys):
        for key in keys.split():
            self.page.keyboard.press(key)

    def show(self, part):
        self.page.locator(f".bar a[href='#{part}']").click()

    def open(self, cause):
        self.show("findings")
        if self.page.locator(".all-findings").is_visible():
            self.page.locator(".all-findings").click()
        self.page.locator(".finding-list button", has_text=cause).click()

    def item(self, text):
        return self.page.locator(".item:visible", has=self.page.locator(".what", has_text=text))

    def click(self, text, button):
        self.item(text).first.get_by_role("button", name=button).click()

    def type(self, value):
        self.page.get_by_label("Right value").fill(value)
        self.press("Enter")

    @property
    def progress(self):
        return self.page.inner_text(".progress")

    @property
    def said(self):
        return self.page.text_content("#said")

    def load(self, path):
        self.show("verdicts")
        self.page.locator(".loaded").evaluate("one => one.replaceChildren()")
        self.page.locator("input[type=file]").set_input_files(path)
        return self.page.locator(".loaded:not(:empty)").inner_text()

    def download(self):
        """The file's lines."""
        with self.page.expect_download() as download:
            self.page.get_by_role("button", name="Download verdicts").click()
        download.value.save_as(download.value.suggested_filename)
        with Path("verdicts.csv").open(encoding="utf-8-sig", newline="") as file:
            return list(csv.DictReader(file))

    def changes(self):
        """(line, column, old, new). A dropped row has only its line, and an unlisted cell none."""
        self.show("changes")
        changes = []
        for *change, places in self.page.evaluate(READ_CHANGES):
            more = re.search(r"([\d,]+) more", places or "")
            lines = [int(line) for line in re.findall(r"(?:line|row) (\d+)", places or "")]
            lines += [None] * int(more[1].replace(",", "") if more else 0)
            changes += [(line, *change) for line in lines]
        return changes

    def run_command(self, which=0):
        """Runs one of the commands that the page shows, and gives its last word."""
        self.show("changes")
        command = self.page.locator("[data-with]:visible pre").nth(which).text_content()
        self.run(*(words := shlex.split(command))[1:])
        return words[-1]

    def fixed(self):
        """The copy that the page's own command writes from the page's own verdicts."""
        if self.page.inner_text("[href='#verdicts'] .count") != "0":
            self.download()
        return Path(self.run_command())


@pytest.fixture
def review(visit, run):
    """Scans a table with the command, and opens its page."""

    def start(table, *options, name="page", **browser_options):
        if table:
            run("scan", table, *options, "--report", f"{name}.html")
        return Reviewer(visit(name, **browser_options), run)

    return start


@pytest.fixture
def folder(tmp_path):
    return tmp_path


@pytest.fixture(scope="session")
def members_page(members):
    """The page of `members`, by a name that `visit` and `review` take."""
    bc.scan(members, ignore=["secret"]).to_html(members.with_suffix(".html"))
    return members.with_suffix("")


@pytest.fixture(scope="session")
def members(tmp_path_factory):
    """A club's list of members, with the slips that such lists have."""
    chance = np.random.default_rng(0)
    cities = {"Birmingham": "England", "Edinburgh": "Scotland", "Swansea": "Wales"}
    cities |= {"Manchester": "England", "Aberdeen": "Scotland", "Londonderry": "Ulster"}
    terms = "Pays by direct debit on the first working day of each month, " * 3 + "with a reminder"
    city = chance.choice(list(cities), 900)
    table = pl.DataFrame(
        {
            "member": [f"M{at:05}" for at in range(900)],
            "city": city,
            "nation": [cities[name] for name in city],
            "plan": chance.choice(["Standard", "Family &amp; Friends", "Senior"], 900, p=PLANS),
            "height": [f"{height:.0f}" for height in chance.normal(172, 8, 900)],
            "terms": chance.choice([terms, "Pays in cash"], 900),
            "secret": [f"hush{at % 7}" for at in range(900)],
        }
    )
    for name, slips in {"Birmingham": TYPOS[:2], "Manchester": TYPOS[2:]}.items():
        rows = np.flatnonzero(city == name)[5::9]
        for row, slip in zip(rows, [slips[0], *slips], strict=False):
            table[int(row), "city"] = slip
    for row in np.flatnonzero(city == "Swansea")[[3, 30, 60]]:
        table[int(row), "nation"] = "England"
    for row, slip in {40: "Senior ", 41: "Sen\u200bior", 42: "SENIOR", 43: "SENIOR"}.items():
        table[row, "plan"] = slip
    table[100, "height"], table[200, "height"] = "1720", "tall"
    table[300, "terms"] = terms.replace("reminder", "remidner")
    path = tmp_path_factory.mktemp("club") / "members.csv"
    pl.concat([table, table[[7, 42]]]).write_csv(path)
    return path
