"""A scan's columns, findings and oddest rows, laid out for a terminal."""

from collections import Counter
from pathlib import Path
from typing import Any

from rich.text import Text

from backcheck.cli.terminal import grid, heading, plain, show
from backcheck.workflows.accepted import as_listed
from backcheck.workflows.scan.digest import ROWS_PER_FINDING
from backcheck.workflows.scan.result import ScanResult

COLUMNS = 40
FINDINGS = 20
ODDEST_ROWS = 10
NEXT_ODDEST_ROWS = 3
_LONGEST_REASON = 600

Record = dict[str, Any]


def show_columns(columns: list[Record]) -> None:
    """Of a wide table, only the columns that have a note."""
    kinds = Counter(column["kind"] for column in columns)
    aside = ", ".join(f"{count:,} {kind}" for kind, count in kinds.most_common())
    shown = columns if len(columns) <= COLUMNS else [c for c in columns if c["note"]][:COLUMNS]
    headers = ["column", "kind", "blanks", "distinct", "note" * any(c["note"] for c in shown)]
    rows = [
        (_clipped(c["column"]), c["kind"], c["blanks"] or None, c["distinct"] or None, c["note"])
        for c in shown
    ]
    title = heading("Columns", aside + "; --json lists them all" * (len(shown) < len(columns)))
    show(title[1:], *[grid(headers, rows, right=["blanks", "distinct"])] * bool(rows), "")


def show_scan(found: ScanResult) -> None:
    show(plain(f"{found._name}: {found._headline}", "bold"))
    rows = found._digest.oddest.to_dicts()
    if found._flagged:
        _show_findings(found, [row for row in rows if row["flagged"]])
    if len(found._accepted):
        causes = [(count, cause) for cause, count in found._accepted.rows()]
        show(heading("Accepted", "counted and left out"), grid(["rows", "cause"], causes, ["rows"]))
    if others := [row for row in rows if not row["flagged"]]:
        title = "Next oddest rows" if found._flagged else "Oddest rows"
        shown = others[: NEXT_ODDEST_ROWS if found._flagged else ODDEST_ROWS]
        lines = [(f"{row['rank']:>2,}", _entry(found, row["reason"], [row], 1)) for row in shown]
        show(heading(title, "by rank; not flagged"), grid(["", ""], lines))


def _show_findings(found: ScanResult, flagged: list[Record]) -> None:
    findings = found._digest.findings
    lines = []
    for number, finding in enumerate(findings.head(FINDINGS).to_dicts(), 1):
        rows = [row for row in flagged if row["cause"] == finding["cause"]][:ROWS_PER_FINDING]
        entry = _entry(found, finding["reason"], rows, finding["count"])
        cause = _clipped(as_listed(finding["cause"]), _LONGEST_REASON)
        entry.append("\n").append(plain(f"cause: {cause}", "dim"))
        lines.append((f"{number:>2}", entry))
    aside = f"the worst {FINDINGS}; --json lists them all" if len(findings) > FINDINGS else ""
    show(heading("Findings", aside or "worst first"), grid(["", ""], lines))


def _entry(found: ScanResult, reason: str, rows: list[Record], count: int) -> Text:
    """A reason, and under it where its rows are and what was expected of the first."""
    first, places = rows[0], ", ".join(_place(found, row) for row in rows)
    if count > 1:
        places = f"{count:,} rows: {places}{', ...' * (count > len(rows))}"
    facts = [f"score {first['score']:.3g}"]
    if "p_value" in first:
        facts.append(f"p {first['p_value']:.2g}")
    if first["expected"] is not None:
        facts.insert(0, f"expected {_clipped(first['expected'])}")
    said = plain(_clipped(reason, _LONGEST_REASON))
    return Text.assemble(said, "\n", plain(places, "cyan"), plain("; " + ", ".join(facts)))


def _place(found: ScanResult, row: Record) -> str:
    file = f"{Path(row['file']).name} " if found._files > 1 else ""
    identifier = "" if row["id"] is None else f" ({_clipped(row['id'])})"
    return f"{file}{found._unit} {row['line']}{identifier}"


def _clipped(text: str, width: int = 60) -> str:
    return text if len(text) <= width else f"{text[: width - 3]}..."
