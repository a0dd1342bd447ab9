"""Plain lines for programs, and notices on standard error. Users' text stays text on both."""

import json
import os
import sys
from collections.abc import Iterable
from typing import Any

import click

from backcheck.table.text import printable


def show_json(result: Any) -> None:
    """Print ASCII-only JSON, in which a number that is not finite is null."""
    import msgspec

    print(json.dumps(msgspec.json.decode(msgspec.json.encode(result)), indent=2))


def show_lines(lines: Iterable[str]) -> None:
    """Never wrapped, since programs read them."""
    encoding = sys.stdout.encoding or "utf-8"
    for line in lines:
        print(line.encode(encoding, "backslashreplace").decode(encoding))


def conclude(message: str) -> None:
    _say("", message)


def notice(message: str) -> None:
    _say(click.style("note: ", fg="yellow"), message)


def complain(message: str) -> None:
    _say(click.style("error: ", fg="red", bold=True), message)


def _say(label: str, message: str) -> None:
    # A progress bar takes the place of `sys.stderr`, to keep itself below what is written.
    is_plain = os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb"
    click.echo(label + printable(message), sys.stderr, color=False if is_plain else None)
