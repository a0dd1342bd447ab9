"""No command prints or writes a cell of an ignored column, or a secret in an address."""

import gzip
import io
import socket
import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path

import numpy as np
import polars as pl
import pytest

from backcheck.cli.app import app
from backcheck.guard.defaults import forest

MARKER = "hush"
IGNORE = ["--ignore", "email", "--ignore", "team", "--ignore", "salary"]
OWN_COPIES = "copies"  # the folder for outputs that are the user's table again
PROGRAM = app
# Each goes to a closed port of this machine, or fails before any connection.
ADDRESSES = [
    "postgresql://ana:hush@{host}/shop",
    "s3://lake/sales.csv?X-Amz-Credential=hush&X-Amz-Signature=hush",
    *(f"postgresql://ana:hush{sign}hush@{{host}}/shop" for sign in "@/#?: \n"),
    "postgresql+psycopg_async://ana:hush@{host}/shop",
    "postgres://{host}/shop?password=hush",
    "postgres://{host}/shop?sslmode=require&sslpassword=hush",
    "postgres://{host}/shop?password=a&hush=hush",
    "postgres://{host}/shop;password=hush",
    "jdbc:postgresql://{host}/shop?user=ana&password=hush",
    "jdbc:sqlserver://{host};user=ana;password=hush",
    "jdbc:oracle:thin:ana/hush@{host}/shop",
    "mysql+pymysql://ana:hush@{host}/shop",
    "mssql+pyodbc:///?odbc_connect=PWD%3Dhush",
    "ana:hush@tcp({host})/shop",
    "host=127.0.0.1 password='hush hush' dbname=shop",
    "Server={host};Uid=ana;Pwd=hush",
    "AccountName=lake;AccountKey=hush==",
    "sqlite+pysqlcipher://:hush@/shop.db",
    "duckdb:///md:shop?motherduck_token=hush",
    "https://{host}/sales.csv?access-token=hush",
    "https://hush@{host}/shared/hush/sales.csv#hush",
    "s3://hush:hush/hush@lake/sales.csv",
    "s3://hush@lake/sales.csv",
    "gs://lake/sales.csv?X-Goog-Signature=hush",
    "az://lake/sales.csv?sv=2026-01-01&sig=hush",
    "tcp://ana:hush@{host}",
]


def sales(rows, seed):
    """Every column has slips, so that the ignored ones would be quoted if they were read."""
    random, at = np.random.default_rng(seed), np.arange(rows)
    kind = random.integers(2, size=rows)
    table = {
        "email": [f"hush{n % (rows - 2)}@example.org" for n in at],
        "team": np.where(at % 50 == 7, "HUSH  north ", np.where(kind, "hush north", "hush south")),
        "salary": np.where(at % 60 == 9, "hush", (4000 + at).astype(str)),
        "sale": [f"S{1000 + n}" for n in at],
        "city": np.where(at % 50 == 7, "LISBON ", random.choice(["Lisbon", "Porto"], rows)),
        "price": np.where(at == 9, 90_000, random.normal(20 + 30 * kind, 2).round(2)),
        "item": np.where(kind ^ (at == 3), "kettle", "mug"),
        "slip": at % 50 == 7,
    }
    return pl.concat([frame := pl.DataFrame(table), frame[5]])


def unpacked(data):
    yield data
    if data.startswith(b"\x1f\x8b"):
        yield from unpacked(gzip.decompress(data))
    elif zipfile.is_zipfile(file := io.BytesIO(data)):
        with zipfile.ZipFile(file) as archive:
            for name in archive.namelist():
                yield from unpacked(archive.read(name))


class Witness:
    """Runs commands, and keeps all that they print and write."""

    def __init__(self, capture):
        self._capture = capture
        self.said, self.commands, self._files = {}, set(), set(Path().rglob("*"))

    def run(self, *words, status=0):
        with pytest.raises(SystemExit) as ended:
            PROGRAM.main(list(words), "backcheck")
        output = "".join(self._capture.readouterr())
        assert ended.value.code == status, (words, output)
        self.commands.add(words[0])
        self.said[words] = output.encode()
        for path in set(Path().rglob("*")) - self._files:
            self._files.add(path)
            if path.is_file() and path.parts[0] != OWN_COPIES:
                self.said[path.name] = b"".join([bytes(path), *unpacked(path.read_bytes())])

    def fail(self, *words):
        self.run(*words, status=2)

    def holding(self, text):
        return [place for place, said in self.said.items() if text.encode() in said.lower()]


@pytest.fixture
def witness(tmp_path, monkeypatch, capfd):
    monkeypatch.setenv("COLUMNS", "300")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(forest, "TREES", 10)
    Path(OWN_COPIES).mkdir()
    sales(160, 0).write_csv("sales.csv")
    later = sales(160, 1).rename({"email": "Email"})
    new_class = later[:40].with_columns(price=pl.int_range(40) / 100 + 500)
    pl.concat([later, new_class]).write_csv("later.csv")
    lines = Path("sales.csv").read_text().splitlines()
    Path("damaged.csv").write_text("\n".join([*lines, f"{lines[1]},more", lines[2][:25]]))
    Path("rules.toml").write_text('[rules]\ncheap = "price < 100"\nlast = "max(email) = \'a\'"')
    with closing(sqlite3.connect("shop.db")) as database:
        sales(160, 0).to_pandas().to_sql("sales", database, index=False)
    return Witness(capfd)


