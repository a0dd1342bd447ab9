"""Which of some texts are slips for commoner ones, and how sure that is.

A rare text is either a slip or a rare value. A slip always lies near a commoner text, and a rare
value does so only by chance. That chance is high for short texts, for changes that mean something,
and in a column whose common texts crowd each other. The share of slips among the rare texts is
learned from the column.
"""

import math
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from rapidfuzz.distance import OSA, Postfix, Prefix
from rapidfuzz.process import cdist, cpdist

from backcheck.parts import Ints, Part, lazy, require
from backcheck.regularities.shapes import mask
from backcheck.regularities.sketches import Sketches
from backcheck.regularities.texts import FIRST_IDEOGRAPH, Texts
from backcheck.table.strings import Strings

_MOST_TEXTS = 20_000  # whose counts are kept, as for a column's levels
_MOST_MODELS = 1000  # that others are compared with; a rarer text is seldom misspelt at all
_MOST_RIVALS = 8  # of one text; a short code lies near hundreds
_MOST_EDITS = 4  # more would slow the search, and such a text is hardly a copy
_LETTERS_AN_EDIT = 6  # about one word
_COMPARED_AT_ONCE = 8192  # texts; short codes each lie near hundreds of models
_FEW_PAIRS = 200_000  # are compared in the time that it takes to rule most of them out
_RECENT = 2 * _MOST_MODELS  # texts, so that no model is taken apart twice
_REMEMBERED = 200_000  # verdicts, so that each batch need not search again

# These were chosen on the development tables of the benchmark of cells.
_SLIP_SHARE, _SLIP_TEXTS = 0.1, 3.0  # the belief that the share of slips starts from
_MANY_RARE = 8
_NATS_A_LETTER = 1.2
_MOST_NATS = 8.0
_SAME_LETTERS_NATS = 5.0  # at most, as people differ on case and punctuation without erring
_FIRST_LETTER_NATS = 1.5  # another first letter makes another word: Holand is not Poland
_SWAP_NATS = 1.0  # two values of their own are seldom made of the same letters
_FAR_COMMONER = 20.0
_SLIP_RATE = 0.1
_NEAR_ENOUGH = 4.5  # nats; a long word is as often beside another real word as a middling one

_NUMERAL = re.compile(r"[\W\d_]*|[IVX]+|[^\W\d]\d*")
_NUMBER = re.compile(r"\d+")
_DIGITS = re.compile(r"[\d.,]*")
_BREAK = re.compile(r"[\W_]")
_SIGNS = frozenset("+-<>=%#≤≥ ")


class NearCopy(NamedTuple):
    model: str
    rows: int
    model_rows: int
    measures: dict[str, float]
    nats: float  # roughly the evidence that it is a slip: enough to compare two, and to count slips
    is_clear: bool  # whether no other text is as likely to be the one that was meant


