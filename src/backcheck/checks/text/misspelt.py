"""A near copy of a commoner value, or of a commoner word."""

import math
from collections.abc import Iterator
from itertools import chain, permutations
from typing import Self

from backcheck import words
from backcheck.evidence.suspects import Suspects
from backcheck.parts import Part, lazy
from backcheck.regularities.differences import (
    OTHER_WORD,
    Speller,
    changed_word,
    form_measures,
    stands_as_word,
)
from backcheck.regularities.near_copies import Lexicon, NearCopy
from backcheck.regularities.texts import (
    PIECE,
    WORD,
    Texts,
    column_texts,
    columns_of,
    commonest_first,
)
from backcheck.table.schema.encoded import EncodedTable

_CODE_LETTERS = 2
_LEAST_VALUES = 20  # with fewer, the whole values say all that their words could
# Among so many values, with none this common, repeats are chance and searching them is very slow.
_MANY_VALUES, _COMMON = 20_000, 10
_PROBED_WORDS = 200
_USUAL_SURPRISE = 2.0  # nats, for a column with too few rare words to tell
_LEAST_USES = 3  # a word that is used less is too often a slip itself
_SAFE_WORD_NATS = 4.5  # a rare word may be a name, so only a long or plain slip has a suggestion
_REMEMBERED = 20_000  # texts of a column, as many as it can have levels
_REMEMBERED_LENGTH = 100  # longer ones seldom come again
_FEW_RARE = 20  # texts; among more, some lie near a common one by chance
_SAFE_RATIO = 5  # a suggestion needs the right text to be this much commoner


