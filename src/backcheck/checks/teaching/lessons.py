"""What verdicts on a few cells teach about the others.

Each cell starts from what the checks said of it. Its traits then move those odds, by weights that
a logistic regression draws from the verdicts.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from backcheck.checks.teaching.rewrites import Rewrite, rewrite_of
from backcheck.checks.teaching.traits import SEPARATOR, SPREADS, Habits, marked, plain_texts
from backcheck.checks.teaching.verdicts import Verdict
from backcheck.parts import Floats
from backcheck.table.parse.values import texts_of

# Log odds, chosen on the benchmark of verdicts.
START = {"error": 3.0, "odd": -2.0, None: -4.0}
_KEY_SETTLED = 6.0  # for or against a cell, once a row with its key has been judged
_KEY_HOLDS = 0.7  # of the judged cells that differ from their key's majority were wrong
_RIGHT_VOTES = 0.9  # of the corrections equal the majority's value, before that is used as a fix
_LEAST_CORRECTIONS = 3
_LET_GO = 0.8  # by which verdicts must lower an odd cell's odds
_WRONG_TO_FINE = 3  # verdicts; up to that, the judged cells may be a fair sample of their column
_BROAD = 0.05  # of a column's cells share such a trait
_MOST_REWRITES = 50  # for a column


class Rows(NamedTuple):
    """Some of a table's rows, with what the scan found in them."""

    rows: pl.Series  # ascending positions
    written: pl.DataFrame
    suspects: pl.DataFrame  # row, column, severity, cause

    @property
    def texts(self) -> dict[str, pl.Series]:
        flat = (cells for cells in self.written if not cells.dtype.is_nested())
        return {cells.name: plain_texts(texts_of(cells)) for cells in flat}

    def said(self, column: str) -> pl.DataFrame:
        """Each row's severity and cause in this column."""
        own = self.suspects.filter(column=column).unique("row", keep="first")
        return self.rows.to_frame("row").join(own, "row", "left", maintain_order="left")


class Move(NamedTuple):
    """A blank cell's value stands in another column, whose rewrite cuts it off."""

    column: str
    rewrite: Rewrite


@dataclass(frozen=True)
class Lesson:
    """On one column."""

    column: str
    habits: Habits
    rewrites: Sequence[Rewrite] = ()
    moves: Sequence[Move] = ()
    settled: pl.DataFrame | None = None  # key, value: as judged rows have it
    trusts_votes: bool = False

    def traits(self, some: Rows, texts: dict[str, pl.Series]) -> pl.DataFrame:
        """A column for each family, and `start`."""
        cells, said = texts[self.column], some.said(self.column)
        found = self.habits.traits(self.column, texts)
        found |= {"cause": said["cause"], "same suspect": said["cause"] + SEPARATOR + cells}
        for at, rewrite in enumerate(self.rewrites):
            found[f"rewrite{SEPARATOR}{at}"] = marked(rewrite.matches(cells))
        start = said["severity"].replace_strict(START, return_dtype=pl.Float64)
        return pl.DataFrame(found).with_columns(start=start)

    def judged_values(self, texts: dict[str, pl.Series]) -> pl.Series:
        """For each row, the right value of a judged row that has its key."""
        if self.settled is None or not self.habits.key:
            return pl.Series(dtype=pl.String).extend_constant(None, len(texts[self.column]))
        return texts[self.habits.key.column].replace_strict(*self.settled, default=None)

    def fixes(self, texts: dict[str, pl.Series]) -> pl.Series:
        cells = texts[self.column]
        found = [self.judged_values(texts), *(one.applied(cells) for one in self.rewrites)]
        for column, rewrite in self.moves:
            found.append(rewrite.applied(texts[column], rewrite.cut).set(cells != "", None))
        if self.trusts_votes:
            found.append(self.habits.votes(texts)[0])
        fixes = pl.select(pl.coalesce(found)).to_series()
        return fixes.set(fixes.eq_missing(cells), None)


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
        habits = Habits.of(texts) if by_column else {}
        places = {
            c: some.rows.search_sorted(pl.Series([v.row for v in own]))
            for c, own in by_column.items()
        }
        rewrites = {c: _rewrites(texts[c][places[c]], own) for c, own in by_column.items()}
        lessons, judged = {}, {}
        for column, own in by_column.items():
            at_rows = {name: cells[places[column]] for name, cells in texts.items()}
            lessons[column] = _lesson(column, habits[column], at_rows, own, rewrites)
            wrong = pl.Series([one.is_wrong for one in own])
            judged[column] = _with_twins(lessons[column].traits(some, texts), places[column], wrong)
        return cls(lessons, _weights(judged))

    def log_odds(self, column: str, traits: pl.DataFrame) -> Floats:
        total = traits["start"].to_numpy().copy()
        for cells in traits.drop("start"):
            for scope in (column, ""):
                if weights := self.weights.get((scope, cells.name)):
                    total += cells.replace_strict(weights, default=0.0).to_numpy()
        return total

    def revisions(self, some: Rows) -> Iterator[pl.DataFrame]:
        """The cells that are wrong, and the suspects that are not: row, column, wrong, fix."""
        texts = some.texts if self.lessons else {}
        for column, lesson in self.lessons.items():
            traits, right = lesson.traits(some, texts), lesson.judged_values(texts)
            differs = (right != texts[column]).cast(pl.Float64)
            odds = (
                self.log_odds(column, traits)
                + (_KEY_SETTLED * (2 * differs - 1)).fill_null(0).to_numpy()
            )
            # An odd cell starts below even odds, and is let go only once verdicts speak for it.
            is_fine = traits["cause"].is_not_null().to_numpy() & (
                odds < np.minimum(traits["start"].to_numpy() - _LET_GO, 0)
            )
            cells = {
                "row": some.rows,
                "column": column,
                "wrong": odds > 0,
                "fix": lesson.fixes(texts),
            }
            yield pl.DataFrame(cells).filter((odds > 0) | is_fine)


