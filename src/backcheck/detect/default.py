"""How the default detector learns, and where it cuts."""

from collections.abc import Mapping, Sequence
from typing import Any

from backcheck.checks.learned import Checks
from backcheck.detect.checks_alone import ChecksAlone
from backcheck.detect.committee import Committee, Refit
from backcheck.detect.cuts import Cut, checked_share
from backcheck.detect.fitted import FittedDetector
from backcheck.detect.learner import Learner
from backcheck.detect.sampling import shuffled
from backcheck.errors import InputError
from backcheck.parts import Floats, Ints
from backcheck.table.schema.encoded import EncodedTable

_HELD_OUT_SHARE = 0.25  # leaves most rows to learn from, and a 1% rate then needs about 400


class DefaultLearner(Learner):
    fitted_: FittedDetector[Committee]

    def __init__(
        self,
        *,
        novelty: bool = False,
        contamination: float | str = "auto",
        unfamiliar_rate: float = 0.01,
        ignore: Sequence[str] = (),
        kinds: Mapping[str, str] | None = None,
        random_state: Any = 0,
    ) -> None:
        self.novelty = novelty
        self.contamination = contamination
        self.unfamiliar_rate = unfamiliar_rate
        self.ignore = ignore
        self.kinds = kinds
        self.random_state = random_state

    @property
    def _can_run_uncompiled(self) -> bool:
        return not self.novelty

    def _held_out(self, order: Ints) -> Ints:
        return order[: int(_HELD_OUT_SHARE * len(order)) * bool(self.novelty)]

    def _learn(
        self, encoded: EncodedTable, checks: Checks, seed: int
    ) -> tuple[Committee, dict[str, Floats]]:
        order = shuffled(encoded, seed)
        committee = Committee.fit(encoded, checks, order, len(self._held_out(order)))
        committee = committee if self.novelty else committee.refitted(encoded, order, Refit())
        return committee, committee.member_scores(encoded, checks.suspects(encoded))

    def _cut(self) -> Cut:
        rate = checked_share("unfamiliar_rate", self.unfamiliar_rate)
        if self.contamination == "auto":
            return Cut(unfamiliar_rate=rate if self.novelty else None)
        cut = super()._cut()
        if self.novelty:
            raise InputError(
                "contamination is the share of a dirty table to flag. Trusted rows (novelty=True) "
                "take unfamiliar_rate."
            )
        return cut


class ChecksLearner(DefaultLearner):
    """For a job that wants wrong cells, and no odd rows."""

    def _learn(  # type: ignore[override]
        self, encoded: EncodedTable, checks: Checks, seed: int
    ) -> tuple[ChecksAlone, dict[str, Floats]]:
        scorer = ChecksAlone()
        return scorer, scorer.member_scores(encoded, checks.suspects(encoded))
