"""The default cut on dirty tables, and the rates that trusted rows promise."""

import numpy as np
import polars as pl
import pytest

import backcheck as bc
from backcheck.detect import conformal, cuts


def with_gross_errors(table, rows, random):
    """One cell a row: a mistyped level, or a number 100 to 1,000 times the column's 99% point."""
    table = table.clone()
    reach = table.select(pl.col(pl.Float64).abs().quantile(0.99))
    for row in rows:
        column = str(random.choice(table.columns))
        is_number = column in reach.columns
        table[row, column] = (
            reach[0, column] * random.uniform(100, 1000) if is_number else f"typo {row}"
        )
    return table


@pytest.mark.parametrize("seed", range(2))
def test_the_default_cut_spares_clean_tables_and_catches_gross_errors(generate, seed):
    random = np.random.default_rng(seed)
    table = generate(random, 5000)
    assert np.mean(bc.Detector().fit_predict(table) == -1) <= 0.001
    flagged = bc.Detector().fit_predict(with_gross_errors(table, range(50), random)) == -1
    assert flagged[:50].mean() >= 0.9
    assert flagged[50:].mean() <= 0.002


def test_false_alarms_and_false_discoveries_are_held(generate, random):
    alarms, false_shares, found_shares = [], [], []
    for seed in range(20):
        detector = bc.Detector(novelty=True, unfamiliar_rate=0.05, random_state=seed)
        detector.fit(generate(random, 800))
        new = with_gross_errors(generate(random, 400), range(40), random)
        alarms.append(np.mean(detector.predict(new[40:]) == -1))
        chosen = conformal.select(detector.p_values(new), 0.2, 200)
        false_shares.append(chosen[40:].sum() / max(chosen.sum(), 1))
        found_shares.append(chosen[:40].mean())
    for shares, promise in ((alarms, 0.05), (false_shares, 0.2)):
        assert np.mean(shares) <= promise + 2 * np.std(shares) / np.sqrt(20)
    assert np.mean(alarms) > 0.025
    assert np.mean(found_shares) > 0.75


def test_levels_seen_only_in_held_out_rows_do_not_loosen_the_cut(random):
    def table():
        return pl.DataFrame(
            {"zone": np.char.add("z", random.zipf(1.3, 2000).clip(0, 900).astype(str))}
        )

    detectors = (bc.Detector(novelty=True, unfamiliar_rate=0.05).fit(table()) for _ in range(10))
    assert np.mean([detector.predict(table()) == -1 for detector in detectors]) <= 0.055


def test_a_row_is_flagged_exactly_when_its_p_value_is_within_the_rate(generate, random):
    detector, new = bc.Detector(novelty=True).fit(generate(random, 800)), generate(random, 2000)
    for rate in (0.01, 0.07, 0.2):
        flagged = detector.with_budget(unfamiliar_rate=rate).predict(new) == -1
        np.testing.assert_array_equal(flagged, detector.p_values(new) <= rate)


def test_selection_is_benjamini_and_hochberg_s(random):
    p_values = np.concatenate([random.random(300), random.random(40) / 200])
    ascending = np.sort(p_values)
    expected = p_values <= ascending[ascending <= 0.1 * np.arange(1, 341) / 340].max()
    np.testing.assert_array_equal(conformal.select(p_values, 0.1, 10_000), expected)


def test_too_few_reference_rows_are_reported(random):
    with pytest.warns(bc.BackcheckWarning, match="25 are held out .* needs 99"):
        detector = bc.Detector(novelty=True).fit(random.normal(size=(100, 2)))
    assert detector.predict([[99.0, 99.0]]).tolist() == [1]
    with pytest.warns(bc.BackcheckWarning, match="1 of 100 rows reach that, and it takes 39"):
        assert not conformal.select(np.append(1 / 26, np.ones(99)), 0.1, 25).any()


def test_a_dirty_table_has_no_p_values(random):
    assert not hasattr(bc.Detector().fit(random.normal(size=(50, 2))), "p_values")


def test_a_cut_past_the_last_row_flags_them_all():
    assert cuts.top_threshold(np.array([2.0, 1.0]), 5) < 1
