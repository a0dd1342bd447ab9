"""What changed in one column. Numbers and levels are measured on the same scale."""

from dataclasses import dataclass
from typing import NamedTuple

from backcheck.report.wording import shortened
from backcheck.workflows.drift.digits import shares_apart

FALSE_ALARMS = 0.005  # how often chance alone may move any column; and again the rate, or an answer


class Share(NamedTuple):
    """A level or a range of values, and its share of the rows on each side."""

    label: str
    fitted: float
    batch: float

    @property
    def gap(self) -> float:
        return abs(self.batch - self.fitted)

    @property
    def words(self) -> str:
        now, was = shares_apart(self.batch, self.fitted)
        return (
            f"{shortened(self.label, 60)} in {now}, {'as before' if now == was else f'was {was}'}"
        )


@dataclass(frozen=True)
class Change:
    """`distance` is the widest gap in the share of rows that any range or set of levels holds."""

    distance: float
    noise: float  # the distance that two samples of one table typically have
    chance: float  # one that they hardly ever reach
    words: str
    shares: list[Share]
    shift: float | None = None  # of the mean, in the fitted rows' standard deviations

    def limit(self, tolerance: float) -> float:
        """A column has drifted when it moved both enough to matter and more than chance allows."""
        return max(tolerance + self.noise, self.chance)


def sampling_scale(fitted_rows: int, batch_rows: int) -> float:
    return (1 / fitted_rows + 1 / batch_rows) ** 0.5
