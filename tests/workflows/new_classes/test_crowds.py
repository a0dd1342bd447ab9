import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from scipy import sparse
from sklearn.datasets import load_digits

import backcheck as bc
from backcheck.workflows.new_classes import job


def blob(rows, centre, seed, spread=1.0):
    return pl.DataFrame(np.random.default_rng(seed).normal(centre, spread, (rows, 4)), list("abcd"))


def known(low, high, seed):
    return pl.concat([blob(low, 0, seed), blob(high, 5, seed + 1)])


@pytest.fixture(scope="module")
def guard():
    return bc.BackgroundCheck().fit(known(400, 400, 0), ["low"] * 400 + ["high"] * 400)


def test_case_132_a_class_that_is_seldom_unfamiliar_is_found():
    X, y = load_digits(return_X_y=True)
    order = np.random.default_rng(0).permutation(np.flatnonzero(y != 3))
    guard = bc.BackgroundCheck().fit(X[order[:900]], y[order[:900]])
    found = bc.new_classes(guard, X[np.r_[np.flatnonzero(y == 3)[:35], order[900:]]])
    members = found.members.filter(group=1)
    assert found.members.filter(pl.col("row") < 35)["unfamiliar"].sum() < 15
    assert len(found.groups) == 1
    assert len(members) >= 15
    assert (members["row"] < 35).mean() > 0.8
    assert f"{(~members['unfamiliar']).sum()} of the grouped rows passed" in repr(found)
    assert bc.new_classes(guard, X[order[900:]]).groups.is_empty()


def test_case_132_no_group_comes_with_the_size_that_would_have_shown(guard):
    plain = known(300, 300, 2)
    found = bc.new_classes(guard, plain)
    assert found.groups.is_empty()
    assert f"A class of under {found.least_size} rows" in found._repr_html_()
    far = blob(found.least_size + 1, [0, 0, -9, 0], 4)
    assert bc.new_classes(guard, pl.concat([far, plain])).groups["size"].to_list() == [len(far)]
    assert bc.new_classes(guard, pl.concat([far[:4], plain])).groups.is_empty()
    assert "too small to tell" in repr(bc.new_classes(guard, plain[:3]))


@pytest.mark.parametrize(("low", "high"), [(2000, 20), (0, 600), (30, 30)])
def test_more_of_a_known_class_is_no_new_one(guard, low, high):
    assert bc.new_classes(guard, known(low, high, 6)).groups.is_empty()


def test_a_rush_of_ordinary_rows_is_no_new_class(guard):
    rush = pl.concat([known(300, 300, 2), blob(200, 0, 8, spread=0.2)])
    assert bc.new_classes(guard, rush).groups.is_empty()


@pytest.mark.parametrize("rows", [30, 300])
def test_scattered_noise_is_no_crowd(guard, rows):
    noise = pl.DataFrame(np.random.default_rng(9).uniform(-15, 20, (rows, 4)), list("abcd"))
    assert bc.new_classes(guard, pl.concat([known(300, 300, 2), noise])).groups.is_empty()


def test_a_sampled_batch_gives_the_size_in_the_whole(guard, monkeypatch):
    monkeypatch.setattr(job, "MOST_ROWS", 500)
    batch = pl.concat([blob(300, [0, 0, -4, 0], 4, 0.7), known(1500, 1500, 2)])
    with pytest.warns(bc.BackcheckWarning, match="come from 500 of .* familiar"):
        found = bc.new_classes(guard, batch)
    assert found.groups["size"].to_list() == pytest.approx([300], abs=70)


def requests(verbs, things, rows, seed):
    random = np.random.default_rng(seed)
    openings = ["please", "can you", "i want to", "help me", "how do i", "we need to"]
    endings = ["today", "now", "this week", "for me", "before friday", "right away", "again"]
    parts = [random.choice(words, rows) for words in (openings, verbs, things, endings)]
    return [f"{' '.join(own)} {random.integers(99)}" for own in zip(*parts, strict=True)]


def asked(rows, seed):
    bills = requests(["pay", "split", "check"], ["my bill", "the invoice", "the fee"], rows, seed)
    return bills + requests(["book", "move", "cancel"], ["a flight", "my seat"], rows, seed + 1)


