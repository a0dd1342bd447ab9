"""The default detector's members, and how their scores become one.

A row can be odd as a whole, or ordinary but for one cell. A mean over both kinds of member would
drown the second, so the score is a soft maximum of the two.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from backcheck.checks.learned import Checks
from backcheck.detect.members.contrast import Contrast
from backcheck.detect.members.coupling import Coupling
from backcheck.detect.members.mixtures import Mixtures
from backcheck.detect.members.near import NearNeighbours
from backcheck.detect.members.space import Points, Space
from backcheck.detect.members.wide import WideNeighbours
from backcheck.detect.peers.model import marks_of
from backcheck.detect.reasons.explainer import Explainer
from backcheck.detect.sampling import learning_rows
from backcheck.evidence.suspects import Suspects
from backcheck.kernels.threads import in_threads
from backcheck.parts import Floats, Ints, Part, require, require_within
from backcheck.table.schema.encoded import EncodedTable

Member = WideNeighbours | NearNeighbours | Mixtures | Coupling | Contrast
Kind = type[WideNeighbours | NearNeighbours | Mixtures | Coupling]

CELL = "cell_surprise"

# Name, kind, and weight on a table of numbers and on one of categories; others lie between.
# These, the handicaps, the powers and the gain were chosen on the ranking benchmark.
_DIRTY: list[tuple[str, Kind, float, float]] = [
    ("wide_neighbours", WideNeighbours, 1.0, 1.0),
    ("mixtures", Mixtures, 1.0, 2.0),
    ("coupling", Coupling, 0.35, 0.5),
]
_TRUSTED: list[tuple[str, Kind, float, float]] = [
    ("near_neighbours", NearNeighbours, 1.5, 0.25),
    ("mixtures", Mixtures, 1.0, 1.0),
    ("coupling", Coupling, 0.0, 0.4),
]
# The nats by which cell surprise must lead. Trusted rows make the whole-row members sharper.
_CELL_HANDICAP = {False: 2.1, True: 4.0}
_RARITY_POWER = {False: 0.0, True: 1.0}
_WHOLE_ROW_GAIN = 2.0
_SCALE_ROWS = 2048  # enough for a median and a mean deviation
_CHUNK_CELLS = 40_000  # keeps a chunk's working arrays in the processor's cache
_REFIT_ROWS = 4096  # as many as any member of a dirty table learns from
_LEAST_REFIT_ROWS = 100  # no smaller table was measured


class Refit(NamedTuple):
    """A second fit of a dirty table of numbers. The benchmark `ranking_held_out` chose these."""

    odd_share: float = 0.1
    pull: float = 2.0
    weights: tuple[float, float, float] = (1.0, 2.0, 0.7)  # neighbours, mixtures, coupling


class Vote(Part, tag="vote", frozen=True):
    """A member with its scale. It adds `weight * asinh((score - middle) / spread)`."""

    member: Member
    weight: float
    middle: float
    spread: float

    def __post_init__(self) -> None:
        require(self.spread > 0, "a spread is not positive")

    def on(self, scores: Floats) -> Floats:
        return self.weight * np.arcsinh((scores - self.middle) / self.spread)


class Committee(Part, tag="committee", frozen=True):
    explainer: Explainer
    space: Space
    votes: dict[str, Vote]
    cell_offset: float
    far: float = 5.0  # just under the default cut: past it, the whole-row score grows more slowly
    far_slope: float = 0.4  # so that a dear but honest product stays below a plain error

    def __post_init__(self) -> None:
        space = self.space
        for features in (space.numeric, space.coded, space.with_blanks):
            require_within(features, 0, len(self.explainer.features))
        for vote in self.votes.values():
            vote.member.check(len(space.numeric), len(space.coded) + len(space.with_blanks))

    @classmethod
    def fit(cls, encoded: EncodedTable, checks: Checks, order: Ints, held_out: int) -> "Committee":
        """The first `held_out` rows in `order` are trusted ones that scores must not learn from."""
        trusted, explainer = held_out > 0, Explainer.fit(encoded, checks, order, held_out)
        sample = encoded.take(order[held_out:][: learning_rows(encoded)])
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
        votes = in_threads(lambda step: _vote(step[1].fit(points), step[2] / total, points), plan)
        # Without the checks, or errors that are common would hide themselves.
        usual = explainer.model.row_surprise(sample.values[:_SCALE_ROWS], None)
        return cls(
            explainer,
            space,
            {name: vote for (name, _, _), vote in zip(plan, votes, strict=True)},
            _CELL_HANDICAP[trusted] + 0.5 * float(np.quantile(usual, 0.9)),
        )

    def refitted(self, encoded: EncodedTable, order: Ints, refit: Refit) -> "Committee":
        """With members that learn without the oddest rows, which would vouch for each other.

        Only for tables of numbers: with categories, refitting ranked the benchmark's tables worse.
        """
        if len(self.space.coded) or not len(self.space.numeric) or len(order) < _LEAST_REFIT_ROWS:
            return self
        points = self.space.points(
            encoded.values[order[: min(learning_rows(encoded), _REFIT_ROWS)]]
        )
        whole = np.sum(
            in_threads(lambda vote: vote.on(vote.member.score(points)), self.votes.values()), axis=0
        )
        is_odd = np.argsort(np.argsort(-whole, kind="stable")) < int(refit.odd_share * len(whole))
        ordinary = points.where(~is_odd)
        members: dict[str, Member] = {
            "wide_neighbours": Contrast.fit(ordinary, points.where(is_odd), refit.pull),
            "mixtures": Mixtures.fit(ordinary, close=True),
            "coupling": Coupling.fit(ordinary),
        }
        total = sum(refit.weights) / _WHOLE_ROW_GAIN
        # Scaled on all the rows, as the first votes were, so that the default cut still holds.
        pairs = zip(members.items(), refit.weights, strict=True)
        return replace(
            self, votes={name: _vote(own, weight / total, points) for (name, own), weight in pairs}
        )

    def member_scores(self, encoded: EncodedTable, found: Sequence[Suspects]) -> dict[str, Floats]:
        size, marks = max(_CHUNK_CELLS // len(encoded.features), 256), marks_of(found, encoded)

        def score_chunk(start: int) -> dict[str, Floats]:
            rows = slice(start, start + size)
            values = np.ascontiguousarray(encoded.values[rows])
            marked = marks[rows] if marks is not None and marks[rows].any() else None
            points = self.space.points(values)
            scores = {name: vote.member.score(points) for name, vote in self.votes.items()}
            return scores | {CELL: self.explainer.model.row_surprise(values, marked)}

        if len(encoded) <= size:
            return score_chunk(0)
        chunks = in_threads(score_chunk, range(0, len(encoded), size))
        return {name: np.concatenate([chunk[name] for chunk in chunks]) for name in chunks[0]}

    def combine(self, member_scores: dict[str, Floats]) -> Floats:
        require(member_scores.keys() == {*self.votes, CELL}, "members disagree")
        whole = sum(vote.on(member_scores[name]) for name, vote in self.votes.items())
        # An honest minority, such as the one dear product, is far from the rest as a whole too.
        whole = np.minimum(whole, self.far + self.far_slope * (whole - self.far))
        return np.logaddexp(whole, member_scores[CELL] - self.cell_offset)


def _vote(member: Member, weight: float, points: Points) -> Vote:
    some = points.head(_SCALE_ROWS)
    scores = member.score(some, are_fitted=True)
    middle = float(np.median(scores))
    # Where nearly all rows score alike, rounding must not pass for a difference.
    spread = max(float(np.abs(scores - middle).mean()), 0.02 * abs(middle), 1e-6)
    return Vote(member, weight, middle, spread)
