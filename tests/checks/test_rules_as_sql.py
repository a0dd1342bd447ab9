"""Drawn rules on drawn tables break in the rows that DuckDB says they do.

RULE_TABLES=500 draws that many tables, for a longer search.
"""

import datetime as dt
import os
import random
import re
from decimal import Decimal

import duckdb
import polars as pl
import pytest

from backcheck.rules.cells import Cells
from backcheck.rules.conditions import parse_condition
from backcheck.rules.evaluation import Test as Compiled
from backcheck.table.schema.schema import Schema

TABLES, RULES, ROWS = int(os.environ.get("RULE_TABLES", "3")), 110, 40
TEXTS = ["NA", "null", "a", " a", "a ", "A", "ab", "TRUE", "true", "Straße", "İΣ", "a%b", "a\\b"]
TEXTS += ["é1", "\u00a0b\t", "x\ny", "?", " ", "a.b", "it's", "٣"]
HALVES = ["0.5", "1.5", "2.5", "-0.5", "-2.5", "2.675", "1.005", "0.1", "0.2", "0.3", "0", "49"]
START = dt.datetime(2026, 1, 31, 23, 59, 59)
# In text a number is exact, so there the floats are decimals.
TYPES = {
    **dict.fromkeys(["net", "tax", "gross"], (pl.Decimal(12, 2), "DECIMAL(12, 2)")),
    "rate": (pl.Decimal(9, 3), "DECIMAL(9, 3)"),
    "huge": (pl.Decimal(24, 4), "DECIMAL(24, 4)"),
    **dict.fromkeys(["big", "id"], (pl.Int64, "BIGINT")),
    "n": (pl.Int32, "INTEGER"),
    "x": (pl.Float64, "DECIMAL(9, 3)"),
    "y": (pl.Float32, "DECIMAL(9, 3)"),
    **dict.fromkeys(["s", "t"], (pl.String, "VARCHAR")),
    "paid": (pl.Boolean, "BOOLEAN"),
    **dict.fromkeys(["d", "e"], (pl.Date, "DATE")),
    "plain": (pl.Datetime("us"), "TIMESTAMP"),
    "sent": (pl.Datetime("us", "Asia/Kolkata"), "TIMESTAMPTZ"),
    "came": (pl.Datetime("ms", "America/New_York"), "TIMESTAMPTZ"),
}

