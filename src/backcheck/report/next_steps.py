"""The commands that a scan's page ends with: one to mend the table, and one for another round."""

import re
import shlex
from pathlib import PurePath
from typing import NamedTuple

from backcheck.errors import InputError
from backcheck.table.write.tables import check_format

_VERDICTS = "verdicts.csv"
_IN_MEMORY = ("table", "the database")  # the names of sources that no command can read again


class NextSteps(NamedTuple):
    unjudged: str  # the safe fixes alone
    fix: str
    scan: str


def next_steps(command: str, table: str, file: str) -> NextSteps:
    """`file` is one of the table's files, whose format the copy takes if we write it.

    >>> next_steps("backcheck fix data/orders.tsv.gz", "data/orders.tsv.gz", "").fix
    'backcheck fix data/orders.tsv.gz --verdicts verdicts.csv --out orders.fixed.tsv.gz'
    """
    if table in _IN_MEMORY:
        given = f'(table, verdicts="{_VERDICTS}")'
        hint = "  # with the other keywords of this scan"
        calls = "fixed = bc.fix(table)", f"fixed = bc.fix{given}", f"found = bc.scan{given}"
        return NextSteps(*(call + hint for call in calls))
    stem, suffix = _split(table)
    stem = stem if re.fullmatch(r"\w[\w .()-]{0,99}", stem) else "table"
    names = (f"{stem}.fixed{one}" for one in (suffix, _split(file)[1], ".csv"))
    out = shlex.quote(next(filter(_is_written, names)))
    judged = f"{command} --verdicts {_VERDICTS}"
    again = f"{judged.replace(' fix ', ' scan ', 1)} --report {shlex.quote(f'{stem}.html')}"
    return NextSteps(f"{command} --out {out}", f"{judged} --out {out}", again)


def _split(path: str) -> tuple[str, str]:
    name = PurePath(path).name
    stem = re.sub(r"\.\w+(\.gz)?$", "", name, flags=re.I)
    return stem, name[len(stem) :]


def _is_written(name: str) -> bool:
    try:
        check_format(name)
    except InputError:
        return False
    return True
