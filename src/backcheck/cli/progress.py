"""A progress bar on standard error, and a word when the kernels are being compiled."""

from collections.abc import Iterator
from contextlib import contextmanager
from threading import Lock

from numba.core import event
from rich.progress import BarColumn, Progress, SpinnerColumn, TextColumn, TimeRemainingColumn

from backcheck.cli.terminal import console, notice
from backcheck.workflows.progress import watched_by


class _Bar:
    def __init__(self, display: Progress) -> None:
        self.display = display
        self.task = display.add_task("Starting", total=None, count="", left="")
        self.done = 0
        self.rows: int | None = None

    def begin(self, stage: str, rows: int | None) -> None:
        self.done, self.rows = 0, rows
        self.display.remove_task(self.task)
        self.task = self.display.add_task(stage, total=rows, count="", left="left" if rows else "")

    def advance(self, rows: int) -> None:
        self.done += rows
        count = f"{self.done:,} of {self.rows:,} rows" if self.rows else f"{self.done:,} rows"
        self.display.update(self.task, completed=self.done, count=count)


class _CompileNotice(event.Listener):
    def __init__(self) -> None:
        self.said = Lock()

    def on_start(self, _: event.Event) -> None:
        if self.said.acquire(blocking=False):
            notice("compiling for this machine; later runs start faster")

    def on_end(self, _: event.Event) -> None:
        pass


@contextmanager
def working() -> Iterator[None]:
    """Show how far the workflows called inside have come. Print results after it ends."""
    screen = console(stderr=True)
    display = Progress(
        SpinnerColumn(),
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TextColumn("{task.fields[count]}"),
        TimeRemainingColumn(compact=True),
        TextColumn("{task.fields[left]}"),
        console=screen,
        transient=True,
        refresh_per_second=5,
        redirect_stdout=False,
        disable=not screen.is_interactive,
    )
    with (
        display,
        watched_by(_Bar(display)),
        event.install_listener("numba:compile", _CompileNotice()),
    ):
        yield
