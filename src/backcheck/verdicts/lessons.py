"""What verdicts on a few cells teach about the others.

Each cell starts from what the checks said of it. Its traits then move those odds, by weights that
a logistic regression draws from the verdicts.
"""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
import polars as pl

from backcheck import words
from backcheck.parts import Floats
from backcheck.verdicts.file import Verdict
from backcheck.verdicts.rewrites import Rewrite, rewrite_of
from backcheck.verdicts.rows import Rows
from backcheck.verdicts.traits import (
    SEPARATOR,
    SPREADS,
    Habits,
    Trait,
    shapes_by_column,
)

# Log odds, chosen on the benchmark of verdicts.
START = {"error": 3.0, "odd": -2.0, None: -4.0}
_KEY_SETTLED = 6.0  # for or against a cell, once a row with its key has been judged
_KEY_HOLDS = 0.7  # of the judged cells that differ from their key's majority were wrong
_RIGHT_VOTES = 0.9  # of the corrections equal the majority's value, before that is used as a fix
_LEAST_CORRECTIONS = 3
_FIRM_VOTE = 0.8  # of the rows with a key; one fine dissenter does not overturn so many
_LET_GO = 0.8  # by which verdicts must lower an odd cell's odds
_WRONG_TO_FINE = 3  # verdicts; up to that, the judged cells may be a fair sample of their column
_BROAD = 0.05  # of a column's cells share such a trait
_MOST_REWRITES = 50  # for a column
_BACKED_BY = 2  # different corrections; one may be a fact about its own row alone

_LIKE = "is like cells that were marked wrong"
_REVISIONS = pl.Schema(
    {"row": pl.Int64(), "column": pl.String(), "wrong": pl.Boolean()}
    | {"suggestion": pl.String(), "said": pl.String(), "is_backed": pl.Boolean()}
)


class Said(NamedTuple):
    severity: str
    cause: str


class Traits(NamedTuple):
    """Of a column's cells."""

    families: dict[str, Trait]
    start: Floats  # log odds, from what the checks said


class Move(NamedTuple):
    """A blank cell's value stands in another column, whose rewrite cuts it off."""

    column: str
    rewrite: Rewrite


