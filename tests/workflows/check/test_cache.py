import hashlib
import os
import pickle
from pathlib import Path

import pytest
from polars.testing import assert_frame_equal

import backcheck as bc
from backcheck.workflows.check import cache, reading


@pytest.fixture
def kept(tmp_path, monkeypatch):
    """The cache's folder, with a shop as the current one."""
    monkeypatch.setenv("BACKCHECK_CACHE_DIR", str(tmp_path / "cache"))
    (tmp_path / "shop").mkdir()
    monkeypatch.chdir(tmp_path / "shop")
    Path("teams.csv").write_text(
        "id,name\n" + "".join(f"{n},{'abcde'[n - 1]}\n" for n in range(1, 6))
    )
    games = (f"{n},{1 + n % 5},{'Home' if n == 7 else 'home'},hush{n}\n" for n in range(40))
    Path("games.csv").write_text("game,team_id,side,owner\n" + "".join(games))
    return tmp_path / "cache"


@pytest.fixture
def checked_anew(kept, monkeypatch):
    """The tables that a run with the cache has to check. It finds what one without it does."""
    names, check_table = [], reading.check_table
    monkeypatch.setattr(
        reading,
        "check_table",
        lambda task, *more: names.append(task.name) or check_table(task, *more),
    )

    def run():
        plain = bc.check()
        names.clear()
        found = bc.check(cache=True)
        assert_frame_equal(found.cells, plain.cells)
        assert found.to_dict() == plain.to_dict()
        return sorted(names)

    assert run() == ["games.csv", "teams.csv"]
    return run


def test_only_a_changed_file_is_checked_again_and_the_others_hear_of_it(checked_anew):
    Path("games.csv").touch()
    assert checked_anew() == []
    teams = Path("teams.csv")
    before = teams.stat()
    teams.write_text(teams.read_text().replace("5,e", "6,e"))
    os.utime(teams, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert checked_anew() == ["teams.csv"]
    assert set(bc.check(cache=True).cells.filter(table="games.csv")["kind"]) == {
        "orphan",
        "variant",
    }


@pytest.mark.parametrize(
    "setting", ['ignore = ["side"]', 'kinds = {game = "text"}', 'id = "owner"', "header_line = 0"]
)
def test_a_setting_counts_as_a_change(checked_anew, setting):
    Path("backcheck.toml").write_text(f'[table."games.csv"]\n{setting}\n')
    assert [checked_anew(), checked_anew()] == [["games.csv"], []]


def test_rules_count_too_and_one_on_the_clock_is_always_run(checked_anew, kept):
    Path("backcheck.toml").write_text('[table."games.csv"]\nrules = "rules.toml"\n')
    for rule, again in [
        ("game < 30", []),
        ("game < 20", []),
        ("current_date > '2020-01-01' AND game < 9", ["games.csv"]),
    ]:
        Path("rules.toml").write_text(f'[rules]\nsmall = "{rule}"\n')
        assert [checked_anew(), checked_anew()] == [["games.csv"], again]
    assert len(list(kept.iterdir())) == 1


def test_so_does_another_version(checked_anew, monkeypatch):
    monkeypatch.setattr(cache, "_program", lambda: b"later")
    assert checked_anew() == ["games.csv", "teams.csv"]


def test_a_baseline_is_written_and_held_to_from_the_cache(checked_anew):
    bc.check(write_baseline=True)
    plain = Path("backcheck-baseline.csv").read_bytes()
    bc.check(write_baseline=True, cache=True)
    assert Path("backcheck-baseline.csv").read_bytes() == plain
    assert checked_anew() == []


def test_a_file_that_changes_as_it_is_checked_is_not_kept(kept, monkeypatch):
    check_table = reading.check_table

    def edited(task, engine):
        found = check_table(task, engine)
        Path(task.name).write_text(Path(task.name).read_text() + "6,f\n")
        return found

    monkeypatch.setattr(reading, "check_table", edited)
    bc.check("teams.csv", cache=True)
    assert not list(kept.iterdir())


def test_a_damaged_entry_is_made_again(checked_anew, kept):
    for path in kept.iterdir():
        path.write_bytes(path.read_bytes().replace(b"name", b"nome").replace(b"side", b"site"))
    assert [checked_anew(), checked_anew()] == [["games.csv", "teams.csv"], []]


def test_an_entry_calls_nothing_but_our_records(checked_anew, kept, monkeypatch):
    class Call:
        def __reduce__(self):
            return os.mkdir, ("called",)

    monkeypatch.setattr(cache._Entry, "_key", b"")
    body = pickle.dumps(Call())
    for path in kept.iterdir():
        path.write_bytes(hashlib.sha256(body).digest() + body)
    assert checked_anew() == ["games.csv", "teams.csv"]
    assert not Path("called").exists()


def test_entries_are_private_hold_nothing_ignored_and_expire(kept):
    kept.mkdir()
    for name in ("old.checked", "notes.txt"):
        (kept / name).touch()
        os.utime(kept / name, (0, 0))
    Path("backcheck.toml").write_text('[table."games.csv"]\nignore = ["owner"]\n')
    assert len(bc.check("games.csv", cache=True).cells)
    (entry,) = kept.glob("*.checked")
    assert entry.stat().st_mode & 0o077 == 0
    assert b"Home" in entry.read_bytes()
    assert b"hush" not in entry.read_bytes()
    assert (kept / "notes.txt").exists()


def test_only_the_command_caches_unasked_and_it_needs_no_folder(kept, run, monkeypatch):
    bc.check("shop")
    said = run("check", "shop", "--no-cache", status=1).stdout
    assert not kept.exists()
    kept.touch()
    assert run("check", "shop", status=1).stdout == said
    kept.unlink()
    assert [run("check", "shop", status=1).stdout for _ in range(2)] == [said, said]
    assert len(list(kept.iterdir())) == 2
    monkeypatch.setenv("BACKCHECK_CACHE_DIR", "~nobody-of-that-name/cache")
    assert run("check", "shop", status=1).stdout == said
