"""Keys, and what the checks learned of how columns go together."""

from collections.abc import Callable, Iterator

import numpy as np

from backcheck import words
from backcheck.checks.columns.out_of_order import OutOfOrder
from backcheck.checks.columns.outvoted import BY_DEFINITION, Outvoted
from backcheck.checks.rows.repeated_key import RepeatedKey
from backcheck.checks.totals.broken_sum import BrokenSum
from backcheck.knowledge.privacy import is_private
from backcheck.regularities.readings import column_of
from backcheck.regularities.vocabulary import Vocabulary
from backcheck.rules.cells import is_blank, is_null
from backcheck.rules.conditions import name_in_sql
from backcheck.rules.drafting.evidence import LEAST_ROWS, Evidence, Proposal
from backcheck.rules.drafting.spelling import Spelling
from backcheck.table.names import suggests_serial
from backcheck.table.schema.encoded import EncodedTable

_MOST_REPEATS = 0.01  # of a key's rows may be slips
_SURE_CLASHES = 7  # repeats that chance would bring; it brings none once in a thousand columns
_MOST_ORDERS = 6  # more would bury the other rules
_MOST_GROUPS = 30  # of a dependency that is written out; a scan's own check takes the larger ones
_LEAST_VOTES = 10  # in each group
_SURE_VOTES = 100
# In nats, as the checks measure them. From about here, a breach in planted tables was an error.
_SURE_EDGE = {False: 5.9, True: 3.0}  # by whether the order is of dates
_SURELY_HOLDS = 5.4


def keys(evidence: Evidence) -> Iterator[Proposal]:
    table = evidence.table
    learned = RepeatedKey.learn(table)
    found: list[tuple[str, ...]] = [
        (one.name,)
        for one in evidence.columns
        if (learned and one.name in learned.keys)
        or (one.kind == "identifier" and suggests_serial(one.name))
    ]
    found += [(f.column,) for at, f in enumerate(table.features) if _never_repeats(table, at)]
    if panel := evidence.panel:
        found.append((*panel.by, *panel.clock.columns))
    for columns in dict.fromkeys(found) if len(table) >= LEAST_ROWS else ():
        codes = np.column_stack([table.distinct(column).codes for column in columns])
        filled = [~evidence.cells.read(one, is_null).value.to_numpy() for one in columns]
        blank = [evidence.cells.read(one, is_blank).value.to_numpy() for one in columns]
        is_filled = np.all(filled, axis=0)
        worded = codes[is_filled & np.any(blank, axis=0)]
        if len(np.unique(worded, axis=0)) < len(worded):
            continue  # to a rule, a second NA is a repeat
        codes = codes[is_filled]
        different = len(np.unique(codes, axis=0))
        if len(codes) - different <= _MOST_REPEATS * len(codes):
            seen = f"{different:,} of {len(codes):,} {evidence.sampled}rows differ in it"
            slips = int(_MOST_REPEATS * len(codes))
            yield Proposal(f"{words.listed(columns)} is a key", columns, seen, slips=slips)


def _never_repeats(table: EncodedTable, at: int) -> bool:
    """Days or whole numbers that lie so close that they would, were they free to."""
    (values, counts), role = table.tally(at), table.features[at].role
    if role not in ("moment", "number") or len(values) < LEAST_ROWS or counts.max() > 1:
        return False
    places = np.ptp(values / 2) * 2 / (np.diff(values).min() if role == "moment" else 1)
    return bool(np.all(values % 1 == 0) and len(values) ** 2 / (2 * places) > _SURE_CLASHES)


def sums(evidence: Evidence) -> Iterator[Proposal]:
    for one in (one for check in evidence.checks.of_kind(BrokenSum) for one in check.identities):
        total, *terms = map(name_in_sql, one.columns)
        formula = (" * " if one.is_product else " + ").join(terms)
        slack = words.rounded(max(1.1 * one.slack, 1e-6 * np.abs(one.ranges).max()), 2)
        yield Proposal(
            f"{one.columns[0]} is {one.formula}",
            f"abs({total} - ({formula})) <= {words.number(slack)}",
            f"the two agree in {one.kept:,} of {one.filled:,} {evidence.sampled}complete rows",
        )


def orders(evidence: Evidence) -> Iterator[Proposal]:
    found = [one for check in evidence.checks.of_kind(OutOfOrder) for one in check.orders]
    sure = [one for one in found if one.edge >= _SURE_EDGE[one.usual_days is not None]]
    for one in sorted(sure, key=lambda one: -one.edge)[:_MOST_ORDERS]:
        first, second = (evidence.table.features[at] for at in one[:2])
        is_date, earlier = first.role == "moment", name_in_sql(first.column)
        limit = f"> {earlier} - INTERVAL '1 day'" if one.by_day else f">= {earlier}"
        yield Proposal(
            f"{second.column} is not {'before' if is_date else 'below'} {first.column}",
            f"{name_in_sql(second.column)} {limit}",
            f"so in {one.kept:,} of {one.filled:,} {evidence.sampled}rows with both",
            "error" if is_date else "odd",  # many numbers are in order only as a rule of thumb
        )


def dependencies(evidence: Evidence) -> Iterator[Proposal]:
    for check in evidence.checks.of_kind(Outvoted):
        covered: set[int] = set()
        for one in check.dependencies:
            key, target = check.vocabularies[one.key[0]], check.vocabularies[one.target]
            firm = np.flatnonzero(one.votes >= _LEAST_VOTES)
            is_short = len(one.key) == 1 and 1 < len(firm) <= _MOST_GROUPS
            has_dates = key.day_first is not None or target.day_first is not None
            if not is_short or one.is_loose or has_dates or one.target in covered:
                continue
            if _is_private(evidence, key) or _is_private(evidence, target):
                continue
            covered.add(one.target)
            groups: dict[int, list[str]] = {}
            for group, usual in zip(
                one.groups[firm].tolist(), one.usual[firm].tolist(), strict=True
            ):
                groups.setdefault(usual, []).append(key.written(group))
            is_key, is_target = _among(evidence, key, False), _among(evidence, target, True)
            cases = " ".join(
                f"WHEN {is_key(own)} THEN {is_target([target.written(usual)])}"
                for usual, own in groups.items()
            )
            votes, size = int(one.votes[firm].sum()), int(one.sizes[firm].sum())
            yield Proposal(
                f"{target.column} goes with {key.column}",
                f"CASE {cases} END",
                f"so in {votes:,} of {size:,} {evidence.sampled}rows",
                "error"
                if votes >= _SURE_VOTES
                and one.holds + one.measures["one_by_one"] / 2 >= _SURELY_HOLDS
                and target.texts
                else "odd",
                slips=(size - votes) * (one.holds >= BY_DEFINITION),
                blamed=target.column,
            )


def _is_private(evidence: Evidence, own: Vocabulary) -> bool:
    texts = own.texts or [own.written(len(own) - 1)]
    return is_private(column_of(evidence.table, own.column), texts)


def _among(evidence: Evidence, own: Vocabulary, or_blank: bool) -> Callable[[list[str]], str]:
    """What writes the condition that a cell has one of some values."""
    if not own.texts:
        return lambda numbers: f"{name_in_sql(own.column)} IN ({', '.join(numbers)})"
    spelling = Spelling.of(evidence, own.column)
    return lambda texts: spelling.among(texts + spelling.blanks * or_blank)
