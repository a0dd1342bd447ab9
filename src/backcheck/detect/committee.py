"""The default detector's members, and how their scores become one.

A row can be odd as a whole, or ordinary but for one cell. A mean over both kinds of member would
drown the second, so the score is a soft maximum of the two.
"""

import numpy as np

from backcheck.detect.members.coupling import Coupling
from backcheck.detect.members.mixtures import Mixtures
from backcheck.detect.members.near import NearNeighbours
from backcheck.detect.members.space import Points, Space
from backcheck.detect.members.wide import WideNeighbours
from backcheck.detect.peers.model import CellModel
from backcheck.detect.reasons import Explainer
from backcheck.detect.sampling import learning_rows
from backcheck.kernels.runtime import in_threads
from backcheck.parts import Floats, Ints, Part, require, require_within
from backcheck.table.cells import Cells

Member = WideNeighbours | NearNeighbours | Mixtures | Coupling

CELL = "cell_surprise"

# Name, kind, and weight on a table of numbers and on one of categories; others lie between.
_DIRTY: list[tuple[str, type[Member], float, float]] = [
    ("wide_neighbours", WideNeighbours, 1.0, 1.0),
    ("mixtures", Mixtures, 1.0, 2.0),
    ("coupling", Coupling, 0.35, 0.5),
]
_TRUSTED: list[tuple[str, type[Member], float, float]] = [
    ("near_neighbours", NearNeighbours, 1.5, 0.25),
    ("wide_neighbours", WideNeighbours, 0.3, 1.0),
    ("mixtures", Mixtures, 1.0, 1.0),
    ("coupling", Coupling, 0.0, 0.4),
]
# The nats by which cell surprise must lead. Trusted rows make the whole-row members sharper.
_CELL_HANDICAP = {False: 2.1, True: 4.0}
_RARITY_POWER = {False: 0.0, True: 1.0}
_WHOLE_ROW_GAIN = 2.0
_FAR, _FAR_SLOPE = 5.0, 0.4
_SCALE_ROWS = 2048
_CHUNK_CELLS = 40_000  # keeps a chunk's working arrays in the processor's cache


class Seat(Part, frozen=True):
    """A member's vote is `weight * asinh((score - middle) / spread)`."""

    member: Member
    weight: float
    middle: float
    spread: float

    def __post_init__(self) -> None:
        require(self.spread > 0, "a spread is not positive")


class Committee(Part, frozen=True):
    explainer: Explainer
    space: Space
    seats: dict[str, Seat]
    cell_offset: float

    def __post_init__(self) -> None:
        space = self.space
        for features in (space.numeric, space.coded, space.with_blanks):
            require_within(features, 0, len(self.explainer.features))
        for seat in self.seats.values():
            seat.member.check(len(space.numeric), len(space.coded) + len(space.with_blanks))

    @classmethod
    def fit(cls, cells: Cells, order: Ints, trusted: bool, seed: int) -> "Committee":
        """Scores learn only from the rows in `order`. Reasons count all of `cells`."""
        sample = cells.take(order[: learning_rows(cells)])
        model = CellModel.fit(sample, _level_counts(cells, order if trusted else None))
        space = Space.fit(sample, _RARITY_POWER[trusted])
        points = space.points(sample.values)
        numeric = len(space.numeric) / max(len(space.numeric) + len(space.coded), 1)
        plan = [
            (name, kind, weight)
            for name, kind, on_numbers, on_categories in (_TRUSTED if trusted else _DIRTY)
            if (weight := numeric * on_numbers + (1 - numeric) * on_categories)
            and (numeric or kind is not Mixtures)
        ]
        total = sum(weight for _, _, weight in plan) / _WHOLE_ROW_GAIN
        seats = in_threads(lambda step: _seat(step[1], step[2] / total, points), plan)
        usual = model.row_surprise(sample.values[:_SCALE_ROWS], sample.states[:_SCALE_ROWS])
        return cls(
            Explainer.fit(cells, seed, model),
            space,
            {name: seat for (name, _, _), seat in zip(plan, seats, strict=True)},
            _CELL_HANDICAP[trusted] + 0.5 * float(np.quantile(usual, 0.9)),
        )

    def member_scores(self, cells: Cells) -> dict[str, Floats]:
        scores = {name: np.empty(len(cells)) for name in (*self.seats, CELL)}
        size = max(_CHUNK_CELLS // len(cells.features), 256)

        def score_chunk(start: int) -> None:
            rows = slice(start, start + size)
            values = np.ascontiguousarray(cells.values[rows])
            scores[CELL][rows] = self.explainer.model.row_surprise(values, cells.states[rows])
            points = self.space.points(values)
            for name, seat in self.seats.items():
                scores[name][rows] = seat.member.score(points)

        if len(cells) <= size:
            score_chunk(0)
        else:
            in_threads(score_chunk, range(0, len(cells), size))
        return scores

    def combine(self, member_scores: dict[str, Floats]) -> Floats:
        require(member_scores.keys() == {*self.seats, CELL}, "members disagree")
        whole = sum(
            seat.weight * np.arcsinh((member_scores[name] - seat.middle) / seat.spread)
            for name, seat in self.seats.items()
        )
        # An honest minority, such as the one dear product, is far from the rest as a whole too.
        whole = np.minimum(whole, _FAR + _FAR_SLOPE * (whole - _FAR))
        return np.logaddexp(whole, member_scores[CELL] - self.cell_offset)


def _seat(kind: type[Member], weight: float, points: Points) -> Seat:
    member, some = kind.fit(points), points.head(_SCALE_ROWS)
    scores = (
        member.score(some, skip=1) if isinstance(member, NearNeighbours) else member.score(some)
    )
    middle = float(np.median(scores))
    # Where nearly all rows score alike, rounding must not pass for a difference.
    spread = max(float(np.abs(scores - middle).mean()), 0.02 * abs(middle), 1e-6)
    return Seat(member, weight, middle, spread)


def _level_counts(cells: Cells, rows: Ints | None) -> list[Ints]:
    """Over all rows that the schema counted, or over `rows` alone where others are held out."""
    counts = [np.array(feature.counts, np.int64) for feature in cells.features]
    for index, feature in enumerate(cells.features):
        if rows is not None and feature.is_coded:
            codes = cells.values[rows, index].astype(np.int64)
            counts[index] = np.bincount(codes[codes >= 0], minlength=len(feature.levels))
    return counts
