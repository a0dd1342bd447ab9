"""What a job is told of its feed."""

from dataclasses import dataclass
from pathlib import Path

from backcheck.errors import InputError
from backcheck.feeds.periods import Period
from backcheck.feeds.summaries import Summaries
from backcheck.store.summaries import read_summaries
from backcheck.table.frames import PathLike
from backcheck.table.sources import stores
from backcheck.table.sources.addresses import address_of, shown


@dataclass(frozen=True)
class FeedOptions:
    summaries: PathLike | None = None
    add: bool = False  # the batch, if it passes
    accept: bool = False  # add it even if it does not
    every: str | None = None

    def __post_init__(self) -> None:
        if self.writes and self.summaries is None:
            raise InputError("a batch is added to a file of summaries; name one")
        if self.every is not None:
            Period.named(self.every)

    @property
    def writes(self) -> bool:
        return self.add or self.accept

    def read(self) -> Summaries | None:
        """None if there is no file yet, and one is to be started."""
        if self.summaries is None:
            return None
        address = address_of(self.summaries)
        if stores.exists(address) if address else Path(self.summaries).exists():
            return read_summaries(self.summaries)
        if not self.writes:
            raise InputError(f"there is no file {shown(self.summaries)}; adding a batch starts one")
        return None
