import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from polars.testing import assert_frame_equal
from scipy.stats import false_discovery_control, rankdata

import backcheck as bc
from backcheck.engines import base, local, progress
from backcheck.table.sources.source import Source
from backcheck.workflows import fit
from backcheck.workflows.scan import digest

COLUMNS = ["score", "rank", "flagged", "column", "reason", "expected", "cause"]


@pytest.fixture(scope="module")
def found(orders):
    return bc.scan(orders)


def test_a_scan_is_a_detector_fitted_on_the_table(orders, found):
    detector, rows = bc.Detector().fit(orders), found.rows
    assert rows.columns == COLUMNS
    np.testing.assert_array_equal(rows["score"], -detector.score_samples(orders))
    np.testing.assert_array_equal(rows["flagged"], detector.predict(orders) == -1)
    np.testing.assert_array_equal(rows["rank"], rankdata(-rows["score"], method="min"))
    has_reason = rows["reason"].is_not_null()
    assert has_reason.sum() == rows["flagged"].sum() + 100
    assert rows.filter(has_reason)["score"].min() >= rows.filter(~has_reason)["score"].max()
    explained = detector.explain(pl.read_csv(orders, infer_schema=False).filter(has_reason))
    assert_frame_equal(rows.filter(has_reason)[COLUMNS[3:]], explained[COLUMNS[3:]])


def test_the_examples_gross_slips_are_found(orders, found):
    table = pl.read_csv(orders, infer_schema=False).hstack(found.rows)
    slips = table.filter(
        (pl.col("quantity") == "two")
        | (pl.col("country") == "germany")
        | (pl.col("placed") < "2000")
        | (pl.col("weight_kg").cast(float) > 100)
    )
    assert slips["flagged"].to_list() == [True] * 4
    assert set(slips["column"]) == {"quantity", "country", "placed", "weight_kg"}
    assert found.findings["count"].sum() == len(found.cells) >= table["flagged"].sum()


@pytest.mark.parametrize("method", ["auto", "encoding-ensemble"])
def test_batches_of_seven_give_the_same_output(write_orders, tmp_path, monkeypatch, method):
    write_orders(tmp_path / "in.csv", rows=150)
    whole = bc.scan(tmp_path / "in.csv", top=20, method=method, out=tmp_path / "whole.csv")
    monkeypatch.setattr(base, "BATCH_ROWS", 7)
    monkeypatch.setattr(local, "KEPT_BYTES", 0)
    batched = bc.scan(tmp_path / "in.csv", top=20, method=method, out=tmp_path / "batched.csv")
    assert (tmp_path / "batched.csv").read_bytes() == (tmp_path / "whole.csv").read_bytes()
    assert_frame_equal(batched.rows, whole.rows, check_exact=True)
    assert batched.to_dict() == whole.to_dict()


@pytest.mark.parametrize(("room", "reads"), [(2**28, 1), (1000, 4)])
def test_only_a_table_too_large_to_keep_is_read_again(orders, monkeypatch, room, reads):
    calls, batches = [], Source.batches
    monkeypatch.setattr(Source, "batches", lambda *given: calls.append(1) or batches(*given))
    monkeypatch.setattr(local, "KEPT_BYTES", room)
    monkeypatch.setattr(fit, "FIT_ROWS", 300)
    bc.scan(orders)
    assert len(calls) == reads + 1  # and a look at its first rows, to see whether it is small


def test_the_sample_spans_the_table_and_every_level_is_counted(monkeypatch):
    monkeypatch.setattr(fit, "FIT_ROWS", 500)
    size = np.random.default_rng(0).normal(size=10_000) + np.repeat([0, 100], 5000)
    colour = ["red", "blue"] * 4990 + [f"shade {number}" for number in range(20)]
    found = bc.scan(pl.DataFrame({"size": size, "colour": colour}), contamination=0.01)
    assert len(found.detector.scores_) == 500
    assert found.columns.filter(column="colour")["distinct"].item() == 22
    assert "new" not in found.findings["kind"]
    assert found.rows["flagged"].sum() == 100
    probes = [{"size": size, "colour": "red"} for size in (0.0, 100.0, 1000.0)]
    assert found.detector.predict(probes).tolist() == [1, 1, -1]


