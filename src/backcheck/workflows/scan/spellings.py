"""Every spelling of each group with its count, since a page offers to merge them all.

A check's own counts will not do: they may be of a sample, or of another table.
"""

from collections import Counter, defaultdict

import polars as pl

from backcheck.checks.text.spellings import Spellings
from backcheck.detect.fitted import FittedDetector
from backcheck.evidence.suspects import as_listed, is_spelling
from backcheck.report.script_data import Group
from backcheck.table.parse.values import texts_of

Counts = Counter[tuple[str, str]]  # by column and text


def known_texts(fitted: FittedDetector) -> dict[str, pl.Series]:
    """By column, those that may lead a group. Which do is known only after the last batch."""
    known = defaultdict[str, set[str]](set)
    for feature in fitted.schema.features:
        if feature.role == "category":
            known[feature.column].update(map(str.strip, feature.levels))
    for check in fitted.checks.of_kind(Spellings):
        for name, column in check.columns.items():
            known[name].update(column.counts)
    return {name: pl.Series(list(texts), dtype=pl.String) for name, texts in known.items()}


def counts_in(written: pl.DataFrame, known: dict[str, pl.Series]) -> Counts:
    counts = Counts()
    for cells in (one for one in written if one.name in known):
        own = texts_of(cells).alias("text").value_counts()
        own = own.filter(own["text"].str.strip_chars().is_in(known[cells.name].implode()))
        counts.update({(cells.name, text): count for text, count in own.rows()})
    return counts


def spelling_groups(cells: pl.DataFrame, counts: Counts, fitted: FittedDetector) -> list[Group]:
    """Those that hold any of the suspect `cells`."""
    cells = cells.filter(is_spelling())
    suspect = cells.group_by("column", "value").len().rows()
    counts = counts | Counts({(column, text): count for column, text, count in suspect})
    columns, alike = set(cells["column"]), defaultdict(list)
    for column, text in (one for one in counts if one[0] in columns):
        alike[column, as_listed(text)].append(text)
    groups = cells.group_by("cause", "column", maintain_order=True)
    found = []
    for cause, column, leader, own in groups.agg(
        pl.first("expected"), pl.col("value").unique()
    ).rows():
        spelt = map(as_listed, [leader, *own, *_rivals(fitted, column, leader)])
        others = sorted({text for one in spelt for text in alike[column, one]} - {leader})
        others.sort(key=lambda text: -counts[column, text])
        found.append(Group(cause, [(text, counts[column, text]) for text in (leader, *others)]))
    return found


def _rivals(fitted: FittedDetector, column: str, leader: str) -> list[str]:
    """Some may be too faint to be suspect, or be listed under another cause."""
    known = (check.columns.get(column) for check in fitted.checks.of_kind(Spellings))
    return [text for own in known if own for text in own.groups.get(leader, ())]
