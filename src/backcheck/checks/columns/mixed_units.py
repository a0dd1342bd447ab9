"""Two numbers that agree in other rows, and differ here by a known factor."""

import math
from collections.abc import Iterator
from itertools import combinations
from typing import NamedTuple, Self

import numpy as np

from backcheck import words
from backcheck.evidence.suspects import Suspects
from backcheck.parts import Floats, Ints, Part, lazy, require
from backcheck.table.schema.encoded import EncodedTable

_FACTORS = {
    2.2: "as pounds are to kilograms",
    2.54: "as centimetres are to inches",
    10.0: "as with a lost decimal point",
    100.0: "as with a lost decimal point",
    1000.0: "as grams are to kilograms",
}
_MOST_COLUMNS = 40  # every pair of them is compared
_LEAST_ROWS, _LEAST_VALUES = 50, 12
_CLOSE = 1.2  # nine ratios in ten lie within this factor of 1, so that 2.2 is far outside
_TIGHT = 0.05  # a spread at which the two measure one thing
_NEAR = 3.0  # times that spread, and 2% more, is how near a ratio must come to a factor
_RATIOS_AT_ONCE = 2**18  # 2 MB


class Pair(NamedTuple):
    columns: tuple[str, str]
    rows: int
    spread: float  # of the ratio's log
    ranges: tuple[tuple[float, float], tuple[float, float]]  # of each, where the two agree


class MixedUnits(Part, tag="factor", frozen=True):
    """Two columns nearly agree, but in this row one is 2.2, 2.54, 10, 100 or 1,000 times the other.

        weight_in is 176, about 2.2 times weight_out, 80, as pounds are to kilograms; in at least
        90% of 2,000 rows with both, the two are within 4%

    If one lies outside its column's range, it is named, and otherwise both are. They are odd.
    """

    pairs: tuple[Pair, ...]

    def __post_init__(self) -> None:
        require(all(0 <= pair.spread < 1 for pair in self.pairs), "a spread is out of range")

    @classmethod
    def learn(cls, table: EncodedTable) -> Self | None:
        varied = [c for c, at in table.numbers.items() if len(table.tally(at)[0]) >= _LEAST_VALUES]
        middles = {
            column: _log_middle(*table.tally(table.numbers[column]))
            for column in varied[:_MOST_COLUMNS]
        }
        alike = (
            p
            for p in combinations(middles, 2)
            if abs(middles[p[0]] - middles[p[1]]) < math.log(_CLOSE)
        )
        pairs = tuple(filter(None, (_pair(table, columns) for columns in alike)))
        return cls(pairs) if pairs else None

    def find(self, table: EncodedTable) -> Iterator[Suspects]:
        named: set[int] = set()  # one wrong cell differs from every column that is like it
        columns, places = self._places
        logs = _logs(values := table.numbers_of(columns))
        step = max(_RATIOS_AT_ONCE // max(len(table), 1), 1)
        for start in range(0, len(places), step):
            firsts, seconds = places[start : start + step].T
            sizes = np.abs(logs[:, firsts] - logs[:, seconds]).T
            for at, row in zip(*(sizes > math.log(_CLOSE) * _NEAR).nonzero(), strict=True):
                misses = {f: abs(sizes[at, row] - math.log(f)) for f in _FACTORS}
                pair, factor = self.pairs[start + at], min(misses, key=misses.__getitem__)
                is_near = misses[factor] <= _NEAR * pair.spread / 2 + 0.02
                # A total is ten times its price where the row has a quantity of ten.
                if is_near and row not in named and not _is_counted(table, row, sizes[at, row]):
                    named.add(row)
                    own = values[row, places[start + at]].tolist()
                    yield from _reports(pair, int(row), own, factor)

    @lazy
    def _places(self) -> tuple[list[str], Ints]:
        """The columns, and each pair's places among them."""
        columns = sorted({column for pair in self.pairs for column in pair.columns})
        return columns, np.array([list(map(columns.index, pair.columns)) for pair in self.pairs])


def _reports(pair: Pair, row: int, values: list[float], factor: float) -> Iterator[Suspects]:
    large = int(values[1] > values[0])
    (big, small), shown = (
        (pair.columns[large], pair.columns[1 - large]),
        list(map(words.number, values)),
    )
    outside = [at for at, (low, high) in enumerate(pair.ranges) if not low <= values[at] <= high]
    for at in outside if len(outside) == 1 else range(2):
        yield Suspects(
            [row],
            pair.columns[at],
            cause=f"{big} is {words.number(factor)} times {small}",
            reason=f"{big} is {shown[large]}, about {words.number(factor)} times {small}, "
            f"{shown[1 - large]}, "
            f"{_FACTORS[factor]}; in at least 90% of {pair.rows:,} rows with both, "
            f"the two are within {max(math.ceil(100 * math.expm1(pair.spread)), 1)}%",
            measures={
                "is_alone_outside": len(outside) == 1,
                "closeness": -math.log(max(pair.spread, 0.01) * 10),
                "is_power_of_ten": factor >= 10,
            },
            expected=words.number(
                words.rounded(values[at] * (1 / factor if at == large else factor), 4)
            ),
            is_notable=pair.spread < _TIGHT,
            relies_on=(pair.columns[1 - at],),
        )


def _is_counted(table: EncodedTable, row: int, log_ratio: float) -> bool:
    numbers = table.values[row, list(table.numbers.values())]
    return bool(np.isclose(numbers[numbers % 1 == 0], math.exp(log_ratio), rtol=1e-6).any())


def _log_middle(values: Floats, counts: np.ndarray) -> float:
    middle = values[counts.cumsum().searchsorted(counts.sum() / 2)]
    return math.log(middle) if middle > 0 else math.nan


def _logs(values: Floats) -> Floats:
    return np.log(np.where((values > 0) & (values < np.inf), values, np.nan))


def _pair(table: EncodedTable, columns: tuple[str, str]) -> Pair | None:
    values = table.numbers_of(columns)
    logs = np.subtract(*_logs(values).T)
    sizes = np.abs(logs[~np.isnan(logs)])
    if len(sizes) < _LEAST_ROWS or (
        spread := float(np.quantile(sizes, 0.9, method="higher"))
    ) > math.log(_CLOSE):
        return None
    # Where ratios trail off that far anyway, one that lands on a factor does so by chance.
    if np.count_nonzero((sizes > math.log(_CLOSE) * 2) & (sizes < math.log(_CLOSE) * _NEAR)) > 2:
        return None
    agreeing = values[np.abs(logs) <= spread]
    (low, other_low), (high, other_high) = (
        agreeing.min(axis=0).tolist(),
        agreeing.max(axis=0).tolist(),
    )
    return Pair(columns, len(sizes), spread, ((low, high), (other_low, other_high)))
