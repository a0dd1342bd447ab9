import pytest

from backcheck.errors import InputError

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


def test_the_sparse_form_is_refused(save, read):
    with pytest.raises(InputError, match="sparse ARFF"):
        read(save(HEAD + "{1 2, 2 1.5}\n", "cars.arff"))
