"""Against a real S3 server."""

import io
import json
import pickle
import re
from pathlib import Path

import polars as pl
import pytest
from s3fs import S3FileSystem

from backcheck.errors import InputError
from backcheck.table.sources.source import open_table
from backcheck.table.write.atomic import replacing

pytestmark = pytest.mark.server


@pytest.fixture
def stocked(bucket, clean_orders):
    bucket.store.put_file(str(clean_orders), f"{bucket.name}/orders.csv")
    return bucket


@pytest.fixture
def reach(monkeypatch):
    def reach(**environment):
        S3FileSystem.clear_instance_cache()
        monkeypatch.setattr(S3FileSystem, "retries", 1)
        for name, value in environment.items():
            monkeypatch.setenv(name, value)

    return reach


def test_every_output_is_what_it_would_be_on_disk(stocked, run, tmp_path):
    table = f"{stocked.url}/orders.csv"
    for to in ["here", f"{stocked.url}/new folder"]:
        Path("here").mkdir(exist_ok=True)
        run("rules", table, "--out", f"{to}/rules.toml")
        outputs = ["--out", f"{to}/rows.csv.gz", "--cells", f"{to}/cells.parquet"]
        said = run(
            "scan", table, *outputs, "--rules", f"{to}/rules.toml", "--report", f"{to}/a.html"
        )
        assert f"{to}/a.html" in " ".join(said.stdout.split())
        run("fix", table, "--out", f"{to}/fixed.tsv")
        fitted = json.loads(run("fit", table, "--out", f"{to}/model.bck", "--json").stdout)
        assert fitted["file"] == f"{to}/model.bck"
        run("predict", f"{to}/model.bck", table, "--out", f"{to}/predicted.jsonl")
        run("drift", f"{to}/model.bck", table, "--report", f"{to}/drift.html")
    there = stocked.store.cat(f"{stocked.name}/new folder/*")
    here = {path.name: path.read_bytes() for path in Path("here").iterdir()}
    there = {Path(key).name: content for key, content in there.items()}
    for own in (here, there):  # the page's commands name the rules where they lie
        own["a.html"] = re.sub(rb'<div class="command">.*?</pre>', b"", own["a.html"])
    assert there == here
    assert len(here) == 9
    assert [path.name for path in tmp_path.iterdir()] == ["here"]


def test_earlier_rules_are_kept(stocked, run):
    stocked.store.pipe(f"{stocked.name}/rules.toml", b"# by hand")
    run("rules", f"{stocked.url}/orders.csv", "--out", f"{stocked.url}/rules.toml")
    assert stocked.store.cat(f"{stocked.name}/rules.toml.bak") == b"# by hand"


def test_folders_patterns_and_odd_names(bucket, read):
    names = ["t/day=9/a [1].csv", "t/day=10/a+b.csv", "t/_SUCCESS", "t-old/a.csv"]
    bucket.store.pipe({f"{bucket.name}/{n}": b"n,word\n%d,a\n" % at for at, n in enumerate(names)})
    for place in ["t", "t/", "t/**", "t/*/*.csv", "t/day=*"]:
        assert read(f"{bucket.url}/{place}").frame["n", "day"].rows() == [("0", 9), ("1", 10)]
    assert read(f"{bucket.url}/{names[0]}").frame.rows() == [("0", "a")]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["{}/nothing.csv"], "nothing.csv: there is no such object"),
        (["{}-gone/orders.csv"], "there is no such bucket"),
        (["{}/orders.csv", "--out", "{}-gone/rows.csv"], "rows.csv: there is no such bucket"),
        (["{}/orders.csv", "--report", "{}"], "it is a folder"),
        (["{}/orders.csv", "--out", "{}/orders.csv"], "it is also an input"),
        (["{}/*.csv", "--cells", "{}/orders.csv"], "it is also an input"),
        (["{}/orders.csv", "--out", "{}/a.csv", "--cells", "{}/a.csv"], "given for two outputs"),
        (["{}/orders.csv", "--out", "{}/rows.pdf"], "cannot tell what format"),
        (["{}/orders.csv", "--out", "{}/a.csv", "--scheduler", "local"], "a shared folder"),
        (["{}/orders.csv", "--accepted", "{}/no.txt"], "{}/no.txt: there is no such object"),
        (["{}/orders.csv", "--rules", "{}/orders.csv"], "error: {}/orders.csv"),
    ],
)
def test_what_cannot_work_is_refused(words, message, stocked, refused):
    assert message.format(stocked.url) in refused("scan", *(w.format(stocked.url) for w in words))
    assert stocked.store.find(stocked.name) == [f"{stocked.name}/orders.csv"]


def test_a_wrong_key_gives_one_line(stocked, refused, reach):
    reach(AWS_SECRET_ACCESS_KEY="HUSH")
    said = refused("scan", f"{stocked.url}/orders.csv")
    assert said.startswith(f"error: {stocked.url}/orders.csv: access was refused")
    assert "HUSH" not in said


@pytest.mark.parametrize("megabytes", [2, 101], ids=["one request", "in parts"])
def test_a_failed_upload_leaves_the_earlier_object(megabytes, bucket, frayed, reach):
    bucket.store.pipe(f"{bucket.name}/rows.csv", b"earlier")
    reach(AWS_ENDPOINT_URL=f"http://127.0.0.1:{frayed(bucket.port, 2**20)}")
    with (
        pytest.raises(InputError, match=f"^cannot write {bucket.url}/rows.csv: [^\n]+$"),
        replacing(f"{bucket.url}/rows.csv") as draft,
        draft.open("wb") as file,
    ):
        file.truncate(megabytes * 2**20)
    assert bucket.store.cat(f"{bucket.name}/*") == {f"{bucket.name}/rows.csv": b"earlier"}
    assert bucket.store.list_multipart_uploads(bucket.name) == []
    assert not draft.parent.exists()


def test_work_that_fails_uploads_nothing(bucket):
    def write():
        with replacing(f"{bucket.url}/rows.csv") as draft:
            draft.write_text("half")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write()
    assert bucket.store.find(bucket.name) == []


def test_a_download_that_is_cut_gives_one_line(stocked, frayed, reach, refused):
    reach(AWS_ENDPOINT_URL=f"http://127.0.0.1:{frayed(stocked.port, 30_000)}")
    assert f"{stocked.url}/orders.csv: " in refused("scan", f"{stocked.url}/orders.csv")


def test_workers_fetch_the_same_version_or_fail(stocked):
    source = open_table(f"{stocked.url}/orders.csv")
    sent = pickle.dumps(source.partitions())
    assert len(sent) < 5000
    (part,) = pickle.loads(sent)
    assert pl.concat(batch.written for batch in part.batches(500)).equals(source.whole())
    source.whole().reverse().write_csv(changed := io.BytesIO())
    stocked.store.pipe(f"{stocked.name}/orders.csv", changed.getvalue())
    with pytest.raises(InputError, match=r"orders\.csv: it changed"):
        list(part.batches(500))
