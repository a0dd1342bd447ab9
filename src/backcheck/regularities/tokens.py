"""What stands between the spaces of some texts. Many texts are made of few such pieces."""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from backcheck.parts import Ints
from backcheck.table.distinct import Distinct, Factored, matches
from backcheck.table.strings import Strings


class Tokens(NamedTuple):
    """A use is one token in one text."""

    distinct: Distinct  # its codes are by use
    owners: Ints  # by use, the place of its text

    @classmethod
    def of(cls, texts: Strings) -> "Tokens":
        if texts.are_many:
            split = texts.series.str.split(" ")
            sizes = split.list.len().to_numpy().astype(np.int64)
            distinct = Distinct.of(Factored(split.explode(empty_as_null=True)))
        else:
            parts, seen = [text.split(" ") for text in texts.texts], dict[str, int]()
            sizes = np.array(list(map(len, parts)), np.int64)
            codes = [seen.setdefault(token, len(seen)) for own in parts for token in own]
            distinct = Distinct(list(seen), np.array(codes, np.int64))
        return cls(distinct, np.repeat(np.arange(len(sizes)), sizes))

    def uses_of(self, groups: Sequence[Sequence[int]]) -> tuple[Ints, Ints]:
        """Each group of tokens with each text that holds one of them, as their places, in order."""
        tokens = np.fromiter(chain.from_iterable(groups), np.int64)
        group_of = np.repeat(np.arange(len(groups)), np.fromiter(map(len, groups), np.int64))
        at, uses = matches(tokens, self.distinct.codes, self.distinct.size)
        pairs = np.sort(group_of[at] << 32 | self.owners[uses])
        pairs = pairs[np.diff(pairs, prepend=-1) > 0]
        return pairs >> 32, pairs & (2**32 - 1)
