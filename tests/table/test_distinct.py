import re

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from backcheck.engines.packing import Packed
from backcheck.table import distinct, strings
from backcheck.table.distinct import Distinct, Factored, distinct_numbers, firsts_and_codes
from backcheck.table.parse.values import is_gap, without_gaps
from backcheck.table.sources.source import open_table
from backcheck.table.strings import Strings


def by_dict(values):
    seen = {}
    codes = [seen.setdefault(one, len(seen)) for one in values]
    return list(seen), codes


@pytest.mark.parametrize(("rows", "top"), [(0, 9), (1, 9), (500, 2**64), (500, 40), (500, 2**57)])
def test_hashes_are_numbered_as_a_dict_does_even_where_they_share_a_slot(rows, top):
    random = np.random.default_rng(0)
    hashes = random.choice(random.integers(top, size=200, dtype=np.uint64), rows)
    firsts, codes = firsts_and_codes(hashes)
    assert (hashes[firsts].tolist(), codes.tolist()) == by_dict(hashes.tolist())


def test_numbers_come_back_from_their_codes():
    values = np.random.default_rng(0).choice([0.0, 1.5, -1.5, np.inf, np.nan, 2.0**60], 300)
    found, codes = distinct_numbers(values)
    assert len(found) == 6
    np.testing.assert_array_equal(found[codes], values)


@pytest.mark.parametrize("cells", [["b", None, "", "b", None], ["", "a"], [None, "a", None]])
@pytest.mark.parametrize("is_factored", [False, True])
def test_a_null_and_an_empty_cell_are_one_text(cells, is_factored):
    found = Distinct.of((Factored.of if is_factored else Factored)(pl.Series(cells)))
    assert (found.texts, found.codes.tolist()) == by_dict(one or "" for one in cells)


def test_a_packed_batch_is_smaller_and_comes_back_whole():
    rows = np.arange(distinct.MANY_ROWS)
    kinds = pl.Series(["a text that does not fit in its view", None, ""])[rows % 3]
    frame = pl.DataFrame({"^kind$": kinds, "wide": rows % 257, "id": rows, "number": rows})
    frame = frame.cast({"wide": pl.String, "id": pl.String})
    packed = Packed.of(next(open_table(frame).batches(len(frame))))
    sizes = [(len(own.cells), getattr(own.codes, "dtype", None)) for own in packed.columns.values()]
    assert sizes == [(3, "uint8"), (257, "uint16"), (len(rows), None), (len(rows), None)]
    assert packed.unpacked().columns.take(rows[::-7]).rows() == frame[rows[::-7]].rows()
    assert packed.unpacked().columns.only(["wide"]).rows() == frame.select("wide").rows()
    assert_frame_equal(packed.unpacked().written, frame)


def test_polars_strips_and_searches_as_python_does(monkeypatch):
    spaces = [one for one in map(chr, range(0x10000)) if one.isspace()]
    texts = [f"{one}a{one}" for one in [*spaces, "\u200b", "\ufeff"]]
    texts += [" N/A", "NONE ", "\u2013", "nils", "mi\u017f\u017fing", "", "\\N", "(Blank)", "x"]
    assert without_gaps(pl.Series(texts)).to_list() == [
        "" if is_gap(text) else text.strip() for text in texts
    ]
    pattern = re.compile("^n|S")
    few = Strings(texts).matching(pattern), Strings(texts).holding("a\t")
    monkeypatch.setattr(strings, "_MANY", 1)
    many = Strings(pl.Series(texts))
    assert (many.matching(pattern), many.holding("a\t")) == few != ([], [])
