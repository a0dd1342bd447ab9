"""Faults around a command. Those that only a real process can meet run in one."""

import errno
import json
import os
import resource
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import polars as pl
import pytest
from click.testing import CliRunner

from backcheck.cli import progress
from backcheck.cli.app import app
from backcheck.kernels.runtime import kernel
from backcheck.table.write.tables import TableWriter
from backcheck.workflows.scan import job

COMMAND = [sys.executable, "-m", "backcheck"]


@pytest.fixture
def small(tmp_path):
    (tmp_path / "in.csv").write_text("a,b\n" + "1.5,x\n2.5,y\n" * 500)
    return tmp_path / "in.csv"


@pytest.fixture
def earlier(tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / "rows.csv").write_text("earlier")
    yield tmp_path / "out" / "rows.csv"
    assert [path.read_text() for path in (tmp_path / "out").iterdir()] == ["earlier"]


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", *COMMAND[1:], "scan", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "click" in imported
    assert not imported & {"numpy", "polars", "sklearn", "numba", "rich.console"}


def test_with_standard_error_closed_the_result_and_the_status_are_the_same(small):
    command = [*COMMAND, "check", str(small), "--format", "json"]
    done = subprocess.run(["sh", "-c", '"$@" 2>&-', "sh", *command], stdout=subprocess.PIPE)
    assert (done.returncode, json.loads(done.stdout)["passed"]) == (0, True)


def test_usage(run):
    assert run("--version").stdout.startswith("backcheck ")
    assert "No such option" in run("scan", "in.csv", "--tpo", status=2).stderr


def test_a_message_on_usage_loses_a_secret_and_nothing_else(run):
    said = run("scan", "in.csv", "https://ana:hush@lake.example/t?sig=hush", "b.csv", status=2)
    assert "(https://lake.example b.csv)" in said.stderr
    said = run("scan", "in.csv", "--fail-on=password=hush hush", status=2)
    assert "'password=***' is not one of 'error', 'odd'" in said.stderr


def test_an_output_that_is_an_input_is_refused_under_any_name(refused, small, tmp_path):
    before = small.read_bytes()
    Path("link.csv").symlink_to(small)
    Path("twin.csv").hardlink_to(small)
    for name in ["in.csv", "./link.csv", "twin.csv"]:
        assert "also an input" in refused("scan", small, "--out", name)
    assert "also an input" in refused("scan", tmp_path, "--out", small)
    assert "also an input" in refused("scan", "x.csv", "--reference", small, "--report", small)
    assert "two outputs" in refused("scan", small, "--out", "o.csv", "--report", "o.csv")
    assert small.read_bytes() == before


def test_an_unwritable_place_is_found_before_the_work_starts(refused, small, monkeypatch):
    def deny(dir):  # permissions would not stop a test that runs as root
        raise PermissionError(errno.EACCES, "Permission denied")

    monkeypatch.delattr(job, "open_engine")
    assert "folder does not exist" in refused("scan", small, "--out", "absent/rows.csv")
    assert "is a folder" in refused("scan", small, "--report", tempfile.mkdtemp(dir="."))
    monkeypatch.setattr(tempfile, "TemporaryFile", deny)
    assert "rows.csv: Permission denied" in refused("scan", small, "--out", "rows.csv")


def test_a_full_disk_loses_nothing(run, refused, small, earlier):
    run("scan", small)  # so that no kernel is left to be cached under the limit
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (600, limits[1]))
    try:
        messages = [
            refused("scan", small, "--out", earlier),
            refused("scan", small, "--report", earlier),
            refused("fit", small, "--out", earlier),
        ]
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert all("cannot write" in message for message in messages)


def test_a_closed_pipe_ends_quietly_with_the_files_written(small, tmp_path):
    reading, writing = os.pipe()
    os.close(reading)
    command = [*COMMAND, "scan", small, "--out", tmp_path / "rows.csv"]
    done = subprocess.run(command, stdout=writing, stderr=subprocess.PIPE, text=True)
    os.close(writing)
    assert done.returncode == 141
    assert all(line.startswith("note: ") for line in done.stderr.splitlines())
    assert len((tmp_path / "rows.csv").read_text().splitlines()) == 1001


def test_an_interrupt_leaves_the_earlier_output_whole(run, small, earlier, monkeypatch):
    def write_and_stop(*given, write=TableWriter.write):
        write(*given)
        signal.raise_signal(signal.SIGINT)

    monkeypatch.setattr(TableWriter, "write", write_and_stop)
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        run("scan", small, "--out", earlier, status=130)
    finally:
        signal.signal(signal.SIGINT, inherited)


def test_a_fault_of_ours_is_not_taken_for_a_finding(small, monkeypatch):
    monkeypatch.delattr(job, "open_engine")
    result = CliRunner().invoke(app, ["scan", str(small), "--fail-on-findings"])
    assert result.exit_code == 3
    assert "a fault in backcheck" in result.stderr


def test_compiling_is_announced_once(capsys):
    with progress.working():
        assert capsys.readouterr().err == ""
        assert kernel(eval("lambda: 1"))() + kernel(eval("lambda: 2"))() == 3  # no file, no cache
    assert capsys.readouterr().err.count("compiling") == 1


def test_a_terminal_shows_rows_done_and_time_left(capsys, monkeypatch):
    from backcheck.engines.progress import advance, begin

    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    with progress.working():
        begin("Scoring", 8000)
        time.sleep(0.01)
        advance(2000)
    shown = capsys.readouterr()
    assert "2,000 of 8,000 rows" in shown.err
    assert " left" in shown.err
    assert shown.out == ""


def test_a_panic_in_a_library_is_our_fault_and_no_finding(small, monkeypatch):
    def panic(*_):
        raise pl.exceptions.PanicException("index out of bounds")

    monkeypatch.setattr(job, "fit_detector", panic)
    result = CliRunner().invoke(app, ["scan", str(small)])
    assert (result.exit_code, "a fault in backcheck" in result.stderr) == (3, True)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems insist on Unicode names")
def test_a_file_name_that_is_not_utf8_is_spelled_out(small, run, refused):
    name = small.rename("caf\udce9.csv")
    found = json.loads(run("scan", name, "--json", "--report", "page.html").stdout)
    assert found["table"] == "caf\\udce9.csv"
    assert "rename it" in refused("scan", name.rename(name.with_suffix(".parquet")))
