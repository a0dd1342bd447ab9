import pytest

from backcheck.errors import InputError
from backcheck.table.sources.source import open_table

HEAD = """% a comment
@RELATION cars
@attribute 'make and model' string
@attribute doors{2, 4}
@ATTRIBUTE price NUMERIC
@data
"""


def test_declared_levels_are_a_category_even_when_they_are_digits(save, read):
    found = read(save(HEAD + "'Ford, \\'T\\'', 2, 1.5\n% another\n\nvan,4,?\n", "cars.arff"))
    assert found.frame.rows() == [("Ford, 'T'", "2", "1.5"), ("van", "4", "?")]
    assert found.lines == [7, 10]
    assert found.schema.describe().select("column", "kind", "blanks").rows() == [
        ("make and model", "category", 0),
        ("doors", "category", 0),
        ("price", "number", 1),
    ]


ROWS = [("a b", "2", "1.5"), ("van", "4", "7")]
SPELLINGS = {
    "comments": "% it's, a comment\n'a b',2,1.5 % the 'first'\n  % {0 x}\nvan,4,7%last\n",
    "spaces": "'a b' 2  1.5\nvan 4 7\n",
    "tabs": "'a b'\t2\t1.5\r\nvan\t4\t7\r\n",
    "both": "'a b' ,\t2 1.5,\n van , 4 , 7",
    "either quote": "\"a b\",'2',1.5\n'van',\"4\",7\n",
    "no quotes": "a b,2,1.5\nvan,4,7\n",
    "escapes": "'a\\040b',2,1.5\nvan,4,7\n",
    "sparse": "{0 'a b', 2 1.5}\n{0 van,1 4,2 7}\n",
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_each_spelling_of_the_rows_gives_the_same_cells(spelling, save, read):
    found = read(save(HEAD + SPELLINGS[spelling], "cars.arff"))
    assert (found.frame.rows(), found.said) == (ROWS, "")


def test_a_weight_is_no_cell_and_is_named(save, read):
    found = read(save(HEAD + "'a b',2,1.5, {5}\n{0 van, 1 4, 2 7} {0.5}\n", "cars.arff"))
    assert found.frame.rows() == ROWS
    assert "lines 7, 8: the row has a weight" in found.said


def test_what_a_sparse_row_leaves_out_is_zero_or_the_first_level(save, read):
    assert read(save(HEAD + "{0 van}\n{}\n", "c.arff")).frame.rows() == [
        ("van", "2", "0"),
        (None, "2", "0"),
    ]
    with pytest.raises(InputError, match="line 7 is not a sparse row"):
        read(save(HEAD + "{3 1}\n", "c.arff"))


def test_a_quote_holds_what_would_end_a_value(save, read):
    found = read(save(HEAD + "'5%, {a}\\t\\\\',2,1\nvan,4\n", "cars.arff"))
    assert found.frame.rows() == [("5%, {a}\t\\", "2", "1"), ("van", "4", None)]
    assert "line 8: too few fields" in found.said


@pytest.mark.parametrize(
    ("layout", "cell", "meant"),
    [
        ("", "2026-02-03T04:05:06", "2026-02-03T04:05:06"),
        ("dd/MM/yyyy", "03/02/2026", "2026-02-03"),
        ("yy-MM-dd", "26-02-03", "2026-02-03"),
        ("yyyyMMddHHmm", "202602030405", "2026-02-03 04:05:00"),
        ("\"yyyy-dd-MM'T'hh:mm a\"", "'2026-03-02T04:05 PM'", "2026-02-03 16:05:00"),
        ("'d MMM yyyy HH:mm Z'", "'3 Feb 2026 04:05 +0530'", "2026-02-03 04:05:00+05:30"),
        ("HHmmss", "040506", "04:05:06"),
    ],
)
def test_a_date_is_read_by_its_declared_format(layout, cell, meant, save, read):
    found = read(save(f"@relation r\n@attribute at date {layout}\n@data\n{cell}\n?\n", "t.arff"))
    assert found.frame["at"].to_list() == [meant, "?"]
    assert (found.schema.columns[0].kind, found.said) == ("date", "")


def test_the_attributes_of_a_bag_are_no_columns(save, read):
    head = "@attribute bag relational\n@attribute x real\n@end bag\n@attribute y real\n@data\n"
    assert read(save(head + '"1\\n2",3\n', "t.arff")).frame.to_dicts() == [
        {"bag": "1\n2", "y": "3"}
    ]


def test_pieces_hold_the_same_rows_and_lines(save, read, small_blocks):
    path = save(HEAD + SPELLINGS["comments"] * 20, "cars.arff")
    parts = open_table(path).partitions()
    batches = [batch for part in parts for batch in part.batches(5)]
    assert len(parts) > 3
    assert [row for batch in batches for row in batch.written.rows()] == ROWS * 20
    assert [line for batch in batches for line in batch.lines] == list(range(8, 87, 2))
