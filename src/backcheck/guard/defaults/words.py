"""Texts as sparse counts of their words, pairs of words and runs of four letters.

Terms are hashed, so a model holds no vocabulary. How they are made belongs to the file format.
"""

import re
from collections.abc import Collection, Sequence
from functools import lru_cache
from typing import Any
from zlib import crc32

import numpy as np
from scipy import sparse

from backcheck.table.schema.encoded import EncodedTable

_TERMS = 2**30
_MOST_WORDS, _LONGEST_WORD = 1000, 30  # which bound the cost of one text
_RUN = 4
# Scripts without spaces give a word for each character, whose pairs then act as words.
_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(f"[{_UNSPACED}]|(?:(?![{_UNSPACED}])[\\w\u0300-\u036f\u0900-\u0dff])+")
_NO_WORDS = ""  # the one word of a text that has none


def text_columns(table: Any) -> list[str]:
    """Of a schema or an encoded table."""
    return sorted(column.name for column in table.columns if column.kind == "text")


def words_of(text: str) -> list[str]:
    """
    >>> words_of("Don't  PANIC, 東京!")
    ['don', 't', 'panic', '東', '京']
    """
    return _WORD.findall(text[: _MOST_WORDS * _LONGEST_WORD].casefold())[:_MOST_WORDS]


def term_of(word: str, column: int) -> int:
    return _terms_of(word, column)[0]


def term_counts(table: EncodedTable, present: Collection[str]) -> Any:
    """Rows by terms, over the columns of free text. Each column has terms of its own."""
    total = sparse.csr_array((len(table), _TERMS), dtype=np.float32)
    for at, column in enumerate(text_columns(table)):
        if column in present:
            found = table.distinct(column)
            counts = _counts(found.texts, at)[found.codes]
            total = total + counts if total.nnz else counts
    return total


def _counts(texts: Sequence[str], column: int) -> Any:
    terms, starts = [], [0]
    for text in texts:
        last = None
        for word in words_of(text) or [_NO_WORDS]:
            terms += (own := _terms_of(word, column))
            if last is not None:
                terms.append((last * 1_000_003 + own[0]) % _TERMS)
            last = own[0]
        starts.append(len(terms))
    places = np.array(terms, np.int32), np.array(starts)
    counts = sparse.csr_array((np.ones(len(terms), np.float32), *places), (len(texts), _TERMS))
    counts.sum_duplicates()
    return counts


@lru_cache(2**16)
def _terms_of(word: str, column: int) -> list[int]:
    padded = f" {word[:_LONGEST_WORD]} "
    runs = [padded[at : at + _RUN] for at in range(len(padded) - _RUN + 1)]
    terms = [f"={word[:_LONGEST_WORD]}", *runs]
    return [crc32(term.encode(errors="replace"), column) % _TERMS for term in terms]
