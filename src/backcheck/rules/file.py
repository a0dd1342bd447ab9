"""Reading a file of rules. Every fault in it is reported with its line."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, NamedTuple

from backcheck.errors import InputError
from backcheck.evidence.decision import Severity
from backcheck.rules.conditions import Condition, name_in_sql, parse_condition
from backcheck.rules.toml_file import TomlFile, check_among
from backcheck.table.text import quoted

_FIELDS = {"rules": ["must", "severity", "mostly", "column"]}
_FIELDS["unique"] = _FIELDS["filled"] = ["columns", "severity", "mostly"]
# The first drafts took it as read that spaces, NA and the case of TRUE make no difference, where
# later ones spell it out. They are known by this line, and their own rules by these names.
_FIRST_DRAFTS = "# A blank meets every condition but IS NOT NULL. A breach is an error unless"
_DRAFTED_ON_TEXT = re.compile(
    r".+ (is a known level|has its shape|is an address|is a key|goes with .+)"
)


class Rule(NamedTuple):
    section: str
    name: str
    columns: tuple[str, ...]  # the first is the one whose cell a breach names; count(*) has none
    condition: Condition | None  # with none, the columns are a key
    severity: Severity = "error"
    is_loose: bool = False  # it reads cells as a scan does, where NA is a blank, and not as written
    mostly: float | None = None  # the share of the rows that must meet it, if not all

    @property
    def title(self) -> str:
        """An entry of `[filled]` is a rule for each of its columns."""
        return f"{self.name}: {self.columns[0]}" if self.section == "filled" else self.name

    def tolerates(self, broken: int, rows: int) -> bool:
        """The share is taken as it is written, so 99 rows of 100 meet 0.99."""
        return rows - broken >= Fraction(str(self.mostly or 1)) * rows


@dataclass(frozen=True)
class RulesFile(TomlFile):
    rules: Sequence[Rule] = ()

    @property
    def reads_clock(self) -> bool:
        return any(one.condition and one.condition.reads_clock for one in self.rules)

    def subject(self, keys: Sequence[str]) -> str:
        return f"in {quoted(keys[1])}, " if len(keys) > 1 else ""


def read_rules(path: str | os.PathLike[str]) -> RulesFile:
    file = TomlFile.read(path, "rules")
    return parse_rules(file.name, file.text)


def parse_rules(name: str, text: str) -> RulesFile:
    file, rules = RulesFile(name, text), dict[str, list[Rule]]()
    sections = file.parsed('; write each rule as "its name" = "its condition", under [rules]')
    is_first_draft = _FIRST_DRAFTS in text
    for section, entries in sections.items():
        with file.at(section):
            check_among(section, list(_FIELDS), "section")
            if not isinstance(entries, dict):
                raise InputError(f"write [{section}] once, in single brackets, above its rules")
        for title, entry in entries.items():
            with file.at(section, title):
                if title in rules:
                    raise InputError("another rule has that name")
                rules[title] = _rules(section, title, entry)
                if is_first_draft and _DRAFTED_ON_TEXT.fullmatch(title):
                    rules[title] = [rule._replace(is_loose=True) for rule in rules[title]]
    return RulesFile(name, text, [rule for own in rules.values() for rule in own])


def _rules(section: str, title: str, entry: Any) -> list[Rule]:
    main = _FIELDS[section][0]
    fields = entry if isinstance(entry, dict) else {main: entry}
    for field in fields:
        check_among(field, _FIELDS[section], "field")
    severity, given = fields.get("severity", "error"), fields.get(main)
    check_among(str(severity), ["error", "odd"], "severity")
    mostly = fields.get("mostly")
    if mostly is not None and not (type(mostly) in (int, float) and 0 < mostly <= 1):
        raise InputError("mostly is a share above 0 and at most 1, as in mostly = 0.99")
    if section != "rules":
        columns = [given] if isinstance(given, str) else given
        if not (columns and isinstance(columns, list) and all(isinstance(c, str) for c in columns)):
            raise InputError('give the columns as a list, as in ["store", "week"]')
        if section == "filled":
            return [filled(title, one, severity, mostly) for one in dict.fromkeys(columns)]
        return [Rule(section, title, tuple(dict.fromkeys(columns)), None, severity, mostly=mostly)]
    if not isinstance(given, str):
        raise InputError('give the condition as text, as in "price >= 0"')
    condition = parse_condition(given)
    if mostly and condition.is_of_batch:
        raise InputError("mostly is a share of the rows, so a rule on the whole batch has none")
    blamed = [str(fields["column"])] if "column" in fields else []
    columns = tuple(dict.fromkeys([*blamed, *condition.columns]))
    return [Rule(section, title, columns, condition, severity, mostly=mostly)]


def filled(
    title: str, column: str, severity: Severity = "error", mostly: float | None = None
) -> Rule:
    condition = parse_condition(f"{name_in_sql(column)} IS NOT NULL")
    return Rule("filled", title, (column,), condition, severity, is_loose=True, mostly=mostly)
