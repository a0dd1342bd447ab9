"""A progress bar on standard error."""

from collections.abc import Iterator
from contextlib import contextmanager

from rich.progress import BarColumn, Progress, ProgressColumn, SpinnerColumn, Task, TextColumn
from rich.text import Text

from backcheck.cli.terminal import console
from backcheck.engines.progress import watched_by
from backcheck.kernels.runtime import compile_watchers


class _Bar:
    def __init__(self, display: Progress) -> None:
        self.display = display
        self.task = display.add_task("Starting", total=None, count="")
        self.done = 0
        self.rows: int | None = None
        self.compiled = 0

    def begin(self, stage: str, rows: int | None) -> None:
        self.done, self.rows = 0, rows
        self.display.remove_task(self.task)
        self.task = self.display.add_task(stage, total=None, count="")

    def advance(self, rows: int, done: float | None) -> None:
        self.done += rows
        count = f"{self.done:,} of {self.rows:,} rows" if self.rows else f"{self.done:,} rows"
        share = self.done / self.rows if self.rows else done
        total = None if share is None else 1
        self.display.update(self.task, total=total, completed=share, count=count)

    def compiling(self) -> None:
        self.compiled += 1
        self.display.update(self.task, count=f"compiling kernel {self.compiled}")


class _TimeLeft(ProgressColumn):
    def render(self, task: Task) -> Text:
        if task.total is None or not task.completed or not task.elapsed:
            return Text()
        left = round(task.elapsed * max(task.total / task.completed - 1, 0))
        return Text(f"{left // 60}:{left % 60:02} left")


@contextmanager
def shown() -> Iterator[None]:
    screen = console(stderr=True)
    screen.soft_wrap = True  # notices pass through it, and may be searched for
    display = Progress(
        SpinnerColumn(),
        TextColumn("{task.description}", markup=False),
        BarColumn(24),
        TextColumn("{task.fields[count]}"),
        _TimeLeft(),
        console=screen,
        transient=True,
        refresh_per_second=5,
        redirect_stdout=False,
        disable=not screen.is_interactive,
    )
    bar = _Bar(display)
    compile_watchers.append(bar.compiling)
    try:
        with display, watched_by(bar):
            yield
    finally:
        compile_watchers.remove(bar.compiling)
