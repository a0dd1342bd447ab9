"""What makes two cells of a column alike: their form, their standing among their peers, and what
the checks said of them."""

from collections.abc import Collection, Iterable
from typing import NamedTuple

import numpy as np
import polars as pl

from backcheck.parts import Floats, Ints, Mask
from backcheck.table.parse.values import BLANKS_AND_NA

SEPARATOR = "\x1f"  # between a trait's family and its value

_RARE_SHAPE, _COMMON_SHAPE = 0.05, 0.3  # shares of the filled cells
_MOST_KEYS = 12  # columns that are tried as the key of each other one
_LEAST_LIFT = 0.25  # of a blind guess's mistakes, that a key must save
_FIRM = 0.5  # of a group's filled cells

# By family: how far one trait may move a cell's log odds, as a variance, within its column and in
# all judged columns together. They were chosen on the benchmark of verdicts.
SPREADS = {
    "column": (0.7, 0.3),
    "blank": (9.0, 4.0),
    "shape": (9.0, 0.0),
    "common shape": (1.0, 0.0),
    "rare shape": (2.0, 2.0),
    "dissent": (5.0, 4.0),
    "split vote": (3.0, 1.0),
    "cause": (4.0, 0.0),
    "same suspect": (25.0, 0.0),
    "rewrite": (30.0, 0.0),
}


class Trait(NamedTuple):
    """One family's value for each of a column's cells."""

    values: list[str]
    codes: Ints  # places among the values, or -1 for a cell that has none

    @classmethod
    def of(cls, cells: Iterable[str | None]) -> "Trait":
        places: dict[str | None, int] = {None: -1}
        codes = [places.setdefault(text, len(places) - 1) for text in cells]
        return cls([text for text in places if text is not None], np.array(codes, np.int64))

    @classmethod
    def marking(cls, wanted: Mask) -> "Trait":
        return cls([""], np.where(wanted, 0, -1))

    def where(self, wanted: Mask) -> "Trait":
        return Trait(self.values, np.where(wanted, self.codes, -1))

    def looked_up(self, numbers: dict[str, float]) -> Floats:
        return np.array([*(numbers.get(value, 0.0) for value in self.values), 0.0])[self.codes]

    def shares(self) -> dict[str, float]:
        """Among the cells that have a value."""
        counts = np.bincount(self.codes[self.codes >= 0], minlength=len(self.values))
        return dict(zip(self.values, (counts / max(counts.sum(), 1)).tolist(), strict=True))


class Key(NamedTuple):
    column: str
    votes: pl.DataFrame  # key, usual, share


class Habits(NamedTuple):
    """Of one column."""

    shapes: dict[str, float]
    key: Key | None

    @classmethod
    def of(cls, texts: dict[str, pl.Series], columns: Collection[str]) -> dict[str, "Habits"]:
        """Of these `columns`. `texts` are by column, with blanks as empty text."""
        if not columns:
            return {}
        codes = {
            name: cells.rank("dense").to_numpy() * (cells != "").to_numpy()
            for name, cells in texts.items()
        }
        sizes = {name: len(np.unique(own)) for name, own in codes.items()}
        rows = len(next(iter(codes.values())))
        keys = sorted((n for n in codes if 1 < sizes[n] <= rows / 3), key=lambda n: -sizes[n])
        pairs = {name: _pairs(codes[name]) for name in keys[:_MOST_KEYS]}
        found = {}
        for name, shapes in shapes_by_column(texts, columns).items():
            lifts = {key: _lift(codes[name], *own) for key, own in pairs.items() if key != name}
            best = max(lifts, key=lifts.__getitem__, default=None)
            key = (
                _key(best, texts[best], texts[name])
                if best and lifts[best] >= _LEAST_LIFT
                else None
            )
            found[name] = cls(shapes.shares(), key)
        return found

    def votes(self, texts: dict[str, pl.Series]) -> tuple[pl.Series, pl.Series]:
        """For each row: what most rows with its key hold, and their share."""
        assert self.key
        keys = texts[self.key.column].to_frame("key")
        votes = keys.join(self.key.votes, "key", "left", maintain_order="left")
        return votes["usual"], votes["share"]

    def traits(self, column: str, texts: dict[str, pl.Series], shapes: Trait) -> dict[str, Trait]:
        is_filled, share = shapes.codes >= 0, shapes.looked_up(self.shapes)
        found = {
            "column": Trait.marking(np.ones_like(is_filled)),
            "blank": Trait.marking(~is_filled),
            "shape": shapes.where(share < _COMMON_SHAPE),
            "common shape": shapes.where(share >= _COMMON_SHAPE),
            "rare shape": Trait.marking(is_filled & (share < _RARE_SHAPE)),
        }
        if self.key:
            usual, votes = self.votes(texts)
            differs = (texts[column] != usual).fill_null(False).to_numpy()
            found["dissent"] = Trait.marking(is_filled & differs)
            found["split vote"] = Trait.marking(is_filled & (votes.to_numpy() < _FIRM))
        return found


