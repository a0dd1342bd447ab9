import numpy as np
import pytest

from backcheck.report import charts


def test_the_bars_past_the_cut_hold_exactly_the_flagged_rows():
    scores = np.random.default_rng(0).exponential(size=2000)
    threshold = np.sort(scores)[-38]
    chart = charts.histogram(scores, threshold, len(scores))
    assert sum(bar.rows for bar in chart.bars) == 2000
    assert sum(bar.rows for bar in chart.bars if bar.flagged) == 37
    assert all(bar.flagged == (bar.left >= chart.cut) for bar in chart.bars)
    assert min(bar.height for bar in chart.bars) > 5


def test_a_sample_of_scores_is_scaled_to_the_table():
    chart = charts.histogram(np.arange(100.0), 90, 1000)
    assert sum(bar.rows for bar in chart.bars) == 1000


@pytest.mark.parametrize("value", [-np.inf, -1e300, -3, 9, 1e300, np.inf])
@pytest.mark.parametrize(("low", "high"), [(0, 2), (1, 1)])
def test_a_value_is_drawn_on_its_side_of_the_range(value, low, high):
    strip = charts.strip(value, low, high)
    assert 0 < strip.low <= strip.high < 100
    assert strip.value > strip.high if value > high else strip.value < strip.low
