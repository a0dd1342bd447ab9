"""`drift`: one pass over a batch, then a verdict on each column and on the unfamiliar rate."""

from itertools import chain
from typing import Any

import polars as pl
from scipy import stats

from backcheck.detect.profile import profiled, sorted_numbers
from backcheck.errors import InputError
from backcheck.table.formats.options import ReadOptions
from backcheck.table.names import check_known
from backcheck.table.schema.columns import Feature
from backcheck.table.text import listed
from backcheck.workflows.drift.answers import AnswerTally
from backcheck.workflows.drift.change import FALSE_ALARMS
from backcheck.workflows.drift.earlier import by_faults, faults_since
from backcheck.workflows.drift.levels import LevelTally
from backcheck.workflows.drift.numbers import NumberTally, Sketch
from backcheck.workflows.drift.predictions import PredictionTally
from backcheck.workflows.drift.result import COLUMNS, LEVELS, DriftResult
from backcheck.workflows.drift.texts import TextTally
from backcheck.workflows.drift.watch import Watch
from backcheck.workflows.inputs import guarded
from backcheck.workflows.unfamiliar import Baseline, Piece

CYCLE_DAYS = {"hour": 1, "weekday": 7}


def drift(
    model: Any,
    table: Any,
    *,
    tolerance: float = 0.1,
    ignore: Any = (),
    earlier: Any = None,
    probabilities: Any = None,
    predictions: Any = None,
    **reading: Any,
) -> DriftResult:
    """Compare a table with the rows that a guard or detector, or its file, was fitted on.

    A column has drifted when the share of rows in some range or set of levels moved by more than
    `tolerance`, past what chance allows. Columns in `ignore` are not compared, though the model
    still sees them. For a guard, the shares of labels and statuses are compared too, and the error
    is estimated; a "precomputed" one needs the rows' `probabilities` or `predictions` for that.
    With `earlier` batches, as a folder, a table with times or a file of summaries, a column has
    drifted only if it moved further than they did. Other keywords say how to read a file, as in
    `scan`.
    """
    if not 0 <= tolerance <= 1:
        raise InputError(f"tolerance must be a share from 0 to 1, not {tolerance!r}")
    baseline = Baseline(model)
    ignored = [ignore] if isinstance(ignore, str) else list(ignore)
    survey = _Survey(baseline, ignored)
    tallying = AnswerTally if hasattr(baseline.model, "classes_") else PredictionTally
    tally = tallying(baseline.model) if baseline.is_guard else None
    served = predictions if probabilities is None else probabilities
    name, pieces, notices = baseline.read(table, ReadOptions(**reading), served)
    first = next(pieces)
    extra = baseline.extra_columns(first.table)
    check_known(ignored, [*baseline.names, *first.table.columns])
    for piece in chain([first], pieces):
        survey.add(piece)
        if tally and piece.decisions:
            tally.add(piece.decisions)
    watch = tally.watch(tolerance) if tally else Watch.without()
    columns, shares, owners = survey.columns(tolerance)
    expected = baseline.expected_rate
    rate_limit = _rate_limit(expected, baseline.fitted_rows, survey.rows)
    if earlier is not None:
        if not baseline.schema:
            raise InputError(
                "earlier batches are compared by their columns, and this model has none"
            )
        faults, caveats = faults_since(
            earlier, table, baseline.schema, ignored, ReadOptions(**reading)
        )
        columns, was = by_faults(columns, owners, faults)
        shares, rate_limit = [[] if at is None else shares[at] for at in was], None
        notices = [*notices, *caveats]
    elif survey.uncompared:
        notices = [
            *notices,
            f"the model holds nothing to compare the text of {listed(survey.uncompared)} with",
        ]
    result = DriftResult(
        table=name,
        rows=survey.rows,
        unfamiliar_rate=survey.unfamiliar / survey.rows,
        expected_rate=expected,
        rate_limit=rate_limit,
        promised=baseline.promised_rate is not None,
        columns=columns,
        levels=survey.levels(),
        extra_columns=[column for column in extra if column not in ignored],
        notices=notices,
        _shares=shares,
        **watch._asdict(),
    )
    return guarded(result, model, table, earlier)


