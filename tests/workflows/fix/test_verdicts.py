"""A verdict applies to its cell or cause, and spreads to the cells that are alike."""

import pickle
from pathlib import Path

import dask.dataframe as dd
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import backcheck as bc
from backcheck.checks.teaching.rewrites import rewrite_of
from backcheck.checks.teaching.verdicts import read_verdicts
from backcheck.engines import base


def on_cell(table, row, column, verdict="wrong", value=None):
    return {
        "row": row,
        "column": column,
        "was": table[row, column],
        "verdict": verdict,
        "value": value,
    }


def lines(*verdicts):
    return pl.from_dicts(verdicts, ["cause", "row", "column", "was", "verdict", "value"])


@pytest.fixture(scope="module")
def table(orders):
    return pl.read_csv(orders, infer_schema=False)


@pytest.fixture(scope="module")
def found(table):
    return bc.scan(table)


def first(found, **wanted):
    return found.cells.filter(**wanted).row(0, named=True)


def test_a_cause_that_is_fine_is_accepted(table, found):
    cause = first(found, kind="misspelt")["cause"]
    told, accepted = (
        bc.scan(table, verdicts=lines({"cause": cause, "verdict": " Fine"})),
        bc.scan(table, accepted=[cause]),
    )
    assert_frame_equal(told.cells, accepted.cells)
    assert told.accepted.rows() == [(cause, 1)]


def test_a_cause_that_is_wrong_makes_errors_and_takes_a_value(table, found):
    odd = first(found, severity="odd")
    told = bc.scan(
        table, verdicts=lines({"cause": odd["cause"], "verdict": "wrong", "value": "13.21"})
    )
    assert told.cells.filter(cause=odd["cause"]).select("severity", "fix").unique().rows() == [
        ("error", "13.21")
    ]
    assert_frame_equal(told.rows["score", "rank"], found.rows["score", "rank"])


def test_no_measurement_is_guessed_though_it_is_wrong(table, found):
    odd = first(found, severity="odd", column="unit_price")
    for verdict in (
        on_cell(table, odd["row"], "unit_price"),
        {"cause": odd["cause"], "verdict": "wrong"},
    ):
        assert "unit_price" not in bc.fix(table, verdicts=lines(verdict)).log["column"]


def test_a_fine_cell_clears_its_like_and_no_other_error(table, found):
    one = first(found, kind="outvoted")
    told = bc.scan(table, verdicts=lines(on_cell(table, one["row"], "currency", "fine")))
    assert found.cells.filter(kind="outvoted").height == 3
    assert_frame_equal(told.cells, found.cells.filter(pl.col("kind") != "outvoted"))
    assert told.accepted["count"].to_list() == [3]


@pytest.mark.parametrize(
    ("column", "value"),
    [("quantity", "7"), ("channel", "post"), ("total", "1.25"), ("placed", "2026-01-01 09:00")],
)
def test_a_wrong_cell_that_looks_like_any_other_condemns_no_other(table, found, column, value):
    told = bc.scan(table, verdicts=lines(on_cell(table, 10, column, value=value)))
    added = told.cells.join(found.cells, ["row", "column", "severity"], "anti")
    assert added.select("row", "column", "kind", "fix").rows() == [(10, column, "verdict", value)]
    assert told.rows["flagged"][10]


def test_many_such_cells_do_not_condemn_their_column(table, found):
    rows = list(range(10, 40))
    told = bc.scan(table, verdicts=lines(*(on_cell(table, row, "quantity") for row in rows)))
    assert told.cells.filter(kind="verdict")["row"].to_list() == rows


def test_a_verdict_on_a_cell_that_has_changed_says_so_and_does_nothing(table, found):
    stale = [
        on_cell(table, 10, "channel", value="x") | {"was": "pigeon"},
        {"row": 99_999, "column": "channel", "was": "web", "verdict": "wrong"},
        {"row": 3, "column": "chanel", "was": "web", "verdict": "wrong"},
        {"cause": "nothing is amiss", "verdict": "wrong"},
    ]
    with pytest.warns(bc.BackcheckWarning):
        told = bc.scan(table, verdicts=lines(*stale))
    assert_frame_equal(told.cells, found.cells)
    for said, notice in zip(
        ["not 'pigeon'", "1,200 rows", "did you mean 'channel'", "no cell has"],
        told.notices,
        strict=True,
    ):
        assert said in notice


