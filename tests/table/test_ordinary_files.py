"""A file as people really save it reads as the clean one does, at fit and by a fitted schema."""

import csv
import datetime as dt
import gzip
import io
import unicodedata

import pytest

from backcheck.table.schema.schema import Schema


def text(frame, separator=",", end="\n", blank="", quoting=csv.QUOTE_MINIMAL, **spell):
    out = io.StringIO()
    writer = csv.writer(out, delimiter=separator, lineterminator=end, quoting=quoting)
    writer.writerow(frame.columns)
    for row in frame.iter_rows(named=True):
        writer.writerow(blank if v is None else spell.get(k, str)(v) for k, v in row.items())
    return out.getvalue()


def continental(number):
    return f"{number:,}".translate(str.maketrans(",.", ".,"))


def german(frame):
    numbers = dict.fromkeys(["amount", "rate", "units", "tip"], continental)
    return text(
        frame, ";", "\r\n", paid=words("WAHR", "FALSCH"), **numbers, **dated("%d.%m.%Y %H:%M")
    )


def dated(layout):
    return {"when": lambda moment: moment.strftime(layout)}


def words(yes, no):
    return lambda answer: yes if answer else no


def accounting(number):
    return f"(${-number:,.2f})" if number < 0 else f"${number:,.2f} "


def each_line(content, change):
    return "".join(change(line) + "\n" for line in content.splitlines())


def pipes(frame, edges="|"):
    names, *rows = text(frame, "|").replace("|", " | ").splitlines()
    lines = [names, "|".join([":---"] * frame.width), *rows]
    return "".join(f"{edges} {line} {edges}\n" for line in lines)


def totals(frame, label="Total"):
    return f"{label},,,{frame['amount'].sum():.2f},,{frame['units'].sum()},,\n"


def serial(moment):
    return f"{(moment - dt.datetime(1899, 12, 30)) / dt.timedelta(days=1):.10f}"


FORMS = {
    "clean": text,
    "semicolons": lambda f: text(f, ";"),
    "tabs": lambda f: text(f, "\t"),
    "bars": lambda f: text(f, "|"),
    "spaces": lambda f: text(f, " ", blank="?"),
    "aligned": lambda f: each_line(
        text(f, blank="NA", **dated("%Y-%m-%dT%H:%M")),
        lambda line: "".join(cell.rjust(20) for cell in line.split(",")),
    ),
    "comma and space": lambda f: text(f).replace(",", ", "),
    "space before quotes": lambda f: text(f, quoting=csv.QUOTE_ALL).replace(",", ", "),
    "all quoted": lambda f: text(f, quoting=csv.QUOTE_ALL),
    "german": german,
    "german code page": lambda f: german(f).encode("cp1252"),
    "german title": lambda f: "Umsatz, brutto;;\r\n\r\n" + german(f),
    "thousands": lambda f: text(f, amount="{:,}".format, units="{:,}".format),
    "thin spaces": lambda f: text(f, units=lambda n: f"{n:,}".replace(",", "\u202f")),
    "swiss": lambda f: text(f, amount=lambda n: f"CHF {n:,}".replace(",", "'")),
    "accounting": lambda f: text(f, amount=accounting),
    "euros": lambda f: text(f, amount="{} €".format),
    "percent": lambda f: text(f, rate="{}%".format),
    "scientific": lambda f: text(f, amount="{:.8E}".format),
    "bom": lambda f: text(f).encode("utf-8-sig"),
    "utf-16": lambda f: text(f, "\t", "\r\n").encode("utf-16"),
    "utf-16 big-endian": lambda f: ("\ufeff" + text(f)).encode("utf-16-be"),
    "split accents": lambda f: unicodedata.normalize("NFD", text(f)),
    "gzip": lambda f: gzip.compress(text(f).encode()),
    "gzip of utf-16": lambda f: gzip.compress(text(f).encode("utf-16")),
    "crlf": lambda f: text(f, end="\r\n"),
    "cr": lambda f: text(f, end="\r"),
    "doubled cr": lambda f: text(f, end="\r\r\n"),
    "no last line end": lambda f: text(f).rstrip(),
    "title": lambda f: "Sales, by city\n\n" + text(f),
    "padded title": lambda f: "Sales,,,,,,,\nExported,2026-08-01,,,,,,\n,,,,,,,\n" + text(f),
    "totals": lambda f: text(f) + totals(f),
    "totals with no label": lambda f: text(f) + totals(f, ""),
    "totals and notes": lambda f: text(f) + totals(f) + "\nSource: tills, 2026\nIn euros\n",
    "padded note": lambda f: text(f) + ",,,,,,,\nProvisional,,,,,,,\n",
    "count of rows": lambda f: text(f) + "(60 rows)",
    "dashes for units": lambda f: text(f).replace("\n", "\n,,,-,-,-,,-\n", 1),
    "fence": lambda f: f"```csv\n{text(f)}```\n",
    "fence in words": lambda f: f"Here, as asked:\n\n```\n{text(f)}```\n\nMore, if you like.",
    "pipe table": pipes,
    "pipe table in words": lambda f: f"# Sales\n\n{pipes(f, '')}\nThat is all.\n",
    "psql": lambda f: pipes(f, "").replace("|:---", "+----").replace(":---", "----") + "(60 rows)",
    "serial dates": lambda f: text(f, when=serial),
    "separator hint": lambda f: "sep=;\n" + text(f, ";"),
    "empty rows": lambda f: "\n" + text(f, end="\n\n") + ",,,,,,,\n \n",
    "empty columns": lambda f: each_line(text(f), lambda line: f",{line},,"),
    "rows end with a comma": lambda f: text(f).replace("\n", ",\n").replace(",\n", "\n", 1),
    "header ends with a comma": lambda f: text(f).replace("\n", ",\n", 1),
    "month first": lambda f: text(f, **dated("%m/%d/%Y %I:%M %p")),
    "day first": lambda f: text(f, **dated("%d/%m/%y %H:%M")),
    "named months": lambda f: text(f, **dated("%d-%b-%Y %H:%M:%S")),
    "long dates": lambda f: text(f, **dated("%A, %B %d, %Y %I:%M %p")),
    "offsets": lambda f: text(f, **dated("%Y-%m-%dT%H:%M:%S.000+02:00")),
    "capital booleans": lambda f: text(f, paid=words("TRUE", "FALSE")),
    "yes and no": lambda f: text(f, paid=words("yes", "no")),
    "y and n": lambda f: text(f, paid=words("Y", "N")),
    **{
        f"blank as {word}": lambda f, word=word: text(f, blank=word)
        for word in ["NA", "#N/A", "null", "NaN", "None", "-", " "]
    },
}


