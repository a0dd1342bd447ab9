"""Candidate classes in a terminal, for `backcheck predict --new-classes`."""

from backcheck.cli.terminal import grid, heading, show
from backcheck.workflows.new_classes.result import NewClasses

LINES = 10  # about a screen, at a few lines each


def show_new_classes(result: NewClasses) -> None:
    show(heading(result._headline), result._summary)
    rows = [
        (group, size, ", ".join(map(str, typical)), description)
        for group, size, description, typical in result.groups.head(LINES).rows()
    ]
    if rows:
        headers = [
            "group",
            "size",
            "typical, from 0",
            "share of the group, against the fitted rows",
        ]
        show(grid(headers, rows, right=["group", "size"]))