def test_one_correction_is_learned_as_a_rewrite(beers):
    clean, dirty = beers
    row = dirty["ounces"].index_of("12.0 oz.")
    fixed = bc.fix(dirty, verdicts=lines(on_cell(dirty, row, "ounces", value="12"))).table
    is_spelt_out = dirty["ounces"].str.ends_with("ounce")
    assert fixed["ounces"].equals(dirty["ounces"].zip_with(is_spelt_out, clean["ounces"]))


def test_a_few_rows_for_review_mend_the_whole_table_however_it_is_run(beers, monkeypatch):
    clean, dirty = beers
    said, asked = [], []
    for _ in range(2):
        asked += bc.scan(dirty, verdicts=lines(*said) if said else None).to_review(4)
        said = [
            on_cell(dirty, row, name, "fine" if dirty[row, name] == right else "wrong", right)
            for row in asked
            for name, right in clean.row(row, named=True).items()
        ]
    assert len(set(asked)) == 8
    assert_frame_equal(bc.fix(dirty, verdicts=lines(*said)).table, clean)
    on_dask = bc.fix(dd.from_pandas(dirty.to_pandas(), npartitions=3), verdicts=lines(*said))
    assert on_dask.table.to_numpy().tolist() == list(map(list, clean.rows()))
    monkeypatch.setattr(base, "BATCH_ROWS", 70)
    assert_frame_equal(bc.fix(dirty, verdicts=lines(*said)).table, clean)


def test_rows_for_review_are_as_many_as_asked_and_there_are(beers):
    found = bc.scan(beers[1].head(30))
    assert sorted(found.to_review(100)) == list(range(30))
    assert found.to_review(3) == found.to_review(5)[:3]
    assert found.to_review(0) == []
    with pytest.raises(bc.InputError, match="number of rows"):
        found.to_review(-1)


@pytest.mark.parametrize(
    ("was", "value", "others"),
    [
        (
            "12.0 oz.",
            "12",
            {"19.20 OZ": "19.2", "100.0 oz. can": "100", "355 ml": None, "12": None},
        ),
        ("0.05%", "0.05", {"0.070%": "0.070", "0.05": None}),
        ("$5", "5", {"$1.50": "1.50", "€5": None}),
        ("Bend OR", "Bend", {"San Diego CA": "San Diego", "Bend East": None}),
        ("31/01/2026", "2026-01-31", {"05/11/2025": "2025-11-05", "2026-01-31": None}),
        ("555 0100", "555-0100", {"212 3344": "212-3344"}),
        ("Chicgo", "Chicago", {"Chicgo": "Chicago", "Chico": None}),
        ("a.*$1 cost", "a.*$1 costs", {"a.*$1 cost": "a.*$1 costs", "ab$1 cost": None}),
    ],
)
def test_a_rewrite_reaches_as_far_as_it_is_safe(was, value, others):
    assert rewrite_of(was, value).applied(pl.Series(list(others))).to_list() == list(
        others.values()
    )


@pytest.mark.parametrize(
    ("was", "value"),
    [
        ("11", "10"),
        ("1200", "12"),
        ("12.5", "12"),
        ("-5", "5"),
        ("Germany", "France"),
        ("7:10 a.m.", "7:10 p.m."),
        ("03/04/2026", "04/03/2026"),
        ("2026-01-31 09:00", "2026-01-31 09:05"),
    ],
)
def test_another_value_is_no_rewrite(was, value):
    assert rewrite_of(was, value) is None


