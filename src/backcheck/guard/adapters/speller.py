"""One column's cells as a caller's model knows them.

The guard reads Yes as yes, 007 as 7 and N/A as a blank. A model knows only what it was fitted on.
"""

import datetime as dt
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from backcheck.guard.adapters.notations import moment_at, notation_of
from backcheck.guard.defaults.words import words_of
from backcheck.table.parse.dates import DAY
from backcheck.table.parse.values import ANSWERS, BOOLEANS, text_of
from backcheck.table.schema.column_readers import reader_for
from backcheck.table.schema.columns import Column, Feature
from backcheck.table.schema.encoded import State

UNKNOWN = object()  # in place of a cell that cannot be written as the model knows it
_BLANK = "blank"  # a meaning, beside a level's code, a number and a date's seconds
_MOST_EXAMPLES = 1000  # which bounds a model file
_FEW_VALUES = 100  # up to here, a model may well take numbers or dates for levels
_PLAIN_TYPES = (str, bool, int, float)


def plain(cell: Any) -> Any:
    """A Python value, with None for every library's blank."""
    if isinstance(cell, np.number | np.bool_ | np.str_) and not isinstance(cell, np.timedelta64):
        cell = cell.item()
    return None if not isinstance(cell, str) and text_of(cell) is None else cell


def key_of(cell: Any) -> Any:
    """Python takes 1, 1.0 and True for one key, and no two NaNs."""
    if type(cell) is str:
        return cell
    if type(cell) in (bool, int):
        return type(cell), cell
    if (cell := plain(cell)) is None or isinstance(cell, str):
        return cell
    return type(cell), cell if isinstance(cell, int | float) else text_of(cell)


def are_numbers(cells: list[Any]) -> bool:
    return set(map(type, cells)) <= {int, float, type(None)}


class Meanings:
    """What the guard takes a column's cells for."""

    def __init__(self, column: Column, features: Sequence[Feature]) -> None:
        self.column, self.last = column, features[-1]
        self._reader = reader_for(column, features)

    def of(self, cell: Any) -> Any:
        """None for a new level and for stray text, which the guard finds odd as they are."""
        value, state = self._reader.one(cell)[-1]
        if state in (State.BLANK, State.STRAY, State.NEW):
            return _BLANK if state == State.BLANK else None
        return round(value * DAY) if self.last.role == "moment" else value

    def examples(self, cells: list[Any]) -> list[Any]:
        """Those of the fitted cells that show what the schema does not, the commonest first."""
        if self.column.kind == "number" and are_numbers(cells):
            return [next((cell for cell in cells if plain(cell) is not None), None)]
        keys = list(map(key_of, cells))
        by_key = dict(zip(keys, cells, strict=True))
        distinct = [plain(by_key[key]) for key, _ in Counter(keys).most_common()]
        pick = self._levels_among if self.column.kind == "category" else self._notations_among
        return pick(distinct)[:_MOST_EXAMPLES]

    def _levels_among(self, distinct: list[Any]) -> list[Any]:
        blanks, levels, types = [], [], set()
        for cell in distinct:
            if (code := self.of(cell)) == _BLANK:
                blanks.append(cell)
            elif code and (
                self.column.padded or type(cell) not in types or text_of(cell) != self.level(code)
            ):
                levels.append(cell)
                types.add(type(cell))
        return blanks + levels

    def _notations_among(self, distinct: list[Any]) -> list[Any]:
        if len(distinct) <= _FEW_VALUES:
            return distinct
        shape = notation_of(self.column, []).shape
        found: dict[Any, Any] = {}
        for cell in distinct:
            has_digits = isinstance(cell, str) and any(map(str.isdigit, cell))
            key = shape(cell) if has_digits else cell if isinstance(cell, str) else type(cell)
            found.setdefault(key, cell)
        return list(found.values())

    def level(self, code: int) -> str:
        return self.last.levels[code]


