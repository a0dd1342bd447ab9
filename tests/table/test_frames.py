import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse

from backcheck.errors import InputError
from backcheck.table.frames import as_frame, like
from backcheck.table.schema.schema import Schema

CONVERSIONS = {
    "pandas": pl.DataFrame.to_pandas,
    "nullable": lambda frame: frame.to_pandas().convert_dtypes(),
    "arrow-backed": lambda frame: frame.to_pandas(use_pyarrow_extension_array=True),
    "objects": lambda frame: frame.to_pandas().astype(object),
    "categorical": lambda frame: frame.to_pandas().astype({"city": "category"}),
    "arrow": pl.DataFrame.to_arrow,
    "lazy": pl.DataFrame.lazy,
    "dicts": pl.DataFrame.to_dicts,
    "columns": lambda frame: frame.to_dict(as_series=False),
}


@pytest.mark.parametrize("library", CONVERSIONS)
def test_every_library_gives_the_same_cells(library, sales, assert_same):
    table = CONVERSIONS[library](sales)
    assert_same(Schema.infer(table).encode(table), Schema.infer(sales).encode(sales))


def test_awkward_pandas_columns_lose_nothing():
    table = pd.DataFrame({"a": [1, "twelve", None], "b": pd.Categorical([2, None, 3])})
    table.insert(2, "a", [2**70, 1, 2], allow_duplicates=True)
    frame = as_frame(table).cast(pl.String)
    assert frame.columns == ["a", "b", "a_2"]
    assert frame.rows() == [("1", "2", str(2**70)), ("twelve", None, "1"), (None, "3", "2")]


def test_a_result_goes_back_to_the_callers_library():
    result = pl.DataFrame({"score": [1.0, 2.0], "reason": ["odd", None]})
    back = like(result, pd.DataFrame({"a": [1, 2]}, index=[7, 7]))
    assert (back.index.tolist(), back["reason"].isna().tolist()) == ([7, 7], [False, True])
    assert isinstance(like(result, pa.table({"a": [1, 2]})), pa.Table)
    assert like(result, np.eye(2)) is result


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (sparse.csr_array(np.eye(2)), "sparse"),
        (sparse.dok_array(np.eye(2)), "sparse"),
        (np.eye(2) * 1j, "Complex"),
        (np.arange(3), "Reshape your data"),
        (pd.Series([1, 2]), "Reshape your data"),
        (None, "expected a 2D table"),
        (np.empty((0, 3)), "0 sample"),
        (np.empty((3, 0)), "0 feature"),
        ([[1, 2], [3]], "differ in length"),
        (pl.DataFrame(), "no columns"),
    ],
)
def test_what_is_no_table_is_refused(table, message):
    with pytest.raises(InputError, match=message):
        as_frame(table)


def test_pyarrow_is_not_needed(sales, tmp_path):
    sales.write_excel(tmp_path / "sales.xlsx")
    script = """if True:
        import sys; sys.modules["pyarrow"] = None
        import pandas as pd
        from backcheck.table.frames import as_frame, like
        from backcheck.table.sources.source import in_memory
        table = pd.DataFrame({"a": ["x", None], "b": pd.array([1, None])})
        print(like(as_frame(table), table).shape, in_memory(sys.argv[1]).shape)
    """
    command = [sys.executable, "-c", script, tmp_path / "sales.xlsx"]
    assert subprocess.check_output(command, text=True) == "(2, 2) (60, 8)\n"


def test_arrow_columns_of_one_name_are_numbered():
    assert as_frame(pa.table([[1], [2]], names=["a", "a"])).to_dicts() == [{"a": 1, "a_2": 2}]


def test_a_panic_as_a_table_comes_in_is_one_line():
    class Panicking:
        columns = ("a",)

        def __arrow_c_stream__(self, requested_schema=None):
            raise pl.exceptions.PanicException("not yet implemented\nstack backtrace:")

    with pytest.raises(InputError, match=r"^the table cannot be read: not yet implemented$"):
        as_frame(Panicking())
