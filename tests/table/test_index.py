import json

import numpy as np
import pandas as pd
import pytest

import backcheck as bc

ROWS = np.arange(200)
INDEXES = {
    "filtered": (pd.Index(ROWS**2), "49"),
    "repeated": (pd.Index(ROWS % 100), "7"),
    "named": (pd.Index(ROWS**2, name="seen"), "49"),
    "days": (pd.date_range("2026-01-01", periods=200), "2026-01-08 00:00:00"),
    "levels": (pd.MultiIndex.from_product([["a", "b"], range(100)], names=[None, None]), "a, 7"),
}


@pytest.fixture(scope="module")
def frame():
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"n": random.normal(50, 5, 200), "k": random.choice(["u", "v"], 200)})
    frame.loc[7, "n"] = 5000
    return frame


@pytest.mark.parametrize("saved", [False, True])
@pytest.mark.parametrize("kind", INDEXES)
def test_an_index_is_shown_and_not_judged(kind, saved, frame, tmp_path):
    index, label = INDEXES[kind]
    table = frame.set_axis(index)
    if saved:
        table.to_parquet(table := tmp_path / "table.parquet")
    found = bc.scan(table, report=tmp_path / "page.html")
    assert np.array_equal(found.rows["score"], bc.scan(frame).rows["score"])
    assert found.to_dict()["findings"][0]["index"] == label
    assert f"row 8, index {label}" in (tmp_path / "page.html").read_text()


def test_named_levels_are_shown_from_a_frame_and_from_its_file(frame, run):
    table = frame.assign(shop=["x", "y"] * 100, till=ROWS // 2).set_index(["shop", "till"])
    assert bc.scan(table).to_dict()["cells"][0]["index"] == "y, 3"
    table.to_parquet("table.parquet")
    assert "row 8, index y, 3" in run("scan", "table.parquet").stdout
    assert json.loads(run("scan", "table.parquet", "--json").stdout)["cells"][0]["index"] == "y, 3"


def test_an_index_that_counts_the_rows_is_not_shown(frame):
    assert "index" not in bc.scan(frame).to_dict()["findings"][0]
