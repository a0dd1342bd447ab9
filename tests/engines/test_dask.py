import os
import signal
import socket
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, suppress

import dask.dataframe as dd
import pandas as pd
import polars as pl
import psutil
import pytest
from distributed import Client
from polars.testing import assert_frame_equal

import backcheck as bc
from backcheck.engines import progress
from backcheck.engines.dask import connecting
from backcheck.table.formats import base
from backcheck.table.write.atomic import replacing_folder
from backcheck.workflows import fit


@pytest.fixture(scope="module")
def client():
    with connecting.local_cluster() as cluster, Client(cluster, set_as_default=False) as client:
        yield client


@pytest.fixture(autouse=True)
def _small_shares_and_sample(monkeypatch):
    monkeypatch.setattr(base, "BLOCK_BYTES", 2000)
    monkeypatch.setattr(fit, "FIT_ROWS", 500)


def read_parts(folder):
    parts = sorted(folder.iterdir())
    assert [part.name for part in parts] == [f"part-{n:05}.csv" for n in range(len(parts))]
    assert len(parts) > 3
    return pl.concat(pl.read_csv(part, infer_schema=False) for part in parts)


def test_a_local_cluster_listens_on_loopback_only(client):
    workers = client.run(os.getpid).values()
    assert len(set(workers) - {os.getpid()}) >= 2
    sockets = [c for pid in [os.getpid(), *workers] for c in psutil.Process(pid).net_connections()]
    assert {c.laddr.ip for c in sockets if c.status == "LISTEN"} == {"127.0.0.1"}


def test_a_guard_is_fitted_and_applied_as_in_one_process(client, run, clean_orders, tmp_path):
    on_cluster = ["--scheduler", client.scheduler.address]
    run("fit", clean_orders, "--target", "currency", "--out", "one.bck")
    run("fit", clean_orders, "--target", "currency", "--out", "many.bck", *on_cluster)
    assert (tmp_path / "many.bck").read_bytes() == (tmp_path / "one.bck").read_bytes()
    one = run("predict", "one.bck", clean_orders, "--out", "one.csv", "--json")
    many = run("predict", "one.bck", clean_orders, "--out", "many.csv", "--json", *on_cluster)
    assert many.stdout == one.stdout
    assert_frame_equal(
        read_parts(tmp_path / "many.csv"), pl.read_csv("one.csv", infer_schema=False)
    )


def test_a_workers_notices_and_errors_reach_the_user(client, run, refused, orders, tmp_path):
    on_cluster = ["--scheduler", client.scheduler.address]
    (tmp_path / "ragged.csv").write_text(orders.read_text() + "A9,2026-02-02 10:00\n")
    assert "line 1202: too few" in run("scan", "ragged.csv", *on_cluster).stderr
    pl.read_csv(orders, infer_schema=False).drop("total").write_csv("less.csv")
    assert "'total'" in refused("scan", "less.csv", "--reference", orders, *on_cluster)


def test_a_scan_is_the_same_when_a_worker_is_killed_part_way(client, orders, tmp_path):
    class Killer:
        victim = next(iter(client.run(os.getpid).values()))

        def begin(self, stage, rows):
            self.stage = stage

        def advance(self, rows, done):
            if self.stage == "Writing" and self.victim:
                os.kill(self.victim, signal.SIGKILL)
                self.victim = None

    one = bc.scan(orders, top=30, out=tmp_path / "one.csv")
    with progress.watched_by(killer := Killer()):
        many = bc.scan(
            orders, top=30, out=tmp_path / "many.csv", scheduler=client.scheduler.address
        )
    assert killer.victim is None
    assert_frame_equal(many.rows, one.rows, check_exact=True)
    assert many.to_dict() == one.to_dict()
    written = pl.read_csv(tmp_path / "one.csv", infer_schema=False)
    assert_frame_equal(read_parts(tmp_path / "many.csv"), written)


