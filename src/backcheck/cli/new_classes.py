"""Candidate classes in a terminal, for `backcheck predict --new-classes`."""

from backcheck.cli.terminal import grid, heading, plain, show
from backcheck.workflows.new_classes.result import NewClasses

LINES = 10  # about a screen, at a few lines each


def show_new_classes(result: NewClasses) -> None:
    show(heading(result._headline), result._summary)
    rows = [
        (group, size, ", ".join(result._places(typical)), description)
        for group, size, description, typical in result.groups.head(LINES).rows()
    ]
    if rows:
        headers = [
            "group",
            "size",
            f"typical {result._named_by}s",
            "share of the group, against the fitted rows",
        ]
        show(grid(headers, rows, right=["group", "size"]))
        first = f"These are the {LINES} largest. " * (len(result.groups) > LINES)
        show(plain(f"  {first}--json lists the rows of every group.", "dim"))