def plain_texts(cells: pl.Series) -> pl.Series:
    texts = cells.alias("").fill_null("")
    return texts.set(texts.str.strip_chars().is_in(BLANKS_AND_NA), "")


def shapes_of(texts: pl.Series) -> pl.Series:
    """The form of a text. The word after a number is kept, since it is often a unit.

    >>> shapes_of(pl.Series(["12.5 oz.", "New York NY", "7:10 a.m."])).to_list()
    ['9.9 oz.', 'a A', '9:9 a.a.']
    """
    shapes = texts.str.slice(0, 60).str.replace_all("[0-9]+", "9")
    words = shapes.str.replace_all(r"\b\p{Lu}{2,}\b", "\x00").str.replace_all(
        r"\p{L}+( \p{L}+)*", "a"
    )
    is_measure = shapes.str.contains(r"^9(\.9)? ?\p{L}{1,8}\.?$")
    return shapes.zip_with(is_measure, words.str.replace_all("\x00( \x00)*", "A"))


def shapes_by_column(texts: dict[str, pl.Series], columns: Collection[str]) -> dict[str, Trait]:
    """A blank has none. All columns go at once, as compiling the patterns is the larger cost."""
    if not columns:
        return {}
    cells = pl.concat(texts[name] for name in columns)
    distinct = cells.unique()
    shapes = cells.replace_strict(distinct, shapes_of(distinct)).set(cells == "", None)
    rows = len(cells) // len(columns)
    return {
        name: Trait.of(shapes.slice(at * rows, rows).to_list()) for at, name in enumerate(columns)
    }


def _pairs(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Rows that share a key, in an order that owes nothing to their other cells."""
    order = np.lexsort((np.random.default_rng(0).random(len(keys)), keys))
    at = np.flatnonzero((np.diff(keys[order].astype(np.int64)) == 0) & (keys[order[1:]] > 0))
    return order[at], order[at + 1]


def _lift(codes: np.ndarray, one: np.ndarray, other: np.ndarray) -> float:
    both = (codes[one] > 0) & (codes[other] > 0)
    if both.sum() < 20:
        return 0.0
    chance = np.sum((np.bincount(codes[codes > 0]) / np.sum(codes > 0)) ** 2)
    return float((np.mean(codes[one][both] == codes[other][both]) - chance) / (1.001 - chance))


def _key(column: str, keys: pl.Series, cells: pl.Series) -> Key:
    both = pl.DataFrame({"key": keys, "usual": cells}).filter(
        pl.col("key") != "", pl.col("usual") != ""
    )
    counts = both.group_by("key", "usual").len().sort("len", "usual", descending=[True, False])
    counts = counts.with_columns(share=pl.col("len") / pl.col("len").sum().over("key"))
    return Key(column, counts.unique("key", keep="first").filter(pl.col("len") > 1).drop("len"))
