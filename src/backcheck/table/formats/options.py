"""The options that settle what a file leaves in doubt."""

import codecs
from dataclasses import dataclass

from backcheck.errors import InputError

_SEPARATOR_NAMES = {"comma": ",", "semicolon": ";", "tab": "\t", "\\t": "\t", "space": " "}


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """Whatever is None is worked out from the file."""

    separator: str | None = None
    encoding: str | None = None
    header_line: int | None = None  # counted from 1; 0 for a file with no header
    sheet: str | None = None
    decimal: str | None = None
    day_first: bool | None = None
    from_table: str | None = None  # of a database
    query: str | None = None

    @property
    def selects(self) -> bool:
        """Whether these options say which of a database's rows to read."""
        return self.from_table is not None or self.query is not None

    def __post_init__(self) -> None:
        if self.from_table is not None and self.query is not None:
            raise InputError("give a table's name or a query, not both")
        if self.separator is not None:
            separator = _SEPARATOR_NAMES.get(self.separator, self.separator)
            if len(separator.encode()) != 1 or separator in '"\r\n':
                raise InputError(
                    f"the separator must be one ASCII character, tab or space, not {separator!r}"
                )
            object.__setattr__(self, "separator", separator)
        if self.decimal not in (None, ".", ","):
            raise InputError(f"the decimal mark must be '.' or ',', not {self.decimal!r}")
        if self.header_line is not None and self.header_line < 0:
            raise InputError("the header line counts from 1, and 0 means that there is no header")
        if self.encoding is not None:
            try:
                "".encode(codecs.lookup(self.encoding).name)
            except LookupError:
                raise InputError(f"{self.encoding!r} is not a text encoding") from None