class Misspelt(Part, tag="misspelt", frozen=True):
    """A value, or a word in one, is within an edit or two of a far commoner one.

        product is grindr; no other of 5,000 rows has that, and 440 have grinder

    A word is looked up in the dictionary of its column's language, and one that is in use in its
    own right is no typo. An unknown word counts for little among names. Codes, addresses and
    changes that carry meaning, such as a digit, a sign or a question mark, are errors only in a
    dirty table. It suggests the commoner text, where no other is as near and it leaves nothing
    doubtful in the cell.
    """

    rows: int
    values: dict[str, Lexicon]  # by column
    wordings: dict[str, Lexicon]  # of the words in a column
    # By column, in nats: that one of its other rare words is unknown. Among names it is little.
    surprise: dict[str, float]

    @classmethod
    def learn(cls, table: EncodedTable) -> Self | None:
        values, wordings, surprise = {}, {}, {}
        for column in columns_of(table):
            counts = (own := column_texts(table, column)).counts
            is_serial = len(counts) > _MANY_VALUES and next(iter(counts.values())) < _COMMON
            if not is_serial and (lexicon := Lexicon.learn(counts)):
                values[column] = lexicon
            used = own.word_counts() if len(counts) >= _LEAST_VALUES else {}
            if lexicon := Lexicon.learn(commonest_first(used), _LEAST_USES):
                wordings[column] = lexicon
                rare = sorted(word for word, count in used.items() if count < _LEAST_USES)
                some = rare[:: len(rare) // _PROBED_WORDS + 1]
                pairs = zip(some, lexicon.near_copies(some), strict=True)
                if _LEAST_VALUES <= len(others := [w for w, copy in pairs if not copy]) < len(some):
                    surprise[column] = Speller(list(lexicon.counts)).surprise_among(others)
        return cls(len(table), values, wordings, surprise) if values or wordings else None

    def find(self, table: EncodedTable) -> Iterator[Suspects]:
        sampled = self.rows < table.fitted_rows
        for column, sound in self._sound.items():
            written = table.distinct(column)
            if written.size <= _REMEMBERED and sound.issuperset(written.texts):
                continue
            own, reports = column_texts(table, column), dict[int, Suspects]()
            copies, (slips, holding) = self._copies(column, own), self._slips(column, own)
            places = sorted({*copies, *own.holders(list(chain(*holding.values())))})
            for at, text in zip(places, own.at(places), strict=True):
                found = [w for w in WORD.findall(text) if w in slips and stands_as_word(w, text)]
                word, copy = max(found, key=lambda w: slips[w].nats, default=None), copies.get(at)
                # A whole value is the better witness, unless a word is clearly the stronger.
                if copy and (not word or self._strength(column, copy, slips[word]) > -1):
                    reports[at] = self._of_value(column, text, copy, sampled)
                elif word:
                    reports[at] = self._of_word(column, text, word, slips[word])
            if written.size + len(sound) <= _REMEMBERED:
                passed = (text for at, text in enumerate(written.texts) if at not in reports)
                sound.update(text for text in passed if len(text) <= _REMEMBERED_LENGTH)
            yield from own.with_rows(reports.items())

    def leads(self, table: EncodedTable) -> Iterator[Suspects]:
        """One for each doubtful word, however many texts hold it."""
        for column in self._sound:
            own = column_texts(table, column)
            copies, (slips, holding) = self._copies(column, own), self._slips(column, own)
            pairs = zip(copies.items(), own.at(list(copies)), strict=True)
            yield from own.with_rows(
                (at, self._of_value(column, text, copy, False)) for (at, copy), text in pairs
            )
            for word, rows in zip(holding, own.rows_holding([*holding.values()]), strict=True):
                sort, measures = self._of_slip(column, word, slips[word])
                measures = measures | {"is_whole_text": True}
                yield Suspects(rows, column, "", "", measures, sort, is_of_wording=True)

    def _copies(self, column: str, own: Texts) -> dict[int, NearCopy]:
        """By place. What differs only in form is for the check of spellings."""
        found = self.values[column].copies_among(own) if column in self.values else {}
        pairs = zip(found.items(), own.at(list(found)), strict=True)
        return {at: copy for (at, copy), text in pairs if not form_measures(text, copy.model)}

    def _strength(self, column: str, of_value: NearCopy, of_word: NearCopy) -> float:
        """Of the first over the second."""
        return (
            self.values[column].prior + of_value.nats - self.wordings[column].prior - of_word.nats
        )

    def _slips(self, column: str, own: Texts) -> tuple[dict[str, NearCopy], dict[str, list[int]]]:
        """The words that may be slips, and the tokens that hold each."""
        if column not in self.wordings:
            return {}, {}
        used, speller = own.words, self._spellers[column]
        copies = zip(used, self.wordings[column].near_copies(list(used)), strict=True)
        slips = {
            word: one
            for word, one in copies
            if one and one.model.lower() != word.lower() and not speller.is_a_word(word, one.model)
        }
        return slips, {word: used[word] for word in slips}

    def _of_word(self, column: str, text: str, word: str, copy: NearCopy) -> Suspects:
        lexicon = self.wordings[column]
        known = self.values[column].counts if column in self.values else {}
        mended = WORD.sub(lambda found: copy.model if found[0] == word else found[0], text)
        # A letter too many or too few at a word's edge may belong to the next word.
        is_inner = not any(
            a.startswith(b) or a.endswith(b) for a, b in permutations([word, copy.model])
        )
        # Where values repeat, a word of its own is likely a second slip, and elsewhere a name.
        is_named = (
            column not in self._repeating or set(WORD.findall(mended)) <= lexicon.counts.keys()
        )
        is_whole = is_inner and is_named and text not in known
        is_whole |= known.get(mended, 0) > known.get(text, 1)
        others = "no other row" if copy.rows == 1 else f"{copy.rows:,} rows"
        is_safe = is_whole and _is_safe(word, copy) and copy.nats >= _SAFE_WORD_NATS
        sort, measures = self._of_slip(column, word, copy)
        return Suspects(
            None,
            column,
            cause=f"{column} is misspelt",
            reason=lambda: (
                f"{column} is {words.text(text)}; the word {word} is in {others}, "
                f"and {copy.model} is in {copy.model_rows:,}"
            ),
            measures=measures | {"is_whole_text": is_whole},
            sort=sort,
            expected=mended,
            proposal=mended if is_safe else None,
            instance=words.text(word),
            is_of_wording=True,
        )

    def _of_slip(self, column: str, word: str, copy: NearCopy) -> tuple[str, dict[str, float]]:
        """The sort and the measures that are the same in any text."""
        if not (found := self._judged.get((column, word))):
            speller, own = (
                self._spellers[column],
                self._measures(column, copy, self.wordings[column]),
            )
            found = speller.sort_of(word, copy.model), own | speller.measures(word, copy.model)
            if len(self._judged) < _REMEMBERED:
                self._judged[column, word] = found
        return found

    def _of_value(self, column: str, text: str, copy: NearCopy, sampled: bool) -> Suspects:
        def reason() -> str:
            of_all = words.rows(self.rows, sampled)
            has = (
                f"no other of {of_all} has" if copy.rows == 1 else f"{copy.rows:,} of {of_all} have"
            )
            others = f"{copy.model_rows:,} have {words.text(copy.model)}"
            return f"{column} is {words.text(text)}; {has} that, and {others}"

        sort, measures = "code", self._measures(column, copy, self.values[column])
        if pair := changed_word(text, copy.model):
            speller = self._spellers[column]
            sort = speller.sort_of(*pair)
            measures |= speller.measures(*pair) | {"is_whole_text": True, "is_known_value": True}
        if sort == OTHER_WORD:  # however rare and however near, as Iraq is to Iran
            measures = {"seldom": measures["seldom"]}
        return Suspects(
            None,
            column,
            cause=f"{column} is misspelt",
            reason=reason,
            measures=measures,
            sort=sort,
            is_of_wording=True,
            is_notable=self.values[column].is_beset and len(copy.model) <= _CODE_LETTERS,
            expected=copy.model,
            proposal=copy.model if _is_safe(text, copy) else None,
            instance=words.text(text),
            peers=self.rows,
            matches=copy.model_rows,
            usual=f"are {copy.model}",
        )

    def _measures(self, column: str, copy: NearCopy, lexicon: Lexicon) -> dict[str, float]:
        return copy.measures | {
            "slip_share": lexicon.prior,
            "few_rare": -math.log1p(lexicon.rare / _FEW_RARE),
            "rare_words_are_known": self.surprise.get(column, _USUAL_SURPRISE) - _USUAL_SURPRISE,
            "is_among_repeats": column in self._repeating,
        }

    @lazy
    def _spellers(self) -> dict[str, Speller]:
        spellers = {column: Speller(list(own.counts)) for column, own in self.wordings.items()}
        for column in self.values.keys() - spellers.keys():
            used = WORD.findall(" ".join(self.values[column].counts))
            spellers[column] = Speller(list(dict.fromkeys(used)))
        return spellers

    @lazy
    def _repeating(self) -> set[str]:
        return {c for c, own in self.values.items() if 2 * sum(own.counts.values()) >= self.rows}

    @lazy
    def _judged(self) -> dict[tuple[str, str], tuple[str, dict[str, float]]]:
        return {}

    @lazy
    def _sound(self) -> dict[str, set[str]]:
        """By column, texts that have passed before."""
        return {column: set() for column in sorted({*self.values, *self.wordings})}


def _is_safe(text: str, copy: NearCopy) -> bool:
    changed = set(PIECE.findall(text)) ^ set(PIECE.findall(copy.model))
    # One short code for another, as AK for AL, may well be meant.
    is_code = len(changed) == 2 and len({len(piece) for piece in changed}) == 1
    is_code = is_code and len(min(changed)) <= _CODE_LETTERS and sorted(text) != sorted(copy.model)
    return not is_code and copy.is_clear and copy.model_rows >= _SAFE_RATIO * copy.rows
