import json

import pytest

from backcheck.table.parse.dates import DAY

JANUARY_2, FEBRUARY_1 = 1, 31  # of 1970
DOUBTFUL_DATES = "day,n\n01/02/1970,1\n03/04/1970,2\n"
DOUBTFUL_NUMBERS = 'n,kind\n"1,234",a\n"2,500",b\n'


def test_a_guess_at_day_and_month_is_said_and_can_be_overruled(save, read):
    guessed, told = read(save(DOUBTFUL_DATES)), read(save(DOUBTFUL_DATES), day_first=True)
    assert guessed.values["day"][0] == JANUARY_2
    assert "'01/02/1970' were read month first" in guessed.said
    assert (told.values["day"][0], told.said) == (FEBRUARY_1, "")


def test_one_cell_settles_the_order_of_its_column(save, read):
    found = read(save(DOUBTFUL_DATES + "25/12/1970,3\n"))
    assert (found.values["day"][0], found.said) == (FEBRUARY_1, "")
    assert found.schema.columns[0].note == "day first"


def test_a_guess_at_the_decimal_mark_is_said_and_can_be_overruled(save, read):
    guessed, told = read(save(DOUBTFUL_NUMBERS)), read(save(DOUBTFUL_NUMBERS), decimal=",")
    assert guessed.values["n"][0] == 1234
    assert "'1,234' was read as 1234" in guessed.said
    assert (told.values["n"][0], told.said) == (1.234, "")


def test_other_columns_settle_a_doubtful_one(save, read):
    found = read(save("a;b\n1.234;0,5\n2.500;1,25\n"))
    assert (found.values["a"].tolist(), found.said) == ([1234, 2500], "")


def test_a_later_file_in_doubt_is_read_by_the_schema(save, read):
    schema = read(save("day,n\n25/12/1970,1\n26/12/1970,2\n")).schema
    assert read(save(DOUBTFUL_DATES), schema).values["day"][0] == FEBRUARY_1
    assert read(save(DOUBTFUL_DATES), schema, day_first=False).values["day"][0] == JANUARY_2


def test_proof_at_the_end_of_a_later_file_counts_for_all_of_it(save, read, small_blocks):
    schema = read(save("day,n\n12/25/1970,1\n12/26/1970,2\n")).schema
    ending = "".join(f"{day}/02/1970,1\n" for day in range(13, 29))
    found = read(save(DOUBTFUL_DATES + "05/06/1970,3\n" * 50 + ending), schema)
    assert found.values["day"][0] == FEBRUARY_1
    assert "day first" in found.said


def test_one_slip_does_not_turn_a_later_file_round(save, read):
    schema = read(save("n\n0.5\n1.25\n")).schema
    found = read(save('n,k\n1.125,a\n2.125,a\n3.125,a\n4.125,a\n"1,5",a\n'), schema)
    assert found.values["n"].tolist() == [1.125, 2.125, 3.125, 4.125, 1.5]
    assert "as in the fitted table" in found.said


@pytest.mark.parametrize(("fitted", "later"), [("0.12", "12%"), ("12%", "0.12")])
def test_a_change_of_percent_signs_is_said(fitted, later, save, read):
    schema = read(save(f"share\n{fitted}\n")).schema
    assert "percent signs" in read(save(f"share\n{later}\n"), schema).said


def test_a_frame_in_another_notation_is_not_misread_in_silence(read):
    schema = read({"n": [0.5, 1.25]}).schema
    with pytest.warns(UserWarning, match="decimal comma"):
        schema.encode({"n": ["1,313", "0,5", "2,25", "7,75"] * 5})


def test_a_moment_is_in_days(read):
    assert read({"at": ["1970-01-02 00:00:01"]}).values["at"][0] == 1 + 1 / DAY


def test_a_guess_at_the_order_of_dates_is_among_the_notices(run, save):
    path = save("day,n\n" + "".join(f"0{n % 9 + 1}/02/2026,{n * 0.37:.2f}\n" for n in range(60)))
    result = run("scan", path, "--json")
    (notice,) = json.loads(result.stdout)["notices"]
    assert "were read month first" in notice
    assert result.stderr.count("were read") == 1
