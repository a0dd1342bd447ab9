"""After a baseline only new errors fail, whatever happened around the old ones."""

import random
import sqlite3
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest

import backcheck as bc
from backcheck.workflows.check import baseline

FILE = Path("backcheck-baseline.csv")


@pytest.fixture
def old(shop_maker, save):
    """The shop with its slips and one of form, all of them recorded."""
    tables = shop_maker.shop()
    tables["customers"][20] = dict(tables["customers"][20])
    tables["customers"][3]["company"] += " "
    save(tables)
    assert bc.check(write_baseline=True).tables["known"].sum() == 5
    return tables


def new_errors(save, tables):
    save(tables)
    cells = bc.check().cells.filter(severity="error")
    return [(Path(table).stem, *rest) for table, *rest in cells["table", "row", "kind"].rows()]


def test_sorting_adding_and_removing_rows_fails_nothing(old, save):
    gone = old["orders"].pop(3)["order_id"]
    old["order_lines"] = [row for row in old["order_lines"] if row["order_id"] != gone]
    old["customers"].append(
        {"id": 41, "company": "Linden Books", "city": "Lyon", "country": "France"}
    )
    for rows in old.values():
        random.Random(0).shuffle(rows)
    assert new_errors(save, old) == []


@pytest.mark.parametrize(
    "change",
    [
        lambda row: dict(reversed(row.items())),
        lambda row: row | {"checked": "yes"},
        lambda row: {"ordered" if name == "placed" else name: cell for name, cell in row.items()},
        lambda row: {name: cell for name, cell in row.items() if name != "placed"},
        lambda row: row | {"placed": row["placed"].replace(year=2027)},
    ],
    ids=["reordered", "added", "renamed", "removed", "edited"],
)
def test_other_columns_may_change(old, save, change):
    assert new_errors(save, old | {"orders": list(map(change, old["orders"]))}) == []


def test_a_file_may_be_renamed_and_the_command_run_elsewhere(old, monkeypatch):
    Path("data/orders.csv").rename("data/shop_orders.csv")
    monkeypatch.chdir("data")
    assert bc.check(baseline=".." / FILE).passed
    assert bc.check().passed
    bc.check(write_baseline=True)
    assert not FILE.exists()


def test_an_old_cause_hides_no_new_cell_not_even_after_the_old_one_is_mended(old, save):
    old["orders"][70]["customer_id"] = 47
    assert new_errors(save, old) == [("orders", 70, "orphan")]
    old["orders"][12]["customer_id"] = None
    assert new_errors(save, old) == [("orders", 70, "orphan")]


def test_a_further_copy_of_an_old_error_is_new(old, save):
    old["customers"].append(old["customers"][19])
    assert new_errors(save, old) == [("customers", 41, "repeated_row")]


def test_a_new_row_that_takes_an_old_row_s_key_fails_wherever_it_stands(old, save):
    old["customers"].insert(0, old["customers"][30] | {"company": "Linden Books"})
    assert new_errors(save, old) == [("customers", 31, "repeated_key")]


def test_an_edit_to_another_table_fails_in_rows_that_nobody_touched(old, save):
    old["order_lines"][0]["quantity"] += 1
    assert new_errors(save, old) == [("orders", 0, "lines_total")]


@pytest.mark.parametrize("left", [3, 0])
def test_a_reference_is_held_to_however_much_of_its_target_goes(old, left):
    lines = Path("data/products.csv").read_text().splitlines()
    Path("data/products.csv").write_text("\n".join(lines[: left + 1]))
    kept = {row["sku"] for row in old["products"][:left]}
    orphans = [at for at, row in enumerate(old["order_lines"]) if row["sku"] not in kept]
    assert bc.check().cells.filter(severity="error")["row"].to_list() == orphans


@pytest.mark.parametrize("marked_rows", [100_000, 10])
def test_what_an_edit_teaches_does_not_fail_old_cells(save, marked_rows, monkeypatch):
    monkeypatch.setattr(baseline, "MARKED_ROWS", marked_rows)
    rows = [{"n": at, "item": item} for at, item in enumerate(["kettle"] * 40 + ["Grinder"] * 3)]
    save({"sales": rows})
    assert bc.check(write_baseline=True).tables["known"].sum() == 0
    rows += [{"n": at, "item": "grinder"} for at in range(43, 400)]
    save({"sales": rows})
    assert bc.check({"sales": rows}).cells.filter(severity="error")["row"].to_list() == [40, 41, 42]
    assert bc.check().passed == (marked_rows > 43)  # a long table marks only its doubted rows
    assert ("sales", 400, "variant") in new_errors(
        save, {"sales": [*rows, {"n": 400, "item": "Grinder"}]}
    )


def test_a_new_rule_judges_old_rows(old, save):
    Path("rules.toml").write_text('[rules]\ncheap = "price < 50"\n')
    Path("backcheck.toml").write_text('[table."products.csv"]\nrules = "rules.toml"\n')
    dear = [
        ("products", at, "rule")
        for at, row in enumerate(old["products"])
        if float(row["price"]) >= 50
    ]
    assert new_errors(save, old) == dear != []


def test_the_file_holds_no_cell_and_changes_by_a_line_for_a_row(old, save):
    before = FILE.read_text()
    assert not any(row["company"] in before or row["city"] in before for row in old["customers"])
    old["products"].reverse()
    old["products"].append({"sku": "K-999", "name": "ladle", "price": "9.50"})
    save(old)
    bc.check(write_baseline=True)
    assert 1 <= len(set(FILE.read_text().splitlines()) - set(before.splitlines())) <= 2


