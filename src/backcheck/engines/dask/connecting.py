"""Joining a Dask cluster, or starting one that only this machine can reach."""

import logging
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from importlib.util import find_spec
from tempfile import TemporaryDirectory
from typing import Any

from backcheck.engines import progress
from backcheck.engines.dask import local_worker
from backcheck.errors import InputError
from backcheck.kernels.threads import thread_count
from backcheck.table.sources.secrets import holds_secret, without_secrets
from backcheck.table.text import quoted

CONNECT_SECONDS = 10  # a third of Dask's default, since a wrong address is the likely cause
_CORES_PER_WORKER = 4  # our kernels use threads, and each process costs its own imports
_LOOPBACK = "127.0.0.1"


@contextmanager
def client_of(scheduler: str) -> Iterator[Any]:
    if not find_spec("distributed"):
        raise InputError('a scheduler needs Dask: pip install "dask[dataframe,distributed]"')
    from distributed import Client, KilledWorker

    progress.begin("Connecting")
    name = quoted(without_secrets(str(scheduler)))
    if holds_secret(str(scheduler)):  # Dask would take it for part of the host, and look that up
        raise InputError(f"{name}: a scheduler's address takes no name, password or settings")
    with ExitStack() as stack:
        cluster = stack.enter_context(local_cluster()) if scheduler == "local" else scheduler
        try:
            client = stack.enter_context(Client(cluster, timeout=CONNECT_SECONDS))
        except (OSError, ValueError):
            raise InputError(f"no Dask scheduler answers at {name}") from None
        try:
            client.wait_for_workers(1, timeout=6 * CONNECT_SECONDS)
        except TimeoutError:
            raise InputError(f"the scheduler at {name} has no workers") from None
        try:
            yield client
        except KilledWorker:
            raise InputError("a task kept killing its workers; give them more memory") from None


@contextmanager
def local_cluster() -> Iterator[Any]:
    """Each worker runs one task at a time, on its own few cores."""
    import dask
    from distributed import LocalCluster

    workers = max(2, thread_count() // _CORES_PER_WORKER)
    threads = str(max(1, thread_count() // workers))
    with (
        TemporaryDirectory(prefix="backcheck-", ignore_cleanup_errors=True) as scratch,
        dask.config.set(temporary_directory=scratch),
        LocalCluster(
            n_workers=workers,
            threads_per_worker=1,
            host=_LOOPBACK,
            dashboard_address=None,
            # With no dashboard a scheduler still serves a health page, by default to every host.
            scheduler_kwargs={"dashboard": False, "dashboard_address": f"{_LOOPBACK}:0"},
            silence_logs=logging.CRITICAL,
            env={"NUMBA_NUM_THREADS": threads, "POLARS_MAX_THREADS": threads},
            preload=[local_worker.__name__],
        ) as cluster,
    ):
        yield cluster
