import pytest

FIRMS = "firm,seat,staff,sites\nBP,UK,30,4\nEni,Italy,20,1\nShell,UK,50,2\nOMV,Austria,10,3\n"


@pytest.mark.parametrize(
    "last",
    [
        "Total,France,41,2",
        "Total,,41,2",
        "Total Energies,,41,3",
        "Total,,2025,70\nTotal,,2026,80",
        "Mean,Peru,7,1",
        "Max,,34,1",
        "Zambia,,,",
        "Bank of New York,,,",
        "Bank of the west,,12,",
        "*NSYNC,,5,",
        "# of stores,12\nRepsol,Spain,25,1",
    ],
)
def test_a_last_row_that_only_looks_like_a_foot_is_a_row(last, save, read):
    firms = read(save(FIRMS + last + "\n")).frame["firm"].to_list()
    assert firms[4:] == [line.split(",")[0] for line in last.split("\n")]


@pytest.mark.parametrize("last", ["Bank of New Yo", "#MeToo,U", "Mission: Impossible,US,3"])
def test_a_row_that_was_cut_off_does_not_pass_for_a_note(last, save, read):
    assert "line 6: the file ends in the middle of this row" in read(save(FIRMS + last)).said


@pytest.mark.parametrize(
    "foot",
    [
        "Total,,999,10",
        "Total 2025,,110,10",
        "Total,,110,10\nMin,,10,1\nMax,,50,4",
        "Source: ONS, 2020",
        "Source:,ONS,,",
        "* of 1,200 firms",
        "Figures may not add up, due to rounding",
    ],
)
def test_a_foot_is_left_out_and_named(foot, save, read):
    found = read(save(FIRMS + foot + "\n"))
    assert found.lines == [2, 3, 4, 5]
    assert "line 6 holds" in found.said or "lines 6 to 8 hold" in found.said


def test_a_row_named_max_stays_above_the_totals(save, read):
    assert read(save(FIRMS + "Max,,5,1\nTotal,,115,11\n")).frame["firm"][-1] == "Max"


def test_a_flag_that_equals_its_column_s_sum_makes_no_total(save, read):
    rows = "".join(f"{at},{2.5 * at},{int(at == 4)}\n" for at in range(9))
    assert read(save(f"x,y,flag\n{rows},7.5,1\n")).frame.row(-1) == (None, "7.5", "1")
