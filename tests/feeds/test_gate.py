"""A scan against earlier batches, which are files, stretches of a table, or summaries."""

import gzip
import shutil
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import backcheck as bc
from backcheck.store.summaries import read_summaries, write_summaries

pytestmark = pytest.mark.filterwarnings("ignore::backcheck.BackcheckWarning")

DAY = 15
IN_KM = (pl.col("distance") * 1.609344).round(2)
SAID = "distance is 1.61 times its usual size, as kilometres are to miles"


@pytest.fixture(scope="module")
def nights(night, tmp_path_factory):
    """Named so that their order is not that of their names."""
    folder = tmp_path_factory.mktemp("nights")
    for day in range(DAY):
        night(day, 150).write_csv(folder / f"{day * 7 % DAY}.csv")
    return folder


@pytest.fixture
def tonight(night, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write(*changes, day=DAY):
        night(day, 150).with_columns(*changes).write_csv("tonight.csv")
        return "tonight.csv"

    return write


@pytest.fixture(scope="module")
def started(nights, night, tmp_path_factory):
    folder = tmp_path_factory.mktemp("started")
    night(DAY, 150).write_csv(folder / "first.csv")
    bc.scan(folder / "first.csv", reference=nights, summaries=folder / "feed", add=True)
    return folder / "feed"


@pytest.fixture
def feed(started, tonight):
    return Path(shutil.copy(started, "trips.summaries"))


def errors(found):
    return found.findings.filter(severity="error")["reason"].to_list()


def test_case_130_a_folder_of_nights_passes_a_plain_one_and_names_a_new_unit(nights, tonight):
    assert errors(bc.scan(tonight(), reference=nights)) == []
    found = bc.scan(tonight(IN_KM), reference=nights, report="page.html")
    assert errors(found)[0].startswith(SAID)
    assert "15 earlier batches" in errors(found)[0]
    assert Path("page.html").read_text().count('<polyline class="series"') == 1


def test_one_table_is_cut_by_its_times_if_the_batch_follows_it(night, tonight):
    table = pl.concat(night(day, 150) for day in range(DAY))
    assert errors(bc.scan(night(DAY, 150).with_columns(IN_KM), reference=table))[0].startswith(SAID)
    among = bc.scan(night(7, 100).with_columns(IN_KM), reference=table)
    assert "batch_change" not in among.findings["kind"]


def test_a_passing_batch_is_added_and_a_failing_one_only_when_accepted(feed, tonight, run):
    gate = ["--summaries", feed, "--fail-on", "error"]
    before = feed.read_bytes()
    run("scan", tonight(day=DAY + 1), *gate)
    result = run("scan", tonight(IN_KM, day=DAY + 1), *gate, "--add", status=1)
    assert "it was not added" in result.stderr
    assert feed.read_bytes() == before
    run("scan", "tonight.csv", *gate, "--accept-batch")
    run("scan", tonight(IN_KM, day=DAY + 2), *gate, "--add")
    assert len(read_summaries(feed).batches) == DAY + 3
    assert "the very rows of an earlier one" in " ".join(
        run("scan", "tonight.csv", *gate, status=1).stdout.split()
    )


def test_a_saved_model_takes_summaries_too(feed, nights, tonight, run):
    run("fit", nights, "--novelty", "--out", "model.bck")
    result = run(
        "predict",
        "model.bck",
        tonight(IN_KM, day=DAY + 1),
        "--summaries",
        feed,
        "--fail-on",
        "error",
        status=1,
    )
    assert SAID in " ".join(result.stdout.split())


def test_columns_may_be_respelt_and_may_come_but_go_only_when_accepted(feed, night):
    def scan(day, **options):
        rows = night(day, 150).rename({"fare": "Fare"}).drop("riders").with_columns(tip=1)
        return (
            bc.scan(rows, summaries=feed, **options)
            .findings.filter(pl.col("row").is_null())["cause", "severity"]
            .rows()
        )

    assert scan(DAY + 1, accept_batch=True) == [
        ("riders is missing", "error"),
        ("tip is a new column", "odd"),
    ]
    assert scan(DAY + 2) == []


def test_errors_that_every_night_has_wake_nobody_until_they_multiply(night, tmp_path):
    def untidy(day, count):
        rows = night(day, 150)
        is_padded = pl.int_range(pl.len()) < count
        return rows.with_columns(
            rider=pl.when(is_padded).then(pl.col("rider") + " ").otherwise("rider")
        )

    options = {"summaries": tmp_path / "feed"}
    assert "a space at its end" in errors(bc.scan(untidy(0, 1), accept_batch=True, **options))[0]
    found = bc.scan(untidy(1, 2), **options)
    assert errors(found) == []
    assert (
        found.cells.filter(kind="spaces")["reason"]
        .str.ends_with("earlier batches had such too")
        .to_list()
        == [True] * 2
    )
    assert errors(bc.scan(untidy(1, 9), **options))


def test_with_few_batches_it_says_how_little_can_be_told(night, tmp_path):
    said = [
        bc.scan(night(day, 60), summaries=tmp_path / "feed", accept_batch=True).notices[-1]
        for day in range(5)
    ]
    assert (
        said[2] == "with 2 earlier batches, nothing can be told of how batches vary; that takes 3"
    )
    assert said[4].startswith("with only 4 earlier batches, little can be told: ")
    assert said[4].endswith("times its usual size, and pass")


def test_the_file_holds_no_row_no_address_and_nothing_of_an_ignored_column(feed, tonight):
    held = gzip.decompress(feed.read_bytes())
    assert b"voucher" in held
    assert not any(text in held for text in (b"example.org", b"gate", b"2026-01"))
    bc.scan(tonight(day=DAY + 1), summaries=feed, add=True, ignore=["payment"])
    assert not any(text in gzip.decompress(feed.read_bytes()) for text in (b"voucher", b"payment"))


@pytest.mark.parametrize(
    "damage",
    [
        lambda data: data[:-9],
        lambda data: data[:500] + bytes([data[500] ^ 1]) + data[501:],
        lambda data: gzip.compress(gzip.decompress(data)[:-40]),
        lambda data: b"a,b\n1,2\n",
        lambda data: b"",
    ],
)
def test_a_damaged_file_is_refused_and_never_overwritten(feed, tonight, refused, damage):
    feed.write_bytes(damaged := damage(feed.read_bytes()))
    assert "trips.summaries: it is damaged" in refused(
        "scan", tonight(), "--summaries", feed, "--accept-batch"
    )
    assert feed.read_bytes() == damaged


def test_what_would_lose_or_skip_something_is_refused(feed, tonight, refused):
    assert "adding a batch starts one" in refused("scan", tonight(), "--summaries", "absent")
    assert "name one" in refused("scan", "tonight.csv", "--add")
    assert "also an input" in refused("scan", "tonight.csv", "--summaries", "tonight.csv", "--add")
    assert "also an input" in refused("scan", "tonight.csv", "--summaries", feed, "--report", feed)
    assert "two outputs" in refused(
        "scan", "tonight.csv", "--summaries", "a", "--add", "--report", "a"
    )
    feed.write_bytes(
        gzip.compress(gzip.decompress(feed.read_bytes()).replace(b"format\x01", b"format\x09"))
    )
    assert "it has format 9" in refused("scan", "tonight.csv", "--summaries", feed)


def test_summaries_of_this_format_always_open_whole(tonight):
    saved = Path(__file__).with_name("format-1.summaries")
    write_summaries("again", read_summaries(saved))
    assert gzip.decompress(Path("again").read_bytes()) == gzip.decompress(saved.read_bytes())
    assert errors(bc.scan(tonight(day=DAY + 1), summaries=saved)) == []
    assert errors(bc.scan(tonight(IN_KM, day=DAY + 1), summaries=saved))[0].startswith(SAID)


@pytest.fixture(scope="module")
def model(nights):
    return bc.Detector(novelty=True).fit(pl.read_csv(nights / "*.csv"))


@pytest.mark.parametrize("earlier", ["nights", "started"])
def test_case_129_drift_allows_for_what_earlier_batches_did(model, earlier, tonight, request, run):
    earlier = request.getfixturevalue(earlier)
    assert bc.drift(model, tonight(day=DAY + 1)).drifted
    assert not bc.drift(model, "tonight.csv", earlier=earlier).drifted
    bc.save(model, "model.bck")
    tonight(IN_KM, pl.col("rider").str.to_uppercase(), day=DAY + 1)
    result = run(
        "drift",
        "model.bck",
        "tonight.csv",
        "--earlier",
        earlier,
        "--report",
        "page.html",
        "--fail-on-drift",
        status=1,
    )
    assert "Drift in 2 of" in result.stdout
    assert SAID in Path("page.html").read_text()


def test_case_134_drift_compares_free_text():
    def table(word, rows):
        return pl.DataFrame(
            {
                "n": range(rows),
                "note": [
                    f"case {at} was {word if at % 2 else 'closed'} at once" for at in range(rows)
                ],
                "x": [at % 7 for at in range(rows)],
            }
        )

    model = bc.Detector().fit(table("opened", 600))
    assert not bc.drift(model, table("opened", 300)).drifted
    (moved,) = bc.drift(model, table("lapsed", 300)).columns.filter("drifted").to_dicts()
    assert (moved["column"], moved["kind"], moved["distance"]) == ("note", "text", 0.5)
    assert "the word opened in 0%, was 50%" in moved["change"]


def test_the_reference_is_kept_even_if_the_first_batch_fails(nights, tonight):
    assert errors(bc.scan(tonight(IN_KM), reference=nights, summaries="new", add=True))
    assert len(read_summaries(Path("new")).batches) == DAY
    assert errors(bc.scan(tonight(IN_KM, day=DAY + 1), summaries="new"))[0].startswith(SAID)


def test_the_oldest_night_of_a_reference_is_known_again(feed, tonight):
    assert "the very rows of an earlier one" in " ".join(
        errors(bc.scan(tonight(day=0), summaries=feed))
    )


@pytest.mark.parametrize("mishap", [pl.lit("ERROR"), pl.col("distance") * 1000])
def test_one_bad_night_that_was_let_in_hides_no_later_fault(feed, tonight, mishap):
    bc.scan(tonight(mishap.alias("distance"), day=DAY + 1), summaries=feed, accept_batch=True)
    for day in range(DAY + 2, DAY + 5):
        assert errors(bc.scan(tonight(day=day), summaries=feed, add=True)) == []
    assert errors(bc.scan(tonight(IN_KM, day=DAY + 5), summaries=feed))[0].startswith(SAID)


def test_a_column_that_stays_text_starts_again_as_text(feed, tonight):
    band = pl.when(pl.col("fare") > 12).then(pl.lit("high")).otherwise(pl.lit("low")).alias("fare")
    for day in (DAY + 1, DAY + 2):
        bc.scan(tonight(band, day=day), summaries=feed, accept_batch=True)
    with pytest.warns(bc.BackcheckWarning, match="its past starts again"):
        bc.scan(tonight(band, day=DAY + 3), summaries=feed, accept_batch=True)
    assert {one.name: one.kind for one in read_summaries(feed).columns}["fare"] == "category"


def test_a_column_that_often_repeats_is_no_key_on_the_night_that_it_nearly_is(night, tmp_path):
    def visits(day, repeats):
        place = pl.int_range(pl.len()).clip(repeats) + 1000 * day
        return night(day, 150).with_columns(facility_id=pl.format("F{}", place + 10**6))

    options = {"summaries": tmp_path / "feed"}
    assert "facility_id is also" in errors(bc.scan(visits(3, 1)))[0]
    for day in range(3):
        bc.scan(visits(day, 9), accept_batch=True, **options)
    assert errors(bc.scan(visits(3, 1), **options)) == []


def test_a_gap_in_time_is_no_news_in_a_feed_that_often_has_one(night, tmp_path):
    def around_the_clock(day):
        minutes = pl.int_range(pl.len()) * 1440 // pl.len()
        midnight = pl.col("pickup").dt.truncate("1d")
        return night(day, 400).with_columns(midnight + pl.duration(minutes=minutes))

    def holed(day, start):
        return around_the_clock(day).filter(
            ~pl.col("pickup").dt.hour().is_between(start, start + 2)
        )

    def gaps(is_holed):
        (folder := tmp_path / str(is_holed)).mkdir()
        for day in range(DAY):
            rows = holed(day, 12) if is_holed and day == DAY - 1 else around_the_clock(day)
            rows.write_csv(folder / f"{day:02}.csv")
        found = bc.scan(holed(DAY, 14), reference=folder).findings
        return found.filter(kind="missing_time")["severity"].to_list()

    assert (gaps(False), gaps(True)) == (["error"], ["odd"])


def test_case_129_batches_that_are_cut_by_their_size_may_stop_at_any_hour(tmp_path):
    hours = pl.datetime_range(pl.datetime(2026, 1, 1), pl.datetime(2026, 3, 1), "20m", eager=True)
    table = pl.DataFrame({"time": hours, "temp": np.random.default_rng(0).normal(size=len(hours))})
    *earlier, batch = table[: 6 * 663].iter_slices(663)
    for at, rows in enumerate(earlier):
        rows.write_csv(tmp_path / f"{at}.csv")
    found = bc.scan(batch, reference=tmp_path).findings.filter(cause="the batch is cut off")
    assert found["severity"].to_list() == ["odd"]
