"""A scan's columns, findings and oddest rows, laid out for a terminal."""

from collections import Counter

from rich.console import Group
from rich.text import Text

from backcheck.cli.terminal import grid, heading, plain, show
from backcheck.evidence.suspects import VERDICT, as_listed, is_plain
from backcheck.report.scan import Record, ScanSummary
from backcheck.report.topics import title_of
from backcheck.report.wording import clipped, counted

COLUMNS = 40  # about a screen; --json has the rest
FINDINGS = 20  # as many as a person reads at a sitting
PLAIN_FINDINGS = 3  # blanks and rare levels; more would bury the rest
CAUSES = 3  # beneath a finding that has several
ODDEST_ROWS = 10  # something to look at when nothing stands out
NEXT_ODDEST_ROWS = 3  # enough to show how near the cut came
_LONGEST_REASON = 600  # only very long names and levels make one longer


def show_columns(columns: list[Record]) -> None:
    """Of a wide table, only the columns that have a note."""
    kinds = Counter(column["kind"] for column in columns)
    aside = ", ".join(f"{count:,} {kind}" for kind, count in kinds.most_common())
    shown = columns if len(columns) <= COLUMNS else [c for c in columns if c["note"]][:COLUMNS]
    headers = ["column", "kind", "blanks", "distinct", "note" * any(c["note"] for c in shown)]
    rows = [
        (clipped(c["column"]), c["kind"], c["blanks"] or None, c["distinct"] or None, c["note"])
        for c in shown
    ]
    title = heading("Columns", aside + "; --json lists them all" * (len(shown) < len(columns)))
    show(title[1:], *[grid(headers, rows, right=["blanks", "distinct"])] * bool(rows), "")


def show_scan(found: ScanSummary) -> None:
    show(plain(f"{found.name}: {found.headline}", "bold"))
    if len(found.findings):
        _show_findings(found)
    if len(found.accepted):
        causes = [(count, cause) for cause, count in found.accepted.rows()]
        show(
            heading("Accepted", "counted and left out"), grid(["cells", "cause"], causes, ["cells"])
        )
    if others := found.oddest.filter(listed=False).to_dicts():
        title = "Next oddest rows" if len(found.findings) else "Oddest rows"
        shown = others[: NEXT_ODDEST_ROWS if len(found.findings) else ODDEST_ROWS]
        lines = [(f"{row['rank']:>2,}", _entry(found, [row], 1)) for row in shown]
        show(heading(title, "by rank; not flagged"), grid(["", ""], lines))


def _show_findings(found: ScanSummary) -> None:
    lines, spared = [], is_plain() & (is_plain().cum_sum() > PLAIN_FINDINGS)
    worthwhile, rest = found.families.filter(~spared), found.families.filter(spared)
    for number, finding in enumerate(worthwhile.head(FINDINGS).to_dicts(), 1):
        entry = (_several if finding["causes"] > 1 else _one)(found, finding)
        severity = plain(finding["severity"], "bold red" * (finding["severity"] == "error"))
        lines.append((f"{number:>2}", severity, entry))
    aside = f"the worst {FINDINGS}; --json lists them all" * (len(worthwhile) > FINDINGS)
    if len(rest):
        columns = clipped(", ".join(rest["column"].unique(maintain_order=True)), _LONGEST_REASON)
        more = f"{len(rest):,} more of plain blanks or rare levels, in {columns}"
        lines.append(("", plain("odd"), plain(f"{more}; --json lists them")))
    show(heading("Findings", aside or "worst first"), grid(["", "", ""], lines))


def _several(found: ScanSummary, finding: Record) -> Group:
    rows = counted(finding["count"], "row")
    title = plain(f"{clipped(title_of(finding), _LONGEST_REASON)}, in {rows}")
    first = [("-", _part(found, one)) for one in found.causes_in(finding, CAUSES)]
    more = finding["causes"] - len(first)
    rest = plain(f"and {more:,} more; --report shows them, and --json lists them", "dim")
    return Group(title, grid(["", ""], [*first, *[("", rest)] * bool(more)]))


def _part(found: ScanSummary, finding: Record) -> Text:
    """A bare family is not offered as a cause, since it would accept the other parts too."""
    entry = _entry(found, [finding], finding["count"])
    return entry if finding["cause"] == finding["family"] else _with_cause(entry, finding)


def _one(found: ScanSummary, finding: Record) -> Text:
    return _with_cause(_entry(found, found.examples(finding), finding["count"]), finding)


def _with_cause(entry: Text, finding: Record) -> Text:
    """To be pasted into `--accepted`."""
    cause = clipped(as_listed(finding["cause"]), _LONGEST_REASON)
    return Text.assemble(entry, "\n", plain(f"cause: {cause}", "dim"))


def _entry(found: ScanSummary, rows: list[Record], count: int) -> Text:
    """A reason, and under it where its rows are and what was expected of the first."""
    first, places = rows[0], ", ".join(dict.fromkeys(map(found.place, rows)))
    if count > 1 and first["row"] is not None:
        is_taught = first["kind"] == VERDICT and not first["confirmed"]
        is_of_pairs = len({one["column"] for one in rows}) > 1
        what = "more cells like this" if is_taught else "cells" if is_of_pairs else "rows"
        places = f"{count:,} {what}: {places}{', ...' * (count > len(rows))}"
    offers = ("fix", "suggestion", "expected")
    facts = [f"{name} {clipped(first[name])}" for name in offers if first[name]][:1]
    if first["row"] is not None and found.has_detector:
        facts.append(f"score {first['score']:.3g}")
        facts += [f"p {first[name]:.2g}" for name in first.keys() & {"p_value"}]
    said = plain(clipped(first["reason"], _LONGEST_REASON))
    return Text.assemble(
        said, "\n", plain(places, "cyan"), plain("; " * bool(facts) + ", ".join(facts))
    )
