"""Dask runs this in each worker of the cluster that we start."""

import signal
import tempfile
from typing import Any


def dask_setup(worker: Any) -> None:
    tempfile.tempdir = worker.local_directory  # which goes with the cluster, even after a kill
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the command, which then stops us