@dataclass(frozen=True)
class Lesson:
    """On one column."""

    column: str
    habits: Habits
    rewrites: dict[Rewrite, tuple[str, str]] = field(default_factory=dict)  # and a correction each
    moves: Sequence[Move] = ()
    settled: pl.DataFrame | None = None  # key, value: as judged rows have it
    trusts_votes: bool = False
    has_exceptions: bool = False  # to its key, which then suggests nothing
    backed: Collection[str] = ()  # the ways, of `suggestions` and `_LIKE`, that verdicts bear out

    def traits(self, texts: dict[str, pl.Series], shapes: Trait, said: dict[int, Said]) -> Traits:
        """`said` is by place among the rows."""
        cells, at = texts[self.column], list(said)
        start, found = (
            np.full(len(cells), START[None]),
            self.habits.traits(self.column, texts, shapes),
        )
        start[at] = [START[one.severity] for one in said.values()]
        causes = [one.cause for one in said.values()]
        suspects = [
            SEPARATOR.join(pair) for pair in zip(causes, cells.gather(at).to_list(), strict=True)
        ]
        for family, values in {"cause": causes, "same suspect": suspects}.items():
            own, codes = Trait.of(values), np.full(len(cells), -1)
            codes[at] = own.codes
            found[family] = Trait(own.values, codes)
        for place, rewrite in enumerate(self.rewrites):
            matches = rewrite.matches(cells).fill_null(False).to_numpy()
            found[f"rewrite{SEPARATOR}{place}"] = Trait.marking(matches)
        return Traits(found, start)

    def judged_values(self, texts: dict[str, pl.Series]) -> pl.Series:
        """For each row, the right value of a judged row that has its key."""
        if self.settled is None or not self.habits.key:
            return pl.Series(dtype=pl.String).extend_constant(None, len(texts[self.column]))
        return texts[self.habits.key.column].replace_strict(*self.settled, default=None)

    def suggestions(self, texts: dict[str, pl.Series]) -> dict[str, pl.Series]:
        """By the way in which they were found, as a cause words it. The surest way comes first."""
        cells, key, ways = texts[self.column], self.habits.key, dict[str, pl.Series]()
        if key and not self.has_exceptions:
            ways[f"differs from a judged row with its {key.column}"] = self.judged_values(texts)
        for one, correction in self.rewrites.items():
            was, value = map(words.text, correction)
            ways[f"is like {was}, which was corrected to {value}"] = one.applied(cells)
        for column, one in self.moves:
            cut = one.applied(texts[column], one.cut).set(cells != "", None)
            way = f"has its value in {column}"
            ways[way] = ways[way].fill_null(cut) if way in ways else cut
        if key and self.trusts_votes and not self.has_exceptions:
            way = f"differs from most rows with its {key.column}, like cells that were corrected"
            ways[way] = self.habits.votes(texts)[0]
        return ways

    def offers(self, texts: dict[str, pl.Series]) -> pl.DataFrame:
        """For each cell: the `suggestion`, if any, and what is `said` of it."""
        cells = texts[self.column]
        values, said = cells.clear(len(cells)), pl.repeat(_LIKE, len(cells), eager=True)
        for way, found in reversed(self.suggestions(texts).items()):
            values, said = found.fill_null(values), said.set(found.is_not_null(), way)
        is_same = values.eq_missing(cells)
        offers = {"suggestion": values.set(is_same, None), "said": said.set(is_same, _LIKE)}
        return pl.DataFrame(offers).with_columns(is_backed=pl.col("said").is_in(list(self.backed)))

    def with_backing(self, texts: dict[str, pl.Series], verdicts: Sequence[Verdict]) -> "Lesson":
        """`texts` are the judged rows."""
        values = pl.Series([one.value for one in verdicts], dtype=pl.String)
        said = pl.DataFrame({"was": texts[self.column], "value": values})
        is_wrong = pl.Series([one.is_wrong for one in verdicts])
        agree = {way: is_wrong & (own == values) for way, own in self.suggestions(texts).items()}
        counts = {
            way: said.filter(own).n_unique() for way, own in (agree | {_LIKE: is_wrong}).items()
        }
        return replace(self, backed=[way for way, count in counts.items() if count >= _BACKED_BY])


def traits_by_column(
    lessons: Collection[Lesson], some: Rows, texts: dict[str, pl.Series]
) -> Iterator[tuple[Lesson, Traits]]:
    said: dict[str, dict[int, Said]] = {one.column: {} for one in lessons}
    suspects = some.suspects.filter(pl.col("column").is_in(list(said)))
    places = some.rows.search_sorted(suspects["row"]).to_list()
    for at, (column, *own) in zip(places, suspects["column", *Said._fields].rows(), strict=True):
        said[column].setdefault(at, Said(*own))
    shapes = shapes_by_column(texts, said)
    return ((one, one.traits(texts, shapes[one.column], said[one.column])) for one in lessons)


