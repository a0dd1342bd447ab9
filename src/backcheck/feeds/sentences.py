"""What broke in a batch, in words. A cause holds no figure, since people keep causes in files."""

from typing import NamedTuple

from backcheck import words
from backcheck.feeds.cells import Cells
from backcheck.feeds.units import Unit
from backcheck.feeds.yardstick import Move


class Said(NamedTuple):
    cause: str
    reason: str


# By statistic: its cause, and what it is the share of.
_SHARES = {
    "repeats": ("the batch repeats its rows", "{} of the rows repeat another"),
    "blank": ("{column} is blank more often", "{column} is blank in {} of the rows"),
    "stray": ("{column} holds other text", "{} of the cells of {column} are no {kind}"),
    "negative": ("{column} has changed sign", "{column} is negative in {} of its cells"),
    "zero": ("{column} is 0 more often", "{column} is 0 in {} of its cells"),
    "same": ("{column} has one value more often", "{column} is {commonest} in {} of its cells"),
    "seen": (
        "{column} has new values",
        "{} of the cells of {column} have a value that it had before",
    ),
    "distinct": (
        "{column} repeats otherwise",
        "the different values of {column} are {} of its cells",
    ),
    "level": ("{column} has other shares", "{column} is {detail} in {} of its cells"),
    "shape": ("{column} has another shape", "{} of the cells of {column} have the shape {detail}"),
    "small": ("{column} is in another case", "{} of the cells of {column} have a small letter"),
    "midnight": ("{column} has other times of day", "{column} is at midnight in {} of its cells"),
}
_AMOUNTS = {
    "mean": "the mean of {column} is {}",
    "low": "a twentieth of {column} is {} or less",
    "middle": "the median of {column} is {}",
    "high": "a twentieth of {column} is {} or more",
    "spread": "the standard deviation of {column} is {}",
    "decimals": "{column} has {} decimals on average",
    "length": "{column} has {} characters on average",
    "covers": "{column} covers {} days",
    "hour": "the times of {column} centre on hour {} of the day",
}
_CAUSES = {
    "decimals": "{} has other decimals",
    "length": "{} has another length",
    "covers": "{} covers another stretch of time",
    "hour": "{} has other times of day",
}


def of_move(move: Move, cells: Cells | None) -> Said:
    column, name, detail = move.statistic
    if name == "rows":
        cause = f"the batch has too {'few' if move.now < move.expected else 'many'} rows"
        return Said(cause, f"the batch has {words.rows(int(move.now))}, {_expected(move)}")
    if name == "size":
        ratio = _number(move.now / move.expected)
        reason = f"{column} is {ratio} times its usual size: {_number(move.now)} on average"
        return Said(f"{column} has another size", f"{reason}, {_expected(move)}")
    if name in _AMOUNTS:
        cause = _CAUSES.get(name, "{} has moved").format(column)
        return Said(
            cause, f"{_AMOUNTS[name].format(_number(move.now), column=column)}, {_expected(move)}"
        )
    parts = {"column": column, "detail": words.text(detail), "kind": cells and cells.column.kind}
    parts["commonest"] = _commonest(cells) if cells and name == "same" else ""
    cause, reason = (one.format(_share(move.now), **parts) for one in _SHARES[name])
    return Said(cause, f"{reason}; that was {_shares(move)}")


def in_other_unit(mean: Move, unit: Unit) -> Said:
    column = mean.statistic.column
    change = f"is {_number(unit.factor)} times its usual size"
    if unit.offset:
        change += f" {'plus' if unit.offset > 0 else 'less'} {_number(abs(unit.offset))}"
    reason = f"{column} {change}, {unit.like}: its mean is {_number(mean.now)}, {_expected(mean)}"
    return Said(f"{column} is in another unit", reason)


def vanished(move: Move, heir: Move | None) -> Said:
    column, _, level = move.statistic
    reason = f"{column} has no {words.text(level)}, which was {_shares(move)}"
    if heir:
        reason += f"; {words.text(heir.statistic.detail)} is new, with {_share(heir.now)}"
    return Said(f"{column} has no {words.text(level)}", reason)


def stuck(move: Move, cells: Cells) -> Said:
    column = move.statistic.column
    reason = f"{column} is {_commonest(cells)} in every filled cell"
    return Said(f"{column} is stuck", f"{reason}; its commonest value had {_shares(move)}")


def swapped(move: Move, other: str, cells: Cells) -> Said:
    column = move.statistic.column
    claim = f"{column} and {other} look swapped, as each is like the other's earlier batches"
    return Said(f"{column} is swapped with {other}", f"{claim}: {of_move(move, cells).reason}")


def of_relation(move: Move, blamed: str) -> Said:
    column, name, key = move.statistic
    if name == "moves with":
        before = f"{move.past.min():.2f} to {move.past.max():.2f} in {_batches(move)}"
        basis = f"their rank correlation is {move.now:.2f}, and was {before}"
    elif name == "follows":
        basis = f"{column} is the later in {_share(move.now)} of the rows; that was {_shares(move)}"
    else:
        basis = f"two rows with one {key} have one {column} {_share(move.now)} of the time"
        basis += f"; that was {_shares(move)}"
    cause = f"{blamed} no longer goes with {key if blamed == column else column}"
    return Said(cause, f"{cause}: {basis}")


def _commonest(cells: Cells) -> str:
    codes, counts = cells.tally
    return words.text(cells.texts[codes[counts.argmax()]])


def _expected(move: Move) -> str:
    past = words.span(*(words.rounded(float(one), 3) for one in (move.past.min(), move.past.max())))
    return f"where about {_number(move.expected)} was expected; {_batches(move)} had {past}"


def _shares(move: Move) -> str:
    low, high = _share(move.past.min()), _share(move.past.max())
    return f"{low if low == high else f'{low} to {high}'} in each of {_batches(move)}"


def _batches(move: Move) -> str:
    return f"{len(move.past):,} earlier batches"


def _share(share: float) -> str:
    digits = 1 if 0 < share < 0.01 or 0.99 < share < 1 else 0
    return f"{100 * share:.{digits}f}%"


def _number(value: float) -> str:
    return words.number(words.rounded(float(value), 3))
