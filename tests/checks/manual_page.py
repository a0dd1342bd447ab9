"""Writes the manual's page of checks from their docstrings: python tests/checks/manual_page.py"""

import inspect
from itertools import groupby
from pathlib import Path

from backcheck.checks.catalogue import BATCH_CHECKS, CHECKS
from backcheck.evidence.protocols import TableCheck
from backcheck.parts import tag_of
from backcheck.regularities.first_rows import OnFirstRows

PAGE = Path(__file__).parents[2] / "docs" / "checks.md"
_GROUPS = {  # by folder
    "text": "Words and codes",
    "exports": "What a spreadsheet or an export did",
    "numbers": "Numbers",
    "dates": "Dates",
    "totals": "Totals",
    "columns": "Columns against each other",
    "rows": "Rows",
    "history": "Series",
    "batch": "Batch checks",
}


def _folder(check):
    return check.__module__.split(".")[2]


def _paragraphs(check):
    """What it finds, an example, and its limits."""
    finds, example, *limits = (" ".join(one.split()) for one in inspect.getdoc(check).split("\n\n"))
    return finds, example, " ".join(limits)


def _mark(check):
    if issubclass(check, OnFirstRows):
        return "‡"
    return "†" * (check in CHECKS and issubclass(check, TableCheck))


def _section(folder, checks):
    """A line for each check. The first shows a finding, as does any that has no more to say."""
    lines = [f"## {_GROUPS[folder]}", ""]
    for place, check in enumerate(checks):
        finds, example, limits = _paragraphs(check)
        shown = f"For example: `{example}`." * (place == 0 or not limits)
        said = filter(None, [finds, shown, limits])
        lines.append(f"- **`{tag_of(check)}`**{_mark(check)}: {' '.join(said)}")
    return "\n".join(lines) + "\n"


def page():
    """The page's own introduction, every check, and its own last part."""
    text, order = PAGE.read_text("utf-8"), list(_GROUPS)
    first, last = text.split(f"## {_GROUPS[order[0]]}")[0], text[text.index("## The weights") :]
    checks = sorted([*CHECKS, *BATCH_CHECKS], key=lambda one: order.index(_folder(one)))
    return "\n".join(
        [first.rstrip() + "\n", *(_section(*one) for one in groupby(checks, _folder)), last]
    )


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
