import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import backcheck as bc
from backcheck.engines import base
from backcheck.engines.choice import open_engine
from backcheck.table.formats.options import ReadOptions
from backcheck.workflows.new_classes import job
from backcheck.workflows.outputs import Outputs

NAMES = ["a", "b", "c", "d"]


def blob(rows, centre, seed, colour="red"):
    values = np.random.default_rng(seed).normal(centre, 1, (rows, 4))
    return pl.DataFrame(values, NAMES).with_columns(colour=pl.lit(colour))


def known(rows, seed):
    return pl.concat([blob(rows // 2, 0, seed), blob(rows // 2, 5, seed + 1, "blue")])


def noise(rows):
    values = np.random.default_rng(9).uniform(-15, 20, (rows, 4))
    return pl.DataFrame(values, NAMES).with_columns(colour=pl.lit("red"))


@pytest.fixture(scope="module")
def model():
    return bc.Detector(novelty=True).fit(known(1000, 0))


@pytest.fixture(scope="module")
def batch():
    new = [blob(120, [14, 0, 0, 0], 4), blob(50, [0, 0, 0, -9], 5, "green")]
    return pl.concat([*new, known(1000, 2), noise(80)])


def test_each_new_class_is_a_group_and_noise_is_left_out(model, batch):
    result = bc.new_classes(model, batch)
    first, second = (result.members.filter(group=group)["row"] for group in (1, 2))
    assert result.groups["size"].to_list() == [len(first), len(second)]
    assert min(len(first) / 120, len(second) / 50) > 0.9
    assert min((first < 120).mean(), second.is_between(120, 169).mean()) > 0.95
    assert set(result.groups["typical"][0]) < set(first)
    assert result.members["row"].to_list() == np.flatnonzero(model.predict(batch) == -1).tolist()


def test_descriptions_are_in_the_tables_terms_and_true(model, batch):
    result = bc.new_classes(model, batch)
    first, second = result.groups["description"]
    assert "colour is green (100%, against 0%)" in second
    name, _, low, _, high, share = first.split()[:6]
    values = batch[result.members.filter(group=1)["row"]][name]
    inside = values.is_between(float(low) - 0.01, float(high) + 0.01).mean()
    assert (name, inside) == ("a", pytest.approx(float(share.strip("(%,")) / 100, abs=0.02))


@pytest.mark.parametrize("rows", [0, 5, 100, 1500])
def test_scattered_noise_forms_no_group(model, rows):
    result = bc.new_classes(model, pl.concat([known(2000, 2), noise(rows)]))
    assert result.unfamiliar >= 0.9 * rows
    assert result.groups.is_empty()


def test_a_batch_with_no_familiar_rows(model):
    assert bc.new_classes(model, blob(200, 20, 1)).groups["size"].to_list() == [200]
    assert bc.new_classes(model, noise(200)).groups.is_empty()


@pytest.mark.parametrize("stretched", [["a"], NAMES])
def test_a_far_class_may_be_much_wider_than_the_known_ones(model, stretched):
    wide = blob(150, 0, 3).with_columns(pl.col(stretched) * 40 + 500)
    [size] = bc.new_classes(model, pl.concat([known(600, 2), wide, noise(40)])).groups["size"]
    assert 135 <= size <= 150


def test_one_fault_repeated_is_a_group(model):
    broken = blob(1, 0, 1).with_columns(a=None, b=np.inf)[[0] * 40]
    result = bc.new_classes(model, pl.concat([known(400, 2), broken], how="vertical_relaxed"))
    assert result.groups["size"].to_list() == [40]
    assert "a is blank (100%, against 0%)" in result.groups["description"][0]


def test_past_a_size_groups_come_from_a_sample(model, batch, monkeypatch):
    monkeypatch.setattr(job, "MOST_ROWS", 130)
    with pytest.warns(bc.BackcheckWarning, match="come from 130 of"):
        result = bc.new_classes(model, batch)
    assert "come from 130 of" in result._repr_html_()
    assert result.groups["size"].to_list() == pytest.approx([120, 50], abs=20)


def test_batches_do_not_change_the_groups(model, batch):
    gathering = job.Gathering(model)
    for piece in batch.iter_slices(100):
        gathering.add(piece, model.predict(piece) == -1)
    assert gathering.result("").members.equals(bc.new_classes(model, batch).members)


@pytest.fixture(scope="module")
def guard():
    rows = known(400, 0)
    return bc.BackgroundCheck().fit(rows.drop("colour"), rows["colour"])


@pytest.mark.parametrize(("name", "unit"), [("new.csv", "line"), ("new.xlsx", "row")])
def test_rows_have_the_numbers_that_the_files_program_shows(run, guard, batch, name, unit):
    bc.save(guard, "guard.bck")
    (batch.write_csv if unit == "line" else batch.write_excel)(name)
    command = ["predict", "guard.bck", name, "--new-classes"]
    found = json.loads(run(*command, "--json").stdout)["new_classes"]
    members = pl.DataFrame(found["members"])
    assert (found["unit"], set(members["file"])) == (unit, {name})
    assert members["line"].to_list() == (members["row"] + 2).to_list()  # under a header, from 1
    assert len(members.filter(group=1)) == found["groups"][0]["size"]
    assert members["unfamiliar"].sum() == found["unfamiliar"]
    typical = [str(row + 2) for row in found["groups"][0]["typical"]]
    shown = run(*command, "--report", "page.html").stdout
    assert f"typical {unit}s" in shown
    assert ", ".join(typical) in shown
    page = Path("page.html").read_text(encoding="utf-8")
    assert f'<td class="faint">{typical[0]}</td>' in page
    assert ", ".join(map(str, members.filter(group=1)["line"])) in page


def test_rows_of_several_files_are_shown_with_their_file(model, batch, tmp_path):
    for folder, rows in {"a": batch[170:], "b": batch[:170]}.items():
        (tmp_path / folder).mkdir()
        rows.write_csv(tmp_path / folder / "part.csv")
    result = bc.new_classes(model, tmp_path / "*" / "part.csv")
    line = result.groups["typical"][0][0] - len(batch[170:]) + 2
    assert f">{line} of {Path('b/part.csv')}<" in result._repr_html_()


def test_a_frame_is_shown_by_position(model, batch):
    result = bc.new_classes(model, batch)
    assert (result.unit, result.members["line"].count()) == ("position", 0)
    assert f'<td class="faint">{result.groups["typical"][0][0]}</td>' in result._repr_html_()


def test_written_rows_carry_their_group(guard, batch, tmp_path, monkeypatch):
    monkeypatch.setattr(base, "BATCH_ROWS", 100)
    batch.write_csv(tmp_path / "new.csv")
    engine = open_engine(tmp_path / "new.csv", ReadOptions(), schema=guard.fitted_.schema)
    _, found = job.decide_and_group(engine, guard, Outputs(tmp_path / "out.parquet"))
    written = pl.read_parquet(tmp_path / "out.parquet").with_row_index("row")
    grouped = written.drop_nulls("bc_group").select("row", "bc_group").rows()
    assert len(grouped) > 100
    assert grouped == found.members.drop_nulls("group").select("row", "group").rows()


def test_a_narrow_range_gets_the_digits_that_show_it():
    def places(rows):
        return rows.with_columns(pl.col("a") / 10_000 + 40.75)

    model = bc.Detector(novelty=True).fit(places(known(600, 0)))
    result = bc.new_classes(model, places(pl.concat([known(400, 2), blob(100, [20, 0, 0, 0], 4)])))
    _, _, low, _, high = result.groups["description"][0].split()[:5]
    assert (float(low), float(high)) == pytest.approx((40.75184, 40.75216), abs=5e-5)
