import json
import subprocess
import sys

import numpy as np
import pytest

import backcheck as bc

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="workers are forked on Linux")

# The parent has never heard of backcheck.
FORKING = """
import json, os, signal, sys
from functools import partial
import polars as pl
if sys.argv[2] == "used":
    pl.DataFrame({"a": [1, 2] * 100}).group_by("a").len()
if not os.fork():
    signal.alarm(90)
    import backcheck as bc
    rows = json.load(sys.stdin)
    model = bc.load(sys.argv[1])
    said = {"scores": model.score_samples(rows).tolist()}
    jobs = {"fit": bc.Detector().fit, "scan": bc.scan}
    jobs |= {"guard": partial(bc.BackgroundCheck().fit, y=[row["n"] > 0 for row in rows])}
    jobs |= {job.__name__: partial(job, model) for job in (bc.drift, bc.new_classes)}
    for name, job in jobs.items():
        try:
            said[name] = bool(job(rows)) and "done"
        except bc.InputError as error:
            said[name] = str(error)
    print(json.dumps(said), flush=True)
    os._exit(0)
sys.exit(os.wait()[1])
"""


@pytest.mark.parametrize(("parent", "outcome"), [("used", '"spawn"'), ("unused", "done")])
def test_a_forked_worker_answers_or_fails_with_advice(parent, outcome, tmp_path):
    random = np.random.default_rng(0)
    rows = [{"n": random.normal(), "k": "ab"[at % 2]} for at in range(100)]
    bc.save(model := bc.Detector().fit(rows), tmp_path / "model.bck")
    command = [sys.executable, "-c", FORKING, tmp_path / "model.bck", parent]
    said = json.loads(subprocess.check_output(command, input=json.dumps(rows), text=True))
    assert said.pop("scores") == model.score_samples(rows).tolist()
    assert [name for name, words in said.items() if outcome not in words] == []
