"""A verdict changes what it names. What it teaches about other cells is only offered."""

import pickle
from pathlib import Path

import dask.dataframe as dd
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import backcheck as bc
from backcheck.engines import base
from backcheck.verdicts.file import COLUMNS, read_verdicts
from backcheck.verdicts.rewrites import rewrite_of


def on_cell(table, row, column, verdict="wrong", value=None):
    return {
        "row": row,
        "column": column,
        "was": table[row, column],
        "verdict": verdict,
        "value": value,
    }


def lines(*verdicts):
    return pl.from_dicts(verdicts, COLUMNS, infer_schema_length=None)


def on_suspect(cell, verdict="wrong", value=None):
    """As the page writes it."""
    named = {name: cell[name] for name in ("row", "column", "fingerprint")}
    return named | {"was": cell["value"], "verdict": verdict, "value": value}


def confirmed(found, said):
    """With one more verdict for each finding that the others taught."""
    causes = found.cells.filter(kind="verdict").drop_nulls("suggestion")["cause"].unique()
    return lines(*said, *({"cause": cause, "verdict": "wrong"} for cause in causes))


def changes(table, *verdicts, **options):
    return bc.fix(table, verdicts=lines(*verdicts), **options).log["row", "old", "new"].rows()


@pytest.fixture(scope="module")
def table(orders):
    return pl.read_csv(orders, infer_schema=False)


@pytest.fixture(scope="module")
def found(table):
    return bc.scan(table)


@pytest.fixture(scope="module")
def outvoted(write_orders, tmp_path_factory):
    """A table and its scan, long enough for three wrong currencies to be errors."""
    write_orders(path := tmp_path_factory.mktemp("long") / "orders.csv", rows=5000)
    table = pl.read_csv(path, infer_schema=False)
    return table, bc.scan(table)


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


def test_a_fine_cell_is_cleared_and_its_like_are_still_listed_as_odd(outvoted):
    table, found = outvoted
    one = first(found, kind="outvoted")
    told = bc.scan(table, verdicts=lines(on_cell(table, one["row"], "currency", "fine")))
    is_like = pl.col("kind") == "outvoted"
    assert_frame_equal(told.cells.filter(~is_like), found.cells.filter(~is_like))
    others = found.cells.filter(is_like)["row"][1:]
    assert told.cells.filter(is_like)["row", "severity"].rows() == [(row, "odd") for row in others]
    assert told.accepted["count"].to_list() == [1]


@pytest.fixture(scope="module")
def loans():
    statuses = ["approved", "approved", "not approved", "approved", "not approved", "approved"]
    return pl.DataFrame({"branch": ["north", "south", "east"] * 200, "status": statuses * 100})


@pytest.mark.parametrize("suggested", [False, True])
def test_one_verdict_changes_one_cell_and_offers_the_rest(loans, suggested):
    said = on_cell(loans, 2, "status", value="approved")
    assert changes(loans, said, suggested=suggested) == [(2, "not approved", "approved")]
    found = bc.scan(loans, verdicts=lines(said))
    offered = found.cells.filter(suggestion="approved")
    assert offered.group_by("severity", "fix").len().rows() == [("odd", None, 199)]
    assert len(bc.fix(loans, verdicts=confirmed(found, [said])).log) == 200


def test_the_terminal_counts_the_cells_that_are_offered(run, loans):
    loans.write_csv("loans.csv")
    lines(on_cell(loans, 2, "status", value="approved")).write_csv("verdicts.csv")
    printed = run("scan", "loans.csv", "--verdicts", "verdicts.csv").stdout
    assert "199 more cells like this" in printed


def test_an_offer_that_is_turned_down_is_not_made_again(loans):
    said = on_cell(loans, 2, "status", value="approved")
    offer = first(bc.scan(loans, verdicts=lines(said)), suggestion="approved")
    found = bc.scan(loans, verdicts=lines(said, {"cause": offer["cause"], "verdict": "fine"}))
    assert found.cells["row"].to_list() == [2]
    assert not found.notices


