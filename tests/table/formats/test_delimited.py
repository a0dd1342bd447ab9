import csv
import io

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from backcheck.errors import InputError
from backcheck.table.formats.options import ReadOptions
from backcheck.table.sources.source import open_table

CELL = st.text('ab1 ,;"\né\ufeff', max_size=4)


def test_lines_are_those_of_the_file(save, read):
    found = read(save('Report\n\nname,n\na,1\n\n"b\nc",2\n,\nd,3\n'))
    assert found.frame.rows() == [("a", "1"), ("b\nc", "2"), ("d", "3")]
    assert found.lines == [4, 6, 9]
    assert "line 8: no cell is filled in" in found.said


@pytest.mark.parametrize("quote", ["", '"'])
@pytest.mark.parametrize(
    ("rows", "cells", "notice"),
    [
        ("x,2\n", [("x", "2", None)], "line 22: too few fields"),
        ("x,2,3,4\n", [("x", "2", "3,4")], "line 22: too many fields"),
        ("x,2\ny,2,3,4\n", [("x", "2", None), ("y", "2", "3,4")], "line 23: too many fields"),
        ("x,2\ny,2,3,\n", [("x", "2", None), ("y", "2", "3")], "line 22: too few fields"),
        ('"x,y",2\n', [("x,y", "2", None)], "line 22: too few fields"),
        ('"x,2,3\ny,2,3\n', [('"x', "2", "3"), ("y", "2", "3")], "line 22: a quote"),
        ('"Big" Jim,2,3\n', [('"Big" Jim', "2", "3")], "line 22: a quote"),
        ('"5" x 3",2,"3\n', [('5" x 3', "2", '"3')], "line 22: a quote"),
        ('"a"b"c",2,3\n', [('a"b"c', "2", "3")], "line 22: a quote"),
        ('5" pipe,2,3\n6" pipe,2,3\n', [('5" pipe', "2", "3"), ('6" pipe', "2", "3")], ""),
    ],
)
def test_a_faulty_row_is_kept_and_named(rows, cells, notice, quote, save, read):
    usual = f"{quote}a{quote},1,2\n"
    found = read(save("name,m,n\n" + usual * 20 + rows + usual))
    assert found.frame.rows()[20:] == [*cells, ("a", "1", "2")]
    assert notice in found.said
    assert bool(notice) == bool(found.said)


def test_many_faulty_rows_make_one_notice(save, read):
    said = read(save("a,b,c\n" + "1,2,3\n" * 200 + "1,2\n" * 50)).said
    assert said.count("\n") == 0
    assert "lines 202, 203" in said
    assert "211 and 40 more" in said


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("cp1250", "Łódź Kraków Gdańsk Wrocław Białystok Częstochowa"),
        ("cp1250", "Plzeň Budějovice Ústí Přerov Třebíč"),
        ("cp1251", "Москва Казань Омск"),
        ("cp1253", "Αθήνα Πάτρα"),
        ("cp932", "東京 大阪 さいたま"),
        ("cp1252", "Zürich Köln Nîmes"),
        ("cp1252", "£5 £6"),
        ("cp1252", "5°C m³ µg"),
    ],
)
def test_a_code_page_is_told_and_shown(encoding, words, save, read):
    cities = words.split() * 30
    rows = "".join(f"{at},{city},{at * 1.37:.2f}\n" for at, city in enumerate(cities))
    found = read(save(f"id,city,amount\n{rows}".encode(encoding)))
    assert found.frame["city"].to_list() == cities
    letter = next(letter for letter in words if not letter.isascii())
    assert f"read as {encoding}, which gives '{letter}" in found.said


def test_quotes_may_be_escaped_by_a_backslash(save, read):
    found = read(save("said,n\n" + "a,1\n" * 5 + '"a \\"big\\", red one",2\n'))
    assert (found.frame.row(-1), found.said) == (('a "big", red one', "2"), "")


def test_a_value_under_no_name_far_down_gets_a_column(save, read):
    found = read(save("a,b,,\n" + "1,2,,\n" * 200 + "3,4,,check\n"))
    assert (found.frame.row(-1), found.said) == (("3", "4", None, "check"), "")


@pytest.mark.parametrize(
    ("encoding", "word"),
    [("utf-8", "👩‍🔬 ✅"), ("cp1252", "São £3"), ("utf-16", "東京")],
)
def test_the_first_accent_may_come_in_the_last_row(encoding, word, save):
    content = "city,n\n" + "Paris,1\n" * 150_000 + f"{word},2\n"
    with pytest.warns(UserWarning, match=encoding) if "cp" in encoding else io.StringIO():
        assert open_table(save(content.encode(encoding))).whole()["city"][-1] == word


def test_options_settle_separator_and_encoding(save, read):
    found = read(save("city:n\nŁódź:1\n".encode("cp1250")), separator=":", encoding="cp1250")
    assert found.frame.rows() == [("Łódź", "1")]
    with pytest.raises(InputError, match="line 2 is not UTF-8"):
        read(save(b"a\n\xe9\n"), encoding="utf-8")


@pytest.mark.filterwarnings("ignore::backcheck.errors.BackcheckWarning")
@settings(
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=80,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
@given(
    st.lists(st.tuples(CELL, CELL, CELL).filter(any), min_size=1, max_size=30),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_what_the_csv_module_writes_is_read_back(save, small_blocks, rows, end, quoting):
    out, lines = io.StringIO(), []
    out.write("a,b,c" + end)
    for row in rows:
        lines.append(out.getvalue().count("\n") + 1)
        csv.writer(out, lineterminator=end, quoting=quoting).writerow(row)
    source = open_table(save(out.getvalue()), ReadOptions(separator=",", header_line=1))
    for parts in ([source], source.partitions()):
        batches = [batch for part in parts for batch in part.batches(4)]
        assert [row for batch in batches for row in batch.written.fill_null("").rows()] == rows
        assert [line for batch in batches for line in batch.lines] == lines
