"""The default detector's members, and how their scores become one."""

import numpy as np

from backcheck.detect.reasons import Explainer
from backcheck.parts import Floats, Ints, Part
from backcheck.table.cells import Cells


class Committee(Part, frozen=True):
    explainer: Explainer

    @classmethod
    def fit(cls, cells: Cells, order: Ints, trusted: bool, seed: int) -> "Committee":
        return cls(Explainer.fit(cells, seed))

    def member_scores(self, cells: Cells) -> dict[str, Floats]:
        verdicts = self.explainer.model.judge(cells.values, cells.states)
        return {"cell": np.logaddexp.reduce(verdicts.surprise, axis=1)}

    def combine(self, member_scores: dict[str, Floats]) -> Floats:
        return member_scores["cell"]