@pytest.fixture
def addresses():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        yield [one.format(host=f"127.0.0.1:{closed.getsockname()[1]}") for one in ADDRESSES]


def use_every_command(witness):
    run, table = witness.run, ["sales.csv", *IGNORE]
    query = ["shop.db", *IGNORE, "--query", "select * from sales where sale != 'a?sig=hush'"]
    run("scan", *query, "--rules", "rules.toml", "--report", "scan.html", "--cells", "a.csv.gz")
    run("scan", *table, "--json", "--report", f"{OWN_COPIES}/marked.xlsx", "--cells", "b.xlsx")
    run("scan", "damaged.csv", *IGNORE, "--json", "--report", "damaged.html", "--cells", "c.csv")
    run("scan", "later.csv", "--reference", *table, "--json", "--report", "against.html")
    run("fix", *table, "--out", f"{OWN_COPIES}/mended.csv")
    Path("own.toml").write_text(f'[table."*"]\nignore = {IGNORE[1::2]}\nrules = "rules.toml"')
    every = ["sales.csv", "damaged.csv", "shop.db", "--config", "own.toml", "--verbose"]
    run("check", *every, "--format", "json", "--report", "check.html", "--cells", "e.csv", status=1)
    run("check", *every, "--write-baseline")
    run("rules", *table, "--out", "drafted.toml")
    run("rules", *table, "--export", "sql", "--out", "drafted.sql")
    run("fit", *table, "--novelty", "--out", "detector.bck")
    run("fit", *table, "--method", "encoding-ensemble", "--out", "encodings.bck")
    run("fit", *table, "--target", "item", "--groups", "email", "--out", "guard.bck")
    grouping = ["--new-classes", "--unfamiliar-rate", "0.1"]
    for model, more in [("detector", ["--cells", "d.jsonl"]), ("guard", grouping)]:
        file, rows = f"{model}.bck", ["--out", f"{OWN_COPIES}/{model}.csv"]
        run("predict", file, "later.csv", *more, *rows, "--report", f"{model}.html")
        run("predict", file, "later.csv", *more, "--json")
        run("drift", file, "later.csv", "--report", f"{model}-drift.html")
        run("drift", file, "later.csv", "--json")
        run("info", file, "--json")
    run("evaluate", *query, "--target", "item", "--folds", "2", "--json", "--report", "trial.html")
    run("evaluate", *table, "--outliers", "slip", "--report", "outliers.html")
    witness.fail("scan", *table, "--kind", "city=date")
    witness.fail("fit", *table, "--target", "absent", "--out", "none.bck")


def put_addresses_everywhere(witness, addresses):
    for address in addresses:
        witness.fail("scan", address)  # as text
        witness.fail("check", address, "--format", "json")
        witness.fail("info", address)  # as a path, which loses a slash
        witness.fail("scan", "sales.csv", "--scheduler", address)
        witness.fail("scan", "sales.csv", address)
        witness.fail(address)
    for name, command in PROGRAM.commands.items():
        usual = {"model": "detector.bck", "table": "sales.csv", "paths": "absent.csv"}
        arguments = {one.name: usual[one.name] for one in command.params if one.name in usual}
        needs = {"fit": ["--out", "a.bck"], "fix": ["--out", f"{OWN_COPIES}/a.csv"]}.get(name, [])
        for one in command.params:
            for address in addresses[:2] * (not getattr(one, "is_flag", False)):
                given = arguments | {one.name: address} if one.name in usual else arguments
                option = [] if one.name in usual else [one.opts[0], address]
                # A run that has no use for the option stops at the separator.
                stop = ["--separator", "none"] * (one.name in ("sheet", "decimal"))
                more = needs * (one.opts[0] not in needs)
                witness.fail(name, *given.values(), *option, *more, *stop)


def have_libraries_fail(witness, monkeypatch):
    """Their errors repeat addresses, also those that came from the environment."""
    signed = "http://ana:hush@127.0.0.1:0/sales.csv?sig=hush"

    def fail(*_, **__):
        raise RuntimeError(f'no answer from "{signed}"')

    monkeypatch.setattr("fsspec.core.url_to_fs", fail)
    witness.fail("scan", "s3://lake/sales.csv")
    witness.fail("scan", "shop.db", "--query", f'select * from "{signed}"')
    monkeypatch.setattr("backcheck.workflows.info.describe_file", fail)
    witness.run("info", signed, status=3)


def test_no_marker_is_printed_or_written(witness, addresses, monkeypatch):
    use_every_command(witness)
    assert witness.commands == set(PROGRAM.commands)
    put_addresses_everywhere(witness, addresses)
    have_libraries_fail(witness, monkeypatch)
    assert witness.holding(MARKER) == []
    # The same search does find the cells of a column that is not ignored.
    pages = {"scan.html", "guard.html", "trial.html", "a.csv.gz", "b.xlsx", "guard.bck"}
    assert pages <= set(witness.holding("lisbon"))