def test_a_database_is_read_here_and_shared_out(client, orders, tmp_path, monkeypatch):
    monkeypatch.setattr(base, "BLOCK_CELLS", 4000)
    with closing(sqlite3.connect(tmp_path / "shop.db")) as shop:
        pd.read_csv(orders, dtype=str).to_sql("orders", shop, index=False)
        many = bc.scan(shop, scheduler=client.scheduler.address)
    assert_frame_equal(many.rows, bc.scan(orders).rows, check_exact=True)


def test_ctrl_c_on_a_local_cluster_leaves_nothing(orders, tmp_path):
    pl.concat([pl.read_csv(orders, infer_schema=False)] * 10).write_csv(tmp_path / "a.csv")
    (folder := tmp_path / "work").mkdir()
    program = (
        "import signal, backcheck.cli as c; signal.signal(2, signal.default_int_handler); c.main()"
    )
    words = ["scan", "../a.csv", "--scheduler", "local", "--out", "rows.xlsx"]
    with subprocess.Popen(
        [sys.executable, "-c", program, *words],
        cwd=folder,
        env=os.environ | {"TMPDIR": str(folder)},
        stderr=subprocess.PIPE,
        start_new_session=True,
    ) as scan:
        while scan.poll() is None and not list(folder.glob(".rows*/*/.*")):
            time.sleep(0.005)
        os.killpg(scan.pid, signal.SIGINT)
        said = scan.communicate()[1]
    assert (scan.returncode, list(folder.iterdir())) == (130, [])
    assert b"Traceback" not in said


def test_a_worker_that_outlives_a_stopped_run_leaves_nothing(tmp_path, monkeypatch):
    def rmdir(path, **how):
        with suppress(FileNotFoundError):
            parts[0].with_name(".scratch").mkdir(exist_ok=True)
        remove(path, **how)

    remove = os.rmdir
    monkeypatch.setattr(os, "rmdir", rmdir)
    with pytest.raises(KeyboardInterrupt), replacing_folder(tmp_path / "rows.csv", 2) as parts:
        raise KeyboardInterrupt
    assert list(tmp_path.iterdir()) == []


def test_a_scheduler_that_does_not_answer(refused, orders, monkeypatch):
    monkeypatch.setattr(connecting, "CONNECT_SECONDS", 0.2)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        assert "no Dask scheduler answers" in refused("scan", orders, "--scheduler", address)


def test_a_dask_frame_gives_a_dask_frame_with_its_index(orders, tmp_path):
    frame = pd.read_csv(orders).set_index("order_id").sort_index()  # as Dask does
    parts = dd.from_pandas(frame, npartitions=4)
    kept = frame.index > "A100400"  # which leaves the first partition empty
    many = bc.scan(parts[parts.index > "A100400"], out=tmp_path / "rows.parquet")
    one = bc.scan(frame[kept])
    assert pl.read_parquet(tmp_path / "rows.parquet")["bc_rank"].to_list() == list(one.rows["rank"])
    assert isinstance(many.rows, dd.DataFrame)
    expected = one.rows.astype(many.rows.dtypes)
    pd.testing.assert_frame_equal(many.rows.compute(), expected, check_index_type=False)
    pd.testing.assert_frame_equal(many.findings, one.findings)


def test_an_output_folder_is_replaced_whole_or_not_at_all(tmp_path):
    def write(shares, text, fault=None):
        with replacing_folder(tmp_path / "rows.csv", shares) as parts:
            for part in parts:
                part.write_text(text)
            if fault:
                raise fault

    write(3, "first")
    with pytest.raises(KeyboardInterrupt):
        write(2, "second", KeyboardInterrupt)
    assert [file.read_text() for file in tmp_path.rglob("part*")] == ["first"] * 3
    write(2, "third")
    assert [file.read_text() for file in tmp_path.rglob("part*")] == ["third"] * 2
    (tmp_path / "rows.csv" / "notes.txt").touch()
    with pytest.raises(bc.InputError, match="holds other files"):
        write(1, "fourth")
