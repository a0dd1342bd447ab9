"""A frame comes back with its own types and metadata, and the caller's is untouched."""

import datetime as dt
from contextlib import contextmanager
from decimal import Decimal
from random import Random
from types import SimpleNamespace

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from polars.testing import assert_frame_equal

import backcheck as bc
from backcheck.engines.choice import open_engine
from backcheck.workflows.fix import job
from backcheck.workflows.fix.choice import Choice

pytestmark = pytest.mark.filterwarnings("ignore::backcheck.BackcheckWarning")

ROWS, DAY = 8, dt.datetime(2026, 1, 1)
LEVELS = ["k2", "unused", "k0", "k1"]
VALUES = {
    "count": lambda n: n,
    "share": lambda n: n + 0.5,
    "ok": lambda n: n % 2 == 0,
    "text": lambda n: f"t{n}",
    "kind": lambda n: f"k{n % 3}",
    "moment": lambda n: DAY + dt.timedelta(n, n),
    "zoned": lambda n: (DAY + dt.timedelta(n)).replace(tzinfo=dt.UTC),
    "price": lambda n: Decimal(n) + Decimal("0.25"),
}
PANDAS = {
    "count": ["Int64", "UInt8", "int32[pyarrow]", "object"],
    "share": ["float32", "Float64", "float64"],
    "ok": ["boolean", "object"],
    "text": ["string[python]", "string[pyarrow]", "object"],
    "kind": [pd.CategoricalDtype(LEVELS), pd.CategoricalDtype(LEVELS, ordered=True)],
    "moment": ["datetime64[s]", "datetime64[ns]"],
    "zoned": ["datetime64[us, Europe/Oslo]"],
    "price": ["object"],
}
POLARS = {
    "count": [pl.Int8, pl.UInt64],
    "share": [pl.Float32],
    "ok": [pl.Boolean],
    "text": [pl.String, pl.Extension("shop.note", pl.String)],
    "kind": [pl.Enum(LEVELS), pl.Categorical(pl.Categories("kinds"))],
    "moment": [pl.Datetime("ms")],
    "zoned": [pl.Datetime("ns", "UTC")],
    "price": [pl.Decimal(8, 2)],
}
ARROW = {
    "count": [pa.int16(), pa.uint64()],
    "share": [pa.float32()],
    "ok": [pa.bool_()],
    "text": [pa.string(), pa.string_view(), pa.large_string()],
    "kind": [pa.dictionary(pa.int8(), pa.string())],
    "moment": [pa.timestamp("s")],
    "zoned": [pa.timestamp("ms", "Europe/Oslo")],
    "price": [pa.decimal128(8, 2)],
}


@pytest.fixture
def fixed(monkeypatch):
    """`bc.fix` with these (row, column, new) changes, and no scan."""

    @contextmanager
    def scanned(table, _reference, _model, _cut, run):
        summary = SimpleNamespace(rows=ROWS)
        yield open_engine(table, run.reading), SimpleNamespace(_summary=summary)

    def fix(table, changes):
        schema = {"row": pl.Int64, "column": pl.String, "new": pl.String}
        chosen = pl.DataFrame(changes, schema, orient="row").with_columns(why=pl.lit("drawn"))
        monkeypatch.setattr(job, "choose_changes", lambda *_: Choice(chosen, 0, 0, 0))
        return bc.fix(table)

    monkeypatch.setattr(job, "scanned", scanned)
    return fix


def in_pandas(columns, types, kept):
    own = {n: pd.Series(v, dtype="object").astype(types[n]) for n, v in columns.items()}
    frame = pd.DataFrame(own).set_axis(pd.Index([7, 7, 5, 4, 3, 2, 1, 0], name="id"))
    frame.attrs["source"] = "till"
    return frame.iloc[kept]


def in_polars(columns, types, kept):
    def column(name, dtype):
        if isinstance(dtype, pl.Extension):
            return pl.Series(name, columns[name], pl.String).ext.to(dtype)
        return pl.Series(name, columns[name]).cast(dtype)

    return pl.DataFrame([column(*pair) for pair in types.items()])[kept]


def in_arrow(columns, types, kept):
    schema = pa.schema([pa.field(n, t, metadata={"of": n}) for n, t in types.items()], {"by": "us"})
    table = pa.table({name: [own[row] for row in kept] for name, own in columns.items()}, schema)
    return pa.concat_tables([table[:3], table[3:]])


def assert_same(one, other):
    if isinstance(one, pd.DataFrame):
        pd.testing.assert_frame_equal(one, other, check_exact=True)
        assert one.attrs == other.attrs
    elif isinstance(one, pl.DataFrame):
        assert (one.schema, one.rows()) == (other.schema, other.rows())
    else:
        assert one.schema.equals(other.schema, check_metadata=True)
        assert one.to_pylist() == other.to_pylist()


