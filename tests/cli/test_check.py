"""What `check` prints, for people and for tools."""

import csv
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import jsonschema
import polars as pl
import pytest
import yaml

ROOT = Path(__file__).parents[2]
SARIF = ROOT / "build/sarif/sarif-schema.json"
ACTIVE = "\x1b[2J\n::error::<script>[a](b){0}%0A"


@pytest.fixture
def spoilt(shop_maker, save):
    save(tables := shop_maker.shop())
    return tables


def places(output):
    return [re.match(r"(.+?):(\d+):(\d+): ", line).groups() for line in output.splitlines()]


def test_sound_tables_print_nothing(shop, save, run):
    save(shop)
    result = run("check")
    assert (result.stdout, result.stderr) == ("", "No errors in 4 tables\n")


def test_each_error_is_one_line_however_narrow_the_terminal(spoilt, run):
    result = run("check", status=1, columns=30)
    assert [line.split()[:2] for line in result.stdout.splitlines()] == [
        ["data/customers.csv:22:1:", "error[repeated_row]"],
        ["data/orders.csv:14:17:", "error[orphan]"],
        ["data/orders.csv:32:20:", "error[lookup]"],
        ["data/orders.csv:58:34:", "error[lines_total]"],
    ]
    assert result.stderr == "4 errors in 2 of 4 tables\n"


@pytest.mark.parametrize(
    ("separator", "quoting", "end", "encoding", "top"),
    [
        (",", csv.QUOTE_MINIMAL, "\n", "utf-8", ""),
        (";", csv.QUOTE_ALL, "\r\n", "utf-8-sig", "Orders of spring\r\n\r\n"),
        ("\t", csv.QUOTE_MINIMAL, "\r\n", "utf-16", ""),
        (",", csv.QUOTE_MINIMAL, "\r", "cp1252", ""),
    ],
)
def test_the_place_is_where_an_editor_shows_the_cell(
    shop, save, run, separator, quoting, end, encoding, top
):
    rows = [
        {"note": f'caf\xe9 "{at}",{end}two' * (at % 3 == 0)} | row
        for at, row in enumerate(shop.pop("orders"))
    ]
    rows[12]["customer_id"], rows[100]["customer_id"] = 7001, 7002
    save(shop)
    with Path("data/orders.csv").open("w", encoding=encoding, newline="") as file:
        file.write(top)
        writer = csv.DictWriter(
            file, list(rows[0]), delimiter=separator, quoting=quoting, lineterminator=end
        )
        writer.writeheader()
        writer.writerows(rows[:50])
        file.write(end)
        writer.writerows(rows[50:])
    lines = Path("data/orders.csv").read_text(encoding).split("\n")
    found = places(run("check", status=1).stdout)
    shown = [lines[int(line) - 1][int(column) - 1 :].lstrip('"')[:4] for _, line, column in found]
    assert shown == ["7001", "7002"]


def test_one_mistake_in_many_rows_hides_no_other(shop, save, run):
    gone = shop["products"].pop(0)["sku"]
    shop["order_lines"][-1]["sku"] = "K-999"
    save(shop)
    lines = run("check", status=1).stdout.splitlines()
    count = sum(row["sku"] == gone for row in shop["order_lines"])
    assert len(lines) == 11
    assert re.search(rf"K-999.*\(and {count - 10} more of this cause\)$", lines[-1])


def test_odd_cells_fail_only_when_asked(shop, save, run):
    save(shop)
    Path("rules.toml").write_text('[rules]\ncheap = { must = "price < 50", severity = "odd" }')
    Path("backcheck.toml").write_text('[table."products.csv"]\nrules = "rules.toml"')
    assert run("check").stdout == ""
    assert ": odd[rule] price is" in run("check", "--fail-on", "odd", status=1).stdout


def test_github_gets_its_workflow_commands(spoilt, run):
    Path("data/orders.csv").rename("data/orders, 100%.csv")
    lines = run("check", "--format", "github", status=1).stdout.splitlines()
    assert lines[1].startswith(
        "::error file=data/orders%2C 100%25.csv,title=backcheck (orphan),line=14,col=17::customer"
    )