@pytest.mark.parametrize(
    ("text", "said"),
    [
        (
            "cause,row,column,was,verdict,value\n,1,channel,web,worng,\n",
            "line 2: 'worng' is not a verdict; did you mean 'wrong'",
        ),
        ("cause,row,column,was,verdict,value\n,,channel,web,fine,\n", "name a cause, or a cell"),
        ("cause,row,column,was,verdict,value\n,first,channel,web,fine,\n", "a position from 0"),
        ("a,b\n1,2\n", "needs the columns"),
    ],
)
def test_a_bad_file_is_refused_with_its_line(refused, orders, text, said):
    Path("verdicts.csv").write_text(text)
    assert said in refused("scan", orders, "--verdicts", "verdicts.csv")


def test_a_file_with_no_verdicts_yet_changes_nothing(run, orders):
    Path("verdicts.csv").write_text("cause,row,column,was,verdict,value\n")
    assert run("scan", orders, "--verdicts", "verdicts.csv").stdout == run("scan", orders).stdout


def test_a_cell_s_own_verdict_outranks_its_cause_s(table, found):
    rows, cause = found.cells.filter(kind="outvoted")["row"], first(found, kind="outvoted")["cause"]
    for of_cause, of_cell, wanted in [("fine", "wrong", rows[:1]), ("wrong", "fine", rows[1:])]:
        said = (
            {"cause": cause, "verdict": of_cause},
            on_cell(table, rows[0], "currency", of_cell, "CHF"),
        )
        log = bc.fix(table, verdicts=lines(*said)).log
        assert log.filter(column="currency")["row"].to_list() == wanted.to_list()


def test_a_wrong_row_is_an_error_and_is_not_dropped(table):
    verdicts = lines({"row": 10, "verdict": "wrong", "value": "x"})
    assert bc.scan(table, verdicts=verdicts).cells.filter(row=10)["severity"].to_list() == ["error"]
    assert len(bc.fix(table, verdicts=verdicts).table) == len(table)


def test_verdicts_on_a_result_give_what_a_new_scan_gives(table, found):
    one = first(found, kind="outvoted")
    stale = on_cell(table, 0, "product") | {"was": "soup"}
    verdicts = lines(on_cell(table, one["row"], "currency", "fine"), stale)
    with pytest.warns(bc.BackcheckWarning, match="does not apply"):
        again, fresh = found.with_verdicts(verdicts), bc.scan(table, verdicts=verdicts)
    assert_frame_equal(again.cells, fresh.cells)
    assert_frame_equal(again.rows, fresh.rows)
    assert again.to_dict() == fresh.to_dict() != found.to_dict()
    assert again.to_review(5) == fresh.to_review(5)
    assert again.with_verdicts(None).to_dict() == found.to_dict()
    with pytest.raises(bc.InputError, match="scan again"):
        pickle.loads(pickle.dumps(found)).with_verdicts(verdicts)


def test_one_fine_exception_does_not_condemn_the_rest_of_its_key(beers):
    clean, _ = beers
    exception = clean["city"].index_of("Portland")
    dirty = clean.with_columns(clean["state"].clone().scatter(exception, "ME"))
    said = [on_cell(dirty, exception, "state", "fine")]
    others = clean.with_row_index().filter(pl.col("city") != "Portland")["index"][:4].to_list()
    dirty = dirty.with_columns(dirty["state"].clone().scatter(others, list("EFGH")))
    said += [on_cell(dirty, row, "state", value=clean[row, "state"]) for row in others]
    dirty = dirty.with_columns(dirty["state"].clone().scatter(399, "WY"))  # perhaps another
    log = bc.fix(dirty, verdicts=lines(*said)).log
    assert log["row"].to_list() == others


@pytest.mark.parametrize(
    "text",
    [
        "cause,row,column,was,verdict,value\nproduct\xa0is misspelt,,,,wrong,\n",
        "cause, row, column, was, verdict, value\nproduct is misspelt, , , , wrong, \n",
        "sep=;\ncause;row;column;was;verdict;value\nproduct is misspelt;;;;wrong;\n",
        "cause,verdict\nproduct is misspelt,wrong\n",
    ],
)
def test_verdicts_as_people_save_them_are_read_alike(tmp_path, text):
    (tmp_path / "verdicts.csv").write_text(text, encoding="utf-8")
    (verdict,) = read_verdicts(tmp_path / "verdicts.csv")
    assert verdict[1:] == ("product is misspelt", None, None, "", True, None)