# A word in capitals within <> is drawn in its turn. The first list of each pair ends the drawing.
GRAMMAR = {
    "TRUTH": (
        [
            *("<NUMBER> <IS> <NUMBER>", "<LARGE> <IS> <LARGE>", "<TEXT> <IS> <TEXT>") * 2,
            *("<MOMENT> <IS> <MOMENT>", "<SPAN> <IS> <SPAN>", "<STAMP> <IS> <WRITTEN>"),
            *("gross = net + tax", "<COLUMN> IS <NOT>NULL", "paid", "paid = 'true'"),
            *("<NUMBER> <NOT>BETWEEN <NUMBER> AND <NUMBER>", "<NUMBER> IS NULL"),
            *("<NUMBER> <NOT>IN (<HALF>, <HALF>, <NUMBER>)", "<TEXT> <NOT>IN (<QUOTED>, <TEXT>)"),
            "<LARGE> <NOT>IN (9007199254740993, -9007199254740992, 1)",
            *("<TEXT> <NOT>LIKE <LIKE>", "<TEXT> <NOT>ILIKE <LIKE>", "<TEXT> ~ <REGEX>"),
            *("starts_with(<TEXT>, <TEXT>)", "<TEXT> LIKE <TEXT>"),
            "extract(<PART> FROM <MOMENT>) % 2 = 0",
            "extract(<PART> FROM <MOMENT>) <IS> extract(<PART> FROM <MOMENT>)",
            "extract(hour FROM <STAMP> - <STAMP>) <IS> <SMALL>",
        ],
        [
            *("(<TRUTH> AND <TRUTH>)", "(<TRUTH> OR <TRUTH>)", "NOT (<TRUTH>)"),
            *("((<TRUTH>) IS <NOT>TRUE)", "((<TRUTH>) IS NOT FALSE)", "coalesce(<TRUTH>, false)"),
            "CASE WHEN <TRUTH> THEN <TRUTH> WHEN <TRUTH> THEN <TRUTH> END",
            "CASE s WHEN <QUOTED> THEN <TRUTH> ELSE <TRUTH> END",
        ],
    ),
    "NUMBER": (
        ["net", "tax", "gross", "rate", "n", "x", "y", "<HALF>", "<SMALL>", "1e-1", "(e - d)"],
        [
            *(f"(<NUMBER> {sign} <NUMBER>)" for sign in "+-*/"),
            *(f"{name}(<NUMBER>)" for name in ("abs", "round", "sqrt", "-")),
            *(
                "floor(<NUMBER> * 1.0)",
                "ceil(<NUMBER> * 1.0)",
            ),  # DuckDB makes a float of an integer
            *(f"{name}(<NUMBER>, <NUMBER>)" for name in ("least", "greatest", "coalesce")),
            *("nullif(<NUMBER>, <NUMBER>)", "(<NUMBER> % nullif(<NUMBER>, 0))", "length(<TEXT>)"),
            *("round(<NUMBER>, <SMALL>)", "power(<NUMBER>, <SMALL>)", "ln(<NUMBER>)"),
            "CASE WHEN <TRUTH> THEN <NUMBER> ELSE <NUMBER> END",
        ],
    ),
    "LARGE": (
        ["big", "id", "huge", "9007199254740993", "9007199254740992.5"],
        [
            *("(<LARGE> + <SMALL>)", "(<LARGE> - <LARGE>)", "(<LARGE> % 10)", "(<LARGE> * rate)"),
            *("round(<LARGE>, <SMALL>)", "abs(<LARGE>)", "greatest(<LARGE>, <LARGE>)"),
        ],
    ),
    "TEXT": (
        ["s", "t", "s", "t", "<QUOTED>"],
        [
            *(f"{name}(<TEXT>)" for name in ("lower", "upper", "trim", "ltrim", "rtrim")),
            *(f"{name}(<TEXT>, <COUNT>)" for name in ("substr", "left", "right")),
            *(f"{name}(<TEXT>, <TEXT>)" for name in ("coalesce", "nullif", "least", "trim")),
            *("substr(<TEXT>, <COUNT>, <COUNT>)", "(<TEXT> || <TEXT>)"),
        ],
    ),
    "MOMENT": (
        ["d", "e", "<STAMP>", "<STAMP>", "(d + n)", "(<ZONED> AT TIME ZONE <ZONE>)"],
        [
            *("(<MOMENT> + <INTERVAL>)", "(<MOMENT> - <INTERVAL>)", "(plain AT TIME ZONE <ZONE>)"),
            *("least(<MOMENT>, <MOMENT>)", "coalesce(<MOMENT>, <MOMENT>)"),
        ],
    ),
    "SPAN": (["(<STAMP> - <STAMP>)", "(<STAMP> - <STAMP>)", "<INTERVAL>"], []),
    "STAMP": (["plain", "sent", "came"], []),
    "ZONED": (["sent", "came"], []),
    "ZONE": (["'Europe/Paris'", "'Asia/Kathmandu'"], []),
    "WRITTEN": (["'2026-02-01'", "'2026-01-31 23:59:59.5'", "'2026-01-31T23:59:59+00:00'"], []),
    "INTERVAL": ([f"INTERVAL '1 {u}'" for u in ("second", "hours", "day", "month", "year")], []),
    "PART": (
        ["year", "quarter", "month", "week", "day", "dow", "doy", "hour", "minute", "second"],
        [],
    ),
    "IS": (
        [*["=", "=", "<>", "<", "<=", ">", ">="], "IS DISTINCT FROM", "IS NOT DISTINCT FROM"],
        [],
    ),
    "NOT": (["", "NOT "], []),
    "HALF": ([f"({half})" if half[0] == "-" else half for half in HALVES], []),
    "SMALL": (["-1", "0", "1", "2", "3"], []),
    "COUNT": (["n", "<SMALL>", "-3"], []),
    "QUOTED": (["'{}'".format(text.replace("'", "''")) for text in TEXTS], []),
    "LIKE": (["'a%'", "'_'", "'%a_'", "'a\\b'", "'a.b'", "'%E'", "'x_y'", "'i%'"], []),
    "REGEX": ([r"'^\w+$'", r"'\d'", "'a'", r"'^\s|\s$'", r"'[\d&&a]'", r"'\b1'", "'x.y'"], []),
    "COLUMN": (list(TYPES), []),
}


