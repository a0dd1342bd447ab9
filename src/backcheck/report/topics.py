"""Findings as people are shown them: the causes of one family are one, with its errors apart."""

from typing import Any

import polars as pl

from backcheck.evidence.suspects import VARIANT, findings

_SEVERAL = {VARIANT: "things that are spelt in several ways", "is misspelt": "misspellings"}


def topic_among(found: pl.DataFrame) -> pl.Expr:
    """A cell's `topic`. A cause stays whole, and goes by its worst cell, which `found` holds."""
    is_error = pl.col("severity") == "error"
    apart = found.filter(~is_error & is_error.any().over("family"))["cause"]
    ending = pl.when(pl.col("cause").is_in(apart.implode())).then(pl.lit("\0odd"))
    return pl.concat_str("family", ending, ignore_nulls=True).alias("topic")


def by_topic(cells: pl.DataFrame) -> pl.DataFrame:
    """Each topic's worst cell, with the number of its `causes`."""
    return findings(cells.with_columns(causes=pl.col("cause").n_unique().over("topic")), "topic")


def title_of(finding: dict[str, Any]) -> str:
    column, family, causes = finding["column"], finding["family"], finding["causes"]
    fault = family.removeprefix(f"{column} ")
    if causes > 1 and fault in _SEVERAL:
        return f"{column} has {causes:,} {_SEVERAL[fault]}"
    return finding["cause"] if fault == VARIANT else family
