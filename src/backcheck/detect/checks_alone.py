"""What stands in for a detector where a table has too few rows, or no column, to learn one from."""

from collections.abc import Sequence

import numpy as np

from backcheck.evidence.suspects import Suspects
from backcheck.parts import Floats
from backcheck.table.schema.encoded import EncodedTable


class ChecksAlone:
    """A row's score is the probability of its likeliest wrong cell."""

    explainer = None

    def member_scores(self, encoded: EncodedTable, found: Sequence[Suspects]) -> dict[str, Floats]:
        scores = np.zeros(len(encoded))
        for one in reversed(found):
            scores[one.rows] = one.probability
        return {"checks": scores}

    def combine(self, member_scores: dict[str, Floats]) -> Floats:
        return member_scores["checks"]
