import msgspec
import numpy as np
import pytest

from backcheck.detect.profile import Profile
from backcheck.table.schema.columns import Feature
from backcheck.table.schema.encoded import EncodedTable, State


def cells_of(values, role="number"):
    values = np.asarray(values, float).reshape(-1, 1)
    states = np.where(np.isnan(values), State.BLANK, State.PLAIN).astype(np.uint8)
    return EncodedTable((), (Feature("x", role),), len(values), values, states, {}.get)


def test_bins_add_up_to_the_distribution_function_despite_ties():
    values = np.random.default_rng(0).poisson(3, 1001)
    profile = Profile.of(cells_of(values))
    quantiles, running = profile.quantiles[0], profile.counts[0].cumsum()
    assert quantiles[len(quantiles) // 2] == np.median(values)
    assert running[1::2].tolist() == [(values <= quantile).sum() for quantile in quantiles]


def test_blanks_are_counted_and_infinities_fall_in_the_outer_bins():
    profile = Profile.of(cells_of([np.nan, -np.inf, 1, 2, np.inf, np.inf]))
    assert profile.blanks.tolist() == [1]
    assert profile.counts[0, [0, -1]].tolist() == [1, 2]
    assert set(profile.quantiles[0]) == {1, 2}


def test_a_blank_column_has_empty_bins_and_a_moment_has_none():
    assert Profile.of(cells_of([np.nan] * 3)).counts.sum() == 0
    assert len(Profile.of(cells_of([1, 2], "moment")).counts) == 0


def test_counts_beyond_the_rows_are_refused():
    fields = msgspec.structs.asdict(Profile.of(cells_of([1, 2, 3])))
    with pytest.raises(ValueError, match="count is out of range"):
        Profile(**fields | {"rows": 2})