class Lexicon(Part, tag="lexicon", frozen=True):
    counts: dict[str, int]  # of the texts that repeat, commonest first
    crowding: float  # the share of common texts that would pass for a slip of another
    prior: float  # the log odds that a rare text is a slip
    rare: int = 0  # texts that might have been

    def __post_init__(self) -> None:
        require(all(0 < count < 2**62 for count in self.counts.values()), "a count is out of range")
        require(0 <= self.crowding <= 1 and abs(self.prior) < 100, "bad odds")
        require(0 <= self.rare <= _MOST_TEXTS, "a count is out of range")

    @classmethod
    def learn(cls, counts: dict[str, int], least: int = 2) -> "Lexicon | None":
        """`counts` come commonest first. A text under `least` counts as seen once."""
        repeated = dict(islice(((t, n) for t, n in counts.items() if n >= least), _MOST_TEXTS))
        if not repeated:
            return None
        lexicon = cls(repeated, _crowding(repeated), 0.0)
        most = next(iter(repeated.values()))
        rare = [text for text, count in counts.items() if 2 * count <= most][-_MOST_TEXTS:]
        nats = np.array([copy.nats for copy in lexicon.near_copies(rare) if copy])
        share = _SLIP_SHARE
        for _ in range(20):  # expectation and maximisation
            slips = (1 / (1 + (1 - share) / share * np.exp(-nats))).sum()
            share = (slips + _SLIP_SHARE * _SLIP_TEXTS) / (len(rare) + _SLIP_TEXTS)
        learned = cls(
            repeated, lexicon.crowding, min(math.log(share / (1 - share)), 0.0), len(rare)
        )
        vars(learned).update(vars(lexicon))  # what was searched does not depend on the prior
        return learned

    @property
    def is_beset(self) -> bool:
        """Its rare texts are many, and mostly near copies, as slips around a short code are."""
        return self.rare >= _MANY_RARE and self.prior == 0

    def near_copies(self, texts: Sequence[str]) -> list[NearCopy | None]:
        known = self._known
        found = {text: known[text] for text in texts if text in known}
        new = [text for text in dict.fromkeys(texts) if text not in found]
        for text, near in zip(new, self._models.near(new), strict=True):
            near.update(self._by_letters.get(_letters(text), ()))
            found[text] = self._likeliest(text, near) if near else None
            if len(known) < _REMEMBERED:
                known[text] = found[text]
        return [found[text] for text in texts]

    def copies_among(self, texts: Texts) -> dict[int, NearCopy]:
        """By their places."""
        places = list(range(texts.size))
        if texts.size > _COMPARED_AT_ONCE and texts.are_many:
            may_be = texts.sketches.may_share(_letters, self._sums).copy()
            may_be[self._models.pairs(texts, texts.sketches)[0]] = True
            places = np.flatnonzero(may_be).tolist()
        copies = zip(places, self.near_copies(texts.at(places)), strict=True)
        return {at: copy for at, copy in copies if copy}

    def _likeliest(self, text: str, near: set[str]) -> NearCopy | None:
        count = self.counts.get(text, 1)
        counts = self.counts
        models = sorted([model for model in near if counts[model] >= 2 * count])
        models = sorted(models, key=counts.__getitem__, reverse=True)[:_MOST_RIVALS]
        if not text or not models:
            return None
        near_by = {model: _nats(text, model) for model in models}
        fits = [math.log(self.counts[m]) - 3 * OSA.distance(text, m) + near_by[m] for m in models]
        model = models[fits.index(best := max(fits))]
        nearness = -math.log(max(math.exp(-near_by[model]), self.crowding))
        # The oftener it is written, the likelier it is meant. A short text has few ways to slip.
        usual_count = max(_SLIP_RATE * self.counts[model] / len(model), 1)
        outnumbered = math.log(self.counts[model] / count / _FAR_COMMONER)
        measures = {
            "nearness": nearness,
            "is_meaningless": nearness > 0,
            "has_other_kind_of_character": nearness > 0 and bool(_kinds(text) - _kinds(model)),
            "outnumbered": min(outnumbered, 0),
            "seldom": -math.log(max(count / usual_count, 1)),
        }
        is_clear = sum(fit > best - 2 for fit in fits) == 1
        nats = sum(measures.values()) - 1
        measures |= {"nearness": min(nearness, _NEAR_ENOUGH), "outnumbered": min(outnumbered, 3)}
        return NearCopy(model, count, self.counts[model], measures, nats, is_clear)

    @lazy
    def _models(self) -> "_Models":
        return _Models(list(islice(self.counts, _MOST_MODELS)))

    @lazy
    def _sums(self) -> np.ndarray:
        return Sketches(pl.Series(list(self.counts), dtype=pl.String)).sums(_letters)

    @lazy
    def _by_letters(self) -> dict[str, list[str]]:
        alike: dict[str, list[str]] = {}
        for text in filter(_letters, self.counts):
            alike.setdefault(_letters(text), []).append(text)
        return alike

    @lazy
    def _known(self) -> dict[str, NearCopy | None]:
        return {}


