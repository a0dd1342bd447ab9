"""OpenRefine's two ways to cluster a column, written from its manual's account of them."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import combinations

import numpy as np
from rapidfuzz.distance import Levenshtein
from scipy.sparse import coo_array, csgraph

RADIUS, BLOCK = 1, 6  # the defaults of its nearest-neighbour method


def fingerprint(text: str) -> str:
    letters = unicodedata.normalize("NFKD", text.strip().lower())
    plain = "".join(one for one in letters if unicodedata.category(one)[0] not in "PCM")
    return " ".join(sorted(set(plain.split())))


def by_fingerprint(texts: list[str]) -> list[set[str]]:
    groups = defaultdict(set)
    for text in texts:
        groups[fingerprint(text)].add(text)
    return [group for group in groups.values() if len(group) > 1]


def by_nearest_neighbour(texts: list[str]) -> list[set[str]]:
    """Overlapping clusters count as one, so that it offers as few false ones as it can."""
    return list(_joined(texts, _near_pairs(texts)))


def _near_pairs(texts: list[str]) -> Iterator[tuple[int, int]]:
    blocks = [{text[at : at + BLOCK] for at in range(len(text) - BLOCK + 1)} for text in texts]
    for one, other in combinations(range(len(texts)), 2):
        is_near = Levenshtein.distance(texts[one], texts[other], score_cutoff=RADIUS) <= RADIUS
        if is_near and blocks[one] & blocks[other]:
            yield one, other


def _joined(texts: list[str], pairs: Iterable[tuple[int, int]]) -> Iterator[set[str]]:
    ends = np.array(list(pairs), np.int64).reshape(-1, 2).T
    links = coo_array((np.ones(ends.shape[1]), ends), shape=(len(texts), len(texts)))
    owners = csgraph.connected_components(links, directed=False)[1]
    for owner in np.flatnonzero(np.bincount(owners) > 1):
        yield {texts[at] for at in np.flatnonzero(owners == owner)}