def drawn(word, chance, depth=0):
    ends, goes_on = GRAMMAR[word]
    forms = goes_on if goes_on and chance.random() < 0.55 - 0.12 * depth else ends
    return re.sub("<([A-Z]+)>", lambda at: drawn(at[1], chance, depth + 1), chance.choice(forms))


def drawn_row(chance):
    def moment():
        seconds = chance.choice(
            [0, 0, 0.5, 0.501, 1, 1, 3600, -86_400, 86_400 * 335, 86_400 * 56.1]
        )
        return START + dt.timedelta(seconds=seconds)

    def large():
        return chance.choice([1, 1, -1]) * (
            chance.choice([2**53] * 3 + [2**61]) + chance.randrange(3)
        )

    net, tax = (Decimal(chance.randrange(-50, 300)) / chance.choice([100, 10, 2]) for _ in "ab")
    row = {"net": net, "tax": tax, "gross": net + tax + Decimal(chance.random() < 0.1) / 100}
    row |= {"rate": Decimal(chance.choice(HALVES)), "n": chance.randrange(-8, 9)}
    row |= {"huge": large() + Decimal(chance.choice(HALVES)), "big": large(), "id": large()}
    row |= {name: float(chance.choice(HALVES)) for name in "xy"}
    row |= {name: chance.choice(TEXTS) for name in "st"} | {"paid": chance.random() < 0.5}
    row |= {name: moment().date() for name in "de"} | {"plain": moment()}
    row |= {name: moment().replace(tzinfo=dt.UTC) for name in ("sent", "came")}
    return {name: None if chance.random() < 0.08 else cell for name, cell in row.items()}


def drawn_cells(database, chance, count, form, folder):
    """A table as we get it, which the database gets as `cells`."""
    rows = [drawn_row(chance) for _ in range(count)]
    table = pl.DataFrame(rows, {name: dtype for name, (dtype, _) in TYPES.items()})
    database.execute("SET TimeZone = 'UTC'")
    if form == "frame":
        database.from_arrow(table.to_arrow()).to_table("cells")
        return table
    table.write_csv(path := folder / "table.csv")
    types = {name: own for name, (_, own) in TYPES.items()}
    database.read_csv(str(path), header=True, columns=types).to_table("cells")
    return pl.read_csv(path, infer_schema=False)


@pytest.mark.parametrize("form", ["frame", "csv"])
@pytest.mark.parametrize("seed", range(TABLES))
def test_breaches_are_those_of_duckdb(seed, form, tmp_path):
    chance = random.Random(f"{seed} {form}")
    database = duckdb.connect(config={"threads": 1})
    table = drawn_cells(database, chance, ROWS, form, tmp_path)
    encoded = Schema.infer(table).encode(table)
    cells, kinds = Cells(encoded), {one.name: one.kind for one in encoded.columns}
    differences, telling = [], 0
    for condition in (drawn("TRUTH", chance) for _ in range(RULES)):
        if not any(re.search(rf"(?<![\w'\\%.]){name}(?![\w'\\%.])", condition) for name in TYPES):
            continue
        try:
            answers = database.execute(f"SELECT {condition} FROM cells ORDER BY rowid").fetchall()
        except duckdb.DataError:  # past the range of one of its types
            continue
        wanted = [row for row, (is_met,) in enumerate(answers) if is_met is False]
        faults = Compiled.of(parse_condition(condition), kinds).faults(cells)
        found = sorted({int(row) for *_, own in faults for row in own})
        telling += 0 < len(wanted) < ROWS
        if found != wanted:
            row = table.row(min({*found} ^ {*wanted}), named=True)
            used = {name: str(row[name]) for name in parse_condition(condition).columns}
            differences.append(f"{condition} on {used}")
    database.close()
    assert not differences, "\n".join(differences)
    assert telling > RULES / 2