class _Models:
    """The texts that others are compared with. To swap two letters is one edit."""

    def __init__(self, texts: list[str]) -> None:
        self.texts = texts
        self._edits = np.array([len(one) // _LETTERS_AN_EDIT for one in texts]).clip(1, _MOST_EDITS)
        self._edits[[max(one) >= FIRST_IDEOGRAPH for one in texts]] = 0

    def pairs(self, texts: Strings, sketches: Sketches | None = None) -> tuple[Ints, Ints]:
        """The places of each text and model that lie within a few edits, and are not the same."""
        how: dict[str, Any] = {
            "scorer": OSA.distance,
            "score_cutoff": _MOST_EDITS,
            "dtype": np.uint8,
        }
        if texts.size * len(self.texts) < _FEW_PAIRS or not texts.are_many:
            edits = cdist(texts.texts, self.texts, **how)
            rows, places = np.nonzero((edits <= self._edits) & (edits > 0))
            return rows, places
        rows, places = (sketches or Sketches(texts.series)).may_lie_near(
            self._sketches, self._edits
        )
        some, owners = np.unique(rows, return_inverse=True)
        ours = np.array(texts.at(some.tolist()), object)[owners]
        edits = cpdist(ours.tolist(), np.array(self.texts, object)[places].tolist(), **how)
        is_near = (edits <= self._edits[places]) & (edits > 0)
        return rows[is_near], places[is_near]

    def near(self, texts: list[str]) -> Iterator[set[str]]:
        for start in range(0, len(texts), _COMPARED_AT_ONCE):
            some = texts[start : start + _COMPARED_AT_ONCE]
            near: list[set[str]] = [set() for _ in some]
            for row, at in zip(*(own.tolist() for own in self.pairs(Strings(some))), strict=True):
                near[row].add(self.texts[at])
            yield from near

    @lazy
    def _sketches(self) -> Sketches:
        return Sketches(pl.Series(self.texts, dtype=pl.String))


def _crowding(counts: dict[str, int]) -> float:
    """Of the texts that are too common to be slips of each other."""
    texts = list(islice(counts, _MOST_MODELS // 4))
    total = np.cumsum([counts[text] for text in texts])
    common = texts[: int(total.searchsorted(0.7 * total[-1])) + 1]
    near = zip(common, _Models(common).near(common), strict=True)
    crowded = sum(any(_nats(text, other) for other in others) for text, others in near)
    return crowded / (len(common) + _SLIP_TEXTS)


def difference(text: str, model: str) -> tuple[int, int, str, str]:
    """How much they share at the start and at the end, and what each has in between."""
    start = Prefix.similarity(text, model)
    end = Postfix.similarity(text[start:], model[start:])
    return start, end, text[start : len(text) - end], model[start : len(model) - end]


def _nats(text: str, model: str) -> float:
    """How unlikely a value of its own would be to lie this near. None if the change has meaning."""
    if _without_numbers(text) == _without_numbers(model):  # as in two bands of income
        return 0.0
    start, end, added, lost = difference(text, model)
    # A capital after a small letter starts a word too, as in FuseA.
    is_new_word = model[:start][-1:].islower() and (added[:1] + lost[:1]).isupper()
    before = "" if is_new_word else _BREAK.split(model[:start])[-1]
    after = _BREAK.split(model[len(model) - end :])[0]
    was, word = before + lost + after, before + added + after
    is_number = bool(_DIGITS.fullmatch(added + lost)) and any(map(str.isdigit, was + word))
    is_sign = _SIGNS.issuperset(added + lost) and not (before[-1:] + after[:1]).isalpha() * bool(
        before and after
    )
    is_label = all(_NUMERAL.fullmatch(one.strip()) for one in (was, word)) and _letters(
        text
    ) != _letters(model)
    is_plural = not after and (added + lost).lower() == "s"
    is_code = len(was) == len(word) and "9" in (shape := mask(was)) and shape == mask(word)
    if is_number or is_code or is_sign or is_label or is_plural:
        return 0.0
    if _letters(text) == _letters(model):
        return min(_NATS_A_LETTER * (len(text) > 2) * len(_letters(model)), _SAME_LETTERS_NATS)
    edits = OSA.distance(text, model)
    length = len(was) + min((len(model) - len(was)) / 3, 2)  # the rest of a phrase says little
    nats = _NATS_A_LETTER * max(length - edits, 0.5) / edits
    nats += _SWAP_NATS * (sorted(added) == sorted(lost))
    nats -= _FIRST_LETTER_NATS * (not before and len(added) == len(lost) == 1 and len(after) > 2)
    return min(nats, _MOST_NATS)


@lru_cache(_RECENT)
def _letters(text: str) -> str:
    return _BREAK.sub("", text).casefold()


@lru_cache(_RECENT)
def _without_numbers(text: str) -> str:
    return _NUMBER.sub("0", text)


def _kinds(text: str) -> set[str]:
    return {
        "digit" if c.isdigit() else "lower" if c.islower() else "upper" if c.isupper() else c
        for c in text
    }
