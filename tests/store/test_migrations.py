import importlib
import json
import pkgutil
import zipfile
from pathlib import Path

import pytest

import backcheck as bc
from backcheck.parts import Part, tag_of
from backcheck.store import archive, migrations

SAVED = Path(__file__).with_name("saved")
FORMAT_1 = sorted(SAVED.glob("format-1*/*.bck"))


def manifest_of(path):
    with zipfile.ZipFile(path) as file:
        return json.loads(file.read("manifest.json"))


def records(value):
    if isinstance(value, dict | list):
        if isinstance(value, dict) and isinstance(value.get("type"), str):
            yield value
        for item in value.values() if isinstance(value, dict) else value:
            yield from records(item)


@pytest.fixture(scope="module")
def parts():
    for module in pkgutil.walk_packages(bc.__path__, "backcheck."):
        if module.name != "backcheck.__main__":
            importlib.import_module(module.name)
    return [kind for kind in Part.__subclasses__() if kind.__module__.startswith("backcheck.")]


def test_every_record_has_a_tag_of_its_own_that_is_not_its_class_name(parts):
    tags = [kind.__struct_config__.tag for kind in parts]
    assert all(isinstance(tag, str) and tag.islower() for tag in tags)
    assert len(set(tags)) == len(tags)


def test_the_files_of_today_s_format_hold_every_type_of_record(parts):
    paths = SAVED.glob(f"format-{migrations.FORMAT}*/*.bck")
    held = {record["type"] for path in paths for record in records(manifest_of(path))}
    assert held == {tag_of(kind) for kind in parts}


@pytest.mark.parametrize("path", sorted(SAVED.glob("*/*.bck")), ids=lambda path: path.stem)
def test_an_earlier_file_takes_nothing_from_today_s_defaults(parts, path):
    fields = {tag_of(kind): {"type", *kind.__struct_fields__} for kind in parts}
    for record in records(migrations.migrated(*archive.read(path))):
        assert set(record) == fields[record["type"]]


@pytest.mark.parametrize("path", FORMAT_1, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_format_1_is_migrated_and_saves_as_today_s_with_the_same_answers(script, path, tmp_path):
    assert manifest_of(path)["format"] == 1
    model, rows = bc.load(path), script.read_rows(path.parent)
    bc.save(model, tmp_path / "again.bck")
    assert manifest_of(tmp_path / "again.bck")["format"] == migrations.FORMAT > 1
    assert script.answers(bc.load(tmp_path / "again.bck"), rows) == script.answers(model, rows)


def test_format_1_gains_no_checks_and_is_described_as_it_was_saved(run):
    path = SAVED / "format-1-spoilt" / "detector.bck"
    fitted = bc.load(path).fitted_
    assert list(map(tag_of, fitted.checks.of_rows)) == ["stray", "variant", "date"]
    assert fitted.checks.of_table == ()
    assert json.loads(run("info", path, "--json").stdout)["format"] == 1


def test_settings_that_matter_only_to_fitting_can_change(script, monkeypatch):
    path = SAVED / "format-1-spoilt" / "novelty.bck"
    before = script.answers(bc.load(path))
    for name, value in {
        "members.coupling._SLOTS": 32,
        "members.coupling._NUMBER_STEP": 0.1,
        "members.mixtures._SIZES": (3,),
        "members.near._NEIGHBOURS": 2,
        "peers.classes._MAX_CLASSES": 1,
        "peers.relations.TERMS": 9,
        "peers.relations._EXCEPTIONS": 1,
        "peers.tails.FREEDOMS": [1.0],
        "peers.trees._MAX_DEPTH": 1,
    }.items():
        monkeypatch.setattr(f"backcheck.detect.{name}", value)
    assert script.answers(bc.load(path)) == before


def test_format_2_s_email_addresses_are_still_checked(script, monkeypatch):
    path = SAVED / "format-2-checks" / "every_check.bck"
    manifest, arrays = archive.read(path)
    (shapes,) = (one for one in records(manifest) if one["type"] == "misshapen")
    shapes["addresses"] = {"street": [590, 600]}
    monkeypatch.setattr(archive, "read", lambda _: (manifest, arrays))
    fitted = bc.load(path).fitted_
    reports = fitted.checks.in_rows(fitted.schema.encode(script.read_rows(path.parent)))
    assert {one.cause for one in reports if one.kind == "invalid"} == {"street is misshapen"}
