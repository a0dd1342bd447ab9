import os

import polars as pl
import pytest

import backcheck as bc
from backcheck.engines import local, progress


def replace_with_same_time(path, rows, write):
    before = path.stat()
    write(rows.reverse(), fresh := path.with_name("fresh"))
    os.utime(fresh, ns=(before.st_atime_ns, before.st_mtime_ns))
    fresh.replace(path)


CHANGES = {
    "replaced": replace_with_same_time,
    "rewritten": lambda path, rows, write: write(rows.reverse(), path),
    "cut": lambda path, rows, write: os.truncate(path, 5000),
    "removed": lambda path, rows, write: path.unlink(),
}


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
@pytest.mark.parametrize("change", CHANGES)
def test_an_input_that_changes_between_passes_gives_an_error_and_no_output(
    change, suffix, orders, tmp_path, monkeypatch
):
    class Meddler:
        def begin(self, stage, _):
            if stage == "Writing":
                CHANGES[change](path, rows, write)

        def advance(self, *_):
            pass

    monkeypatch.setattr(local, "KEPT_BYTES", 0)  # as for a large table
    rows, write = (
        pl.read_csv(orders, infer_schema=False).head(300),
        getattr(pl.DataFrame, f"write_{suffix}"),
    )
    write(rows, path := tmp_path / f"orders.{suffix}")
    os.utime(path, (1e9, 1e9))
    with (
        progress.watched_by(Meddler()),
        pytest.raises(bc.InputError, match=f"{suffix}: it changed"),
    ):
        bc.scan(path, out=tmp_path / "rows.csv", cells=tmp_path / "cells.csv")
    assert set(tmp_path.iterdir()) <= {path}
