import datetime as dt
import multiprocessing
import pickle
from decimal import Decimal

import msgspec
import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from backcheck.errors import InputError
from backcheck.table.schema.encoded import State
from backcheck.table.schema.schema import Schema

CELLS = st.one_of(
    st.none(),
    st.text(max_size=5),
    st.floats().map(str),
    st.datetimes().map(str),
    st.dates().map(lambda day: f"{day.day}/{day.month}/{day.year}"),
    st.sampled_from(["NA", "nan", "+NaN", " 1", "1,5", "köln", "TRUE", "2134", "46000", "1e999"]),
)
TYPED = [
    pl.Series([1, None, 2134]),
    pl.Series([0.1, None, np.nan, np.inf, 2134.0, 1e22], dtype=pl.Float32),
    pl.Series([True, None]),
    pl.Series([Decimal("1.50"), None]),
    pl.Series([dt.date(1900, 1, 5), None]),
    pl.Series([dt.datetime(1969, 12, 31, 23, 59, 59, 500)]).dt.replace_time_zone("Asia/Tokyo"),
    pl.Series([dt.time(9, 30)]),
    pl.Series([dt.timedelta(seconds=1.5)]),
    pl.Series([{"a": 1}, None]),
    pl.Series([b"\xff"]),
    pl.Series([None]),
]


@pytest.fixture(scope="module")
def schema(sales):
    return Schema.infer(sales)


def assert_rows_agree_with_columns(schema, column):
    frame = pl.DataFrame(dict.fromkeys(schema.names, pl.concat([column] * 17)))
    whole = schema.encode(frame)
    for row in range(len(column)):
        for one in (schema.encode(frame.row(row, named=True)), schema.encode(frame[row])):
            np.testing.assert_array_equal(one.values[0], whole.values[row])
            np.testing.assert_array_equal(one.states[0], whole.states[row])


@pytest.mark.filterwarnings("ignore::backcheck.errors.BackcheckWarning")
@settings(derandomize=True, deadline=None, database=None, max_examples=40)
@given(st.lists(CELLS, min_size=1, max_size=8))
def test_a_row_is_read_the_same_alone_as_in_a_batch(schema, cells):
    assert_rows_agree_with_columns(schema, pl.Series(cells, dtype=pl.String))


@pytest.mark.parametrize("column", TYPED, ids=lambda column: str(column.dtype))
def test_cells_of_any_type_get_a_verdict_in_any_column(schema, column):
    assert_rows_agree_with_columns(schema, column)
    assert len(Schema.infer(pl.DataFrame({"c": column}).with_columns(n=1)).columns) == 2


def test_a_long_table_is_read_as_its_parts_are(schema, sales):
    long = schema.encode(pl.concat([sales] * 200))
    np.testing.assert_array_equal(long.values, np.tile(schema.encode(sales).values, (200, 1)))


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_reads_tables_too(schema, sales, assert_same):
    cells = schema.encode(sales)
    tables = [sales, sales.rows(), sales.to_pandas().astype({"city": "category"})]
    child = multiprocessing.get_context("fork").Process(
        target=lambda: [assert_same(schema.encode(table), cells) for table in tables]
    )
    child.start()
    child.join(60)
    child.kill()
    assert child.exitcode == 0


def test_column_order_and_level_names_change_nothing(schema, sales, assert_same):
    changed = sales[:, ::-1].with_columns(pl.col("city").str.reverse())
    assert_same(Schema.infer(changed).encode(changed), schema.encode(sales))


def test_columns_are_matched_by_name(schema, sales, assert_same):
    assert_same(schema.encode(sales[:, ::-1].with_columns(extra=1)), schema.encode(sales))
    for table in (sales.drop("city"), sales.drop("city").row(0, named=True)):
        with pytest.raises(InputError, match="no column 'city'"):
            schema.encode(table)


def test_an_array_is_matched_by_position(schema, sales, assert_same):
    assert_same(schema.encode(sales.rows()), schema.encode(sales))
    array = np.random.default_rng(0).random((20, 12))
    array[0, :2] = np.nan, np.inf
    unnamed = Schema.infer(array)
    assert_same(unnamed.encode(array), unnamed.encode(pl.DataFrame(array)))
    with pytest.raises(InputError, match="X has 3 features"):
        unnamed.encode(array[:, :3])


def test_stray_text_in_the_last_row_leaves_the_column_numeric(save, read):
    found = read(save("n\n" + "".join(f"{n % 37}\n" for n in range(500)) + "twelve\n"))
    assert found.cells.states[:, 0].tolist() == [State.PLAIN] * 500 + [State.STRAY]
    assert found.cells.written(500, "n") == "twelve"
    assert found.schema.describe().row(0) == ("n", "number", "stray text such as 'twelve'", 0, 37)


def test_hour_weekday_and_moment(schema, sales):
    cells = schema.encode(sales)
    hour, weekday, moment = cells.values[:, -4:-1].T
    names = [schema.features[-3].levels[int(code)] for code in weekday]
    assert hour.tolist() == sales["when"].dt.hour().to_list()
    assert names == sales["when"].dt.strftime("%A").to_list()
    np.testing.assert_allclose(moment, sales["when"].dt.epoch("s") / 86400, rtol=1e-15)


def test_zeros_and_ones_may_come_back_as_words():
    schema = Schema.infer({"flag": [0, 1]})
    assert schema.encode({"flag": ["True", "no"]}).values[:, 0].tolist() == [1, 0]


def test_constant_and_blank_columns_stay_features():
    schema = Schema.infer({"same": ["a"] * 30, "blank": [None] * 30})
    assert schema.encode({"same": "b", "blank": "x"}).states.tolist() == [[State.STRAY, State.NEW]]


def test_numbers_at_the_limits_of_a_float_are_kept(save, read):
    found = read(save("n\n1.7e308\n-1.7e308\n5e-324\n1e999\n"))
    assert found.values["n"].tolist() == [1.7e308, -1.7e308, 5e-324, np.inf]


def test_a_schema_survives_json_and_pickle(schema, sales, assert_same):
    cells = schema.encode(sales)
    restored = msgspec.json.decode(msgspec.json.encode(schema), type=Schema)
    for copy in (restored, pickle.loads(pickle.dumps(schema))):
        assert_same(copy.encode(sales), cells)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (b'"name":"city"', b'"name":"town"'),
        (b'"name":"city"', b'"name":"zip"'),
        (b'"kind":"date"', b'"kind":"number"'),
        (b'"levels":["",', b'"levels":["x",'),
        (b'"rows":60', b'"rows":0'),
    ],
)
def test_an_inconsistent_schema_is_refused(schema, old, new):
    with pytest.raises(msgspec.ValidationError):
        msgspec.json.decode(msgspec.json.encode(schema).replace(old, new), type=Schema)
