"""Each quick way to an answer gives what the plain way does."""

import re

import numpy as np
import polars as pl
import pytest

import backcheck as bc
from backcheck.checks.dates.date_layout import _by_mask
from backcheck.evidence.suspects import described
from backcheck.regularities.dependencies import OTHER, places_in


def test_a_row_alone_has_the_findings_that_it_has_in_its_table(ledger):
    table = ledger.spoilt()
    fitted = bc.Detector().fit(table).fitted_
    check, encode = fitted.checks.suspects, fitted.schema.encode
    together = {
        (int(row), one.kind, described([one])["reason"].item())
        for one in check(encode(table))
        for row in one.rows
    }
    alone = {
        (at, one.kind, described([one])["reason"].item())
        for at, row in enumerate(table.to_dicts())
        for one in check(encode(row))
    }
    assert alone == together
    assert len({kind for _, kind, _ in alone}) > 15


@pytest.mark.parametrize("step", [1, 0.25, 10**6, 2**55])
@pytest.mark.parametrize("size", [20, 2000])
def test_places_are_those_of_a_dict(random, step, size):
    ascending = step * np.union1d(random.integers(-size, size, size), [0]).astype(float)
    values = step * random.integers(-3 * size, 3 * size, 10 * size) / 2
    values = np.append(values, [np.nan, np.inf, -np.inf, -0.0])
    places = {value: at for at, value in enumerate(ascending)}
    assert places_in(ascending, values).tolist() == [places.get(one, OTHER) for one in values]


def test_dates_are_grouped_as_masking_each_of_them_does(random):
    forms = ["2026-01-{}", " 2026-02-{}", "{}/1/2026", "{} Mar 2026", "{} May 2026\u00a0"]
    forms += ["2026-01-{} 10:00:00.5", "2026-01-{} 10:00:00", "{}.03.26", "March {}, 2026"]
    texts = [form.format(random.integers(1, 29)) for form in random.choice(forms, 300)]
    masks = [re.sub("[a-zA-Z]+", "a", text.strip().replace(":00.5", ":00")) for text in texts]
    wanted = [(re.sub("[0-9]", "9", mask), texts[at].strip(), at) for at, mask in enumerate(masks)]
    groups = list(_by_mask(pl.Series(texts), np.arange(300)))
    found = [(mask, *pair) for mask, *own in groups for pair in zip(*own, strict=True)]
    assert sorted(found) == sorted(wanted)
    assert len(groups) == len({mask for mask, _, _ in wanted})
