"""What makes two cells of a column alike: their form, their standing among their peers, and what
the checks said of them."""

from typing import NamedTuple

import numpy as np
import polars as pl

from backcheck.table.parse.values import BLANKS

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


class Key(NamedTuple):
    column: str
    votes: pl.DataFrame  # key, usual, share


class Habits(NamedTuple):
    """Of one column."""

    shapes: dict[str, float]
    key: Key | None

    @classmethod
    def of(cls, texts: dict[str, pl.Series]) -> dict[str, "Habits"]:
        """`texts` are by column, with blanks as empty text."""
        codes = {
            name: cells.rank("dense").to_numpy() * (cells != "").to_numpy()
            for name, cells in texts.items()
        }
        sizes = {name: len(np.unique(own)) for name, own in codes.items()}
        rows = len(next(iter(codes.values())))
        keys = sorted((n for n in codes if 1 < sizes[n] <= rows / 3), key=lambda n: -sizes[n])
        pairs = {name: _pairs(codes[name]) for name in keys[:_MOST_KEYS]}
        found = {}
        for name, cells in texts.items():
            shares = (
                shapes_of(cells.filter(cells != "")).alias("shape").value_counts(normalize=True)
            )
            lifts = {key: _lift(codes[name], *own) for key, own in pairs.items() if key != name}
            best = max(lifts, key=lifts.__getitem__, default=None)
            key = _key(best, texts[best], cells) if best and lifts[best] >= _LEAST_LIFT else None
            found[name] = cls(dict(shares.rows()), key)
        return found

    def votes(self, texts: dict[str, pl.Series]) -> tuple[pl.Series, pl.Series]:
        """For each row: what most rows with its key hold, and their share."""
        assert self.key
        votes, keys = self.key.votes, texts[self.key.column]
        usual, share = (
            keys.replace_strict(votes["key"], votes[n], default=None) for n in ("usual", "share")
        )
        return usual, share

    def traits(self, column: str, texts: dict[str, pl.Series]) -> dict[str, pl.Series]:
        """By family, each cell's value of it, or null."""
        cells = texts[column]
        distinct, is_filled = cells.unique(), cells != ""
        shapes = cells.replace_strict(distinct, shapes_of(distinct))
        share = shapes.replace_strict(self.shapes, default=0.0, return_dtype=pl.Float64)
        found = {
            "column": marked(is_filled | ~is_filled),
            "blank": marked(~is_filled),
            "shape": shapes.set(~is_filled | (share >= _COMMON_SHAPE), None),
            "common shape": shapes.set(~is_filled | (share < _COMMON_SHAPE), None),
            "rare shape": marked(is_filled & (share < _RARE_SHAPE)),
        }
        if self.key:
            usual, votes = self.votes(texts)
            found["dissent"] = marked(is_filled & (cells != usual))
            found["split vote"] = marked(is_filled & (votes < _FIRM))
        return found


def plain_texts(cells: pl.Series) -> pl.Series:
    texts = cells.alias("").fill_null("")
    return texts.set(texts.str.strip_chars().is_in([*BLANKS, "NA"]), "")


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


def marked(wanted: pl.Series) -> pl.Series:
    return wanted.replace_strict({True: ""}, default=None, return_dtype=pl.String)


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
