"""A draft passes its own table, quotes no one, and loses no earlier file."""

import random
import stat
import tomllib
from pathlib import Path

import polars as pl
import pytest

import backcheck as bc
from backcheck.errors import BackcheckWarning
from backcheck.workflows.options import ModelOptions
from backcheck.workflows.rules import draft_rules

ROWS = 400


def test_a_draft_spells_out_the_spaces_and_blanks_that_it_met(tmp_path):
    chance = random.Random(0)
    work = chance.choices([" private", " state", " self", " ?"], k=ROWS)
    sectors = {" private": "firm", " state": "public", " self": "firm", " ?": "NA"}
    table = pl.DataFrame(
        {
            "work": work,
            "sector": [sectors[one] if row % 9 else "NA" for row, one in enumerate(work)],
            "paid": chance.choices(["TRUE", "FALSE", "NA"], k=ROWS),
            "ticket": [f"T{row:05}" if row % 7 else "NA" for row in range(ROWS)],
        }
    )
    rules = tomllib.loads(draft_rules(table, path := tmp_path / "rules.toml"))["rules"]
    assert rules["work is a known level"] == "trim(work) IN ('private', 'self', 'state', '?')"
    assert {"ticket has its shape", "sector goes with work", "paid is a known level"} <= set(rules)
    table[0, "paid"], table[1, "work"], table[2, "ticket"] = "True", "army", "T1"
    assert bc.scan(table, rules=path).cells.filter(kind="rule")["row"].to_list() == [1, 2]


def test_a_draft_quotes_no_identifier_no_address_and_nothing_ignored():
    chance = random.Random(0)
    who = chance.choices(range(6), k=ROWS)
    private = {
        "order": [f"Q{999_999 - row}" for row in range(ROWS)],
        "contact": [f"person{row}@example.org" for row in range(ROWS)],
        "agent": [f"agent.{'uvwxyz'[at]}@example.org" for at in who],
        "customer": [f"C{70_413 + 977 * at}" for at in who],
        "user_id": [f"mark{'uvwxyz'[at]}" for at in who],
        "member_no": [4_417 + 31 * at for at in who],
        "payer": [48_113_907 + 7_919 * chance.randrange(99) for _ in who],
        "secret": [f"hidden{'ab'[at % 2]}" for at in who],
    }
    table = pl.DataFrame(private | {"team": [["red", "blue"][at % 2] for at in who]})
    text = draft_rules(table, model=ModelOptions("auto", ["secret"], {}, 0))
    assert [cell for cells in private.values() for cell in {*cells} if str(cell) in text] == []
    assert "secret" not in text
    assert "shaped like the made-up Z999999" in text
    assert "team IN ('blue', 'red')" in text


@pytest.fixture
def redraft(tmp_path):
    def over(text):
        (path := tmp_path / "rules.toml").write_text(text)
        with pytest.warns(BackcheckWarning, match="kept in") as said:
            draft_rules(pl.DataFrame({"n": [1.5, 2.5, 4] * 20}), path)
        return Path(str(said[-1].message).partition("kept in ")[2])

    return over


def test_no_edit_is_lost_however_often_rules_are_drafted(redraft, tmp_path):
    kept = [redraft(text) for text in ("# one", "# two", "# three", "# two")]
    assert [path.read_text() for path in kept] == ["# one", "# two", "# three", "# two"]
    assert len(list(tmp_path.iterdir())) == 4


def test_a_backup_takes_the_name_of_no_file_folder_or_link(redraft, tmp_path):
    (tmp_path / "rules.toml.bak").write_text("theirs")
    (tmp_path / "rules.toml.2.bak").mkdir()
    (tmp_path / "rules.toml.3.bak").symlink_to(tmp_path / "elsewhere")
    assert redraft("# mine").name == "rules.toml.4.bak"
    assert (tmp_path / "rules.toml.bak").read_text() == "theirs"
    assert not (tmp_path / "elsewhere").exists()


def test_a_backup_is_no_more_readable_than_its_original(redraft, tmp_path):
    (path := tmp_path / "rules.toml").touch(0o600)
    assert [stat.S_IMODE(one.stat().st_mode) for one in (redraft("# mine"), path)] == [0o600] * 2
