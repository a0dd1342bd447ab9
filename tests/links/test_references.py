"""References are found where there are some, and not where small numbers overlap by chance."""

import random
import sqlite3
from pathlib import Path

import pandas as pd
import polars as pl
import pytest

import backcheck as bc
from backcheck.links import tally

OF_SHOP = {
    ("orders", "customer_id", "customers", "id"),
    ("order_lines", "order_id", "orders", "order_id"),
    ("order_lines", "sku", "products", "sku"),
}


def references(tables):
    return set(bc.check(tables).references["table", "column", "target", "target_column"].rows())


def errors(tables):
    return bc.check(tables).cells.filter(severity="error")["table", "row", "column", "kind"].rows()


def frames(**tables):
    return {name: pl.DataFrame(columns) for name, columns in tables.items()}


def drawn(values, count=80, seed=0):
    return random.Random(seed).choices(list(values), k=count)


def test_a_sound_shop_has_its_references_and_no_error(shop):
    checked = bc.check(shop)
    assert set(checked.references["table", "column", "target", "target_column"].rows()) == OF_SHOP
    assert checked.passed
    why = checked.references.filter(column="sku")["why"].item()
    assert why == "it has that name, and all its 8 values are there"


@pytest.mark.parametrize(
    ("table", "key", "column"),
    [
        ("Countries", "id", "country_id"),
        ("dim_status", "StatusKey", "OrderStatusKey"),
        ("people", "id", "personid"),
        ("teams", "id", "team_id_home"),
        ("categories", "ID", "id_category"),
        ("customer", "c_custkey", "o_custkey"),
        ("superhero", "id", "hero_id"),
        ("sales_regions", "id", "region_id"),
        ("quizzes", "id", "quiz_id"),
        ("users", "id", "author_id"),
        ("employees", "id", "approved_by"),
        ("stock", "sku", "sku"),
        ("clients_export_final", "id", "client_id"),
    ],
)
def test_names_point_to_a_counter(table, key, column):
    listed = {key: range(1, 13), "weight": drawn(range(100, 900), 12)}
    tables = frames(
        **{table: listed, "rooms": {"id": range(1, 13)}, "sales": {column: drawn(range(1, 9))}}
    )
    assert references(tables) == {("sales", column, table, key)}


@pytest.mark.parametrize("column", ["quantity", "rating", "num_products", "products", "slot_id"])
def test_small_numbers_that_fit_a_key_are_no_reference(column):
    assert not references(frames(products={"id": range(1, 41)}, sales={column: drawn(range(1, 9))}))


def test_codes_need_no_name_but_answers_are_no_codes():
    codes = ["JFK", "LGA", "EWR", "BOS", "SFO", "ORD"]
    tables = frames(
        airports={"faa": codes},
        answers={"text": ["y", "n"]},
        flights={"dest": drawn(codes[:4]), "late": drawn("yn")},
    )
    assert references(tables) == {("flights", "dest", "airports", "faa")}


def test_two_tables_about_the_same_things_are_peers():
    names = [f"{a}{b}land" for a in "BCDFG" for b in "aeiou"]
    tables = frames(
        area={"country": names[:-1], "km": drawn(range(1000, 9000), 24)},
        output={"country": names[1:], "gdp": drawn(range(1000, 9000), 24)},
    )
    assert errors(tables) == []


