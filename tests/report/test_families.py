"""Causes that differ only in their ending are shown as one finding, and judged one by one."""

import re
from pathlib import Path

import polars as pl
import pytest

import backcheck as bc
from backcheck.cli.findings import show_scan
from backcheck.workflows.scan import digest

FAMILY = "city is misspelt"
SLIPS = {"Birmingam", "Birminhgam", "Manchestr", "Mancester"}


def test_the_terminal_counts_a_family_once_and_names_only_what_it_shows(run, members):
    found, said = bc.scan(members), run("scan", members, columns=200).stdout
    causes = found.findings["cause"]
    assert {f"{FAMILY}: {slip}" for slip in SLIPS} <= set(causes)
    assert f"in {causes.str.replace(': .*', '').n_unique()} findings" in said
    shown = re.findall(rf"cause: ({FAMILY}.*?) *$", said, re.M)
    lines = re.findall(rf"line (\d+).*\n *cause: {FAMILY}", said)
    assert "city has 4 misspellings, in 6 rows" in said
    assert len(shown) == 3
    cities = pl.read_csv(members, infer_schema=False)["city"]
    assert set(shown) == {f"{FAMILY}: {cities[int(line) - 2]}" for line in lines}


def test_a_familys_errors_are_shown_apart_from_its_odd_cells(scan_view, capsys):
    causes = scan_view(flagged=5).findings.with_columns(
        column=pl.lit("city"),
        family=pl.lit(FAMILY),
        severity=pl.Series(["error"] * 2 + ["odd"] * 3),
    )
    show_scan(found := scan_view(flagged=5, findings=causes))
    titles = re.findall(r"(\w+) +city has (\d) misspellings", capsys.readouterr().out)
    assert titles == [("error", "2"), ("odd", "3")]
    assert "in 2 findings" in found.headline


def test_a_large_family_leaves_the_others_their_examples(members, monkeypatch):
    families = len(bc.scan(members)._summary.families)
    for name, most in {"ODDEST_ROWS": 0, "OPENED_FINDINGS": 0, "MOST_FINDINGS": families}.items():
        monkeypatch.setattr(digest, name, most)
    assert bc.scan(members)._summary.entries.filter("listed")["family"].n_unique() == families


@pytest.mark.browser
def test_fine_on_a_whole_family_hides_no_later_misspelling(review, members, members_page):
    reviewer = review(None, name=members_page)
    reviewer.open("city has 4 misspellings")
    reviewer.press("f")
    assert {one["was"] for one in reviewer.download()} == SLIPS
    later = pl.read_csv(members, infer_schema=False)
    later[later["city"].index_of("Edinburgh"), "city"] = "Edinbrugh"
    cells = bc.scan(later, verdicts="verdicts.csv").cells
    assert cells.filter(column="city")["value"].to_list() == ["Edinbrugh"]


@pytest.mark.browser
@pytest.mark.parametrize("is_given_to_scan", [False, True])
def test_a_full_cause_goes_before_its_family(review, members, members_page, is_given_to_scan):
    lines = [f"{FAMILY},wrong,", f"{FAMILY}: Birmingam,fine,", f"{FAMILY}: Mancester,wrong,Chester"]
    Path("given.csv").write_text("\n".join(["cause,verdict,value", *lines]))
    if is_given_to_scan:
        reviewer = review(members, "--verdicts", "given.csv")
    else:
        (reviewer := review(None, name=members_page)).load("given.csv")
    right = {("Birminhgam", "Birmingham"), ("Manchestr", "Manchester"), ("Mancester", "Chester")}
    assert {one[2:] for one in reviewer.changes() if one[1] == "city"} == right
    log = pl.read_csv(reviewer.fixed().with_suffix(".log.csv"), infer_schema=False)
    assert set(log.filter(column="city")["old", "new"].rows()) == right
