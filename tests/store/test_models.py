import json
import os
import pickle
import shutil
import subprocess
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor
from itertools import compress
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold
from sklearn.svm import OneClassSVM

import backcheck as bc
from backcheck.detect.fitted import FittedDetector

HERE = Path(__file__).parent
RELEASED = sorted(HERE.glob("saved/*/*.bck"))
X = np.random.default_rng(0).normal(size=(120, 2))
Y = X[:, 0] > 0

# Answers, then the same answers from a child forked after the threads have been at work.
SERVING = """
import json, os, runpy, signal, sys
from pathlib import Path
import backcheck as bc
script = runpy.run_path(sys.argv[1])
many = script["spoilt_rows"]() * 60
models = {path.stem: bc.load(path) for path in Path(sys.argv[2]).glob("*.bck")}
given = {name: script["answers"](model, many) for name, model in models.items()}
def serve():
    rows = many[5:10]
    detector, guard = models["detector"], models["guard"]
    singly = [(detector.score_samples(row).tolist(), guard.decide(row).rows()) for row in rows]
    together = detector.explain(rows).rows(), guard.decide(rows).rows()
    return singly, together, detector.score_samples(many * 10).tolist()
before = serve()
if not os.fork():
    signal.alarm(40)
    os._exit(serve() != before)
print(json.dumps([given, os.wait()[1]]))
"""


def expected(path):
    return json.loads(path.with_suffix(".json").read_text())


def test_a_loaded_model_gives_the_same_answers_and_saves_to_the_same_bytes(script, saved, tmp_path):
    for path in saved.glob("*.bck"):
        model = bc.load(path)
        assert script.answers(model) == expected(path)
        assert script.answers(pickle.loads(pickle.dumps(model))) == expected(path)
        bc.save(model, tmp_path / "again.bck")
        assert (tmp_path / "again.bck").read_bytes() == path.read_bytes()


