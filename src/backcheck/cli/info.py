"""`backcheck info`."""

from typing import Any

from backcheck.cli import options

CLASSES = 20  # about a line


def info(model: options.Model, json: options.Json = False) -> None:
    """Show a model's kind, settings, columns and measured rates."""
    from backcheck.cli.findings import show_columns
    from backcheck.cli.messages import show_json
    from backcheck.cli.terminal import grid, heading, plain, show
    from backcheck.workflows.info import describe_file

    facts = describe_file(model)
    if json:
        show_json(facts)
        return
    if facts["columns"]:
        show_columns(facts["columns"])
    show(plain(f"{facts['file']}: {facts['estimator']}", "bold"), grid(["", ""], _lines(facts)))
    measured = [row for row in facts.get("held_out", ()) if row["rows"]]
    if measured:
        overall = [row for row in measured if row.get("class") is None]
        headers = ["measure", "share", "95% interval", "of rows"]
        show(heading("On held-out rows"), grid(headers, map(_rate, overall), right=headers[1:]))
        _show_classes([row for row in measured if row not in overall])


def _show_classes(measured: list[dict[str, Any]]) -> None:
    from backcheck.cli.terminal import grid, heading, show

    classes: dict[Any, dict[str, str]] = {}
    for row in measured:
        classes.setdefault(row["class"], {})[row["measure"]] = f"{row['value']:.1%}"
    headers = ["class", "coverage", "error", "missed"]
    lines = [
        [str(label), *(own.get(f"class_{name}", "") for name in headers[1:])]
        for label, own in list(classes.items())[:CLASSES]
    ]
    if lines:
        aside = f"the first {CLASSES}; --json has them all" * (len(classes) > CLASSES)
        show(heading("By class", aside), grid(headers, lines, right=headers[1:]))


def _lines(facts: dict[str, Any]) -> list[tuple[str, str]]:
    classes = facts.get("classes", [])
    more = f" and {len(classes) - CLASSES:,} more" if len(classes) > CLASSES else ""
    settings = [f"{k}={v}" for k, v in facts["parameters"].items() if v not in (None, [], {})]
    lines = {
        "fitted on": facts["rows"] and f"{facts['rows']:,} rows",
        "target": facts.get("target"),
        "classes": ", ".join(map(str, classes[:CLASSES])) + more,
        "predicts": "median_width" in facts
        and f"a number, within intervals that are typically {facts['median_width']:.4g} wide",
        "members": ", ".join(facts.get("members", ())),
        "flags": "threshold" in facts and _cut(facts),
        "settings": ", ".join(settings),
        "needs": ", ".join(f"your {name} ({kind})" for name, kind in facts["needs"].items()),
        "file": f"format {facts['format']}, {facts['bytes']:,} bytes, from {facts['written_by']}",
    }
    return [(name, line) for name, line in lines.items() if line]


def _cut(facts: dict[str, Any]) -> str:
    share = f"{facts['flagged_share']:.2%} of the rows it was fitted on"
    return f"scores above {facts['threshold']:.4g}, which is {share}"


def _rate(row: dict[str, Any]) -> tuple[str, str, str, int]:
    interval = f"{row['low']:.1%} to {row['high']:.1%}"
    return row["measure"].replace("_", " "), f"{row['value']:.1%}", interval, row["rows"]