def _rewrites(cells: pl.Series, verdicts: Sequence[Verdict]) -> list[Rewrite]:
    """Those that no verdict on these cells contradicts."""
    pairs = dict.fromkeys(
        (was, one.value) for was, one in zip(cells, verdicts, strict=True) if one.value is not None
    )
    rights = pl.Series(
        [one.value if one.is_wrong else was for was, one in zip(cells, verdicts, strict=True)],
        dtype=pl.String,
    )
    found = dict.fromkeys(
        filter(None, (rewrite_of(*pair) for pair in list(pairs)[: 4 * _MOST_REWRITES]))
    )
    return [one for one in found if (one.applied(cells) == rights).all()][:_MOST_REWRITES]


def _lesson(
    column: str,
    habits: Habits,
    texts: dict[str, pl.Series],
    verdicts: Sequence[Verdict],
    rewrites: dict[str, list[Rewrite]],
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
    agree = (habits.votes(texts)[0] == corrections).drop_nulls()
    trusts = len(agree) >= _LEAST_CORRECTIONS and agree.sum() >= _RIGHT_VOTES * len(agree)
    settled = _settled(texts[habits.key.column], cells, rights, habits)
    return Lesson(column, habits, rewrites[column], moves, settled, trusts)


def _settled(
    keys: pl.Series, cells: pl.Series, rights: pl.Series, habits: Habits
) -> pl.DataFrame | None:
    """The judged rows' right values by key, if verdicts show that the key decides the column."""
    assert habits.key
    usual = keys.replace_strict(habits.key.votes["key"], habits.key.votes["usual"], default=None)
    wrong = (cells != rights).filter((cells != usual) & (cells != "")).drop_nulls()
    corrected = (rights == usual).filter(cells != rights).sum()
    if corrected < _LEAST_CORRECTIONS or wrong.sum() < _KEY_HOLDS * len(wrong):
        return None
    known = pl.DataFrame({"key": keys, "value": rights}).filter(
        pl.col("key") != "", pl.col("value") != ""
    )
    return known.unique(maintain_order=True).filter(pl.col("key").is_unique())


def _with_twins(traits: pl.DataFrame, places: pl.Series, wrong: pl.Series) -> pl.DataFrame:
    """The judged cells' traits, with `wrong`.

    Someone who marks only wrong cells says nothing of how many of their like are fine. So each gets
    twins that are fine, and that have only the traits which it shares with much of its column.
    """
    judged = traits[places].with_columns(wrong=wrong)
    rewrites = [pl.col(name).is_null() for name in traits.columns if name.startswith("rewrite")]
    lone = judged.filter("wrong", pl.col("cause").is_null(), *rewrites)
    twins = lone.slice(_WRONG_TO_FINE * int((~wrong).sum())).with_columns(wrong=False)
    for cells in traits.drop("start"):
        shares = cells.value_counts(normalize=True, name="share").filter(pl.col("share") > _BROAD)
        is_broad = twins[cells.name].is_in(shares[cells.name].implode()).fill_null(False)
        twins = twins.with_columns(twins[cells.name].set(~is_broad, None))
    return pl.concat([judged, twins, twins])


def _weights(judged: dict[str, pl.DataFrame]) -> dict[tuple[str, str], dict[str, float]]:
    """The likeliest weights under normal priors, with `start` as an offset."""
    from scipy import optimize, sparse, special

    places: dict[tuple[str, str, str], int] = {}
    entries, starts, wrong, spreads = [], [], [], list[float]()
    for column, traits in judged.items():
        for cell in traits.iter_rows(named=True):
            starts.append(cell.pop("start"))
            wrong.append(cell.pop("wrong"))
            for family, value in cell.items():
                own = SPREADS[family.partition(SEPARATOR)[0]]
                for scope, spread in zip((column, ""), own, strict=True):
                    if value is not None and spread:
                        at = places.setdefault((scope, family, value), len(places))
                        spreads += [spread**0.5] * (at == len(spreads))
                        entries.append((len(starts) - 1, at))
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
