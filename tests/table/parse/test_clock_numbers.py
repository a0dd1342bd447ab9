import numpy as np
import polars as pl
import pytest

from backcheck.table.schema.encoded import State
from backcheck.table.schema.schema import Schema

HOURS, MINUTES = np.divmod(np.random.default_rng(0).integers(0, 1440, 400), 60)
TIMES = pl.Series("left", HOURS * 100 + MINUTES)


@pytest.mark.parametrize(
    "cells", [TIMES, TIMES.cast(float), TIMES.cast(str), TIMES.cast(str).str.zfill(4)]
)
def test_clock_numbers_give_an_hour(cells, read):
    assert read(cells.to_frame()).values["hour of left"].tolist() == HOURS.tolist()


@pytest.mark.parametrize("copies", [1, 9])
def test_what_is_no_time_is_stray(copies):
    later = ["2400", "5:17", "1275", "2500", "-5", "9.5", "inf", "NA"]
    cells = Schema.infer(TIMES.to_frame()).encode({"left": later * copies})
    assert cells.values[:2, 0].tolist() == [0, 5]
    assert cells.states[2:8, 0].tolist() == [State.STRAY] * 5 + [State.BLANK]


@pytest.mark.parametrize(
    "numbers",
    [
        np.random.default_rng(0).integers(0, 2400, 400),
        np.r_[np.zeros(9000, int), np.arange(0, 2400, 7)],
        np.tile(np.arange(0, 2400, 50), 9),
        np.tile(np.r_[1900:1960, 2000:2027], 9),
    ],
)
def test_other_whole_numbers_stay_numbers(numbers):
    assert Schema.infer({"left": numbers}).columns[0].kind == "number"


def test_a_stated_kind_and_an_array_keep_them_as_numbers():
    assert Schema.infer(TIMES.to_frame(), kinds={"left": "number"}).columns[0].kind == "number"
    assert Schema.infer(TIMES.to_numpy()[:, None]).columns[0].kind == "number"
