"""Writes the manual's page of checks from their docstrings: python tests/checks/manual_page.py"""

import inspect
import re
import textwrap
from pathlib import Path

from backcheck.checks.catalogue import BATCH_CHECKS, CHECKS
from backcheck.evidence.protocols import RowCheck, TableCheck
from backcheck.parts import tag_of

PAGE = Path(__file__).parents[2] / "docs" / "checks.md"
_FIRST_GROUP = "## Row checks"


def _section(check):
    text = re.sub(r"(?m)(^    .*\n)+", _as_example, inspect.getdoc(check) + "\n")
    return f"### `{tag_of(check)}`\n\n{text}"


def _as_example(block):
    return f"```text\n{textwrap.dedent(block[0])}```\n"


def page():
    """The page's own introduction, and then every check."""
    parts = [PAGE.read_text("utf-8").split(_FIRST_GROUP)[0].rstrip() + "\n"]
    for title, protocol in ((_FIRST_GROUP, RowCheck), ("## Table checks", TableCheck)):
        parts += [f"{title}\n", *(_section(one) for one in CHECKS if issubclass(one, protocol))]
    return "\n".join([*parts, "## Batch checks\n", *map(_section, BATCH_CHECKS)])


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
