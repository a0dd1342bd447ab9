"""A batch's free text against the fitted rows', by its lengths and its common words."""

import math
from collections import Counter

import numpy as np
import polars as pl

from backcheck.detect.profile import WORDS, TextProfile, rows_by_word
from backcheck.table.parse.values import BLANKS_AND_NA, texts_of
from backcheck.workflows.drift.change import Change, Share, sampling_scale

_WORDS_KEPT = 10_000  # bounds the memory


class TextTally:
    def __init__(self, profile: TextProfile, fitted_rows: int) -> None:
        self._profile, self._fitted_rows = profile, fitted_rows
        self.rows, self._up_to = 0, np.zeros(len(profile.lengths))
        self._words: Counter[str] = Counter()

    def add(self, cells: pl.Series) -> None:
        texts = texts_of(cells).str.strip_chars().fill_null("")
        texts = texts.set(texts.is_in(BLANKS_AND_NA), "")
        self.rows += len(texts)
        self._up_to += np.sort(texts.str.len_chars().to_numpy()).searchsorted(
            self._profile.lengths, "right"
        )
        self._words.update(rows_by_word(texts))
        known = {word: self._words[word] for word in self._profile.words}
        self._words = Counter(dict(self._words.most_common(_WORDS_KEPT)) | known)

    def change(self, risk: float) -> Change:
        profile, rows = self._profile, self.rows
        of_lengths = [
            Share(f"up to {length:,} characters" if length else "blank", fitted, count / rows)
            for length, fitted, count in zip(
                profile.lengths, profile.up_to, self._up_to.tolist(), strict=True
            )
        ]
        # A word that was not kept had at most the share of the rarest that was.
        rarest = min(profile.words.values()) if len(profile.words) == WORDS else 0.0
        of_words = [
            Share(f"the word {word}", profile.words.get(word, min(rarest, share)), share)
            for word in dict.fromkeys([*profile.words, *dict(self._words.most_common(WORDS))])
            for share in [self._words[word] / rows]
        ]
        every = [max(of_lengths, key=lambda one: one.gap), *of_words]
        shares, scale = (
            sorted(every, key=lambda one: -one.gap)[:6],
            sampling_scale(self._fitted_rows, rows),
        )
        chance = scale * math.sqrt(
            math.log(2 * (len(of_lengths) + len(of_words)) / risk) / 2
        )  # Hoeffding's
        return Change(
            shares[0].gap, scale, chance, "; ".join(one.words for one in shares[:2]), shares
        )
