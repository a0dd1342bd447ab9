import pytest

from backcheck.errors import InputError


def test_a_late_key_and_a_late_stray_are_kept(save, read, small_blocks):
    found = read(save('{"n": 1}\n' * 30 + '\n{"n": "twelve", "tags": [1]}\n', "rows.jsonl"))
    assert found.frame.rows() == [("1", None)] * 30 + [("twelve", "[1]")]
    assert found.lines[-1] == 32


@pytest.mark.parametrize("line", ['{"n": ', "[1]", "[" * 100_000])
def test_a_bad_line_is_named(line, save, read):
    with pytest.raises(InputError, match="line 2 is not a JSON object"):
        read(save('{"n": 1}\n' + line, "rows.jsonl"))