def test_results_come_back_in_the_callers_library(orders, found):
    frame = pd.read_csv(orders, dtype=str).set_axis([7, 3] * 600)
    from_pandas = bc.scan(frame)
    assert from_pandas.rows.index.equals(frame.index)
    np.testing.assert_array_equal(from_pandas.rows["score"], found.rows["score"])
    assert isinstance(from_pandas.findings, pd.DataFrame)
    assert isinstance(bc.scan(pa.table({"a": np.arange(50.0) % 7})).rows, pa.Table)
    assert isinstance(bc.scan(np.arange(100.0).reshape(50, 2) % 7).rows, pl.DataFrame)


def test_a_folder_is_one_table(orders, found, tmp_path):
    table = pl.read_csv(orders, infer_schema=False)
    for number, part in zip([2, 10, 11], table.iter_slices(400), strict=True):
        part.write_csv(tmp_path / f"day-{number}.csv")
    for place in (tmp_path, tmp_path / "day-*.csv"):
        together = bc.scan(place)
        assert_frame_equal(together.rows, found.rows)
    first = together.to_dict()["findings"][0]
    lines = (tmp_path / first["file"]).read_text().splitlines()
    assert lines[first["line"] - 1].startswith(first["id"])


def test_cuts_by_hand(orders):
    assert bc.scan(orders, contamination=0.05).rows["flagged"].sum() == 60
    found = bc.scan(orders, top=7)
    assert found.rows.filter("flagged")["rank"].sort().to_list() == [1, 2, 3, 4, 5, 6, 7]
    assert (found.detector.predict(orders) == -1).sum() == 7


def test_a_tie_at_the_cut_is_a_notice():
    with pytest.warns(bc.BackcheckWarning, match="20 rows tie") as caught:
        found = bc.scan(pl.DataFrame({"a": [1.0] * 980 + [50.0] * 20}), top=10)
    assert found.notices == [str(warning.message) for warning in caught]
    assert not found.rows["flagged"].any()


def test_notices_from_reading_and_fitting_are_raised_and_kept(orders, tmp_path):
    lines = orders.read_text().splitlines()
    (tmp_path / "few.csv").write_text("\n".join([*lines[:60], "A9,2026-02-02 10:00"]))
    with pytest.warns(bc.BackcheckWarning) as caught:
        found = bc.scan(orders, reference=tmp_path / "few.csv")
    assert found.notices == [str(warning.message) for warning in caught]
    assert "line 61: the file ends in the middle" in found.notices[0]
    assert "Too few reference rows" in found.notices[-1]


def test_a_reference_gives_p_values(orders, clean_orders):
    rows = bc.scan(orders, reference=clean_orders, unfamiliar_rate=0.05).rows
    expected = bc.Detector(novelty=True).fit(clean_orders).p_values(orders)
    np.testing.assert_array_equal(rows["p_value"], expected)
    np.testing.assert_array_equal(rows["flagged"], expected <= 0.05)


def test_fdr_selects_as_benjamini_and_hochberg_do():
    random = np.random.default_rng(0)
    batch = random.normal(size=(400, 2)) + 9 * (np.arange(400) < 40)[:, None]
    rows = bc.scan(batch, reference=random.normal(size=(2000, 2)), fdr=0.1).rows
    np.testing.assert_array_equal(rows["flagged"], false_discovery_control(rows["p_value"]) <= 0.1)
    assert rows["flagged"][:40].all()


def test_accepted_findings_are_counted_and_left_out(orders, found, tmp_path):
    cause, count = found.findings.select("cause", "count").row(0)
    listing = f"\ufeff# checked in May\r\n\r\n  {cause} \r\nno such cause\r\n"
    (tmp_path / "accepted.txt").write_bytes(listing.encode())
    later = bc.scan(orders, accepted=tmp_path / "accepted.txt")
    assert later.accepted.rows() == [(cause, count), ("no such cause", 0)]
    assert_frame_equal(later.findings, found.findings[1:])
    assert later.rows["flagged"].sum() == found.rows["flagged"].sum() - count
    assert "nothing new" in repr(bc.scan(orders, accepted=found.findings["cause"]))