def test_a_hierarchy_refers_to_itself_and_0_marks_its_top():
    parents = [0, *(max(at // 3, 1) for at in range(2, 31))]
    assert errors(frames(staff={"id": range(1, 31), "manager_id": parents})) == []
    parents[9] = 77
    assert errors(frames(staff={"id": range(1, 31), "manager_id": parents})) == [
        ("staff", 9, "manager_id", "orphan")
    ]


@pytest.mark.parametrize("kept", [20_000, 10])
@pytest.mark.parametrize("seed", range(3))
def test_the_orphans_are_those_that_sqlite_finds(shop, seed, kept, monkeypatch):
    monkeypatch.setattr(tally, "_KEPT_VALUES", kept)
    monkeypatch.setattr(tally, "_SHORT", kept)
    chance = random.Random(seed)
    for row in chance.sample(shop["orders"], 3):
        row["customer_id"] = chance.choice([None, 41, 400])
    shop["customers"].pop(chance.randrange(40))
    database = sqlite3.connect(":memory:")
    database.execute("create table customers (id primary key)")
    database.execute("create table orders (customer_id references customers)")
    database.executemany("insert into customers values (:id)", shop["customers"])
    database.executemany("insert into orders values (:customer_id)", shop["orders"])
    theirs = [row - 1 for _, row, *_ in database.execute("pragma foreign_key_check")]
    assert bc.check(shop).cells.filter(kind="orphan", severity="error")["row"].to_list() == theirs
    assert theirs


def test_a_key_is_the_same_as_a_number_as_text_and_as_a_float(shop):
    orders = pl.DataFrame(shop["orders"])
    for column in (
        pl.col("customer_id").cast(pl.Float64),
        pl.col("customer_id").cast(pl.String) + ".0",
    ):
        checked = bc.check(shop | {"orders": orders.with_columns(column)})
        assert checked.references.filter(column="customer_id")["rows", "orphans"].rows() == [
            (120, 0)
        ]


def test_a_list_that_lacks_many_values_makes_them_odd(shop):
    shop["customers"] = [row | {"id": f"C{row['id']:03}"} for row in shop["customers"][:28]]
    shop["orders"] = [row | {"customer_id": f"C{row['customer_id']:03}"} for row in shop["orders"]]
    assert set(bc.check(shop).cells.filter(kind="orphan")["severity"]) == {"odd"}


def test_an_orphan_in_another_case_gets_a_suggestion(shop):
    meant, shop["order_lines"][5]["sku"] = (sku := shop["order_lines"][5]["sku"]), sku.lower()
    cells = bc.check(shop).cells
    assert cells.select("row", "severity", pl.coalesce("fix", "suggestion")).rows() == [
        (5, "error", meant)
    ]


def test_a_reference_of_two_columns():
    held = [(year, team) for year in range(2001, 2011) for team in ("ANT", "BEE", "COD", "DOE")]
    held.remove((2003, "DOE"))
    played = [*drawn(held, 200), (2003, "DOE")]
    tables = {
        "seasons": pl.DataFrame(held, ["year", "team"], orient="row"),
        "games": pl.DataFrame(played, ["year", "team"], orient="row").with_row_index("game"),
    }
    assert references(tables) == {("games", "year, team", "seasons", "year, team")}
    assert errors(tables) == [("games", 200, "year", "orphan")]


def test_a_key_may_be_shared_out_over_files_of_one_header(shop):
    customers = shop.pop("customers")
    shop |= {"customers_north": customers[:22], "customers_south": customers[22:]}
    shop["orders"][3]["customer_id"] = 77
    assert ("orders", "customer_id", "customers_north, customers_south", "id") in references(shop)
    assert errors(shop) == [("orders", 3, "customer_id", "orphan")]


def test_a_name_that_disagrees_with_its_lookup_table(shop):
    meant, shop["orders"][30]["company"] = (
        shop["orders"][30]["company"],
        shop["orders"][29]["company"],
    )
    (cell,) = bc.check(shop).cells.filter(severity="error").to_dicts()
    assert (cell["row"], cell["kind"], cell["suggestion"], cell["fix"]) == (
        30,
        "lookup",
        meant,
        None,
    )
    assert f"row {shop['orders'][30]['customer_id']} of customers has {meant}" in cell["reason"]
    assert "119 of 120 rows agree" in cell["reason"]


def test_an_address_on_the_day_may_differ_from_today_s(shop):
    cities = {row["id"]: row["city"] for row in shop["customers"]}
    shop["orders"] = [row | {"ship_city": cities[row["customer_id"]]} for row in shop["orders"]]
    shop["orders"][8]["ship_city"] = next(
        c for c in cities.values() if c != shop["orders"][8]["ship_city"]
    )
    assert bc.check(shop).cells.filter(kind="lookup")["row", "severity"].rows() == [(8, "odd")]


@pytest.mark.parametrize("parts", [1, 2])
def test_a_total_that_disagrees_with_its_lines(shop, parts):
    meant, shop["orders"][56]["total"] = shop["orders"][56]["total"], "77.01"
    lines = shop.pop("order_lines")
    shop |= {f"lines_{at}": lines[at::parts] for at in range(parts)}
    (cell,) = bc.check(shop).cells.filter(severity="error").to_dicts()
    assert (cell["table"], cell["row"], cell["kind"]) == ("orders", 56, "lines_total")
    assert float(cell["expected"]) == float(meant)
    assert "quantity * price adds up to" in cell["reason"]


def test_a_count_that_disagrees_with_its_lines(shop):
    for row in shop["orders"]:
        row["size"] = sum(line["order_id"] == row["order_id"] for line in shop["order_lines"])
    shop["orders"][7]["size"] = shop["orders"][7]["size"] % 4 + 1
    assert errors(shop) == [("orders", 7, "size", "lines_total")]


def test_lines_that_were_each_rounded_still_add_up(shop):
    for row in shop["order_lines"]:
        row["price"] = round(float(row["price"]) / 3, 4)
    for row in shop["orders"]:
        own = (line for line in shop["order_lines"] if line["order_id"] == row["order_id"])
        row["total"] = round(sum(round(line["quantity"] * line["price"], 2) for line in own), 2)
    shop["orders"][7]["total"] += 0.25
    assert errors(shop) == [("orders", 7, "total", "lines_total")]


def test_a_short_list_s_key_may_not_repeat(shop):
    shop["products"].append(shop["products"][2] | {"name": "ladle"})
    assert errors(shop) == [("products", 8, "sku", "repeated_key")]


def test_a_row_pasted_twice_is_one_error(shop):
    shop["customers"].insert(20, shop["customers"][19])
    assert errors(shop) == [("customers", 20, None, "repeated_row")]


def test_a_reference_that_seldom_repeats_is_no_key():
    tables = frames(
        species={"id": range(1, 301)},
        eggs={
            "species_id": sorted([*range(1, 301), *range(1, 301, 40)]),
            "group": drawn("abcdefgh", 308),
        },
    )
    assert not bc.check(tables).cells.filter(kind="repeated_key").height


def test_files_of_one_header_vouch_for_a_value():
    def file(*others):
        return {
            "kind": ["grinder"] * 200 + ["kettle"] * 150 + list(others),
            "n": range(350 + len(others)),
        }

    assert errors(frames(march=file("grindre"))) == [("march", 350, "kind", "misspelt")]
    assert errors(frames(march=file("grindre"), april=file("grindre"))) != []
    assert errors(frames(march=file("grindre"), april=file(*["grindre"] * 150))) == []


def test_files_of_one_header_show_a_slip_that_a_small_one_cannot():
    long = {"kind": drawn(["grinder", "kettle", "teapot"], 400), "n": range(400)}
    short = {"kind": ["kettle", "grindre", "teapot"], "n": range(3)}
    assert errors(frames(april=short)) == []
    assert errors(frames(march=long, april=short)) == [("april", 1, "kind", "misspelt")]


def test_a_cell_may_list_several_keys():
    codes = ["JFK", "LGA", "EWR", "BOS", "SFO", "ORD", "DEN", "SEA"]
    listed = [*drawn(codes), "JFK LGA", "BOS; SFO", "ORD,DEN", "JFK XXQ"]
    assert errors(frames(airports={"id": codes}, tours={"airport_id": listed})) == [
        ("tours", 83, "airport_id", "orphan")
    ]


def test_a_name_is_held_to_the_key_that_it_goes_with(shop):
    for at, row in enumerate(shop["orders"]):
        row["billed_customer_id"] = row["customer_id"] if at % 60 else row["customer_id"] % 40 + 1
    assert bc.check(shop).cells.is_empty()


def test_zeros_prove_no_total(shop):
    for line in shop["order_lines"]:
        line["refund"] = line["order_id"] % 7 * (line["order_id"] % 10 == 0)
    for at, row in enumerate(shop["orders"]):
        own = sum(
            line["refund"] for line in shop["order_lines"] if line["order_id"] == row["order_id"]
        )
        row["points"] = own + (at % 20 == 9)
    assert not bc.check(shop).cells.filter(kind="lines_total").height


def test_a_word_is_not_taken_for_the_start_of_another():
    tables = frames(partners={"id": range(1, 13)}, sales={"part_id": drawn(range(1, 9))})
    assert references(tables) == set()


def test_a_named_index_of_pandas_is_a_key(shop_maker):
    tables = {name: pd.DataFrame(rows) for name, rows in shop_maker.shop().items()}
    tables["customers"] = tables["customers"].set_index("id")
    assert "orphan" in set(bc.check(tables).cells["kind"])
    with pytest.raises(bc.InputError, match="in a dict"):
        bc.check(list(tables.values()))


def test_a_row_whose_cells_are_out_of_place_disagrees_with_no_lookup(shop, save):
    save(shop)
    path = Path("data/customers.csv")
    path.write_text(path.read_text().replace("Meadow Books", "Meadow, Books"))
    assert bc.check().cells.filter(severity="error")["table"].unique().to_list() == [str(path)]