@pytest.fixture(scope="module")
def towns():
    """A town has three postcodes. Four rows have another town than their postcode's."""
    names = ["Ashford", "Bexhill", "Cromer", "Dawlish", "Ely", "Frome", "Goole", "Hythe"]
    table = pl.DataFrame({"zip": [f"Z{at}" for at in range(24)] * 20, "town": names * 60})
    table = table.with_columns(ref=pl.format("R{}", pl.int_range(1000, 1480)))
    for row, town in {8: "Ely", 17: "Ely", 42: "Goole", 51: "Hythe"}.items():
        table[row, "town"] = town
    return table


TOWN = "town disagrees with its zip"


def test_one_value_is_not_given_to_cells_that_hold_different_texts(towns):
    with pytest.warns(bc.BackcheckWarning, match="3 different texts"):
        assert changes(towns, {"cause": TOWN, "verdict": "wrong", "value": "Rye"}) == []


def test_a_finding_is_judged_text_by_text(towns):
    said = [
        {"cause": TOWN, "was": "Ely", "verdict": "wrong"},
        {"cause": TOWN, "was": "Goole", "verdict": "fine"},
    ]
    mended = [(8, "Ely", "Ashford"), (17, "Ely", "Bexhill")]
    assert changes(towns, *said) == mended
    assert changes(towns, *said, {"cause": TOWN, "verdict": "fine"}) == mended
    last = {"cause": TOWN, "verdict": "wrong", "value": "Rye"}
    assert changes(towns, *said, last) == [*mended, (51, "Hythe", "Rye")]
    with pytest.warns(bc.BackcheckWarning, match="that cause and that text"):
        assert changes(towns, said[0] | {"was": "Frome"}) == []


def test_a_wrong_cell_whose_value_is_its_own_text_stays_as_it_is(towns):
    said = on_cell(towns, 8, "town", value="Ely")
    assert 8 not in bc.fix(towns, verdicts=lines(said), suggested=True).log["row"]
    assert first(bc.scan(towns, verdicts=lines(said)), row=8)["severity"] == "error"


MOVES = {
    "sorted": lambda table: table.sort("zip", "ref", descending=True),
    "inserted": lambda table: pl.concat([table[:1].with_columns(ref=pl.lit("R1999")), table]),
    "deleted": lambda table: table[3:],
    "other columns first": lambda table: table.reverse()["town", "ref", "zip"],
}


@pytest.mark.parametrize("move", MOVES.values(), ids=MOVES)
def test_verdicts_find_their_cells_and_rows_wherever_they_have_gone(towns, move):
    cells = bc.scan(towns).cells.rows_by_key("row", named=True, include_key=True, unique=True)
    of_row = cells[42]["fingerprint"].partition("-")[0]
    said = lines(
        on_suspect(cells[8], value="Rye"),
        {"fingerprint": cells[17]["fingerprint"], "verdict": "wrong"},
        {"row": 42, "fingerprint": of_row, "verdict": "fine"},
    )
    moved = move(towns)
    found = bc.scan(moved, verdicts=said)
    assert not found.notices
    refs = {moved[row, "ref"]: fix for row, fix in found.cells["row", "fix"].rows()}
    assert refs == {"R1008": "Rye", "R1017": "Bexhill", "R1051": None}


def test_a_verdict_whose_row_is_gone_is_reported_and_lands_on_no_other(towns):
    said = on_suspect(first(bc.scan(towns), row=8), value="Rye")
    rest = towns.filter(pl.col("ref") != "R1008")
    rest[8, "town"] = "Ely"
    with pytest.warns(bc.BackcheckWarning, match="row 1, does not apply: its row is gone"):
        assert changes(rest, said) == []


def test_a_verdict_on_an_ignored_column_is_reported(towns):
    with pytest.warns(bc.BackcheckWarning, match="'ref' is ignored"):
        assert changes(towns, on_cell(towns, 3, "ref", value="R1"), ignore=["ref"]) == []


