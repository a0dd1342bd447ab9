import io
import json
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import backcheck as bc
from backcheck.store import archive

seeded = settings(derandomize=True, deadline=None, max_examples=30, database=None)


@pytest.fixture
def rewritten(saved, tmp_path):
    """Loads the detector's file with some of its manifest's fields, or its first array, changed."""

    def load(array=None, **fields):
        with zipfile.ZipFile(saved / "detector.bck") as source:
            entries = {name: source.read(name) for name in source.namelist()}
        entries["manifest.json"] = json.dumps(json.loads(entries["manifest.json"]) | fields)
        entries["arrays/0.npy"] = array or entries["arrays/0.npy"]
        with zipfile.ZipFile(tmp_path / "model.bck", "w", zipfile.ZIP_DEFLATED) as target:
            for name, data in entries.items():
                target.writestr(name, data)
        return bc.load(tmp_path / "model.bck")

    return load


@seeded
@given(share=st.floats(0, 1, exclude_max=True))
def test_a_cut_off_file(saved, share):
    whole = (saved / "detector.bck").read_bytes()
    (saved / "cut").write_bytes(whole[: int(share * len(whole))])
    with pytest.raises(bc.InputError, match="is cut off"):
        bc.load(saved / "cut")


@seeded
@given(random=st.randoms(use_true_random=True))
def test_a_changed_byte_is_noticed_or_changes_nothing(script, saved, random):
    data = bytearray((saved / "detector.bck").read_bytes())
    data[-random.randrange(random.choice([len(data), 3000]))] ^= random.randrange(1, 256)
    (saved / "changed").write_bytes(data)
    try:
        model = bc.load(saved / "changed")
    except bc.InputError:
        return
    assert script.answers(model) == json.loads((saved / "detector.json").read_text())


@pytest.mark.parametrize(
    ("name", "rounds"),
    [
        ("format-3", 8),
        ("format-3-checks", 30),
        ("format-3-numbers", 20),
        ("format-3-texts", 30),
        ("format-2-checks", 20),
        ("format-1", 10),
    ],
)
def test_changed_shapes_indices_and_fields_never_crash(name, rounds, tmp_path):
    folder = shutil.copytree(Path(__file__).parent / "saved" / name, tmp_path / name)
    command = [sys.executable, Path(__file__).with_name("damage.py"), folder, str(rounds)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=280)
    assert done.returncode == 0, (done.stdout.splitlines()[-1:], done.stderr)
    lines = done.stdout.splitlines()
    assert [line for line in lines if line.endswith("FAULT")] == []
    assert {line.split()[-1] for line in lines} == {"refused", "used"}


def test_a_newer_format_asks_for_an_upgrade(rewritten):
    with pytest.raises(bc.InputError, match=r"has format 4.*upgrade"):
        rewritten(format=4, fitted="laid out anew", array=b"and so are arrays")


@pytest.mark.parametrize("name", ["save", "os.system", "InputError"])
def test_a_file_can_name_only_our_estimators(rewritten, name):
    with pytest.raises(bc.InputError, match="unknown estimator"):
        rewritten(estimator=name)


def test_pickled_and_overstated_arrays_are_refused(rewritten):
    np.save(pickled := io.BytesIO(), np.array([{}]))
    header = {"descr": "<f8", "fortran_order": False, "shape": (10**15,)}
    np.lib.format.write_array_header_1_0(overstated := io.BytesIO(), header)
    for buffer, fault in [(pickled, "wrong type"), (overstated, "wrong length")]:
        with pytest.raises(bc.InputError, match=fault):
            rewritten(array=buffer.getvalue())


def test_the_unpacked_size_is_limited_both_ways(rewritten, tmp_path, monkeypatch):
    model = rewritten()
    monkeypatch.setattr(archive, "MAX_UNPACKED_BYTES", 2**22)
    with pytest.raises(bc.InputError, match=r"unpacked size.*limit of 4,194,304"):
        rewritten(array=bytes(2**22))
    monkeypatch.setattr(archive, "MAX_MANIFEST_BYTES", 100)
    with pytest.raises(bc.InputError, match="limit of 100"):
        bc.save(model, tmp_path / "other.bck")


def test_other_files_are_not_taken_for_models(tmp_path):
    np.savez(tmp_path / "arrays.npz", a=[1])
    (tmp_path / "table.csv").write_text("a,b\n1,2\n")
    for path in tmp_path.iterdir():
        with pytest.raises(bc.InputError, match="not a backcheck model file"):
            bc.load(path)
