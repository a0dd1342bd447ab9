import polars as pl
import pytest

from backcheck.workflows import predict
from backcheck.workflows.scan import job


@pytest.fixture(scope="module")
def long_table(tmp_path_factory):
    """One row more than a sheet holds below its header."""
    path = tmp_path_factory.mktemp("long") / "long.parquet"
    pl.select(n=pl.int_range(2**20) % 5, m=pl.int_range(2**20) % 2).write_parquet(path)
    return path


@pytest.mark.parametrize(
    "words", [["scan", "--out"], ["scan", "--report"], ["fix", "--out"], ["predict", "--out"]]
)
def test_more_rows_than_a_sheet_holds_are_refused_first(
    words, long_table, run, refused, tmp_path, monkeypatch
):
    command, option = words
    model = ["model.bck"] * (command == "predict")
    if model:
        pl.read_parquet(long_table, n_rows=200).write_csv("few.csv")
        run("fit", "few.csv", "--target", "m", "--out", *model)
    for module, work in [(job, "fit_detector"), (job, "judge"), (predict, "decide_table")]:
        monkeypatch.setattr(module, work, lambda *_: pytest.fail("the work began"))
    before = set(tmp_path.iterdir())
    assert "a sheet holds 1,048,575 rows" in refused(command, *model, long_table, option, "x.xlsx")
    assert set(tmp_path.iterdir()) == before


def test_a_cell_too_long_for_a_sheet_is_refused_first(refused, monkeypatch):
    pl.DataFrame({"n": [1, 2], "notes": [["short"], ["x" * 40_000]]}).write_parquet("t.parquet")
    monkeypatch.setattr(job, "fit_detector", lambda *_: pytest.fail("the work began"))
    assert "32,767 characters" in refused("scan", "t.parquet", "--out", "x.xlsx")
