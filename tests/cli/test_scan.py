import inspect
import io
import json

import numpy as np
import polars as pl
import pytest

import backcheck as bc
from backcheck.cli.app import app

NOISE = np.random.default_rng(0).normal(size=(200, 300))


@pytest.mark.parametrize("columns", [80, 120])
def test_the_page_fits_and_each_finding_can_be_found_again(run, orders, columns):
    page = run("scan", orders, columns=columns).stdout
    assert max(map(len, page.splitlines())) <= columns
    assert page.index("Columns") < page.index("Findings") < page.index("oddest rows")
    lines, words = orders.read_text().splitlines(), " ".join(page.split())
    for finding in json.loads(run("scan", orders, "--json").stdout)["findings"]:
        assert lines[finding["line"] - 1].startswith(f"{finding['id']},")
        assert f"line {finding['line']} ({finding['id']})" in words
        assert finding["reason"] in words
        assert f"cause: {finding['cause']}" in words


def test_every_option_is_a_keyword():
    command = app.commands["scan"].callback
    flags = set(inspect.signature(command).parameters) - {
        "json",
        "fail_on",
        "fail_on_findings",
        "kind",
    }
    assert flags | {"kinds"} == set(inspect.signature(bc.scan).parameters)


def test_output_holds_each_row_as_written_and_then_our_columns(run, orders, tmp_path):
    run("scan", orders, "--out", "rows.csv", "--report", "page.html")
    written = (tmp_path / "rows.csv").read_text().splitlines()
    for given, line in zip(orders.read_text().splitlines(), written, strict=True):
        assert line.startswith(f"{given},")
    assert written[0].endswith(
        "bc_score,bc_rank,bc_flagged,bc_column,bc_reason,bc_expected,bc_cause"
    )
    assert sorted(path.name for path in tmp_path.iterdir()) == ["page.html", "rows.csv"]


def test_from_standard_input_to_standard_output(run, orders, tmp_path):
    run("scan", orders, "--out", "rows.csv")
    piped = run("scan", "-", "--out", "-", stdin=orders.read_bytes())
    assert piped.stdout == (tmp_path / "rows.csv").read_text()


def test_nothing_stands_out_and_the_oddest_rows_are_still_shown(run):
    pl.DataFrame({"a": ["x", "y"] * 100, "b": np.arange(200) % 7 + 0.5}).write_csv("even.csv")
    page = run("scan", "even.csv", "--fail-on-findings").stdout
    assert "nothing stands out in 200 rows" in page
    assert page.split("Oddest rows")[1].count("score") == 10


def test_findings_fail_only_when_asked_and_until_accepted(run, orders, tmp_path):
    page = run("scan", orders, "--top", 5, "--fail-on-findings", status=1, columns=200).stdout
    causes = [line.split("cause:")[1] for line in page.splitlines() if "cause:" in line]
    (tmp_path / "accepted.txt").write_text("\n".join(causes))
    later = run("scan", orders, "--top", 5, "--fail-on-findings", "--accepted", "accepted.txt")
    assert "nothing new stands out" in later.stdout


def test_kinds_and_reading_options_reach_the_table(run, tmp_path):
    rows = "".join(f"{n % 3}|{n % 5},125|n{n % 4}|{n % 9}\n" for n in range(60))
    (tmp_path / "odd.txt").write_text(f"a|b|c|d\nzone|size|note|who\n{rows}", encoding="utf-16-le")
    reading = ["--separator", "|", "--encoding", "utf-16-le", "--header-line", 2, "--decimal", ","]
    kinds = ["--kind", "zone=category", "--ignore", "note", "--id", "who"]
    result = json.loads(run("scan", "odd.txt", "--json", *reading, *kinds).stdout)
    assert [c["kind"] for c in result["columns"]] == ["category", "number", "ignored", "identifier"]
    assert all(0 < row["number"] < 5 for row in result["oddest"] if row["column"] == "size")
    assert all(row["id"] == str(row["row"] % 9) for row in result["oddest"])


def test_formulas_are_escaped_unless_verbatim(run):
    pl.DataFrame({"a": ["=1+1"] + ["x"] * 30}).write_csv("in.csv")
    for options, cell in [([], "'=1+1"), (["--verbatim"], "=1+1")]:
        written = run("scan", "in.csv", "--out", "-", *options).stdout
        assert pl.read_csv(io.StringIO(written))["a"][0] == cell


