import json

import pytest

from backcheck.errors import InputError


def test_a_late_key_and_a_late_stray_are_kept(save, read, small_blocks):
    found = read(save('{"n": 1}\n' * 30 + '\n{"n": "twelve", "tags": [1]}\n', "rows.jsonl"))
    assert found.frame.rows() == [("1", None)] * 30 + [("twelve", "[1]")]
    assert found.lines[-1] == 32


@pytest.mark.parametrize("line", ['{"n": \n', '{"n": 1,}', "[1]", "[" * 100_000])
def test_a_bad_line_is_named(line, save, read):
    with pytest.raises(InputError, match="line 2 is not a JSON object"):
        read(save('{"n": 1}\n' + line, "rows.jsonl"))


RECORDS = [{"n": 1, "city": "Köln"}, {"n": 2.5, "city": None}]


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("value", [RECORDS, {"count": 2, "data": RECORDS}])
def test_an_array_of_records_is_a_table(value, indent, save, read):
    found = read(save(json.dumps(value, indent=indent) + "\n", "rows.json"))
    assert (found.frame.to_dicts(), found.lines) == (RECORDS, [1, 2])
    assert ("under 'data'" in found.said) == isinstance(value, dict)


def test_an_array_needs_no_suffix_and_lines_may_have_that_of_an_array(save, read):
    assert read(save(json.dumps(RECORDS), "rows")).frame.to_dicts() == RECORDS
    assert read(save("\n".join(map(json.dumps, RECORDS)), "r.json")).frame.to_dicts() == RECORDS


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (json.dumps(RECORDS, indent=1)[:-12], "cut short, at line 8"),
        ("[[1, 2], [3, 4]]", "item 1 of its array"),
        ('{"n": {"0": 1, "1": 2}, "m": {"0": 3, "1": 4}}', "no array of records"),
        (json.dumps({"a": RECORDS, "b": RECORDS}), "several tables, 'a', 'b'"),
        ("[]", "it is empty"),
    ],
)
def test_other_json_is_refused_with_the_cause(content, cause, save, read):
    with pytest.raises(InputError, match=cause):
        read(save(content, "rows.json"))


@pytest.mark.parametrize(
    ("numbers", "held"),
    [
        (["1.5", "0.10000000000000001", "0.30000000000000004"], [1.5, 0.1, 0.1 + 0.2]),
        (["1.5", "12345678901234567.89"], None),
        (["1.5", "1152921504606846976"], None),
        (["9007199254740993", *["1"] * 30, "1.5"], None),
    ],
)
@pytest.mark.parametrize("name", ["rows.jsonl", "rows.json"])
def test_a_number_that_no_float_holds_keeps_its_digits(
    name, numbers, held, save, read, small_blocks
):
    records = [f'{{"n": {number}}}' for number in numbers]
    content = "\n".join(records) if name == "rows.jsonl" else f"[{','.join(records)}]"
    assert read(save(content, name)).frame["n"].to_list() == (held or numbers)


def test_an_endless_number_is_refused(save, read):
    with pytest.raises(InputError, match="thousands of digits"):
        read(save(f'[{{"n": {"9" * 5000}}}]', "rows.json"))