@pytest.mark.parametrize("form", FORMS)
def test_a_form_reads_as_the_clean_table(form, sales, save, read, assert_same):
    schema = Schema.infer(sales)
    clean = schema.encode(sales)
    path = save(FORMS[form](sales))
    assert_same(read(path).cells, clean)
    assert_same(read(path, schema).cells, clean)


@pytest.mark.parametrize("form", ["clean", "thousands", "month first", "comma and space"])
def test_a_schema_from_another_locale_reads_it_too(form, sales, save, read, assert_same):
    fitted = read(save(german(sales), "german.csv"))
    assert_same(read(save(FORMS[form](sales)), fitted.schema).cells, fitted.cells)


@pytest.mark.parametrize(
    "change",
    [
        {"zip": lambda code: str(int(code))},
        {"zip": lambda code: str(float(code))},
        {"paid": words("1", "0")},
        {"units": float},
        {"when": lambda moment: str(moment.timestamp() / 86400 + 25569)},
    ],
)
def test_a_schema_sees_through_a_resave(change, sales, save, read, assert_same):
    schema = Schema.infer(sales)
    aware = sales.with_columns(sales["when"].dt.replace_time_zone("UTC"))
    assert_same(read(save(text(aware, **change)), schema).cells, schema.encode(sales))


def test_names_may_be_respelled(sales, save, read, assert_same):
    schema = Schema.infer(sales)
    later = read(save(text(sales.rename(str.upper))), schema)
    assert_same(later.cells, schema.encode(sales))
    assert later.frame.columns[0] == "WHEN"


def test_a_later_file_may_lack_its_header(sales, save, read, assert_same):
    schema = Schema.infer(sales)
    later = read(save(german(sales).split("\n", 1)[1]), schema)
    assert_same(later.cells, schema.encode(sales))
    assert "line 1 looks like data" in later.said


@pytest.mark.parametrize(("form", "first"), [("fence in words", 5), ("pipe table in words", 5)])
def test_lines_are_counted_from_the_top_of_the_file(form, first, sales, save, read):
    found = read(save(FORMS[form](sales)))
    assert found.lines == list(range(first, first + 60))
    assert "only" in found.said


def test_a_fence_or_a_table_inside_a_cell_is_text(save, read):
    cell = "Try:\n```\n| a | b |\n|---|---|\n```\n"
    assert read(save(f'n,answer\n1,"{cell}"\n2,no\n')).frame["answer"].to_list() == [cell, "no"]


@pytest.mark.parametrize(
    ("name", "kind"), [("order_date", "date"), ("ShipDate", "date"), ("salary", "number")]
)
def test_whole_serials_are_dates_by_their_name_or_else_are_pointed_out(name, kind, save, read):
    found = read(save(f"{name},n\n" + "".join(f"{46023 + 3 * at},1\n" for at in range(30))))
    assert found.schema.columns[0].kind == kind
    assert ("count of days" in found.said) == (kind == "number")
    if kind == "date":
        assert found.values[name][0] == (dt.date(2026, 1, 1) - dt.date(1970, 1, 1)).days


def test_a_clean_file_needs_no_notice(sales, save, read):
    assert read(save(text(sales))).said == ""


def test_cells_are_kept_as_written(sales, save, read):
    content = german(sales)
    frame = read(save(content), Schema.infer(sales)).frame
    assert text(frame, ";", "\r\n") == content


def test_utf_16_without_a_mark_names_the_option_that_settles_it(sales, save, read, assert_same):
    path = save(text(sales).encode("utf-16-be"))
    with pytest.raises(ValueError, match="set the encoding option"):
        read(path)
    assert_same(read(path, encoding="utf-16-be").cells, Schema.infer(sales).encode(sales))