def test_a_finding_is_counted_whole_though_few_of_its_rows_are_kept(monkeypatch):
    monkeypatch.setattr(digest, "OPENED_ROWS", 5)
    monkeypatch.setattr(digest, "ODDEST_ROWS", 5)
    monkeypatch.setattr(base, "BATCH_ROWS", 100)
    trusted = pl.DataFrame({"colour": ["red", "blue"] * 500})
    found = bc.scan(pl.DataFrame({"colour": ["red", "green", "green"] * 100}), reference=trusted)
    assert found.findings["count"].to_list() == [200]
    assert sum(row["flagged"] for row in found.to_dict()["oddest"]) == 5


def test_an_earlier_runs_columns_are_kept_and_not_judged(orders, found, tmp_path):
    bc.scan(orders, top=3, out=tmp_path / "first.csv")
    with pytest.warns(bc.BackcheckWarning):
        again = bc.scan(tmp_path / "first.csv", out=tmp_path / "second.csv")
    first, second = (
        pl.read_csv(tmp_path / f"{n}.csv", infer_schema=False) for n in ["first", "second"]
    )
    assert_frame_equal(again.rows, found.rows)
    assert second[:, : first.width].rows() == first.rows()
    assert second.columns[-14:] == [f"{p}bc_{name}" for p in ("input_", "") for name in COLUMNS]


def test_progress_counts_every_row_of_every_pass(orders, monkeypatch):
    class Watcher(dict):
        def begin(self, stage, rows):
            self[stage], self.stage = 0, stage

        def advance(self, rows, done):
            self[self.stage] += rows

    monkeypatch.setattr(fit, "FIT_ROWS", 300)
    with progress.watched_by(watcher := Watcher(Started=0)):
        bc.scan(orders)
    assert {watcher[stage] for stage in ["Reading", "Counting", "Scoring", "Explaining"]} == {1200}


def test_a_table_that_grows_during_the_scan_is_refused(tmp_path, monkeypatch):
    path = tmp_path / "log.csv"
    path.write_text("a\n" + "11\n22\n" * 20)
    monkeypatch.setattr(local, "KEPT_BYTES", 0)
    monkeypatch.setattr(progress, "advance", lambda *_: path.write_text("a\n" + "1\n2\n" * 30))
    with pytest.raises(bc.InputError, match="changed"):
        bc.scan(path, out=tmp_path / "rows.csv")
    assert list(tmp_path.iterdir()) == [path]


def test_a_result_can_be_shown_and_pickled(found, tmp_path):
    found.to_html(tmp_path / "page.html")
    identifier = found.to_dict()["findings"][0]["id"]
    assert identifier in (tmp_path / "page.html").read_text(encoding="utf-8")
    assert identifier in found._repr_html_()
    assert_frame_equal(pickle.loads(pickle.dumps(found)).rows, found.rows)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"top": 3, "contamination": 0.1}, "only one"),
        ({"top": -1}, "top must"),
        ({"top": 2.5}, "top must"),
        ({"contamination": 5}, "contamination must"),
        ({"fdr": 0.1}, "needs a reference"),
        ({"unfamiliar_rate": 0.1}, "needs a reference"),
        ({"reference": "a.csv", "contamination": 0.1}, "with a reference"),
        ({"reference": "a.csv", "fdr": 5}, "fdr must"),
        ({"reference": "a.csv", "method": "encoding-ensemble"}, "no promise"),
        ({"method": "forest"}, "method must"),
        ({"seed": -1}, "seed must"),
        ({"id": "order"}, "no column 'order'"),
        ({"accepted": "absent.txt"}, "does not exist"),
    ],
)
def test_bad_options(orders, options, message):
    with pytest.raises(bc.InputError, match=message):
        bc.scan(orders, **options)