@pytest.mark.skipif(not SARIF.exists(), reason="needs the schema, which make test gets")
def test_sarif_meets_its_schema(spoilt, run):
    pl.DataFrame(spoilt["customers"]).write_parquet("data/old customers.parquet")
    Path("data/empty.csv").touch()
    log = json.loads(run("check", "--format", "sarif", status=2).stdout)
    jsonschema.validate(log, schema := json.loads(SARIF.read_text("utf-8")))
    (own,) = log["runs"]
    found = [one["locations"][0]["physicalLocation"] for one in own["results"]]
    assert [one["artifactLocation"]["uri"] for one in found[:2]] == [
        "data/customers.csv",
        "data/old%20customers.parquet",
    ]
    assert found[2]["region"] == {"startLine": 14, "startColumn": 17}
    assert not own["invocations"][0]["executionSuccessful"]
    own["results"][0]["level"] = "odd"
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(log, schema)


def test_json_the_cells_and_the_page_agree_and_are_not_checked_next_time(spoilt, run):
    for _ in range(2):
        said = json.loads(
            run(
                "check",
                "--format",
                "json",
                "--cells",
                "cells.csv",
                "--report",
                "page.html",
                status=1,
            ).stdout
        )
        assert (said["passed"], said["errors"], len(said["tables"])) == (False, 4, 4)
    assert pl.read_csv("cells.csv")["reason"].to_list() == [one["reason"] for one in said["cells"]]
    page = Path("page.html").read_text()
    assert all(one["reason"] in page for one in said["cells"])
    assert all(one["why"] in page for one in said["references"])
    assert "4 errors in 2 of 4 tables" in run("check", status=1).stderr


@pytest.mark.parametrize("option", ["--cells", "--report"])
def test_no_table_is_written_over(spoilt, refused, option):
    assert "also an input" in refused("check", option, "data/orders.csv")


def test_a_cell_stays_text_in_every_format(shop, save, run):
    shop["order_lines"][5]["sku"] = ACTIVE
    save(shop)
    for format in ("concise", "github"):
        (line,) = run(
            "check", "--format", format, "--report", "page.html", status=1
        ).stdout.splitlines()
        assert "\x1b" not in line
    assert "%250A" in line
    assert "<script>" not in Path("page.html").read_text()
    (result,) = json.loads(run("check", "--format", "sarif", status=1).stdout)["runs"][0]["results"]
    assert "\\[a\\](b){{0}}" in result["message"]["text"]


def test_the_hook_stops_a_commit_under_pre_commit(shop, shop_maker, tmp_path):
    """With this environment's backcheck, which saves pre-commit from building one of its own."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    environment["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    environment |= {"PRE_COMMIT_HOME": str(tmp_path / "cache"), "GIT_CONFIG_GLOBAL": os.devnull}

    def call(folder, *words):
        return subprocess.run(words, cwd=folder, env=environment, capture_output=True, text=True)

    def commit(folder):
        call(folder, "git", "add", "-A")
        return call(
            folder,
            "git",
            "-c",
            "user.name=a",
            "-c",
            "user.email=a@example.org",
            "commit",
            "-m",
            "Edit",
        )

    hooks, data = tmp_path / "hooks", tmp_path / "data"
    for folder in (hooks, data):
        call(tmp_path, "git", "init", folder)
    (hooks / ".pre-commit-hooks.yaml").write_bytes((ROOT / ".pre-commit-hooks.yaml").read_bytes())
    commit(hooks)
    rev = call(hooks, "git", "rev-parse", "HEAD").stdout.strip()
    repository = {
        "repo": str(hooks),
        "rev": rev,
        "hooks": [{"id": "backcheck", "language": "system"}],
    }
    (data / ".pre-commit-config.yaml").write_text(yaml.dump({"repos": [repository]}))
    assert call(data, "pre-commit", "install").returncode == 0
    shop_maker.write_shop(data, shop)
    assert commit(data).returncode == 0
    shop["customers"] = [
        row for row in shop["customers"] if row["id"] != shop["orders"][0]["customer_id"]
    ]
    shop_maker.write_shop(data, shop)
    stopped = commit(data)
    assert stopped.returncode == 1
    assert "orders.csv:2:17: error[orphan]" in stopped.stderr