class Speller:
    """`fitted_type` is that of the fitted cells, or None where nothing tells it.

    `examples` are fitted cells. `encoded` are the levels of the model's own encoder, which outrank
    them: a frozen model was fitted on other rows than the guard.
    """

    def __init__(
        self, meanings: Meanings, fitted_type: type | None, examples: list[Any], encoded: list[Any]
    ) -> None:
        self._meanings, self.column = meanings, meanings.column
        self._spellings = self._by_meaning(examples)
        if self.column.kind == "category" and not self.column.padded and fitted_type is str:
            for code, level in enumerate(meanings.last.levels[1:], 1):
                self._spellings[code] = [level, *self._spellings.get(code, ())]
        for meaning, own in self._by_meaning(encoded).items():
            usual = self._spellings.get(meaning, [None])[0]
            self._spellings[meaning] = sorted(own, key=lambda cell: cell != usual)
        self.known = {key_of(cell) for own in self._spellings.values() for cell in own}
        self.type = fitted_type
        self._texts = [
            cell
            for meaning, own in self._spellings.items()
            for cell in own
            if meaning != _BLANK and isinstance(cell, str)
        ]
        is_written = self._texts and self.column.kind != "category"
        self._notation = notation_of(self.column, self._texts) if is_written else None

    def knows_all(self, cells: list[Any]) -> bool:
        """Quick to tell, and true of most columns."""
        if self.column.kind == "number" and self.type in (int, float):
            return are_numbers(cells)
        return self.known.issuperset(map(key_of, cells))

    def spell(self, cell: Any) -> Any:
        """The cell itself if the model can take it, or else what it means, or else `UNKNOWN`."""
        value = plain(cell)
        if key_of(value) in self.known or self._is_kept_as_text(value):
            return cell
        meaning = self._meanings.of(value)
        if meaning in self._spellings and (meaning == _BLANK or self._meanings.last.role != "hour"):
            return self._spellings[meaning][0]
        if self.type not in (str, None):
            return self._typed(cell, meaning)
        if meaning is None or meaning == _BLANK:
            return text_of(value) if self.type and type(value) in (bool, int, float) else cell
        if self.column.kind == "category":
            return self._level(cell, self._meanings.level(meaning))
        return self._written(cell, meaning)

    def differs(self, cell: Any) -> bool:
        """For a model that we cannot give anything: whether it may not know this cell.

        Its caller may have shown us the rows in other types, so only their text counts.
        """
        text = text_of(cell) or ""
        if self.type not in (str, None) or text in self.known:
            return False
        if self.column.kind != "category" and not isinstance(cell, str):
            return False
        if self.column.kind != "category" and (meaning := self._meanings.of(cell)) != _BLANK:
            return not (meaning is None or self._notation is None or self._notation.has(text))
        spelt = self.spell(cell)
        known = "" if spelt is UNKNOWN else text_of(spelt) or ""
        is_same_truth = text.casefold() == known.casefold() and known.casefold() in BOOLEANS
        return text != known and not is_same_truth

    def _by_meaning(self, cells: list[Any]) -> dict[Any, list[Any]]:
        found: dict[Any, list[Any]] = {}
        for cell in map(plain, cells):
            if (meaning := self._meanings.of(cell)) is not None:
                found.setdefault(meaning, []).append(cell)
        return found

    def _is_kept_as_text(self, value: Any) -> bool:
        """Examples hold a date or a decimal as its text, so the fitted cells may have been such."""
        if value is None or isinstance(value, _PLAIN_TYPES) or self.type not in (str, None):
            return False
        text = text_of(value) or ""
        return text in self.known or (self._notation is not None and self._notation.has(text))

    def _typed(self, cell: Any, meaning: Any) -> Any:
        value, wanted = plain(cell), self.type
        if meaning == _BLANK:
            return cell if value is None else None
        if wanted is dt.datetime:
            if isinstance(value, dt.datetime | np.datetime64):
                return cell
            is_moment = meaning is not None and self._meanings.last.role == "moment"
            return (is_moment and moment_at(meaning)) or UNKNOWN
        if self.column.kind == "category":
            text = text_of(value) if meaning is None else self._meanings.level(meaning)
            meaning = _number_in(text or "", wanted)
        if meaning is None or (wanted is bool and meaning not in (0, 1)):
            return UNKNOWN
        number = wanted(meaning) if wanted is not int or meaning % 1 == 0 else meaning  # type: ignore[misc]
        is_number = self.column.kind == "number" and not isinstance(value, str | bool)
        return cell if is_number or key_of(number) == key_of(value) else number

    def _level(self, cell: Any, level: str) -> Any:
        """One of which no example is known."""
        text = text_of(cell) or ""
        if self.column.padded:
            if padded := self._padded(level):
                return padded
            return cell if text.strip(" ") == level else UNKNOWN
        if text == level:
            return cell
        could_be_typed = level in ("true", "false") or text_of(_number_in(level, float)) == level
        if not could_be_typed:
            return level
        return UNKNOWN if isinstance(cell, str) else cell

    def _padded(self, level: str) -> str | None:
        sides = {tuple(text.split(text.strip(" "))) for text in self._texts}
        return level.join(sides.pop()) if len(sides) == 1 else None

    def _written(self, cell: Any, meaning: float) -> Any:
        if self._notation is None:
            return cell
        if self._notation.has(text := text_of(cell) or ""):
            return text if self.type else cell
        is_time = self._meanings.last.role == "hour"
        return (not is_time and self._notation.write(meaning)) or UNKNOWN


class WordSpeller:
    """Free text, which the guard reads in lower case, for a vectorizer that does not."""

    type = str

    def __init__(self, vocabulary: set[str]) -> None:
        self._words, self._folded = vocabulary, {word.casefold() for word in vocabulary}

    def knows_all(self, cells: list[Any]) -> bool:
        return False

    def spell(self, cell: Any) -> Any:
        """`UNKNOWN` where case hides most of the words that the model has."""
        text = text_of(cell) or ""
        meant = self._folded.intersection(words_of(text))
        written = "".join(sign if sign.isalnum() or sign == "_" else " " for sign in text).split()
        seen = {word.casefold() for word in written if word in self._words}
        return UNKNOWN if 2 * len(seen) < len(meant) else cell


def _number_in(text: str, wanted: type | None) -> float | None:
    if wanted is bool:
        return ANSWERS.get(text.strip().casefold())
    for parse in (int, float):
        try:
            return parse(text)
        except ValueError:
            continue
    return None
