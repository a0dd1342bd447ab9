"""A fingerprint follows from what a row holds, and is the same in every release."""

from hashlib import blake2b

import pandas as pd
import polars as pl

import backcheck as bc
from backcheck.table import fingerprints


def test_it_is_the_digest_of_the_filled_cells_by_name():
    row = pl.DataFrame({"size": ["-2.50"], "note": ["NA"], "city": [" Z\xfcrich"], "ok": ["TRUE"]})
    text = "\x1dcity\x1e Z\xfcrich\x1f\x1dok\x1etrue\x1f\x1dsize\x1e-2.5\x1f"
    wanted = f"r{blake2b(text.encode(), digest_size=8).hexdigest()}"
    wanted += f"-{blake2b(b'city', digest_size=3).hexdigest()}"
    assert fingerprints.of_cells(row, pl.Series([0]), pl.Series(["city"])).to_list() == [wanted]


def test_rows_that_differ_have_different_ones():
    cells = [("1", "0"), ("10", None), (None, "10"), ("100", None), ("010", None), ("10 ", None)]
    rows = pl.DataFrame(cells, ["a", "b"], orient="row")
    assert fingerprints.of_rows(rows).n_unique() == len(rows)


def test_a_file_and_a_frame_of_it_give_the_same_ones(orders):
    of_file, of_frame = bc.scan(orders).cells, bc.scan(pd.read_csv(orders)).cells
    errors = of_file.filter(severity="error")["fingerprint"]
    assert len(errors) > 3
    assert set(errors) <= set(of_frame["fingerprint"])


def test_an_ignored_column_plays_no_part(orders):
    table = pl.read_csv(orders, infer_schema=False)
    stamped = table.with_columns(loaded=pl.int_range(pl.len()))
    assert (
        bc.scan(stamped, ignore=["loaded"])
        .cells["fingerprint"]
        .equals(bc.scan(table).cells["fingerprint"])
    )
