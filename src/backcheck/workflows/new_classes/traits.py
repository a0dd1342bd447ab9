"""What sets a group of rows apart from the fitted ones, in the table's own terms."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from backcheck.detect.profile import Profile, profiled
from backcheck.guard.defaults.detector import DefaultDetector
from backcheck.guard.defaults.words import term_of, text_columns, words_of
from backcheck.report.wording import percent, shortened
from backcheck.table.schema.encoded import EncodedTable, State
from backcheck.table.schema.schema import Schema
from backcheck.workflows.drift.digits import distinctly
from backcheck.workflows.new_classes.space import level_names

MOST_TRAITS = 3  # as many as fit in a sentence
TELLING = 0.3  # the least gap between a trait's share of the group and of the fitted rows
_WORDS = 30  # the commonest in a group; rarer ones cannot be telling


class Trait(NamedTuple):
    column: str
    words: str
    share: float  # of the group's rows
    fitted_share: float
    is_bound: bool = False  # the profile's bins give only the most that a range can hold

    def __str__(self) -> str:
        fitted = "at most " * self.is_bound + percent(self.fitted_share)
        return f"{self.words} ({percent(self.share)}, against {fitted})"


def traits_of(group: EncodedTable, schema: Schema, profile: Profile | None) -> list[Trait]:
    return [*_ranges(group, profile), *_levels(group, schema.rows)] if profile else []


def word_traits(group: EncodedTable, texts: list[str], detector: DefaultDetector) -> list[Trait]:
    """The commonest words of each text, beside the fitted rows that the guard keeps."""
    traits, terms, passages = [], detector.terms, detector.passages
    for at, column in enumerate(text_columns(group)):
        if column not in texts or not terms or not passages:
            continue
        found, kept = group.distinct(column), passages.references
        words = Counter(w for code in found.codes for w in sorted(set(words_of(found.texts[code]))))
        for word, count in words.most_common(_WORDS):
            place = terms.seen.searchsorted(term := term_of(word, at))
            fitted = kept.starts[place + 1] - kept.starts[place] if terms.knows(term) else 0
            said = f"{shortened(column)} has the word {shortened(word)!r}"
            traits.append(Trait(column, said, count / len(group), fitted / kept.width))
    return traits


def most_telling(traits: list[Trait]) -> list[Trait]:
    traits = sorted(traits, key=lambda trait: trait.fitted_share - trait.share)
    telling = [trait for trait in traits if trait.share - trait.fitted_share >= TELLING]
    return telling[:MOST_TRAITS] or traits[:1]


def _ranges(group: EncodedTable, profile: Profile) -> Iterator[Trait]:
    for slot, at in enumerate(profiled(group.features)):
        feature, values = group.features[at], group.values[:, at]
        name, known = shortened(feature.name), values[~np.isnan(values)]
        if 2 * len(known) <= len(values):
            blank = float(np.mean(group.states[:, at] == State.BLANK))
            stray = 1 - blank - len(known) / len(values)
            words, share, counts = (
                ("blank", blank, profile.blanks)
                if blank >= stray
                else ("not a number", stray, profile.strays)
            )
            yield Trait(feature.column, f"{name} is {words}", share, counts[slot] / profile.rows)
            continue
        low, high = np.quantile(known, [0.05, 0.95], method="inverted_cdf")
        span = " to ".join(dict.fromkeys(distinctly([low, high])))
        share = float(np.mean((values >= low) & (values <= high)))
        fitted = _within(profile, slot, low, high)
        yield Trait(feature.column, f"{name} is {span}", share, fitted, is_bound=0 < fitted < 1)


def _within(profile: Profile, slot: int, low: float, high: float) -> float:
    """The share of fitted rows in the profile's bins that meet this range."""
    quantiles = profile.quantiles[slot]
    first, last = (2 * np.searchsorted(quantiles, end) + (end in quantiles) for end in (low, high))
    return float(profile.counts[slot, first : last + 1].sum() / profile.rows)


def _levels(group: EncodedTable, fitted_rows: int) -> Iterator[Trait]:
    for at, feature in enumerate(group.features):
        if feature.is_coded:
            [(level, count)] = Counter(level_names(group, at)).most_common(1)
            fitted = feature.counts[feature.levels.index(level)] if level in feature.levels else 0
            words = f"{shortened(feature.name)} is {shortened(level, 60) or 'blank'}"
            yield Trait(feature.column, words, count / len(group), fitted / fitted_rows)
