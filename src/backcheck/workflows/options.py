"""A job's options, as a few small records. `Cut`, `ReadOptions` and `Outputs` are the others."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from numbers import Integral
from typing import TYPE_CHECKING, Any

from backcheck.detect.cuts import Cut
from backcheck.detect.learner import Learner
from backcheck.engines.base import is_dask
from backcheck.errors import InputError
from backcheck.feeds.summaries import Summaries
from backcheck.parts import lazy
from backcheck.table.formats.options import ReadOptions
from backcheck.table.frames import PathLike, is_path
from backcheck.table.sources.addresses import shown
from backcheck.table.sources.opening import is_database
from backcheck.table.sources.stores import fetched
from backcheck.verdicts.file import Verdict, read_verdicts
from backcheck.workflows.accepted import Accepted, read_accepted
from backcheck.workflows.feed.options import FeedOptions
from backcheck.workflows.outputs import Outputs, check_outputs
from backcheck.workflows.series import SeriesOptions

if TYPE_CHECKING:
    from backcheck.rules.file import RulesFile


@dataclass(frozen=True)
class ModelOptions:
    """What to fit. Each model comes back unfitted, with its settings checked."""

    method: str = "auto"
    ignore: Sequence[str] = ()
    kinds: Mapping[str, str] | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        if not isinstance(self.seed, Integral) or not 0 <= self.seed < 2**32:
            raise InputError(
                f"the seed must be a whole number from 0 to {2**32 - 1}, not {self.seed!r}"
            )

    def detector(self, cut: Cut, *, novelty: bool) -> Any:
        """For a job that saves or clones it."""
        from backcheck.detect.detector import as_estimator

        return as_estimator(self.learner(cut, novelty=novelty))

    def learner(self, cut: Cut, *, novelty: bool, ranks: bool = True) -> Learner:
        given = self._given(contamination=cut.contamination, unfamiliar_rate=cut.unfamiliar_rate)
        detector: Learner
        if self.method == "auto":
            from backcheck.detect.default import ChecksLearner, DefaultLearner

            detector = (DefaultLearner if ranks else ChecksLearner)(novelty=novelty, **given)
        elif self.method != "encoding-ensemble":
            raise InputError(f"the method must be auto or encoding-ensemble, not {self.method!r}")
        elif novelty:
            raise InputError(
                "encoding-ensemble makes no promise about trusted rows; use method auto"
            )
        else:
            from backcheck.detect.encoding.ensemble import EncodingEnsemble

            detector = EncodingEnsemble(**given)
        detector._cut()
        return detector

    def guard(self, **settings: Any) -> Any:
        from backcheck.guard.background_check import BackgroundCheck

        guard = BackgroundCheck(**self._given(**settings))
        guard._requested_budgets()
        return guard

    def regressor(self, **settings: Any) -> Any:
        from backcheck.guard.regression.estimator import BackgroundCheckRegressor

        guard = BackgroundCheckRegressor(**self._given(**settings))
        guard._check_settings()
        return guard

    def _given(self, **settings: Any) -> dict[str, Any]:
        """`None` stands for a default."""
        ignore = (self.ignore,) if isinstance(self.ignore, str) else tuple(self.ignore or ())
        settings |= {"ignore": ignore, "kinds": self.kinds, "random_state": self.seed}
        return {name: value for name, value in settings.items() if value is not None}


@dataclass(frozen=True)
class RunOptions:
    """How to take a table through a model."""

    reading: ReadOptions = field(default_factory=ReadOptions)
    outputs: Outputs = field(default_factory=Outputs)
    scheduler: str | None = None
    id_column: str | None = None
    accepted: Accepted | None = None
    rules: PathLike | None = None
    series: SeriesOptions = field(default_factory=SeriesOptions)
    verdicts: Any = None
    feed: FeedOptions = field(default_factory=FeedOptions)

    @lazy
    def summaries(self) -> Summaries | None:
        return self.feed.read()

    @lazy
    def all_verdicts(self) -> list[Verdict]:
        return [] if self.verdicts is None else read_verdicts(self.verdicts)

    @lazy
    def rules_file(self) -> "RulesFile | None":
        if self.rules is None:
            return None
        from backcheck.rules.file import read_rules  # its SQL parser is slow to import

        with fetched(self.rules) as file:
            return replace(read_rules(file), name=shown(self.rules))

    @lazy
    def causes(self) -> tuple[str, ...]:
        """Those that are fine."""
        fine = [
            one.cause
            for one in self.all_verdicts
            if one.cause and one.was is None and not one.is_wrong
        ]
        with fetched(self.accepted) as accepted:
            return read_accepted([*read_accepted(accepted), *fine])

    def check(self, *tables: Any) -> None:
        """Refuse, before any work, what would stop the job at its end."""
        on_cluster = self.scheduler is not None or is_dask(tables[0])
        inputs = [*tables, self.accepted, self.rules, self.verdicts]
        if self.feed.writes:
            check_outputs(
                [self.feed.summaries, *self.outputs.files],
                inputs,
                self.outputs.rows if on_cluster else None,
            )
        self.outputs.check([*inputs, self.feed.summaries], on_cluster)
        _ = self.causes, self.rules_file, self.summaries


def reading_each(table: Any, reference: Any, given: ReadOptions) -> tuple[ReadOptions, ReadOptions]:
    """For a table and its reference. A table's name or a query is for whichever is a database."""
    if reference is None or not given.selects:
        return given, given
    if table is reference or (is_path(table) and str(table) == str(reference)):
        raise InputError(
            "the table and the reference would be the same rows; for two tables of one database, "
            "fit with --novelty on the trusted one, and predict the other"
        )
    of_file = replace(given, from_table=None, query=None)
    selects = is_database(table), is_database(reference)
    own, theirs = (given if one or not any(selects) else of_file for one in selects)
    return own, theirs