@pytest.mark.parametrize("form", [list, lambda texts: pl.DataFrame({"request": texts})])
def test_a_guard_of_texts_alone_finds_a_new_topic(form):
    guard = bc.BackgroundCheck().fit(form(asked(150, 0)), ["bill"] * 150 + ["trip"] * 150)
    new = requests(["reset", "recover"], ["my password", "the lost password"], 20, 5)
    found = bc.new_classes(guard, form(new + asked(150, 2)))
    assert set(found.members.filter(group=1)["row"]) >= set(range(20))
    assert found.groups["size"].to_list() == pytest.approx([20], abs=3)
    assert "has the word 'password'" in found.groups["description"][0]
    assert new[found.groups["typical"][0][0]] in found._repr_html_()
    assert bc.new_classes(guard, form(asked(150, 2))).groups.is_empty()


def test_sparse_rows_are_refused_with_the_cause():
    rows = sparse.random_array(
        (200, 3000), density=0.01, format="csr", rng=np.random.default_rng(0)
    )
    with pytest.raises(bc.InputError, match="cells, or by its text"):
        bc.new_classes(bc.BackgroundCheck().fit(rows, np.arange(200) % 2), rows)


def test_case_134_the_rows_of_a_class_are_named_by_an_id(run, guard):
    bc.save(guard, "guard.bck")
    batch = pl.concat([blob(30, [0, 0, -9, 0], 4), known(100, 100, 2)])
    batch.with_columns(ticket=pl.format("T-{}", pl.int_range(pl.len()))).write_csv("new.csv")
    command = ["predict", "guard.bck", "new.csv", "--new-classes", "--id"]
    found = json.loads(run(*command, "ticket", "--json").stdout)["new_classes"]
    assert all(one["id"] == f"T-{one['row']}" for one in found["members"])
    typical = [f"T-{row}" for row in found["groups"][0]["typical"]]
    assert ", ".join(typical) in run(*command, "ticket", "--report", "page.html").stdout
    assert f">{typical[0]}<" in Path("page.html").read_text(encoding="utf-8")
    assert "ticket" in run(*command, "tiket", status=2).stderr


def test_a_class_that_varies_as_all_rows_do_and_is_off_in_one_way():
    def stones(rows, depth, seed):
        random = np.random.default_rng(seed)
        grades = {
            name: random.choice(list("ABCDEFGH"), rows) for name in ("tint", "clarity", "mine")
        }
        sizes = {"depth": random.normal(depth, 1, rows), "carat": random.normal(size=rows)}
        return pl.DataFrame(grades | sizes)

    guard = bc.BackgroundCheck().fit(fitted := stones(2000, 60, 0), fitted["carat"] > 0)
    found = bc.new_classes(guard, pl.concat([stones(40, 65, 1), stones(1000, 60, 2)]))
    assert found.groups["description"].str.contains("depth is 6").to_list() == [True]
    assert (found.members.filter(group=1)["row"] < 40).sum() > 25


@pytest.mark.parametrize("seed", range(4))
def test_rounded_numbers_that_often_tie_make_no_crowd(seed):
    amounts = pl.DataFrame({"amount": np.random.default_rng(seed).normal(50, 5, 600).round(1)})
    guard = bc.BackgroundCheck().fit(amounts[:450], np.arange(450) % 5)
    assert bc.new_classes(guard, amounts[450:]).groups.is_empty()


def test_a_column_of_noise_does_not_hide_a_strange_text():
    def with_amounts(texts, seed):
        amounts = np.random.default_rng(seed).lognormal(3, 0.7, len(texts)).round(2)
        return pl.DataFrame({"request": texts, "amount": amounts})

    fitted = with_amounts(asked(300, 0), 0)
    guard = bc.BackgroundCheck().fit(fitted, ["bill"] * 300 + ["trip"] * 300)
    new = with_amounts(requests(["reset", "recover"], ["my password"], 40, 5), 1)
    assert (guard.decide(new)["status"] == "unfamiliar").mean() > 0.8
    found = bc.new_classes(guard, pl.concat([new, with_amounts(asked(150, 2), 2)]))
    assert found.groups["size"].to_list() == pytest.approx([40], abs=4)
