"""Stopping by unwinding, which unlike a signal's own way removes our temporary files."""

import os
import signal
import time
from typing import Any

_GRACE_SECONDS = 5  # a closing terminal sends its signal twice, and people press Ctrl-C twice


def unwind_on_signals() -> None:
    """For the rest of this process, since some files are only removed as it exits."""
    first = -float("inf")

    def stop(number: int, _: Any) -> None:
        nonlocal first
        if time.monotonic() - first > _GRACE_SECONDS:
            first = time.monotonic()
            if signal.Signals(number).name == "SIGHUP":  # or clearing the progress bar fails
                os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
            raise KeyboardInterrupt if number == signal.SIGINT else SystemExit(128 + number)

    for name in ("SIGINT", "SIGTERM", "SIGHUP"):
        number = getattr(signal, name, None)  # Windows has no SIGHUP
        if number and signal.getsignal(number) != signal.SIG_IGN:  # as under nohup
            signal.signal(number, stop)
