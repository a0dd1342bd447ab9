"""A near copy of a commoner value, or of a commoner word."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice, permutations
from typing import Self

from backcheck import words
from backcheck.evidence.decision import FAINTEST
from backcheck.evidence.suspects import Suspects
from backcheck.parts import Part, lazy
from backcheck.regularities.near_copies import Lexicon, NearCopy
from backcheck.regularities.texts import (
    columns_of,
    commonest_first,
    text_counts,
    texts_in,
    with_rows,
)
from backcheck.table.schema.encoded import EncodedTable

_WORD = re.compile(r"[^\W\d_]{4,}")  # shorter words are nearly all near some other
_PIECE, _CODE_LETTERS = re.compile(r"[^\W_]+"), 2
_LEAST_VALUES = 20  # with fewer, the whole values say all that their words could
# Among so many values, with none this common, repeats are chance and searching them is very slow.
_MANY_VALUES, _COMMON = 20_000, 10
_LEAST_USES = 3  # a word that is used less is too often a slip itself
_SAFE_WORD_NATS = 4.5  # a rare word may be a name, so only a long or plain slip is fixed
_REMEMBERED = 20_000  # texts of a column, as many as it can have levels
_REMEMBERED_LENGTH = 100  # longer ones seldom come again
_SAFE_RATIO = 5  # a fix needs the right text to be this much commoner


class Misspelt(Part, tag="misspelt", frozen=True):
    """A value, or a word in one, is within an edit or two of a far commoner one.

        product is grindr; no other of 5,000 rows has that, and 440 have grinder

    It also finds differences in punctuation. Changes that carry meaning count for nothing: digits,
    signs, a label such as `B` or `II`, and a plural. Short codes are suspect only where many lie
    around a few common ones. The fix is the commoner text, where no other is as near and it
    leaves nothing doubtful in the cell.
    """

    rows: int
    values: dict[str, Lexicon]  # by column
    wordings: dict[str, Lexicon]  # of the words in a column

    @classmethod
    def learn(cls, table: EncodedTable) -> Self | None:
        values, wordings = {}, {}
        for column in columns_of(table):
            counts = text_counts(table, column)
            is_serial = len(counts) > _MANY_VALUES and next(iter(counts.values())) < _COMMON
            if not is_serial and (lexicon := Lexicon.learn(counts)):
                values[column] = lexicon
            used: Counter[str] = Counter()
            for text, count in counts.items():
                for word in set(_WORD.findall(text)):
                    used[word] += count
            if len(counts) >= _LEAST_VALUES and (
                lexicon := Lexicon.learn(commonest_first(used), _LEAST_USES)
            ):
                wordings[column] = lexicon
        return cls(len(table), values, wordings) if values or wordings else None

    def find(self, table: EncodedTable) -> Iterator[Suspects]:
        rows = self.rows, self.rows < table.fitted_rows
        for column in self._sound:
            written, sound = table.distinct(column).texts, self._sound[column]
            if sound.issuperset(written):
                continue
            texts = texts_in(table, column)
            verdicts: list[Suspects | None] = [None] * len(texts)
            if lexicon := self.wordings.get(column):
                own = list(map(_WORD.findall, texts))
                used = list({word: None for some in own for word in some})
                slips = {
                    w: c
                    for w, c in zip(used, lexicon.near_copies(used), strict=True)
                    if c and c.model.lower() != w.lower()
                }
                known = self.values[column].counts if column in self.values else {}
                are_names = 2 * sum(known.values()) < self.rows
                for at, some in enumerate(own):
                    if wrong := [word for word in some if word in slips]:
                        word = max(wrong, key=lambda word: slips[word].nats)
                        verdicts[at] = _of_word(
                            column, texts[at], word, slips[word], lexicon, known, are_names
                        )
            if lexicon := self.values.get(column):
                for at, copy in enumerate(lexicon.near_copies(texts)):
                    rival = verdicts[at]
                    if copy and (not rival or lexicon.prior + copy.nats > rival.log_odds - 1):
                        verdicts[at] = _of_value(column, texts[at], copy, lexicon.prior, *rows)
            pairs = islice(zip(written, verdicts, strict=True), max(_REMEMBERED - len(sound), 0))
            passed = (text for text, one in pairs if not one or one.log_odds <= FAINTEST)
            sound.update(text for text in passed if len(text) <= _REMEMBERED_LENGTH)
            yield from with_rows(table, column, verdicts)

    @lazy
    def _sound(self) -> dict[str, set[str]]:
        """By column, texts that have passed before."""
        return {column: set() for column in sorted({*self.values, *self.wordings})}


def _of_value(
    column: str, text: str, copy: NearCopy, prior: float, rows: int, sampled: bool
) -> Suspects:
    has = f"{copy.rows:,} of {words.rows(rows, sampled)} {'has' if copy.rows == 1 else 'have'} that"
    if copy.rows == 1:  # or none, in a later table
        has = f"no other of {words.rows(rows, sampled)} has that"
    return Suspects(
        None,
        column,
        cause=f"{column} is misspelt",
        reason=f"{column} is {words.text(text)}; {has}, "
        f"and {copy.model_rows:,} have {words.text(copy.model)}",
        expected=copy.model,
        proposal=copy.model if _is_safe(text, copy) else None,
        peers=rows,
        matches=copy.model_rows,
        usual=f"are {copy.model}",
        log_odds=prior + copy.nats,
    )


def _of_word(
    column: str,
    text: str,
    word: str,
    copy: NearCopy,
    lexicon: Lexicon,
    known: dict[str, int],
    are_names: bool,
) -> Suspects:
    mended = _WORD.sub(lambda found: copy.model if found[0] == word else found[0], text)
    # A letter too many or too few at a word's edge may belong to the next word.
    is_inner = not any(
        a.startswith(b) or a.endswith(b) for a, b in permutations([word, copy.model])
    )
    # Where values repeat, a word that no other has is likely a second slip, and elsewhere a name.
    is_named = are_names or set(_WORD.findall(mended)) <= lexicon.counts.keys()
    is_whole = is_inner and is_named and text not in known
    is_whole |= known.get(mended, 0) > known.get(text, 1)
    others = "no other row" if copy.rows == 1 else f"{copy.rows:,} rows"
    return Suspects(
        None,
        column,
        cause=f"{column} is misspelt",
        reason=f"{column} is {words.text(text)}; the word {word} is in {others}, "
        f"and {copy.model} is in {copy.model_rows:,}",
        expected=mended,
        proposal=mended
        if is_whole and _is_safe(word, copy) and copy.nats >= _SAFE_WORD_NATS
        else None,
        log_odds=lexicon.prior + copy.nats,
    )


def _is_safe(text: str, copy: NearCopy) -> bool:
    changed = set(_PIECE.findall(text)) ^ set(_PIECE.findall(copy.model))
    # One short code for another, as AK for AL, may well be meant.
    is_code = len(changed) == 2 and len({len(piece) for piece in changed}) == 1
    is_code = is_code and len(min(changed)) <= _CODE_LETTERS and sorted(text) != sorted(copy.model)
    return not is_code and copy.is_clear and copy.model_rows >= _SAFE_RATIO * copy.rows
