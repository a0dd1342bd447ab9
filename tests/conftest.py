import gc
import runpy
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import pytest
from click.testing import CliRunner

from backcheck.cli.app import app
from backcheck.engines import local

EXAMPLE = Path(__file__).parents[1] / "examples" / "make_orders.py"


def pytest_collection_finish():
    """Or the collector walks every library and test again and again."""
    gc.freeze()
    gc.set_threshold(50_000)


@pytest.fixture(scope="session", autouse=True)
def compiled_kernels():
    """Once loaded they are the quicker, and tests compare scans with models to the last bit."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(local, "SMALL_CELLS", 0)
        yield


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("BACKCHECK_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def write_orders():
    """With single slips alone, unless a test asks for the whole example."""
    return partial(runpy.run_path(str(EXAMPLE))["write_orders"], mishaps=False)


@pytest.fixture(scope="session")
def shop_maker():
    return SimpleNamespace(**runpy.run_path(str(EXAMPLE.with_name("make_shop.py"))))


@pytest.fixture
def shop(shop_maker):
    """Four related tables with nothing wrong, as lists of rows."""
    return shop_maker.shop(slips=False)


@pytest.fixture
def save(shop_maker, tmp_path, monkeypatch):
    """Writes such tables as CSV, in an empty repository that is the current folder."""
    monkeypatch.chdir(tmp_path)
    Path(".git").mkdir()
    return lambda tables, folder="data": shop_maker.write_shop(folder, tables)


@pytest.fixture(scope="session")
def orders(write_orders, tmp_path_factory):
    """The path of the example table, at 1,200 rows, with its planted slips."""
    path = tmp_path_factory.mktemp("example") / "orders.csv"
    write_orders(path, rows=1200)
    return path


@pytest.fixture(scope="session")
def clean_orders(write_orders, tmp_path_factory):
    path = tmp_path_factory.mktemp("example") / "clean.csv"
    write_orders(path, rows=1200, seed=1, clean=True)
    return path


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Runs a command in this process, in an empty folder, and checks its exit status."""
    monkeypatch.chdir(tmp_path)

    def invoke(*arguments, status=0, columns=100, stdin=None):
        words = [str(argument) for argument in arguments]
        result = CliRunner().invoke(app, words, input=stdin, env={"COLUMNS": str(columns)})
        assert result.exit_code == status, result.output
        assert "Traceback" not in result.output
        return result

    return invoke


@pytest.fixture
def refused(run):
    """Runs a command that must fail with one line, and gives that line."""

    def invoke(*arguments):
        result = run(*arguments, status=2)
        lines = [line for line in result.stderr.splitlines() if not line.startswith("note: ")]
        assert result.stdout == ""
        assert [line[:7] for line in lines] == ["error: "]
        return lines[0]

    return invoke
