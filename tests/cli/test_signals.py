import signal
import subprocess
import sys

import pytest

# Stopped with drafts and a private copy on disk, and signalled again while it clears them.
PROGRAM = """
import atexit, signal, sys
from backcheck.cli.signals import unwind_on_signals
stop = int(sys.argv[1])
signal.signal(stop, getattr(signal, sys.argv[2]))
unwind_on_signals()
from backcheck.table.formats.streams import Spool
from backcheck.table.write.atomic import replacing
from backcheck.table.write.together import replacing_together
copy = Spool()
atexit.register(signal.raise_signal, stop)
with replacing_together(["log.csv"]) as (log,), replacing("rows.csv"):
    log.touch()
    try:
        signal.raise_signal(stop)
    finally:
        signal.raise_signal(stop)
"""


def stopped(folder, stop, inherited):
    command = [sys.executable, "-c", PROGRAM, str(int(stop)), inherited]
    status = subprocess.run(command, cwd=folder, capture_output=True).returncode
    return status, sorted(path.name for path in folder.iterdir())


@pytest.mark.parametrize("stop", [signal.SIGHUP, signal.SIGTERM, signal.SIGINT])
def test_a_signal_leaves_nothing_behind(tmp_path, monkeypatch, stop):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    status, left = stopped(tmp_path, stop, "SIG_DFL")
    assert status in (128 + stop, -signal.SIGINT)
    assert left == []


def test_a_job_under_nohup_outlives_its_terminal(tmp_path):
    assert stopped(tmp_path, signal.SIGHUP, "SIG_IGN") == (0, ["log.csv", "rows.csv"])