@dataclass(frozen=True)
class Lessons:
    lessons: dict[str, Lesson]
    weights: dict[tuple[str, str], dict[str, float]]  # by column, or "" for all, and family

    @classmethod
    def learn(cls, some: Rows, verdicts: Sequence[Verdict]) -> "Lessons":
        """`some` are the judged rows among a sample of the others."""
        texts, by_column = some.texts, dict[str, list[Verdict]]()
        for one in verdicts:
            if one.column in texts:
                by_column.setdefault(str(one.column), []).append(one)
        habits = Habits.of(texts, by_column)
        places = {
            c: some.rows.search_sorted(pl.Series([v.row for v in own]))
            for c, own in by_column.items()
        }
        rewrites = {c: _rewrites(texts[c][places[c]], own) for c, own in by_column.items()}
        table, lessons, judged = pl.DataFrame(texts), {}, []
        for column, own in by_column.items():
            at_rows = table[places[column]].to_dict()
            lesson = _lesson(column, habits[column], at_rows, own, rewrites)
            lessons[column] = lesson.with_backing(at_rows, own)
        for lesson, traits in traits_by_column(lessons.values(), some, texts):
            wrong = [one.is_wrong for one in by_column[lesson.column]]
            judged += _with_lookalikes(
                lesson.column, traits, places[lesson.column].to_list(), wrong
            )
        return cls(lessons, _weights(judged))

    def log_odds(self, column: str, traits: Traits) -> Floats:
        total = traits.start.copy()
        for family, trait in traits.families.items():
            for scope in (column, ""):
                if weights := self.weights.get((scope, family)):
                    total += trait.looked_up(weights)
        return total

    def revisions(self, some: Rows) -> pl.DataFrame:
        """The cells that seem `wrong`, with their `offers`, and the suspects that do not."""
        texts, found = some.texts if self.lessons else {}, [_REVISIONS.to_frame()]
        for lesson, traits in traits_by_column(self.lessons.values(), some, texts):
            odds = self.log_odds(column := lesson.column, traits)
            if lesson.settled is not None:
                differs = (lesson.judged_values(texts) != texts[column]).cast(pl.Float64)
                odds += _KEY_SETTLED * np.nan_to_num(2 * differs.to_numpy() - 1)
            # An odd cell starts below even odds, and is let go only once verdicts speak for it.
            is_fine = odds < np.minimum(traits.start - _LET_GO, 0)
            is_fine &= traits.families["cause"].codes >= 0
            if (changed := (odds > 0) | is_fine).any():
                cells = {"row": some.rows, "column": column, "wrong": odds > 0}
                found.append(pl.DataFrame(cells).hstack(lesson.offers(texts)).filter(changed))
        return pl.concat(found)


def _rewrites(cells: pl.Series, verdicts: Sequence[Verdict]) -> dict[Rewrite, tuple[str, str]]:
    """Those that no verdict on these cells contradicts, each with its first correction."""
    pairs = dict.fromkeys(
        (was, one.value) for was, one in zip(cells, verdicts, strict=True) if one.value is not None
    )
    rights = pl.Series(
        [one.value if one.is_wrong else was for was, one in zip(cells, verdicts, strict=True)],
        dtype=pl.String,
    )
    found: dict[Rewrite, tuple[str, str]] = {}
    for pair in list(pairs)[: 4 * _MOST_REWRITES]:
        if rewrite := rewrite_of(*pair):
            found.setdefault(rewrite, pair)
    holding = [one for one in found if (one.applied(cells) == rights).all()]
    return {one: found[one] for one in holding[:_MOST_REWRITES]}


def _lesson(
    column: str,
    habits: Habits,
    texts: dict[str, pl.Series],
    verdicts: Sequence[Verdict],
    rewrites: dict[str, dict[Rewrite, tuple[str, str]]],
) -> Lesson:
    """`texts` are the judged rows."""
    cells = texts[column]
    corrections = pl.Series([one.value for one in verdicts], dtype=pl.String)
    rights = corrections.zip_with(pl.Series([one.is_wrong for one in verdicts]), cells)
    fillings = corrections.set(cells != "", None)
    moves = [
        Move(other, one)
        for other, own in rewrites.items()
        for one in own
        if one.cut
        and (agree := one.applied(texts[other], one.cut) == fillings).any()
        and agree.all()
    ]
    if not habits.key:
        return Lesson(column, habits, rewrites[column], moves)
    usual, share = habits.votes(texts)
    # Such a cell shows that the key has exceptions, and not that all its other rows are wrong.
    is_exception = ((cells == rights) & (cells != usual) & (share >= _FIRM_VOTE)).fill_null(False)
    agree = (usual == corrections).drop_nulls()
    trusts = len(agree) >= _LEAST_CORRECTIONS and agree.sum() >= _RIGHT_VOTES * len(agree)
    settled = _settled(texts[habits.key.column].set(is_exception, ""), cells, rights, usual)
    return Lesson(column, habits, rewrites[column], moves, settled, trusts, is_exception.any())


