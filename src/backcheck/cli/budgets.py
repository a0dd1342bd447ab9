"""A guard's budgets as options."""

from pathlib import Path
from typing import Annotated, Any, Literal

from backcheck.cli.declaring import Option
from backcheck.errors import InputError

MaxError = Annotated[
    list[str] | None,
    Option(
        "--max-error",
        metavar="[CLASS=]SHARE",
        help="The error allowed among a guard's accepted rows, or those of one class. Repeatable.",
    ),
]
MaxMissed = Annotated[
    list[str] | None,
    Option(
        "--max-missed",
        metavar="[CLASS=]SHARE",
        help="The share of a class that may be accepted as something else. Repeatable.",
    ),
]
Costs = Annotated[
    Path | None,
    Option(
        "--costs",
        metavar="FILE",
        help="A table with a row for each true class, and its cost by answer and for a rejection.",
    ),
]
CandidateCoverage = Annotated[
    float | None,
    Option(metavar="SHARE", help="How often a row's candidates must hold its true class."),
]
PerClass = Annotated[
    bool, Option("--per-class", help="Hold a guard's unfamiliar rate within each class.")
]
Task = Annotated[
    Literal["classification", "regression"] | None,
    Option("--task", help="Whether the target holds classes or a number, if not what it seems."),
]
Coverage = Annotated[
    float | None,
    Option(metavar="SHARE", help="For a number: how often an interval must hold the true one."),
]
MaxWidth = Annotated[
    float | None, Option(metavar="WIDTH", help="For a number: a wider interval is ambiguous.")
]


def given(
    max_error: list[str] | None, max_missed: list[str] | None, costs: Path | None
) -> dict[str, Any]:
    """Keywords for a guard. None is for a budget that was not given."""
    from backcheck.workflows.costs import read_costs

    return {
        "max_error": _shares("--max-error", max_error),
        "max_missed": _shares("--max-missed", max_missed),
        "costs": costs and read_costs(costs),
    }


def _shares(flag: str, texts: list[str] | None) -> Any:
    """
    >>> _shares("--max-error", ["0.05"]), _shares("--max-error", [">=50K=0.1", "5%"])
    (0.05, {'>=50K': 0.1, None: 0.05})
    """
    shares = {}
    for text in texts or ():
        label, is_pair, share = (part.strip() for part in text.rpartition("="))
        try:
            number = float(share.removesuffix("%")) / (100 if share.endswith("%") else 1)
        except ValueError:
            raise InputError(
                f"{flag} takes a share or CLASS=SHARE, such as fraud=0.1, not {text!r}"
            ) from None
        shares[label if is_pair else None] = number
    return shares.get(None) if shares.keys() <= {None} else shares
