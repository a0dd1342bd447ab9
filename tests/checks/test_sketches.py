"""A sketch may let a pair through in vain, and may never rule out one that is there."""

import numpy as np
import polars as pl
import pytest
from rapidfuzz.distance import OSA
from rapidfuzz.process import cdist

from backcheck.regularities import near_copies, sketches
from backcheck.regularities.differences import bare
from backcheck.regularities.sketches import Sketches
from backcheck.regularities.spelling_groups import keys_of

ALPHABETS = ["ab", "abcdefghijklmnop -", "aA e\u00e9\u0301\u00df\u0130\u2122_\n\u4e2d\U0001f600"]


def slipped(random, text, alphabet):
    marks = list(text)
    for _ in range(random.integers(5)):
        at, new = random.integers(len(marks) + 1), random.choice(list(alphabet))
        pair = marks[at : at + 2]
        ways = [[new, *pair], pair[1:], [new, *pair[1:]], pair[::-1]]
        marks[at : at + 2] = ways[random.integers(4)]
    return "".join(marks)


@pytest.mark.parametrize("alphabet", ALPHABETS)
def test_every_near_pair_is_among_those_that_may_be(random, alphabet, monkeypatch):
    monkeypatch.setattr(sketches, "_CHARACTERS_AT_ONCE", 500)
    models = ["".join(random.choice(list(alphabet), size)) for size in random.integers(1, 40, 80)]
    texts = ["", *(slipped(random, one, alphabet) for one in models * 8)]
    edits = random.integers(5, size=len(models))
    near = set(zip(*np.nonzero(cdist(texts, models, scorer=OSA.distance) <= edits), strict=True))
    found = Sketches(pl.Series(texts)).may_lie_near(Sketches(pl.Series(models)), edits)
    assert len(near) > 300
    assert near <= set(zip(*found, strict=True))
    assert len(found[0]) < len(texts) * len(models) / 4


@pytest.mark.parametrize(
    ("key", "keys"), [(bare, keys_of), (near_copies._letters, lambda t: [near_copies._letters(t)])]
)
def test_texts_that_share_a_key_share_a_sum(random, key, keys):
    alphabet = list(ALPHABETS[2] + "sStTmM\u00b4`\ufb01fi")
    texts = ["".join(random.choice(alphabet, size)) for size in random.integers(4, size=3000)]
    texts += ["Smith, John", "john smith", "STRASSE", "Stra\u00dfe"]
    sums = {}
    for text, own in zip(texts, Sketches(pl.Series(texts)).sums(key).tolist(), strict=True):
        for one in keys(text):
            assert sums.setdefault(one, own) == own, text
    assert len(set(sums.values())) > 80
