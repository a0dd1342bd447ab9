import numpy as np
import polars as pl
import pytest

from backcheck.table.limits import MAX_LEVELS
from backcheck.table.schema.encoded import NEW_CODE, State
from backcheck.table.schema.schema import Schema


def recounted(schema, frames):
    return schema.with_counts([schema.count(frames)])


def verdict(fitted, cell):
    schema = Schema.infer({"c": fitted}, kinds={"c": "category"})
    cells = schema.encode({"c": cell})
    code = int(cells.values[0, 0])
    return None if code == NEW_CODE else schema.features[0].levels[code], cells.states[0, 0]


@pytest.mark.parametrize(
    ("fitted", "cell", "expected"),
    [
        (["New York"] * 50 + ["new york"], "new york", ("New York", State.VARIANT)),
        (["New York"], "New  York ", ("New York", State.VARIANT)),
        (["m", "M"] * 9, "M", ("M", State.PLAIN)),
        (["True"] * 50 + ["TRUE"], "TRUE", ("True", State.PLAIN)),
        (["yes", "no"], True, ("yes", State.PLAIN)),
        (["M", "F"], "no", (None, State.NEW)),
        (["007", "010"], 7.0, ("007", State.PLAIN)),
        (["1.1", "1.10"], "1.10", ("1.10", State.PLAIN)),
        (["9007199254740993"], "9007199254740992", (None, State.NEW)),
        (["ZA", "NA", "BW"], "NA", ("NA", State.PLAIN)),
        (["ZA", "BW"], "NA", (None, State.NEW)),
        (["EMEA", "NA", "APAC"], "NA", ("NA", State.PLAIN)),
        (["male", "female", "NA"], "NA", ("", State.BLANK)),
        (["None", "Mild"], "None", ("None", State.PLAIN)),
        (["Nan", "Ann"], "Nan", ("Nan", State.PLAIN)),
        (["a"], "?", ("", State.BLANK)),
        (["a"], float("nan"), ("", State.BLANK)),
    ],
)
def test_what_a_cell_means(fitted, cell, expected):
    assert verdict(fitted, cell) == expected


def test_levels_run_from_common_to_rare_with_ties_by_first_appearance():
    (feature,) = Schema.infer({"c": ["z", "a", "m", "m", None]}).features
    assert (feature.levels, feature.counts) == (("", "m", "z", "a"), (1, 2, 1, 1))


def test_counting_in_parts_equals_seeing_the_whole(sales):
    whole, sampled = Schema.infer(sales), Schema.infer(sales.head(30))
    parts = [sampled.count([part]) for part in sales.iter_slices(25)]
    for counted in (sampled.with_counts(parts), recounted(sampled, sales.iter_slices(7))):
        assert counted.rows == len(sales)
        for ours, theirs in zip(counted.features, whole.features, strict=True):
            assert dict(zip(ours.levels, ours.counts, strict=True)) == dict(
                zip(theirs.levels, theirs.counts, strict=True)
            )


def test_a_rare_level_outside_the_sample_is_not_new():
    frame = pl.DataFrame({"c": ["a"] * 30 + ["b"]})
    schema = recounted(Schema.infer(frame.head(9)), [frame])
    assert schema.encode({"c": "b"}).states[0, 0] == State.PLAIN


def test_levels_are_capped_and_the_common_ones_stay():
    frame = pl.DataFrame({"c": np.arange(2 * MAX_LEVELS).astype(str)}).vstack(
        pl.DataFrame({"c": ["usual"] * 9})
    )
    schema = recounted(Schema.infer(frame.tail(20), kinds={"c": "category"}), [frame])
    (feature,) = schema.features
    assert len(feature.levels) == MAX_LEVELS + 1
    assert (feature.levels[1], feature.counts[1]) == ("usual", 9)