def test_a_verdict_names_one_of_many_equal_rows_and_only_once(loans):
    cell = first(bc.scan(loans, verdicts=lines(on_cell(loans, 2, "status"))), row=2)
    said = on_suspect(cell, value="void")
    assert changes(loans, said) == [(2, "not approved", "void")]
    assert len(changes(loans.sort("status", "branch"), said)) == 1
    mended = bc.fix(loans, verdicts=lines(said)).table
    with pytest.warns(bc.BackcheckWarning, match="mended already"):
        assert changes(mended, said) == []


def test_a_repeated_row_is_dropped_by_its_fingerprint_after_a_sort(towns):
    table = pl.concat([towns, towns[100]])
    said = on_suspect(first(bc.scan(table), kind="repeated_row"))
    fixed = bc.fix(table.reverse(), verdicts=lines(said)).table
    assert_frame_equal(fixed.sort("ref"), towns)


def test_a_file_of_the_earlier_form_still_applies(outvoted, tmp_path):
    table, found = outvoted
    cell = first(found, kind="stray")
    (tmp_path / "old.csv").write_bytes(
        "\ufeffcause,row,column,was,verdict,value\r\n"
        '"currency disagrees with its country","","","","wrong",""\r\n'
        f'"","{cell["row"]}","quantity","two","wrong","\'2"\r\n'.encode()
    )
    log = bc.fix(table, verdicts=tmp_path / "old.csv").log
    assert sorted(log["new"]) == ["2", "CHF", "CHF", "CHF", "Germany"]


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
    said = [on_cell(dirty, row, "ounces", value="12")]
    fixed = bc.fix(dirty, verdicts=confirmed(bc.scan(dirty, verdicts=lines(*said)), said)).table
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
    assert set(bc.fix(dirty, verdicts=lines(*said)).log["row"]) <= set(asked)
    verdicts = confirmed(bc.scan(dirty, verdicts=lines(*said)), said)
    mended = bc.fix(dirty, verdicts=verdicts).table
    # A correction of 19.2 ounce does not say whether 12.0 ounce is 12 or 12.0.
    assert_frame_equal(*(one.cast({"ounces": pl.Float64}) for one in (mended, clean)))
    on_dask = bc.fix(dd.from_pandas(dirty.to_pandas(), npartitions=3), verdicts=verdicts)
    assert on_dask.table.to_numpy().tolist() == list(map(list, mended.rows()))
    monkeypatch.setattr(base, "BATCH_ROWS", 70)
    assert_frame_equal(bc.fix(dirty, verdicts=verdicts).table, mended)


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
        ("fingerprint,verdict\nr12,fine\n", "'r12' is not a fingerprint"),
        ("a,b\n1,2\n", "needs the columns"),
    ],
)
def test_a_bad_file_is_refused_with_its_line(refused, orders, text, said):
    Path("verdicts.csv").write_text(text)
    assert said in refused("scan", orders, "--verdicts", "verdicts.csv")


def test_a_file_with_no_verdicts_yet_changes_nothing(run, orders):
    Path("verdicts.csv").write_text("cause,row,column,was,verdict,value\n")
    assert run("scan", orders, "--verdicts", "verdicts.csv").stdout == run("scan", orders).stdout


def test_a_cell_s_own_verdict_outranks_its_cause_s(outvoted):
    table, found = outvoted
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


def test_verdicts_on_a_result_give_what_a_new_scan_gives(outvoted):
    table, found = outvoted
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
    assert verdict[2:] == ("product is misspelt", None, None, None, True, None, "")


@pytest.mark.parametrize(
    "last",
    ["currency disagrees with its country", "Source: x is misspelt", "# of legs is high", "Total"],
)
@pytest.mark.parametrize("gap", ["", "\n"])
def test_a_last_line_on_a_cause_is_no_note_under_the_table(tmp_path, last, gap):
    cells = "".join(f",{row},size,12,fine,\n" for row in range(6))
    (tmp_path / "v.csv").write_text(
        f"cause,row,column,was,verdict,value\n{cells}{gap}{last},,,,wrong,\n"
    )
    assert [one.cause for one in read_verdicts(tmp_path / "v.csv")] == [*[None] * 6, last]