def test_writing_for_some_tables_keeps_what_is_recorded_of_the_others(old):
    Path("data/products.csv").write_bytes(b"\0" * 99)
    with pytest.warns(bc.BackcheckWarning, match="products.csv"):
        bc.check(write_baseline=True)
    bc.check("data/order_lines.csv", write_baseline=True)
    assert "data/products.csv,rows" in FILE.read_text()
    assert bc.check(["data/orders.csv", "data/customers.csv"]).passed


def test_names_stay_text_and_come_back_whole(save):
    name = "=cmd|'/c calc'!A1,\n100%"
    table = {"@" + name: [{"id": at, name: "x" * 5 + " " * (at == 9)} for at in range(99)]}
    assert not bc.check(table).passed
    bc.check(table, baseline=FILE, write_baseline=True)
    assert not any(
        f"{start}{sign}" in FILE.read_text() for start in ("\n", ",", ',"') for sign in "=@"
    )
    assert bc.check(table, baseline=FILE).passed


def test_a_damaged_baseline_is_refused_by_line_and_another_file_is_never_replaced(
    old, run, refused
):
    lines = FILE.read_text().splitlines()
    FILE.write_text("\n".join([*lines[:3], "<<<<<<< HEAD", *lines[3:]]))
    assert "line 4 is left from a merge" in refused("check")
    run("check", "--write-baseline")
    assert FILE.read_text().splitlines() == lines
    orders = Path("data/orders.csv").read_bytes()
    assert "is not a baseline" in refused(
        "check", "--baseline", "data/orders.csv", "--write-baseline"
    )
    assert Path("data/orders.csv").read_bytes() == orders
    assert "--write-baseline makes one" in refused("check", "--baseline", "absent.csv")


def test_a_baseline_of_this_format_always_opens(shop_maker, save):
    save(shop_maker.shop())
    FILE.write_bytes(Path(__file__).with_name("baseline-1.csv").read_bytes())
    assert bc.check().tables["errors", "known"].sum().rows() == [(0, 4)]


def test_a_name_that_held_is_held_to_in_however_many_rows(old, save):
    for row in old["customers"][5:9]:
        row["company"] += " and Co"
    wrong = [at for at, row in enumerate(old["orders"]) if 5 < row["customer_id"] <= 9 and at != 30]
    assert new_errors(save, old) == [("orders", at, "lookup") for at in wrong]
    assert len(wrong) > 6


def renamed(rows, old, new):
    return [{new if name == old else name: cell for name, cell in row.items()} for row in rows]


@pytest.mark.parametrize(
    ("gone", "said"),
    [
        ("products", "sku has lost its target: data/products.csv is gone"),
        ("order_lines", "total has lost its rows: data/order_lines.csv is gone"),
    ],
)
def test_a_table_that_others_rest_on_is_not_deleted_unnoticed(old, gone, said):
    assert bc.check([f"data/{name}.csv" for name in old if name != gone]).passed
    Path(f"data/{gone}.csv").unlink()
    (reason,) = bc.check().cells.filter(severity="error")["reason"]
    assert reason.startswith(said)
    bc.check(write_baseline=True)
    assert bc.check().passed


def test_nor_is_the_column_that_they_refer_to(old, save):
    products = [{"name": row["name"], "price": row["price"]} for row in old["products"]]
    assert new_errors(save, old | {"products": products}) == [("order_lines", None, "orphan")]


def test_a_reference_follows_its_renamed_table_and_columns(old, save):
    Path("data/customers.csv").unlink()
    old["buyers"] = renamed(old.pop("customers"), "id", "number")
    old["orders"] = renamed(old["orders"], "customer_id", "who")
    assert new_errors(save, old) == []
    old["orders"][70]["who"] = 48
    assert new_errors(save, old) == [("orders", 70, "orphan")]


@pytest.mark.parametrize(("column", "kind"), [("company", "lookup"), ("total", "lines_total")])
def test_a_copy_or_a_total_that_is_wrong_in_every_row_fails(old, save, column, kind):
    for row in old["orders"]:
        row[column] += "1" if kind == "lookup" else "e2"
    assert sum(one[2] == kind for one in new_errors(save, old)) > 110


def test_a_database_s_table_may_be_renamed(shop_maker, save):
    with closing(sqlite3.connect("shop.db", isolation_level=None)) as database:
        for name, rows in shop_maker.shop().items():
            pd.DataFrame(rows).astype(str).to_sql(name, database, index=False)
        assert bc.check("shop.db", write_baseline=True).tables["known"].sum() == 4
        database.execute("alter table orders rename to sales")
        assert bc.check("shop.db").passed
        database.execute("drop table products")
    assert bc.check("shop.db").cells.filter(severity="error")["table"].to_list() == ["order_lines"]


def test_a_mended_error_excuses_no_other_row_where_nothing_tells_rows_apart(save):
    rows = [{"item": "kettle", "size": "SML"[at % 3]} for at in range(300)]
    rows[0]["item"] = "Kettle"
    save({"sales": rows})
    assert bc.check(write_baseline=True).tables["known"].sum() == 1
    rows[0]["item"], rows[1]["item"] = "kettle", "Kettle"
    assert new_errors(save, {"sales": rows}) == [("sales", 1, "variant")]


def test_frames_never_replace_the_folder_s_baseline(old):
    before = FILE.read_bytes()
    with pytest.raises(bc.InputError, match="name the baseline"):
        bc.check(old, write_baseline=True)
    assert FILE.read_bytes() == before
