"""The table of evidence: a line for each cell that each report names."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from backcheck.evidence.suspects import WHOLE_TABLE, Suspects
from backcheck.parts import Ints, Mask, lazy


@dataclass(frozen=True)
class EvidenceTable:
    reports: Sequence[Suspects]
    rows: Ints  # by line
    owners: Ints  # by line, the place of its report; ascending

    @classmethod
    def of(cls, reports: Sequence[Suspects]) -> "EvidenceTable":
        rows = [[WHOLE_TABLE] if one.rows is None else one.rows for one in reports]
        owners = np.repeat(np.arange(len(reports)), np.array(list(map(len, rows)), np.int64))
        return cls(reports, np.concatenate([np.empty(0, np.int64), *rows]).astype(np.int64), owners)

    def only(self, lines: Mask) -> "EvidenceTable":
        kept, owners = np.unique(self.owners[lines], return_inverse=True)
        return EvidenceTable([self.reports[at] for at in kept.tolist()], self.rows[lines], owners)

    def among(self, rows: Ints) -> list[Suspects]:
        """What is reported of these ascending rows, with each row as its place among them."""
        own = self.only(np.isin(self.rows, rows))
        places, ends = rows.searchsorted(own.rows), np.cumsum(np.bincount(own.owners)).tolist()
        spans = zip(own.reports, [0, *ends], ends, strict=False)
        return [one.of_rows(places[start:end]) for one, start, end in spans]

    @lazy
    def cells(self) -> Ints:
        """By line, a number for its cell. What is said of a row or the table stands by itself."""
        subjects = [
            at if one.rows is None else one.column or (one.cause,)
            for at, one in enumerate(self.reports)
        ]
        places = {name: at for at, name in enumerate(dict.fromkeys(subjects))}
        own = np.array([places[name] for name in subjects], np.int64)
        return self.rows * len(places) + own[self.owners]
