"""The user's own say: settings, and checks of their own."""

from pathlib import Path

import pandas as pd
import polars as pl
import pytest

import backcheck as bc


@pytest.fixture
def settings(shop_maker, save):
    save(shop_maker.shop())
    return Path("backcheck.toml").write_text


def kinds(*given, **options):
    return sorted(bc.check(*given, **options).cells.filter(severity="error")["kind"])


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ('skip = ["lookup", "orphan"]', ["lines_total", "repeated_row"]),
        ('[table."data/orders.csv"]\nskip = "lines_total"', ["lookup", "orphan", "repeated_row"]),
        (
            '[table."*.csv"]\nskip = { company = ["lookup"], total = ["orphan"] }',
            ["lines_total", "orphan", "repeated_row"],
        ),
        ('[table."orders.csv"]\nignore = ["company", "total"]', ["orphan", "repeated_row"]),
        ('tables = ["data/c*.csv"]', ["repeated_row"]),
        ('exclude = ["customers.csv"]', ["lines_total"]),
    ],
)
def test_settings_narrow_what_is_checked(settings, text, left):
    settings(text)
    assert kinds() == left


def test_they_may_stand_in_pyproject_and_hold_from_a_folder_below(settings, monkeypatch):
    Path("pyproject.toml").write_text(
        '[tool.backcheck]\nskip = ["lookup", "orphan", "lines_total"]'
    )
    monkeypatch.chdir("data")
    assert bc.check().cells.filter(severity="error")["table"].to_list() == ["customers.csv"]


def test_a_declared_reference_is_checked_even_if_its_target_is_not_named(settings):
    settings(
        '[table."data/orders.csv"]\nid = ["placed", "customer_id"]\n'
        'references = { customer_id = { table = "data/customers.csv", column = "id" } }'
    )
    checked = bc.check("data/orders.csv")
    assert checked.references["column", "basis"].rows() == [("customer_id", "declared")]
    assert checked.tables["table"].to_list() == ["data/orders.csv"]
    orders = pl.read_csv("data/orders.csv").select(
        ~pl.struct("placed", "customer_id").is_first_distinct()
    )
    assert (
        checked.cells.filter(kind="repeated_key")["row"].to_list()
        == orders.to_series().arg_true().to_list()
        != []
    )
    assert checked.cells.filter(kind="orphan")["row", "probability"].rows() == [(12, 1)]


def test_a_reference_of_several_columns_can_be_declared(settings):
    settings(
        '[table."orders.csv".references.buyer]\nfrom = ["customer_id", "company"]\n'
        'table = "customers.csv"\ncolumn = ["id", "company"]'
    )
    assert bc.check().cells.filter(kind="orphan")["row"].to_list() == [12, 30]


def test_a_table_can_be_told_how_to_be_read(save):
    Path("a.csv").write_text("".join(f"{at};x\n" for at in range(5)))
    Path("backcheck.toml").write_text('[table."a.csv"]\nheader_line = 0\nseparator = ";"')
    assert bc.check().tables["rows", "columns"].rows() == [(5, 2)]


ORDERS = '[table."orders.csv"]\n'


def refer(table, column):
    return f'{ORDERS}references.customer_id = {{ table = "{table}", column = "{column}" }}'


@pytest.mark.parametrize(
    ("text", "line", "said"),
    [
        ('\ntabels = ["data"]', 2, "no setting 'tabels'; did you mean 'tables'?"),
        ("tables = 3", 1, "this must be a name in quotes"),
        ('id = "id"', 1, "id belongs under a table"),
        (ORDERS + 'baseline = "b.csv"', 2, "baseline is for all tables"),
        ('[table.orders.csv]\nid = "id"', 1, 'in quotes, as in [table."orders.csv"]'),
        ('[table."data/order.csv"]\nid = "id"', 1, "did you mean 'data/orders.csv'?"),
        (ORDERS + '\nid = "orderid"', 3, "no column 'orderid'; did you mean 'order_id'?"),
        (ORDERS + 'skip.total = "sum"\nskip.company = "mispelt"', 3, "did you mean 'misspelt'?"),
        ('[table."*.csv"]\nskip = { compny = ["misspelt"] }', 2, "did you mean 'company'?"),
        (ORDERS + 'kinds = { total = "numbr" }', 2, "no kind 'numbr'; did you mean 'number'?"),
        (ORDERS + 'rules = "absent.toml"', 2, "absent.toml, the file of rules, does not exist"),
        (ORDERS + 'decimal = ";"', 2, "the decimal mark must be"),
        (ORDERS + 'references = { customer_id = "customers.csv" }', 2, "write a reference as"),
        (refer("data/customer.csv", "id"), 2, "did you mean 'data/customers.csv'?"),
        (refer("customers.csv", "ID"), 2, "no column 'ID'; did you mean 'id'?"),
    ],
)
def test_a_mistake_names_its_line_and_what_was_meant(settings, refused, text, line, said):
    settings(text)
    assert said in (message := refused("check"))
    assert message.startswith(f"error: backcheck.toml, line {line}: ")


def dear(table, name):
    if name.endswith("products.csv"):
        for row in (table["price"] > 50).arg_true():
            yield row, "price", f"{table['name'][row]} is too dear", 49.5