@pytest.mark.parametrize("path", RELEASED, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_a_file_from_an_earlier_release_gives_its_answers(script, path):
    """But for the rows in which a detector's checks find something, which follow today's."""
    model, rows = bc.load(path, **script.borrowed(path.stem)), script.read_rows(path.parent)
    answers, unchecked = script.answers(model, rows), np.ones(len(rows), bool)
    for fitted in (model.fitted_, *getattr(model.fitted_, "scorers", ())):
        for one in (
            fitted.checks.in_rows(fitted.schema.encode(rows))
            if isinstance(fitted, FittedDetector)
            else ()
        ):
            unchecked[one.rows] = False
    assert unchecked.any()
    for name, values in expected(path).items():
        kept = np.repeat(unchecked | (name == "predict_proba"), len(values) // len(rows))
        assert list(compress(answers[name], kept)) == nearly(compress(values, kept)), name


@pytest.mark.parametrize(
    "path", sorted(HERE.glob("saved/*/members.json")), ids=lambda p: p.parent.name
)
def test_an_earlier_release_s_members_score_every_row_as_they_did(script, path):
    for name, members in json.loads(path.read_text()).items():
        fitted = bc.load(path.with_name(f"{name}.bck")).fitted_
        scores = fitted.scorer.member_scores(
            fitted.schema.encode(script.read_rows(path.parent)), []
        )
        assert {member: own.tolist() for member, own in scores.items()} == {
            member: nearly(own) for member, own in members.items()
        }


def nearly(values):
    """A score near 0 is still a sum of terms near 1, in single precision."""
    return [pytest.approx(v, rel=1e-5, abs=1e-5) if type(v) is float else v for v in values]


@pytest.mark.parametrize("name", ["detector", "messy", "novelty", "encoding_ensemble"])
def test_the_predict_command_keeps_an_earlier_release_s_flags(run, name):
    path = HERE / "saved" / "format-1-spoilt" / f"{name}.bck"
    run("predict", path, path.with_name("rows.jsonl"), "--out", "rows.parquet")
    rows, wanted = pl.read_parquet("rows.parquet"), expected(path)
    assert rows["bc_flagged"].to_list() == [verdict == -1 for verdict in wanted["predict"]]
    is_checked = rows["tip"] == "lots"  # today that is only odd, so another cell may lead its row
    is_same = rows["bc_column"].eq_missing(pl.Series(wanted["column"]))
    assert (is_same | is_checked.fill_null(False)).all()


def test_the_same_answers_in_a_new_process_and_after_a_fork(saved):
    command = [sys.executable, "-c", SERVING, HERE / "regenerate.py", saved]
    given, child = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    for path in saved.glob("*.bck"):
        assert given[path.stem] == {name: 60 * values for name, values in expected(path).items()}
    assert child == 0


def test_many_threads_can_share_a_model_from_its_first_call(script, saved):
    with ThreadPoolExecutor(8) as pool:
        for path in saved.glob("*.bck"):
            assert list(pool.map(script.answers, [bc.load(path)] * 8)) == [expected(path)] * 8


def test_kernels_run_where_no_cache_can_be_written(tmp_path):
    package = shutil.copytree(
        Path(bc.__file__).parent, tmp_path / "backcheck", ignore=shutil.ignore_patterns("__py*")
    )
    (package / "probe.py").write_text(
        "from backcheck.kernels.runtime import kernel\n@kernel\ndef one():\n    return 1\n"
    )
    blocked = package / "__pycache__"  # a file in a folder's place stops root too
    blocked.touch()
    places = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"], str(blocked))
    code = "from backcheck.probe import one; print(one(), one.compiled.stats.cache_path)"
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=tmp_path, env=os.environ | places, capture_output=True
    )
    assert done.stdout.split() == [b"1", b"None"], done.stderr


def test_a_file_holds_only_json_and_numbers(saved):
    for path in saved.glob("*.bck"):
        with zipfile.ZipFile(path) as archive:
            manifest, *arrays = archive.namelist()
            assert json.loads(archive.read(manifest))["format"] == 3
            assert b"backcheck." not in archive.read(manifest)
            assert all(np.load(archive.open(name)).dtype.kind in "biuf" for name in arrays)


def test_parameters_and_labels_keep_their_types(tmp_path):
    guard = bc.BackgroundCheck(
        detector=bc.Detector(novelty=True, ignore=("x1",)),
        min_probability={np.uint8(0): 0.6, 1: np.float32(0.75)},
        unfamiliar_rate=0.1,
        cv=KFold(2),
    ).fit(X, Y.astype(np.uint8))
    bc.save(guard, tmp_path / "guard.bck")
    loaded = bc.load(tmp_path / "guard.bck")
    assert loaded.min_probability == {0: 0.6, 1: 0.75}
    assert loaded.detector.get_params() == guard.detector.get_params()
    assert loaded.cv == bc.BackgroundCheck().cv
    assert loaded.classes_.dtype == np.uint8
    assert_frame_equal(loaded.decide(X), guard.decide(X))


def test_what_is_the_users_own_is_taken_back(saved, tmp_path):
    guard = bc.BackgroundCheck(LogisticRegression(), detector=OneClassSVM(), bias=lambda q: q / 2)
    bc.save(guard.fit(X, Y), path := tmp_path / "guard.bck")
    theirs = {"classifier": guard.classifier_, "detector": guard.detector_, "bias": guard.bias}
    assert_frame_equal(bc.load(path, **theirs).decide(X), guard.decide(X))
    for name in theirs:
        with pytest.raises(bc.InputError, match=f"without its {name}"):
            bc.load(path, **theirs | {name: None})
    with pytest.raises(bc.InputError, match="does not take a classifier"):
        bc.load(saved / "guard.bck", classifier=guard.classifier_)


@pytest.mark.parametrize(
    ("model", "message"), [(bc.Detector(), "not fitted"), (OneClassSVM(), "cannot save")]
)
def test_what_cannot_be_saved(tmp_path, model, message):
    with pytest.raises(bc.InputError, match=message):
        bc.save(model, tmp_path / "model.bck")
    assert not list(tmp_path.iterdir())
