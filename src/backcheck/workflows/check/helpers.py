"""Further processes, which check small files from the end of the list while this one starts it."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager

from backcheck.engines.local import LocalEngine
from backcheck.kernels.threads import thread_count
from backcheck.workflows.check.one_table import Checked, Task, check_table

TABLES_A_HELPER = 12  # about as many as are done here in the time that one takes to start
_MOST_HELPERS = 7  # each takes some 150 MB


@contextmanager
def helped(tasks: Sequence[Task]) -> Iterator[Callable[[Task], Checked | None]]:
    """Gives a way to ask for a task's result. With none yet, the caller does that task itself."""
    count = min(thread_count() - 1, len(tasks) // TABLES_A_HELPER, _MOST_HELPERS)
    if count < 1:
        yield lambda _: None
        return
    from joblib.externals.loky import ProcessPoolExecutor  # which needs no guard in __main__

    pool = ProcessPoolExecutor(count, env={"POLARS_MAX_THREADS": "1"})
    futures: dict[str, Future] = {}

    def result_of(task: Task) -> Checked | None:
        future = futures.pop(task.name, None)
        return future.result() if future and _ready(future) else None

    try:
        futures |= {task.name: pool.submit(_check, task) for task in reversed(tasks)}
        yield result_of
    finally:
        pool.shutdown(kill_workers=True)


def _ready(future: Future) -> bool:
    """An error is met again in this process, where it can be reported."""
    return not future.cancel() and future.done() and future.exception() is None


def _check(task: Task) -> Checked:
    with warnings.catch_warnings(action="ignore"):  # its notices come back in the result
        return check_table(task, LocalEngine(task.open(), None))