def test_a_plain_function_is_a_check_that_can_be_skipped_and_recorded(settings):
    prices = pl.read_csv("data/products.csv")["price"]
    cells = bc.check(checks=[dear]).cells.filter(kind="dear")
    assert cells["line"].to_list() == ((prices > 50).arg_true() + 2).to_list() != []
    assert set(cells["severity", "cause", "suggestion"].rows()) == {
        ("error", "price fails dear", "49.5")
    }
    settings('skip = ["dear"]')
    assert "dear" not in kinds(checks=[dear])
    settings("")
    bc.check(checks=[dear], write_baseline=True)
    assert kinds(checks=[dear]) == []


def test_a_check_gets_the_caller_s_own_frame_and_may_speak_of_all_of_it():
    frame = pd.DataFrame({"a": [1, 2]})
    checked = bc.check({"t": frame}, checks=[lambda table: [(None, None, table is frame)]])
    assert checked.cells[["kind", "reason"]].to_numpy().tolist() == [["lambda", "True"]]


@pytest.mark.parametrize(
    ("check", "said"),
    [
        (lambda table: 1 / 0, "failed on t: ZeroDivisionError"),
        (lambda table: [(2, "a", "why")], "'2' is not the position of one of the 2 rows"),
        (lambda table: [(0, "b", "why")], "no column 'b'"),
        (lambda table: [0], "it must yield"),
    ],
)
def test_a_check_that_fails_is_named(check, said):
    with pytest.raises(bc.InputError, match=said):
        bc.check({"t": pl.DataFrame({"a": [1, 2]})}, checks=[check])


def test_another_package_offers_a_check_by_an_entry_point(settings, run, tmp_path, monkeypatch):
    (about := tmp_path / ".site/shop_checks-1.0.dist-info").mkdir(parents=True)
    (about / "METADATA").write_text("Name: shop-checks\nVersion: 1.0\n")
    (about / "entry_points.txt").write_text("[backcheck.checks]\nfirst = shop_checks:first\n")
    (about.parent / "shop_checks.py").write_text("def first(table):\n    yield 0, None, 'no'\n")
    monkeypatch.syspath_prepend(about.parent)
    assert "data/products.csv:2:1: error[first] no\n" in run("check", status=1).stdout


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('[table."data/order.csv"]\nid = "order_id"', "data/orders.csv"),
        ('[table."data/*.csv"]\nignore = ["compny"]', "company"),
    ],
)
def test_a_slip_in_them_shows_in_a_run_on_one_table(settings, text, said):
    settings(text)
    with pytest.raises(bc.InputError, match=f"line .*{said}"):
        bc.check("data/orders.csv")


def test_what_they_say_of_other_tables_does_not_stop_such_a_run(settings):
    settings(
        '[table."products.csv"]\nid = "sku"\n[table."*.csv"]\nignore = ["city"]\n'
        '[table."orders.csv".references]\ncustomer_id = { table = "cust*.csv", column = "id" }'
    )
    assert "orphan" in kinds(["data/orders.csv", "data/order_lines.csv"])


def test_a_declared_key_is_never_blank_nor_repeated_in_another_form(save):
    keys = [*map(str, range(1, 30)), "", "07", "NA"]
    save({"stock": [{"part": key, "left": at % 4} for at, key in enumerate(keys)]})
    Path("backcheck.toml").write_text('[table."stock.csv"]\nid = "part"')
    errors = bc.check().cells.filter(severity="error")["row", "kind"].rows()
    assert errors == [(29, "blank_key"), (30, "repeated_key")]


def test_a_rule_on_an_ignored_column_holds_and_shows_no_value(settings):
    Path("rules.toml").write_text('[rules]\nno_whisk = "length(name) != 5"\n')
    settings('[table."products.csv"]\nrules = "rules.toml"\nignore = ["name"]')
    cells = bc.check("data/products.csv").cells
    assert cells["row", "kind", "value"].rows() == [(6, "rule", None)]
    assert "whisk" not in cells.write_csv().replace("no_whisk", "")


def test_they_hold_for_a_file_under_the_name_of_a_link_to_it(settings):
    Path("data/buyers.csv").symlink_to("customers.csv")
    settings('[table."data/buyers.csv"]\nskip = "repeated_row"')
    assert "repeated_row" not in kinds()
    assert "data/customers.csv" in bc.check().tables["table"]


@pytest.mark.parametrize(("option", "name"), [("cells", "data/products.csv"), ("report", "r.toml")])
def test_no_output_replaces_their_rules_or_a_table_that_the_run_leaves_out(settings, option, name):
    Path("r.toml").write_text("[rules]\n")
    settings('[table."products.csv"]\nrules = "r.toml"')
    before = Path(name).read_bytes()
    with pytest.raises(bc.InputError, match="cannot write"):
        bc.check("data/orders.csv", **{option: name})
    assert Path(name).read_bytes() == before


@pytest.mark.parametrize("name", ["cells.csv", "cells.parquet", "cells.xlsx", "cells.jsonl.gz"])
def test_an_earlier_output_is_replaced_even_if_it_had_no_cells(settings, name):
    for table in ("products", "customers", "products"):
        bc.check(f"data/{table}.csv", cells=name)
    assert Path(name).exists()
