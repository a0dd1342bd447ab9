"""More evidence against a cell never lowers its probability."""

import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec import structs
from scipy.special import expit

from backcheck.evidence.decision import decide
from backcheck.evidence.suspects import Suspects
from backcheck.evidence.weights import BASE, DIRT, Weights, trained
from training.examples import Example
from training.fitting import Fit

ALL_SHOWN = structs.replace(trained(), odd_from=0.0)


@st.composite
def reports(draw, columns="abc"):
    kind, column = draw(st.sampled_from(sorted(trained().checks))), draw(st.sampled_from(columns))
    names = sorted(trained().checks[kind].keys() - {BASE, DIRT})
    measures = {name: draw(st.floats(-2, 3)) for name in names}
    others = draw(st.lists(st.sampled_from(sorted(set("abc") - {column})), max_size=2))
    return Suspects([0], column, kind, "", measures, kind=kind, relies_on=others)


def probability(found, dirt):
    return max(
        (one.probability for one in decide(found, dirt, ALL_SHOWN) if one.column == "a"), default=0
    )


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(reports(), max_size=6), reports("a"), st.floats(0, 4), st.floats(0, 3))
def test_more_evidence_never_lowers_a_probability(found, more, dirt, rise):
    dirt = dict.fromkeys("abc", dirt)
    before = probability([*found, more], dirt)
    assert before >= probability(found, dirt)
    assert probability([*found, more], dirt | {"a": dirt["a"] + rise}) >= before
    for name, value in more.measures.items():
        stronger = replace(more, measures=more.measures | {name: value + rise})
        assert probability([*found, stronger], dirt) >= before


def test_one_report_gets_the_logistic_of_its_weighted_measurements():
    weights = Weights(0.9, 0.1, 0.5, {"x": {BASE: -1.0, DIRT: 0.5, "size": 2.0}})
    (one,) = decide([Suspects([4], "a", "", "", {"size": 0.75}, kind="x")], {"a": 1.0}, weights)
    assert (list(one.rows), one.probability) == ([4], pytest.approx(expit(1.0), abs=1e-3))


def test_a_check_that_was_never_trained_is_odd_unless_it_reports_a_fact():
    plain, fact = (
        decide([Suspects([0], "a", "", "", measures, kind="new")], {})[0].probability
        for measures in ({"size": 9.0}, {"is_sure": True})
    )
    assert trained().odd_from <= plain < trained().error_from <= fact


def test_a_sure_fault_explains_what_relies_on_its_cell_in_that_row_alone():
    sure = Suspects([0], "a", "", "", {"is_sure": True}, kind="new")
    relying = replace(sure, rows=[0, 1], column="b", relies_on=["a"])
    assert [(one.column, list(one.rows)) for one in decide([relying, sure], {})] == [
        ("a", [0]),
        ("b", [1]),
    ]


def test_the_trainer_finds_the_weights_that_the_labels_were_drawn_by():
    random, examples = np.random.default_rng(0), []
    for _ in range(400):
        size, noise = random.normal(0, 1, (2, 2))
        found = [
            Suspects(
                [row],
                "a",
                "",
                "",
                {"size": size[row], "against": -size[row] + noise[row]},
                kind="x",
            )
            for row in range(2)
        ]
        labels = {(row, "a"): random.random() < expit(1.5 * size[row] - 1) for row in range(2)}
        examples.append(Example("drawn", found, ["a"], 100, labels, None, "a publisher"))
    weights = Fit(examples).weights.checks["x"]
    assert math.dist((weights[BASE], weights["size"]), (-1, 1.5)) < 0.35
    assert 0 <= weights["against"] < 0.2
