import csv
import signal
import subprocess
import sys

import openpyxl
import polars as pl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from backcheck.errors import InputError
from backcheck.table.formats.options import ReadOptions
from backcheck.table.sources.source import open_table
from backcheck.table.write.atomic import replacing
from backcheck.table.write.tables import TableWriter

FORMULAS = ["=1+1", "@SUM(A1)", "+A1", "-2+3", "-cmd|' /C x'!A0", " =1", "\t=1", "\r1", "-1=1"]
HARMLESS = ["-5", "+1.5e-3", "-1.234,5 €", "-$5", "-7%", "-", "-inf", "a=b", "a@b.example"]
SUFFIXES = ["csv", "tsv.gz", "jsonl", "parquet", "xlsx"]


def write(frame, path, **options):
    with TableWriter(path, **options) as writer:
        for batch in frame.iter_slices(3):
            writer.write(batch)
    return path


def first_column(path):
    with path.open(newline="", encoding="utf-8") as file:
        return [row[0] for row in csv.reader(file)]


@pytest.mark.parametrize("dtype", [pl.String, pl.Categorical])
def test_csv_escapes_formulas_and_leaves_numbers(dtype, tmp_path):
    frame = pl.DataFrame({"=name": FORMULAS + HARMLESS}, {"=name": dtype})
    escaped = ["'" + cell for cell in ["=name", *FORMULAS]]
    assert first_column(write(frame, tmp_path / "out.csv")) == escaped + HARMLESS
    verbatim = write(frame, tmp_path / "out.csv", verbatim=True)
    assert first_column(verbatim) == ["=name", *FORMULAS, *HARMLESS]


def test_no_cell_of_a_workbook_becomes_a_formula(tmp_path):
    cells = ["=1+1", "{=A1}", "https://example.org", "<r></is><f>1+1</f><is></r>", "007"]
    sheet = openpyxl.load_workbook(write(pl.DataFrame({"=a": cells}), tmp_path / "o.xlsx")).active
    found = [(cell.value, cell.data_type, cell.hyperlink) for (cell,) in sheet]
    assert found == [(text, "s", None) for text in ["=a", *cells]]


@pytest.mark.filterwarnings("ignore::backcheck.errors.BackcheckWarning")
@pytest.mark.parametrize("suffix", SUFFIXES)
@settings(
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=15,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(st.lists(st.none() | st.text('a0=- ,\t"\né😀<&', min_size=1), min_size=1, max_size=12))
def test_text_comes_back_as_it_was_written(tmp_path, suffix, cells):
    frame = pl.DataFrame({"key": "k", "cell": pl.Series(cells, dtype=pl.String)})
    path = write(frame, tmp_path / f"out.{suffix}", verbatim=True)
    back = open_table(path, ReadOptions(header_line=1)).whole()
    assert back["cell"].cast(pl.String).to_list() == cells


def test_a_dash_is_standard_output(capfd):
    write(pl.DataFrame({"a": [1, 2]}), "-")
    assert capfd.readouterr().out == "a\n1\n2\n"


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_an_interruption_leaves_the_earlier_file_and_nothing_else(suffix, save, sales, tmp_path):
    path = save("earlier", f"out.{suffix}")
    with pytest.raises(KeyboardInterrupt), TableWriter(path) as writer:  # noqa: PT012
        writer.write(sales)
        raise KeyboardInterrupt
    assert (path.read_text(), list(tmp_path.iterdir())) == ("earlier", [path])


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_full_disk_loses_nothing(suffix, save, sales, tmp_path):
    resource = pytest.importorskip("resource")
    path = save("earlier", f"out.{suffix}")
    write(sales, tmp_path / f"warm.{suffix}").unlink()
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (300, limits[1]))
    try:
        with pytest.raises(InputError, match=r"cannot write .*too large"):
            write(sales, path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (path.read_text(), list(tmp_path.iterdir())) == ("earlier", [path])


def test_a_killed_process_leaves_the_earlier_file(save):
    path = save("earlier")
    script = """if True:
        import os, signal, sys
        from backcheck.table.write.atomic import replacing
        with replacing(sys.argv[1]) as temporary:
            temporary.write_text("half")
            os.kill(os.getpid(), signal.SIGKILL)
    """
    assert subprocess.run([sys.executable, "-c", script, path]).returncode == -signal.SIGKILL
    assert path.read_text() == "earlier"


def test_replacing_keeps_a_link_and_the_permissions(save, tmp_path):
    path, link = save("earlier"), tmp_path / "link.csv"
    path.chmod(0o600)
    link.symlink_to(path)
    with replacing(link) as temporary:
        temporary.write_text("later")
    assert (link.is_symlink(), path.read_text(), path.stat().st_mode & 0o777) == (
        True,
        "later",
        0o600,
    )


@pytest.mark.parametrize(
    ("name", "message"),
    [("nowhere/out.csv", "cannot write"), ("out.docx", "what format"), ("out.xlsx", "32,767")],
)
def test_what_cannot_be_written_is_refused(name, message, tmp_path):
    with pytest.raises(InputError, match=message):
        write(pl.DataFrame({"a": ["x" * 40_000]}), tmp_path / name)
    assert not list(tmp_path.iterdir())