def _settled(
    keys: pl.Series, cells: pl.Series, rights: pl.Series, usual: pl.Series
) -> pl.DataFrame | None:
    """The judged rows' right values by key, if verdicts show that the key decides the column."""
    wrong = (cells != rights).filter((cells != usual) & (cells != "")).drop_nulls()
    corrected = (rights == usual).filter(cells != rights).sum()
    if corrected < _LEAST_CORRECTIONS or wrong.sum() < _KEY_HOLDS * len(wrong):
        return None
    known = pl.DataFrame({"key": keys, "value": rights}).filter(
        pl.col("key") != "", pl.col("value") != ""
    )
    return known.unique(maintain_order=True).filter(pl.col("key").is_unique())


class _Judged(NamedTuple):
    column: str
    traits: dict[str, str]  # by family
    start: float
    is_wrong: bool


def _with_lookalikes(
    column: str, traits: Traits, places: list[int], wrong: list[bool]
) -> list[_Judged]:
    """Someone who marks only wrong cells says nothing of how many of their like are fine. So each
    gets fine lookalikes, with only the traits that it shares with much of its column."""
    judged, lookalikes, families = [], [], traits.families
    shares = {f: np.bincount(t.codes + 1)[1:] / len(t.codes) for f, t in families.items()}
    for at, is_wrong in zip(places, wrong, strict=True):
        codes = {family: code for family, one in families.items() if (code := one.codes[at]) >= 0}
        own = {family: families[family].values[code] for family, code in codes.items()}
        judged.append(_Judged(column, own, traits.start[at], is_wrong))
        if is_wrong and not any(family.startswith(("cause", "rewrite")) for family in own):
            broad = {f: own[f] for f, code in codes.items() if shares[f][code] > _BROAD}
            lookalikes.append(_Judged(column, broad, traits.start[at], False))
    return judged + 2 * lookalikes[_WRONG_TO_FINE * wrong.count(False) :]


def _weights(judged: Sequence[_Judged]) -> dict[tuple[str, str], dict[str, float]]:
    """The likeliest weights under normal priors, with `start` as an offset."""
    from scipy import optimize, sparse, special

    places: dict[tuple[str, str, str], int] = {}
    entries, spreads = [], list[float]()
    starts, wrong = np.array([one.start for one in judged]), [one.is_wrong for one in judged]
    for line, cell in enumerate(judged):
        for family, value in cell.traits.items():
            own = SPREADS[family.partition(SEPARATOR)[0]]
            for scope, spread in zip((cell.column, ""), own, strict=True):
                if spread:
                    at = places.setdefault((scope, family, value), len(places))
                    spreads += [spread**0.5] * (at == len(spreads))
                    entries.append((line, at))
    if not entries:
        return {}
    rows, columns = np.array(entries).T
    design = sparse.csr_array((np.array(spreads)[columns], (rows, columns)))

    def cost(scaled: Floats) -> tuple[float, Floats]:
        odds = design @ scaled + starts
        loss = np.logaddexp(0, odds).sum() - odds[wrong].sum() + scaled @ scaled / 2
        return loss, design.T @ (special.expit(odds) - wrong) + scaled

    best = optimize.minimize(cost, np.zeros(len(places)), jac=True, method="L-BFGS-B").x * spreads
    weights: dict[tuple[str, str], dict[str, float]] = {}
    for (scope, family, value), weight in zip(places, best.tolist(), strict=True):
        weights.setdefault((scope, family), {})[value] = weight
    return weights