class _Survey:
    """Running counts over a batch, in memory that does not grow with it."""

    def __init__(self, baseline: Baseline, ignored: list[str]) -> None:
        self.features = baseline.features
        self.rows = self.unfamiliar = 0
        kept = {at: f for at, f in enumerate(self.features) if f.column not in ignored}
        self.numbers = {
            at: NumberTally(baseline.profile, slot)
            for slot, at in enumerate(profiled(self.features))
            if at in kept
        }
        rows = baseline.schema.rows if self.features else 0
        self.coded = {at: LevelTally(f, rows) for at, f in kept.items() if f.is_coded}
        self.moments = {at: Sketch() for at, f in kept.items() if f.role == "moment"}
        free = (
            [c.name for c in baseline.schema.columns if c.kind == "text"] if baseline.schema else []
        )
        known = baseline.profile.texts if baseline.profile else {}
        self.texts = {
            name: TextTally(known[name], baseline.profile.rows)
            for name in free
            if name in known and name not in ignored
        }
        self.uncompared = [name for name in free if name not in known and name not in ignored]

    def add(self, piece: Piece) -> None:
        self.rows += len(piece.unfamiliar)
        self.unfamiliar += int(piece.unfamiliar.sum())
        for name, texts in self.texts.items():
            if name in piece.table.columns:
                texts.add(piece.table.get_column(name))
        if piece.encoded is None:
            return
        values, states = piece.encoded.values, piece.encoded.states
        for at, numbers in self.numbers.items():
            numbers.add(values[:, at], states[:, at])
        for at, levels in self.coded.items():
            levels.add(values[:, at], piece.table[self.features[at].column])
        for at, sketch in self.moments.items():
            sketch.add(sorted_numbers(values[:, at]))

    def columns(self, tolerance: float) -> tuple[pl.DataFrame, list[Any], list[str]]:
        """A row for each feature, those that drifted first, with its shares and its column."""
        tallies: dict[int, NumberTally | LevelTally] = {**self.numbers, **self.coded}
        texts = {name: tally for name, tally in self.texts.items() if tally.rows}
        rows: list[tuple[Any, ...]] = []
        risk = FALSE_ALARMS / max(len(tallies) + len(texts), 1)
        for name, of_text in texts.items():
            change = of_text.change(risk)
            limit = min(change.limit(tolerance), 1.0)
            rows.append(
                (
                    name,
                    "text",
                    change.distance > limit,
                    change.distance,
                    limit,
                    None,
                    change.words,
                    change.shares,
                    name,
                )
            )
        for at, tally in sorted(tallies.items()):
            feature, change = self.features[at], tally.change(risk)
            limit = min(change.limit(tolerance) + self._part_cycle(feature), 1.0)
            distance = min(change.distance, 1.0)
            verdict = distance > limit, distance, limit, change.shift, change.words
            rows.append((feature.name, feature.role, *verdict, change.shares, feature.column))
        rows.sort(key=lambda row: (row[2], row[3]), reverse=True)
        table = pl.DataFrame([row[:-2] for row in rows], COLUMNS, orient="row")
        return table, [row[-2] for row in rows], [row[-1] for row in rows]

    def levels(self) -> pl.DataFrame:
        rows = [
            (self.features[at].column, share.label, change, share.fitted, share.batch)
            for at, tally in self.coded.items()
            if self.features[at].role == "category"
            for change, shares in (("appeared", tally.appeared()), ("vanished", tally.vanished()))
            for share in shares
        ]
        rows.sort(key=lambda row: row[3] + row[4], reverse=True)
        return pl.DataFrame(rows, LEVELS, orient="row")

    def _part_cycle(self, feature: Feature) -> float:
        """The distance that a batch can owe to ending part-way through a day or a week."""
        sketches = (
            s for at, s in self.moments.items() if self.features[at].column == feature.column
        )
        sketch = next(sketches, None)
        days = sketch.quantiles() if sketch else None
        if days is None or feature.role not in CYCLE_DAYS:
            return 0.0
        cycles = float(days[-1] - days[0]) / CYCLE_DAYS[feature.role]
        return 0.25 / cycles if cycles >= 1 else 1.0


def _rate_limit(expected: float | None, fitted_rows: int, rows: int) -> float | None:
    """Twice the expected rate and a point above it, or what chance allows if that is more.

    Both the batch and the rows that set the model's cut are samples. The second may be as few as a
    fifth of the fitted rows.
    """
    if expected is None:
        return None
    held_out = fitted_rows / 5
    highest = stats.beta.ppf(0.95, expected * held_out + 1, (1 - expected) * held_out + 1)
    chance = stats.binom.ppf(1 - FALSE_ALARMS, rows, highest) / rows
    return min(max(2 * expected, expected + 0.01, float(chance)), 1.0)
