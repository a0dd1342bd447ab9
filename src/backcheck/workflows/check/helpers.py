"""Further processes, which check small files from the end of the list while this one starts it."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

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
    waiting, done = {task.name: task for task in tasks}, dict[str, Checked]()

    def feed() -> None:
        """A task or two at a time, since a pool that holds a cancelled one cannot be shut down."""
        with suppress(KeyError, RuntimeError):  # none is left, or the pool is closed
            while True:
                name, task = waiting.popitem()
                future = pool.submit(_check, task)
                if not future.exception():  # which is met again by the caller, who reports it
                    done[name] = future.result()

    def result_of(task: Task) -> Checked | None:
        waiting.pop(task.name, None)
        return done.pop(task.name, None)

    with ThreadPoolExecutor(2 * count) as feeders:
        try:
            for _ in range(2 * count):
                feeders.submit(feed)
            yield result_of
        finally:
            waiting.clear()
            pool.shutdown(kill_workers=True)


def _check(task: Task) -> Checked:
    with warnings.catch_warnings(action="ignore"):  # its notices come back in the result
        return check_table(task, LocalEngine(task.open(), None))