@pytest.mark.parametrize(
    ("build", "choices"), [(in_pandas, PANDAS), (in_polars, POLARS), (in_arrow, ARROW)]
)
def test_any_changes_to_any_frame(seeds, fixed, build, choices):
    for seed in seeds:
        random, every = Random(seed), list(range(ROWS))
        types = {name: random.choice(choices[name]) for name in random.sample([*choices], 3)}
        columns = {n: [VALUES[n](random.randrange(99)) for _ in every] for n in types}
        table, before = build(columns, types, every), build(columns, types, every)
        cells = {(random.choice(every), n): VALUES[n](random.randrange(99)) for n in [*types] * 2}
        cells[random.choice(every), random.choice([*types])] = None
        gone = random.sample(every, random.choice([0, 0, 2]))
        changes = [(*cell, None if new is None else str(new)) for cell, new in cells.items()]
        mended, log = fixed(table, changes + [(row, None, None) for row in gone])
        assert_same(table, before)
        due = {(r, n) for (r, n), new in cells.items() if r not in gone and new != columns[n][r]}
        lines = pl.DataFrame(log)["row", "column", "old"].rows()
        assert {(row, name) for row, name, _ in lines if row not in gone} == due, seed
        kept = [row for row in every if row not in gone]
        undo = [(kept.index(row), name, old) for row, name, old in lines if row in kept]
        assert_same(fixed(mended, undo).table, build(columns, types, kept))
        for (row, name), new in cells.items():
            columns[name][row] = new
        assert_same(mended, build(columns, types, kept))


@pytest.mark.parametrize(
    ("names", "second"),
    [
        (["a", "a"], "a_2"),
        ([0, 1], "x1"),
        ([2025, 2026], "2026"),
        ([("a", 1), ("a", 2)], "('a', 2)"),
    ],
)
def test_pandas_keeps_names_that_are_no_text_or_are_repeated(fixed, names, second):
    table = pd.DataFrame([["x", "y"]] * ROWS, columns=pd.Index(names))
    due = table.copy()
    due.iloc[2, 1] = "z"
    assert_same(fixed(table, [(2, second, "z")]).table, due)


def test_pandas_takes_what_a_column_can_hold_and_says_what_it_cannot(fixed):
    table = pd.DataFrame(
        {
            "whole": np.arange(ROWS, dtype="int8"),
            "small": pd.array(range(ROWS), "Int8"),
            "ok": True,
            "ranked": pd.Categorical(["a"] * ROWS, ordered=True),
            "kind": pd.Categorical([1] * ROWS),
            "mixed": [1, "two"] * (ROWS // 2),
        }
    )
    unfit = [(0, "whole", None), (0, "small", "300"), (0, "ok", None), (0, "ranked", "b")]
    fit = [(1, "whole", "9"), (1, "small", "9"), (1, "kind", "2"), (2, "mixed", "3")]
    with pytest.warns(bc.BackcheckWarning, match="cannot go in it") as notices:
        mended, log = fixed(table, unfit + fit)
    assert len(notices) == len(unfit)
    assert list(log[["row", "column", "new"]].itertuples(index=False, name=None)) == fit
    due = table.assign(kind=table["kind"].cat.add_categories(2))
    for row, name, new in fit:
        due.loc[row, name] = int(new)
    assert_same(mended, due)
    assert mended["mixed"][2] == 3


def test_an_enum_takes_no_new_level_and_a_required_column_no_blank(fixed):
    table = pl.DataFrame({"kind": ["k0"] * ROWS}, {"kind": pl.Enum(LEVELS)})
    mended, log = fixed(table, [(0, "kind", "k9")])
    assert_frame_equal(mended, table)
    table = pa.table({"n": range(ROWS)}, pa.schema([pa.field("n", pa.int8(), nullable=False)]))
    assert (len(log), fixed(table, [(0, "n", None)]).table) == (0, table)


def test_an_arrow_reader_and_a_dask_frame_keep_theirs_too(fixed):
    columns = {name: [VALUES[name](row) for row in range(ROWS)] for name in ("count", "kind")}
    due, every = columns | {"count": [50, *columns["count"][1:]]}, list(range(ROWS))
    for build, choices, lazily in [
        (in_arrow, ARROW, pa.Table.to_reader),
        (in_pandas, PANDAS, lambda frame: dd.from_pandas(frame, 3, sort=False)),
    ]:
        types = {name: choices[name][0] for name in columns}
        mended = fixed(lazily(build(columns, types, every)), [(0, "count", "50")]).table
        if build is in_pandas:
            mended.attrs["source"] = "till"  # which Dask does not carry
        assert_same(mended, build(due, types, every))