def test_escape_codes_and_markup_are_inert(run, refused):
    text = "\x1b[2J[/red][bold]:smile:\x9b\u202e"
    shown = r"\x1b[2J[/red][bold]:smile:\x9b\u202e"
    name = "\x1b[2J[bold]:smile:.parquet"
    table = {text: [text] + ["x", "y"] * 150, "id": [f"{text}{n}" for n in range(301)]}
    pl.DataFrame(table).write_parquet(name)
    pages = [
        run("scan", name, "--top", 1, "--id", "id", "--out", f"o{name}", columns=300).output,
        run("fit", name, "--out", f"{name}.bck", columns=300).output,
        refused("scan", name, "--ignore", f"{text}!"),
    ]
    for page in pages:
        assert shown[:26] in page
    pages += [refused("info", name), run("scan", name, "--json").output]
    assert not any(set(page) & set("\x1b\x9b\u202e") for page in pages)
    assert json.loads(pages[-1])["columns"][0]["column"] == text


@pytest.mark.parametrize("method", ["auto", "encoding-ensemble"])
@pytest.mark.parametrize(
    ("table", "oddest"),
    [
        ({"same": [1] * 200, "a": [*NOISE[1:, 0], 99]}, 199),
        ({"blank": [None] * 200, "a": [*NOISE[1:, 0], 99]}, 199),
        ({"a": ["x", "y"] * 99 + ["x", "z"]}, 199),
        ({"a": [*NOISE[1:, 0], 1.7e308], "b": NOISE[:, 1] * 1e-310}, 199),
        ({"a": np.tanh(NOISE[:, 0]) * 1.7e308, "b": [*NOISE[1:, 1], np.inf]}, 199),
        ({f"c{n}": [*NOISE[:19, n], 50] for n in range(60)}, 19),
        ({"a": [2.5] * 200, "b": ["x"] * 200}, None),
    ],
    ids=["constant", "blank", "one column", "huge", "infinite", "wide", "identical"],
)
def test_degenerate_tables(run, table, oddest, method):
    pl.DataFrame(table, strict=False).write_csv("in.csv")
    run("scan", "in.csv", "--out", "rows.parquet", "--method", method)
    rows = pl.read_parquet("rows.parquet")
    assert rows["bc_score"].is_finite().all()
    if oddest is None:
        assert (rows["bc_rank"].max(), rows["bc_flagged"].any()) == (1, False)
    else:
        assert rows["bc_rank"][oddest] <= (1 if method == "auto" else 10)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (None, [], "no file"),
        ("", [], "empty"),
        ("a,b\n", [], "no rows"),
        ("a,b\n1,2\n3,4\n", ["--ignore", "a", "--ignore", "b"], "no column is left"),
        ("a,b\n" + ",\n" * 50, [], "no rows"),
        ("a,b\n" + "1,2\n" * 20, ["--ignore", "c"], "no column 'c'"),
        ("a,b\n" + "1,2\n" * 20, ["--kind", "a"], "COLUMN=KIND"),
        ("a,b\n" + "1,2\n" * 20, ["--kind", "a=word"], "not a kind"),
        ("a,b\n" + "1,2\n" * 20, ["--out", "rows.pdf"], "what format"),
        ("a,b\n" + "1,2\n" * 20, ["--out", "-", "--json"], "standard output"),
        ("a,b\n" + "1,2\n" * 20, ["--report", "-"], "file"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_input_gets_one_line(refused, tmp_path, text, options, message):
    if text is not None:
        (tmp_path / "in.csv").write_text(text)
    assert message in refused("scan", "in.csv", *options)
    assert {path.name for path in tmp_path.iterdir()} <= {"in.csv"}


def test_plain_blanks_past_the_third_share_one_line(run, tmp_path):
    table = pl.DataFrame(np.random.default_rng(0).normal(size=(3000, 6)), schema=list("abcdef"))
    for row, column in enumerate("abcde"):
        table[row, column] = None
    table.write_csv(tmp_path / "gaps.csv")
    page = run("scan", "gaps.csv", "--top", "5").stdout
    assert "in 5 findings" in page
    assert page.count("cause: ") == 3
    assert "2 more of plain blanks or rare levels" in page


def test_a_short_row_is_listed_once_as_damage(orders, tmp_path):
    lines = orders.read_text().splitlines()
    for at, ending in {50: "", 90: ","}.items():
        first, _, *others = lines[at].split(",")
        lines[at] = ",".join([first, *others]) + ending
    (path := tmp_path / "short.csv").write_text("\n".join(lines) + "\n")
    with pytest.warns(UserWarning, match="too few fields"):
        cells = bc.scan(path).cells.filter(pl.col("row").is_in([49, 89]))
    assert sorted(cells["row", "kind"].rows()) == [(49, "damaged_file"), (89, "shifted")]
